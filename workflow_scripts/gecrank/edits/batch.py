"""Extracts the edits of one batch of sentence pairs, in this process."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from threadpoolctl import ThreadpoolController

from gecrank.edits.analysis import untagged
from gecrank.edits.language import ENGLISH
from gecrank.edits.merge import merge
from gecrank.edits.spacy_models import import_spacy, load_english
from gecrank.edits.steps import evident_steps
from gecrank.edits.tokenize import tokenizer
from gecrank.formats.records import Edit
from gecrank.formats.text import clean_sentence

if TYPE_CHECKING:
    from gecrank.edits.english.pipeline import Parse, Pipeline, Word
    from gecrank.edits.extract import Extractor, Pair

# spaCy remembers every word that it meets. Past this many cases, it is loaded afresh.
MAX_REMEMBERED = 150_000


class _Text(NamedTuple):
    tokens: list[str]
    words: Sequence["Word"]

    def spelling(self, span: range) -> str:
        words = self.words[span.start : span.stop]
        return "".join(
            [f"{w} " if isinstance(w, str) else w[0] + " " * w[2] for w in words]
        ).strip()


def extract_batch(settings: "Extractor", pairs: Sequence["Pair"]) -> list[tuple[Edit, ...]]:
    distinct = list(dict.fromkeys(pairs))
    english = settings.language == ENGLISH
    sentences = dict.fromkeys(text for pair in distinct for text in pair[:2])
    texts = {text: _split(text, settings) for text in sentences}
    evident = [
        evident_steps(texts[source].tokens, texts[target].tokens) for source, target, _ in distinct
    ]
    needed = dict.fromkeys(
        text
        for pair, steps in zip(distinct, evident, strict=True)
        if steps is None or (steps and pair.typed and english)
        for text in pair[:2]
    )
    if english:
        parses = dict(zip(needed, _parse([texts[text].words for text in needed]), strict=True))
        analyses = {text: parse.analysis for text, parse in parses.items()}
    else:
        analyses = {text: untagged(texts[text].tokens) for text in needed}
    if None in evident:
        from gecrank.edits.align import align
    if english and needed:
        from gecrank.edits.english.classify import error_type

    found = {}
    for pair, steps in zip(distinct, evident, strict=True):
        source, target = texts[pair.source], texts[pair.target]
        if steps is None:
            old, new = analyses[pair.source], analyses[pair.target]
            steps = align(
                source.tokens, target.tokens, old.features, new.features, settings.levenshtein
            )
            merged = merge(steps, settings.merge, old.readings, new.readings)
        else:
            merged = merge(steps, settings.merge, (), ())
        edits = []
        for first, last in merged:
            kind = ""
            if pair.typed and english:
                span, target_span = (
                    range(first.start, last.end),
                    range(first.target_start, last.target_end),
                )
                same_text = settings.tokenize and source.spelling(span) == target.spelling(
                    target_span
                )
                kind = error_type(
                    parses[pair.source], span, parses[pair.target], target_span, same_text
                )
            correction = " ".join(target.tokens[first.target_start : last.target_end])
            edits.append(Edit(first.start, last.end, correction, kind))
        found[pair] = tuple(edits)
    return [found[pair] for pair in pairs]


def _split(text: str, settings: "Extractor") -> _Text:
    if not settings.tokenize:
        tokens = clean_sentence(text).split()
        return _Text(tokens, tokens)
    doc = tokenizer(settings.language)(clean_sentence(text))
    words = [(token.text, token.norm_, bool(token.whitespace_)) for token in doc]
    return _Text(clean_sentence(" ".join(word[0] for word in words)).split(), words)


def _parse(sentences: list[Sequence["Word"]]) -> list["Parse"]:
    if not sentences:
        return []
    if len(_pipeline().readings.known) > MAX_REMEMBERED:
        _pipeline.cache_clear()
    with _thread_pools().limit(limits=1, user_api="blas"):
        return _pipeline()(sentences)


@cache
def _pipeline() -> "Pipeline":
    import_spacy()
    from gecrank.edits.english.pipeline import Pipeline

    return Pipeline(load_english())


_thread_pools = cache(ThreadpoolController)
