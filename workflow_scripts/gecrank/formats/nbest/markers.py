"""Takes out what subword and Moses tokenisers put in. Whatever the source holds is text."""

import re

WORD_START = "▁"  # SentencePiece
CONTINUED = "@@"  # subword-nmt and fastBPE
_ESCAPES = {
    "&amp;": "&",
    "&apos;": "'",
    "&quot;": '"',
    "&lt;": "<",
    "&gt;": ">",
    "&#124;": "|",
    "&#91;": "[",
    "&#93;": "]",
    " @-@ ": "-",
}
_ESCAPE = re.compile("|".join(_ESCAPES))


def remove_markers(text: str, source: str) -> str:
    if WORD_START in text and _is_sentencepiece(text, source):
        text = " ".join(text.replace(" ", "").replace(WORD_START, " ").split())
    if CONTINUED in text:
        text = _join_continued(text, source)
    if "&" in text or "@-@" in text:
        text = _ESCAPE.sub(
            lambda found: found[0] if found[0] in source else _ESCAPES[found[0]], text
        )
    return text


def _is_sentencepiece(text: str, source: str) -> bool:
    return WORD_START not in source or (text[0] == WORD_START and source[0] != WORD_START)


def _join_continued(text: str, source: str) -> str:
    own = set(source.split())
    pieces = (
        token.removesuffix(CONTINUED)
        if token.endswith(CONTINUED) and token not in own
        else f"{token} "
        for token in text.split()
    )
    return "".join(pieces).rstrip()


def has_unknown(text: str) -> bool:
    return "<unk>" in text or "⁇" in text


def split_at_unknowns(text: str) -> list[str]:
    """The stretches of text around each word that the generator's vocabulary lacks."""
    return text.replace("⁇", "<unk>").split("<unk>")


def has_subwords(text: str) -> bool:
    return text.startswith(WORD_START) or re.search(rf"\w{CONTINUED} ", text) is not None
