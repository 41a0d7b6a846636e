"""Text that is not tokenised as its source is: every such difference would count as an edit."""

import re
from collections.abc import Sequence

from gecrank.formats.records import Sentence
from gecrank.runtime.errors import InputError

TOLERATED_SHARE = 0.2  # of the lines; real outputs have a stray attached full stop now and then
UNKNOWN_WORD = "<unk>"

# A mark or clitic that ends a token. It starts on a rare character, which makes searching quick.
_ATTACHED = re.compile(r"(?:[.,;:!?](?<=[\w\"')”’].)|['’](?<=\w.)(?:s|t|re|ve|ll|d|m))(?!\S)")
_SUBWORD = re.compile(r"@@(?!\S)|▁")


def require_tokenised_alike(name: str, gold: Sequence[Sentence], texts: Sequence[str]) -> None:
    """Refuse text in which many lines are split otherwise than their sources."""
    joined, split, subwords = [], [], []
    for number, (sentence, text) in enumerate(zip(gold, texts, strict=True), 1):
        if text == sentence.source:
            continue
        if attaches(text, sentence.source):
            joined.append(number)
        elif attaches(sentence.source, text) and _attaches_in_gold(sentence, text):
            split.append(number)
        if _has_subwords(text) and not _has_subwords(sentence.source):
            subwords.append(number)
    for lines, cause, remedy in (
        (subwords, "hold subword markers", "join them, as `gecrank import` does"),
        (joined, "are not tokenised as the source is", "pass --tokenize to tokenise them"),
        (split, "are tokenised while the source is not", "pass --tokenize to respace them"),
    ):
        if len(lines) > TOLERATED_SHARE * len(texts):
            fault = f"{len(lines)} of {len(texts)} lines {cause}, so the score would mislead"
            raise InputError(f"{fault}; {remedy}, or --as-is to score them so", name, lines[0])


def _has_subwords(text: str) -> bool:
    return ("@@" in text or "▁" in text) and bool(_SUBWORD.search(text))


def attaches(text: str, other: str) -> bool:
    """Whether a token of `text` ends in a mark or clitic that stands alone in `other`."""
    for found in _ATTACHED.finditer(text):
        token = text[text.rfind(" ", 0, found.start()) + 1 : found.end()]
        mark = "n" + found[0] if found[0].endswith("t") else found[0]
        if not _count(token, other) and _count(mark, other) > _count(mark, text):
            return True
    return False


def _count(token: str, text: str) -> int:
    return f" {text} ".count(f" {token} ")


def _attaches_in_gold(sentence: Sentence, text: str) -> bool:
    """Whether the references, if any, leave attached what `text` splits off."""
    return all(attaches(reference, text) for reference in sentence.references)


def tokenise_alike(gold: Sequence[Sentence], texts: Sequence[str], language: str) -> list[str]:
    """Tokenise with spaCy, but keep the source's spacing wherever the two split unlike."""
    from gecrank.edits.spacing import restore_spacing
    from gecrank.edits.tokenize import tokenize

    tokenised = tokenize(texts, language)
    return [restore_spacing(one.source, text) for one, text in zip(gold, tokenised, strict=True)]


def report_unknown_words(name: str, gold: Sequence[Sentence], texts: Sequence[str]) -> None:
    lines = [
        number
        for number, (sentence, text) in enumerate(zip(gold, texts, strict=True), 1)
        if UNKNOWN_WORD in text and UNKNOWN_WORD not in sentence.source
    ]
    if lines:
        import logging  # here, since importing it takes a twentieth of a whole M2 run

        message = "%s, line %d: %s counts as a wrong edit (lines that hold one: %d)"
        logging.getLogger(__name__).warning(message, name, lines[0], UNKNOWN_WORD, len(lines))
