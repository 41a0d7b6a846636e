"""Extracts the edits of one batch of sentence pairs, in this process."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from threadpoolctl import ThreadpoolController

from gecrank.edits.analysis import NO_ANALYSIS, Analysis, Word, untagged
from gecrank.edits.language import ENGLISH
from gecrank.edits.merge import merge
from gecrank.edits.spacy_models import import_spacy, load_english
from gecrank.edits.steps import Step, evident_steps
from gecrank.edits.tokenize import tokenizer
from gecrank.formats.records import Edit
from gecrank.formats.text import clean_sentence

if TYPE_CHECKING:
    from gecrank.edits.english.pipeline import Pipeline
    from gecrank.edits.extract import Extractor, Pair

# spaCy remembers every word that it meets. Past this many cases, it is loaded afresh.
MAX_REMEMBERED = 100_000


@dataclass(slots=True)
class _Text:
    tokens: list[str]
    words: Sequence[Word]
    analysis: Analysis = NO_ANALYSIS


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading and analysing make many objects and no garbage cycles worth a search."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@_collector_paused()
def extract_batch(settings: "Extractor", pairs: Sequence["Pair"]) -> list[tuple[Edit, ...]]:
    english = settings.language == ENGLISH
    sentences = dict.fromkeys(text for pair in pairs for text in pair[:2])
    texts = {text: _split(text, settings) for text in sentences}
    evident = {
        pair: evident_steps(texts[pair.source].tokens, texts[pair.target].tokens)
        for pair in dict.fromkeys(pairs)
    }
    needed = {
        text: texts[text]
        for pair, steps in evident.items()
        if steps is None or (steps and pair.typed and english)
        for text in pair[:2]
    }
    if english:
        analyses = _parse([text.words for text in needed.values()])
    else:
        analyses = [untagged(text.tokens) for text in needed.values()]
    for text, analysis in zip(needed.values(), analyses, strict=True):
        text.analysis = analysis
    found = {
        pair: _edits(
            texts[pair.source], texts[pair.target], steps, pair.typed and english, settings
        )
        for pair, steps in evident.items()
    }
    return [found[pair] for pair in pairs]


def _edits(
    source: _Text, target: _Text, steps: list[Step] | None, typed: bool, settings: "Extractor"
) -> tuple[Edit, ...]:
    old, new = source.analysis, target.analysis
    if steps is None:
        steps = _aligner()(source.tokens, target.tokens, old, new, settings.levenshtein)
    edits = []
    for first, last in merge(steps, settings.merge, old.readings, new.readings):
        start, end, left, right = first.start, last.end, first.target_start, last.target_end
        kind = ""
        if typed:
            # One string can be tokenised in two ways, depending on what stands around it.
            same_text = settings.tokenize and (
                _spelling(source.words[start:end]) == _spelling(target.words[left:right])
            )
            kind = _classifier()(old, range(start, end), new, range(left, right), same_text)
        edits.append(Edit(start, end, " ".join(target.tokens[left:right]), kind))
    return tuple(edits)


def _split(text: str, settings: "Extractor") -> _Text:
    if not settings.tokenize:
        tokens = clean_sentence(text).split()
        return _Text(tokens, tokens)
    doc = tokenizer(settings.language)(clean_sentence(text))
    words = [(token.text, token.norm_, bool(token.whitespace_)) for token in doc]
    return _Text(clean_sentence(" ".join(word[0] for word in words)).split(), words)


def _spelling(words: Sequence[Any]) -> str:
    return "".join([text + " " * space for text, _, space in words]).rstrip()


def _parse(sentences: list[Sequence[Word]]) -> list[Analysis]:
    if not sentences:
        return []
    if len(_pipeline().readings.known) > MAX_REMEMBERED:
        _pipeline.cache_clear()
    with _thread_pools().limit(limits=1, user_api="blas"):
        return _pipeline()(sentences)


# spaCy, numba and ERRANT take a second to load, and many batches need only some of them.


@cache
def _pipeline() -> "Pipeline":
    import_spacy()
    from gecrank.edits.english.pipeline import Pipeline

    return Pipeline(load_english())


@cache
def _aligner() -> Callable[..., list[Step]]:
    from gecrank.edits.align import align

    return align


@cache
def _classifier() -> Callable[..., str]:
    from gecrank.edits.english.classify import error_type

    return error_type


_thread_pools = cache(ThreadpoolController)
