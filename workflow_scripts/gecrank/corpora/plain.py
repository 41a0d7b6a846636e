"""Running text with no errors marked, such as Realnewslike."""

from collections.abc import Iterator
from pathlib import Path

from gecrank.formats.json_lines import parse_object
from gecrank.formats.text import numbered_lines, require_unicode
from gecrank.runtime.errors import InputError


def read_documents(path: Path) -> Iterator[str]:
    """Stream a text file's lines or, if it is named or starts as JSON, each record's `text`.

    Either may be gzipped. A document keeps its line breaks and is not tokenised.
    """
    is_json = True if {".json", ".jsonl"} & set(path.suffixes[-2:]) else None
    for number, line in numbered_lines(path):
        text = line.strip()
        if text and is_json is None:
            is_json = text.startswith("{")
        if text and is_json:
            text = parse_object(line, "text", path, number)["text"]
            if not isinstance(text, str):
                raise InputError("'text' must be a string", path, number)
            require_unicode(text, path, number)
        if text := text.strip():
            yield text
