"""The distinct edits that a sentence's candidates propose, and how each compares with the gold."""

from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Levenshtein

from gecrank.edits.apply import ALTERNATIVES, UNCORRECTED
from gecrank.formats.records import Beam, Edit, EditKey
from gecrank.runtime.errors import InputError

Pool = dict[Edit, list[int]]


def pool_edits(beam: Beam) -> Pool:
    """Each distinct edit, in order of span, with the ranks of the candidates that make it.

    An edit's type can vary with its context; it takes the one from its best candidate.
    """
    first: dict[EditKey, Edit] = {}
    voters: Pool = {}
    for rank, candidate in enumerate(beam.candidates):
        if candidate.edits is None:
            raise InputError("the candidates have no edits; run `gecrank label` on them first")
        for edit in _joined(candidate.edits):
            voters.setdefault(first.setdefault(edit[:3], edit), []).append(rank)
    return dict(sorted(voters.items()))


def _joined(edits: Iterable[Edit]) -> list[Edit]:
    """ERRANT may split an insertion in two. Pooled, the parts would be rivals with no order."""
    joined: list[Edit] = []
    for edit in edits:
        if edit.start == edit.end and joined and joined[-1].start == edit.start:
            before = joined.pop()
            edit = before._replace(correction=f"{before.correction} {edit.correction}")
        joined.append(edit)
    return joined


def correct_edits(beam: Beam) -> set[EditKey]:
    """The edits that some annotator makes, as annotated or as extracted from the reference."""
    extracted = {edit.key for edits in beam.reference_edits for edit in _joined(edits)}
    return annotated_edits(beam) | extracted


def annotated_edits(beam: Beam) -> set[EditKey]:
    keys: set[EditKey] = set()
    for annotation in beam.annotations:
        for edit in annotation.edits:
            if edit.correction or edit.type not in UNCORRECTED:
                options = ALTERNATIVES.split(edit.correction)
                keys.update((*edit[:2], "" if text == "-NONE-" else text) for text in options)
    return keys


def progress(source: str, edits: Iterable[Edit], targets: Sequence[str]) -> list[list[float]]:
    """How far each edit, made alone, takes the source toward each target.

    That is the fall in token edit distance over the edit's own size: 1 if the target holds all of
    the edit, -1 if none. Unlike an exact match, it does not depend on where edits are split.
    """
    # Strings of one character a token are what rapidfuzz compares fastest.
    letters: dict[str, str] = {}

    def spell(text: str) -> str:
        return "".join([letters.setdefault(word, chr(len(letters))) for word in text.split()])

    distance = Levenshtein.distance
    start = spell(source)
    goals = [(goal, distance(start, goal)) for goal in map(spell, targets)]
    rows = []
    for edit in edits:
        edited = start[: edit.start] + spell(edit.correction) + start[edit.end :]
        size = distance(start, edited) or 1
        rows.append([(before - distance(edited, goal)) / size for goal, before in goals])
    return rows
