"""Gives a user's candidates their source's tokenisation, from files and from Python alike."""

from collections.abc import Iterable, Iterator

from gecrank.edits.spacing import restore_spacing, with_source_spacing, with_texts
from gecrank.formats.nbest.markers import remove_markers
from gecrank.formats.records import Beam
from gecrank.metrics.tokenisation import TOLERATED_SHARE, attaches, tokenise_alike
from gecrank.runtime.errors import InputError

CHECKED_SENTENCES = 200  # a fault of a whole file shows in its first sentences


def in_whole_words(beam: Beam) -> Beam:
    return with_texts(beam, [remove_markers(each.text, beam.source) for each in beam.candidates])


def tokenised(beams: Iterable[Beam], keep_spacing: bool, tokenize_as: str | None) -> Iterator[Beam]:
    """`tokenize_as` is the language of candidates that are running text."""
    if tokenize_as:
        return (_tokenised(beam, tokenize_as) for beam in beams)
    return iter(beams) if keep_spacing else map(with_source_spacing, beams)


def require_tokenised(beams: list[Beam], files: str | None, options: tuple[str, str]) -> None:
    """Restoring spaces would mend most of such a file, and hide the rest from `evaluate`."""
    by_origin: dict[str, list[tuple[str, str]]] = {}
    for beam in beams:
        for each in beam.candidates:
            by_origin.setdefault(each.system or "", []).append((beam.source, each.text))
    for system, pairs in by_origin.items():
        joined = [(source, text) for source, text in pairs if attaches(text, source)]
        if len(joined) > TOLERATED_SHARE * len(pairs) and any(
            attaches(restore_spacing(source, text), source) for source, text in joined
        ):
            whose = f" of {system}" if system else ""
            remedy = f"pass {options[0]} to tokenise them, or {options[1]} to keep them so"
            raise InputError(
                f"the candidates{whose} are not tokenised as the source is; {remedy}", files
            )


def _tokenised(beam: Beam, language: str) -> Beam:
    texts = [candidate.text for candidate in beam.candidates]
    return with_texts(beam, tokenise_alike([beam.gold] * len(texts), texts, language))
