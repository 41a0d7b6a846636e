"""Language codes."""

import re

from gecrank.runtime.errors import InputError

ENGLISH = "en"


def language_code(name: str) -> str:
    """The language of a tag such as "de" or "en-GB"."""
    tag = re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", name.lower())
    if not tag:
        raise InputError(f"{name!r} is not a language code, such as en, de or uk")
    return ENGLISH if tag[1] == "eng" else tag[1]
