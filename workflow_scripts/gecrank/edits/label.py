"""Edits and token labels for candidates."""

from collections.abc import Iterable, Iterator
from itertools import compress, count, islice, tee
from os import PathLike

from rapidfuzz.distance import Prefix

from gecrank.edits.apply import iter_with_references
from gecrank.edits.extract import Edits, Pair, make_extractor
from gecrank.edits.language import ENGLISH
from gecrank.formats.records import Annotation, Beam, Labels, Sentence
from gecrank.runtime.errors import InputError

Place = str | PathLike[str]
PARTIAL = "for a shard or a sample of the gold, run `gecrank label --partial`"


def label_beams(
    beams: Iterable[Beam],
    gold: Iterable[Sentence] | None,
    language: str = ENGLISH,
    threads: int = 1,
    typed: bool = True,
    *,
    partial: bool = False,
    gold_name: Place = "the gold",
    check_sources: bool = True,
) -> Iterator[Beam]:
    """Stream the beams with their candidates' edits and, given gold, all labels.

    The gold holds the same sentences in the same order. With `partial` it may hold more, and
    the beams' ascending ids index it. Without `check_sources` its sources are ignored.
    """
    extractor = make_extractor(language, threads)
    if gold is None:
        beams = (beam._replace(references=(), annotations=()) for beam in beams)
    else:
        beams = _with_gold(beams, iter(gold), partial, gold_name, check_sources)
    for beam, edits in extractor.stream((beam, _pairs(beam, typed)) for beam in beams):
        yield _labelled(beam, iter(edits))


def token_labels(text: str, edits: Edits) -> Labels:
    """0 for each token that an edit changes or inserts before; the last label is the end slot's."""
    labels = [1] * (len(text.split()) + 1)
    for start, end, _, _ in edits:
        labels[start : max(end, start + 1)] = [0] * max(end - start, 1)
    return tuple(labels)


def _pairs(beam: Beam, typed: bool) -> list[Pair]:
    texts = [candidate.text for candidate in beam.candidates]
    pairs = [Pair(beam.source, target, typed) for target in (*beam.references, *texts)]
    return pairs + [Pair(text, reference, False) for text in texts for reference in beam.references]


def _labelled(beam: Beam, found: Iterator[Edits]) -> Beam:
    """`found` holds the edits of `_pairs(beam)`."""
    reference_edits = tuple(islice(found, len(beam.references)))
    proposed = list(islice(found, len(beam.candidates)))
    candidates = tuple(
        candidate._replace(
            edits=edits,
            labels=tuple([token_labels(candidate.text, next(found)) for _ in beam.references]),
        )
        for candidate, edits in zip(beam.candidates, proposed, strict=True)
    )
    return beam._replace(
        candidates=candidates,
        annotations=beam.annotations or tuple(map(Annotation._make, enumerate(reference_edits))),
        reference_edits=reference_edits,
        source_labels=tuple([token_labels(beam.source, edits) for edits in reference_edits]),
    )


def _with_gold(
    beams: Iterable[Beam], gold: Iterator[Sentence], partial: bool, name: Place, check_sources: bool
) -> Iterator[Beam]:
    gold, given = tee(gold)
    annotated = iter_with_references(sentence._replace(references=()) for sentence in gold)
    remaining = zip(annotated, given, strict=True)
    beams = iter(beams)
    seen = 0  # gold sentences
    for position, beam in enumerate(beams):
        wanted = beam.sentence_id if partial else position
        if wanted < seen:
            raise InputError(
                f"the candidates' ids must ascend from 0, but {wanted} is out of order"
            )
        seen += sum(1 for _ in islice(remaining, wanted - seen))
        found = next(remaining, None)
        if found is None and partial:
            raise InputError(
                f"has {seen} sentences, but a candidate has sentence_id {wanted}", name
            )
        if found is None:
            raise _counts_differ(seen, position + 1 + sum(1 for _ in beams), name)
        applied, sentence = found
        seen += 1
        if check_sources and sentence.source != beam.source:
            cause = (
                f"sentence {seen} is {_excerpts(sentence.source, beam.source)} in the candidates"
            )
            raise InputError(cause if wanted == beam.sentence_id else f"{cause}; {PARTIAL}", name)
        yield beam._replace(
            references=_references(sentence, applied), annotations=sentence.annotations
        )
    if not partial:
        # Blank lines at the end of a file are no sentences.
        filled = (any([each.source, *each.references]) for _, each in remaining)
        if rest := max(compress(count(1), filled), default=0):
            raise _counts_differ(seen + rest, seen, name)


def _references(sentence: Sentence, applied: Sentence) -> tuple[str, ...]:
    """The gold's own references, unless they only spell out its annotations.

    Those may be padded with the source for an absent annotator, who never called it correct.
    """

    def changed(references: tuple[str, ...]) -> list[str]:
        return sorted(reference for reference in references if reference != sentence.source)

    if sentence.references and (
        not sentence.annotations or changed(sentence.references) != changed(applied.references)
    ):
        return sentence.references
    return applied.references


def _counts_differ(gold: int, candidates: int, name: Place) -> InputError:
    hint = f"; {PARTIAL}" if candidates < gold else ""
    return InputError(f"has {gold} sentences, but the candidates have {candidates}{hint}", name)


def _excerpts(gold: str, source: str) -> str:
    start = max(Prefix.similarity(gold, source) - 20, 0)
    return f"{gold[start : start + 50]!r} here, but {source[start : start + 50]!r}"
