"""Gold and hypotheses in the form that a metric needs. spaCy loads only to extract edits."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from gecrank.formats.records import Annotation, Edit, Sentence

if TYPE_CHECKING:
    from gecrank.edits.extract import Extractor

# A sentence that nobody annotated is taken to be correct.
UNTOUCHED = (Annotation(0, ()),)


def extractor(language: str, threads: int) -> "Extractor":
    # By name, so that editing ERRANT's code retrains no model that is chosen on annotated gold.
    return resolve_name("gecrank.edits.extract:make_extractor")(language=language, threads=threads)


def extract_edits(
    pairs: Sequence[tuple[str, str]], language: str, threads: int, typed: bool
) -> list[tuple[Edit, ...]]:
    if all(source == text for source, text in pairs):
        return [()] * len(pairs)
    return extractor(language, threads).extract(pairs, typed=typed)


def unannotated(gold: Sequence[Sentence]) -> list[tuple[str, str]]:
    """The (source, reference) pairs of the sentences that have only references."""
    return [(one.source, text) for one in gold if not one.annotations for text in one.references]


def gold_annotations(
    gold: Sequence[Sentence], language: str, threads: int, typed: bool
) -> list[tuple[Annotation, ...]]:
    """Each sentence's own annotations, or else those extracted from its references."""
    extracted = iter(extract_edits(unannotated(gold), language, threads, typed))
    return [
        sentence.annotations
        or tuple(Annotation(at, next(extracted)) for at in range(len(sentence.references)))
        or UNTOUCHED
        for sentence in gold
    ]


def hypothesis_text(source: str, hypothesis: str | Sequence[Sequence[Edit]]) -> str:
    """The text itself, or the source with a hypothesis M2 file's edits applied."""
    if isinstance(hypothesis, str):
        return hypothesis
    from gecrank.edits.apply import apply_edits

    return apply_edits(source, hypothesis[0])


def gold_references(gold: Sequence[Sentence]) -> list[tuple[str, ...]]:
    """Each sentence's own references, or else the source with each annotator's edits applied."""
    if not all(sentence.references for sentence in gold):
        from gecrank.edits.apply import with_references

        gold = list(with_references(gold))
    return [sentence.references or (sentence.source,) for sentence in gold]
