"""Undoes edits that change only the spaces around punctuation.

Generators turn `face-to-face` into `face - to - face`, and gold counts that as a wrong edit.
Both sentences are cut into pieces, words and single marks, which such an edit leaves equal.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse

from rapidfuzz.distance import Indel

from gecrank.formats.records import Beam

# ASCII, then Latin-1, general, currency and East Asian marks. `\W` would take in accents too.
_MARKS = re.escape(string.punctuation) + "¡-©«-±´¶-¸»¿×÷‐-‧‰-⁞₠-₿、-〃〈-〟！（），：；？"
# The first choice parts `do` from `n't`, as the corpora do.
_PIECE = re.compile(rf" ?(?:[^ {_MARKS}]+?(?=n['’]t\b)|[^ {_MARKS}]+|[^ ])")


def restore_spacing(source: str, text: str) -> str:
    """Give `text` the source's spacing in each run of tokens where nothing else differs."""
    if text == source or not _may_be_respaced(source, text):
        return text
    # A piece that starts a token keeps its leading space.
    original, pieces = _PIECE.findall(f" {source}"), _PIECE.findall(f" {text}")
    restored = pieces.copy()
    for source_start, start, size in _equal_runs(original, pieces):
        restored[start : start + size] = original[source_start : source_start + size]
    return "".join(restored)[1:]


def with_source_spacing(beam: Beam) -> Beam:
    return with_texts(beam, [restore_spacing(beam.source, each.text) for each in beam.candidates])


def with_texts(beam: Beam, texts: list[str]) -> Beam:
    """The beam with a new text for each of its candidates, which are not yet labelled."""
    if texts == [candidate.text for candidate in beam.candidates]:
        return beam
    pairs = zip(beam.candidates, texts, strict=True)
    return beam._replace(candidates=tuple([each._replace(text=text) for each, text in pairs]))


def _may_be_respaced(source: str, text: str) -> bool:
    """A quick test: re-spacing changes the count of a token with a mark, but not its letters."""
    first, second = _marked(source), _marked(text)
    if first == second:
        return False
    squeezed = source.replace(" ", ""), text.replace(" ", "")
    return any(
        first.count(token) != second.count(token) and token in squeezed[0] and token in squeezed[1]
        for token in {*first, *second}
        if len(token) > 1
    )


@lru_cache(maxsize=4)  # a source comes back with each of its candidates
def _marked(sentence: str) -> list[str]:
    return list(filterfalse(str.isalpha, sentence.split()))


def _equal_runs(original: list[str], pieces: list[str]) -> Iterator[tuple[int, int, int]]:
    """Yield (source start, start, size) for equal pieces that are whole tokens on both sides."""
    source, text = ([piece.lstrip() for piece in side] for side in (original, pieces))

    def between_tokens(i: int, j: int) -> bool:
        return (i == len(source) or original[i][0] == " ") and (
            j == len(text) or pieces[j][0] == " "
        )

    done = 0
    for i, j, size in Indel.editops(source, text).as_matching_blocks():
        shift, start, end = i - j, j, j + size
        # The alignment may pair part of a compound with a nearby copy of that word or mark.
        while (
            start > max(done, -shift)
            and not between_tokens(start + shift, start)
            and source[start + shift - 1] == text[start - 1]
        ):
            start -= 1
        while (
            end < min(len(text), len(source) - shift)
            and not between_tokens(end + shift, end)
            and source[end + shift] == text[end]
        ):
            end += 1
        cuts = [at for at in range(max(start, done), end + 1) if between_tokens(at + shift, at)]
        if len(cuts) > 1:
            yield cuts[0] + shift, cuts[0], cuts[-1] - cuts[0]
            done = cuts[-1]
