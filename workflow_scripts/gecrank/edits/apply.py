"""From edits back to text."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from gecrank.formats.records import Edit, EditKey, Sentence

logger = logging.getLogger(__name__)

# These mark an error without correcting it, so their empty correction is no deletion.
UNCORRECTED = {"Um", "UNK"}
# In M2, "a||b" offers two corrections. Bars that are a whole token are text.
ALTERNATIVES = re.compile(r"(?<=[^\s|])\|\|(?!\|)|(?<!\|)\|\|(?=[^\s|])")


def overlaps(a: Edit | EditKey, b: Edit | EditKey) -> bool:
    """Whether two edits compete: they share a token, or an insertion lies inside the other's
    span, or both insert at one place. Edits that only touch do not overlap."""
    return (a[0] < b[1] and b[0] < a[1]) or a[0] == a[1] == b[0] == b[1]


def apply_edits(
    source: str, edits: Iterable[Edit], skipped: list[Edit] | None = None, *, literal: bool = False
) -> str:
    """Apply edits in order of span; insertions at one place keep the order given.

    An edit that overlaps an applied one, or lies outside the sentence, is left out. It is added
    to `skipped`, or logged if there is no such list. With `literal`, as for extracted edits,
    M2's "a||b" and "-NONE-" are plain text.
    """
    tokens = source.split()
    output: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        words = edit.correction.split() if literal else _words(edit.correction)
        if edit.type == "noop" or (edit.type in UNCORRECTED and not words):
            continue
        if done <= edit.start <= edit.end <= len(tokens):
            output += tokens[done : edit.start] + words
            done = edit.end
        elif skipped is None:
            logger.warning("skipped an edit that overlaps another or leaves the sentence: %s", edit)
        else:
            skipped.append(edit)
    return " ".join(output + tokens[done:])


def _words(correction: str) -> list[str]:
    """The tokens of the first alternative."""
    words = ALTERNATIVES.split(correction, maxsplit=1)[0].split()
    return [] if words == ["-NONE-"] else words


def with_references(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Give each sentence one reference per annotator of the corpus, in order of their ids.

    Where an annotator is absent, the reference is the source, so that the references form
    whole columns, as GLEU and text files need. Sentences that have enough keep theirs.
    """
    sentences = list(sentences)
    annotators = {each.annotator for sentence in sentences for each in sentence.annotations}
    return list(iter_with_references(sentences, sorted(annotators) or [0]))


def iter_with_references(
    sentences: Iterable[Sentence], annotators: Sequence[int] | None = None
) -> Iterator[Sentence]:
    """The streaming form: one reference for each of `annotators`.

    By default those are the sentence's own, in the order of its annotations. A sentence with
    no annotation is correct, and has itself as its one reference.
    """
    skipped: list[Edit] = []
    count = first = 0
    for number, sentence in enumerate(sentences, 1):
        if len(sentence.references) < len(annotators or [0]):
            edits = dict(sentence.annotations)
            references = tuple(
                apply_edits(sentence.source, edits.get(annotator, ()), skipped)
                for annotator in annotators or edits or [0]
            )
            sentence = sentence._replace(references=references)
            if skipped:
                count, first = count + len(skipped), first or number
                skipped.clear()
        yield sentence
    if count:
        logger.warning(
            "the references leave out %d gold edits that overlap others or leave the sentence,"
            " first in sentence %d",
            count,
            first,
        )
