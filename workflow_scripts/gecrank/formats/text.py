"""Plain text, one sentence a line."""

import gzip
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from gecrank.runtime.atomic import atomic_file
from gecrank.runtime.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000
MAX_SENTENCE_TOKENS = 5_000
MAX_SENTENCE_CHARACTERS = 50_000


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line of a UTF-8 file, gzipped if named *.gz, numbered from 1."""
    opener: Any = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as stream:
        bounded = iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 1), "")
        try:
            for number, line in enumerate(bounded, 1):
                line = line.removesuffix("\n")
                if len(line) > MAX_LINE_CHARACTERS:
                    cause = f"longer than {MAX_LINE_CHARACTERS:,} characters"
                    raise InputError(cause, path, number)
                require_unicode(line, path, number)
                # Joining files with `cat` leaves their byte-order marks at the starts of lines.
                yield number, line.removeprefix("\ufeff")
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("not a whole gzip file", path) from None


def require_unicode(text: str, path: Path | str | None, line: int | None) -> None:
    """Refuse what other encodings leave: stray bytes, half a surrogate pair or UTF-16's zeros."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("not UTF-8 text; save the file as UTF-8", path, line) from None
    if "\0" in text:
        raise InputError("not UTF-8 text: it has a zero byte; save the file as UTF-8", path, line)


def clean_sentence(text: str, path: Path | str | None = None, line: int | None = None) -> str:
    """Join the tokens by single spaces, refusing a sentence past the limit."""
    # The plain space is the only printable one, so most text needs no splitting.
    if len(text) <= 2 * MAX_SENTENCE_TOKENS and text.isprintable() and "  " not in text:
        return text.strip()
    tokens = text.removeprefix("\ufeff").split()
    if len(tokens) > MAX_SENTENCE_TOKENS:
        cause = f"a sentence has {len(tokens):,} tokens; the limit is {MAX_SENTENCE_TOKENS:,}"
        raise InputError(cause, path, line)
    text = " ".join(tokens)
    if len(text) > MAX_SENTENCE_CHARACTERS:
        cause = f"a sentence is longer than {MAX_SENTENCE_CHARACTERS:,} characters"
        raise InputError(cause, path, line)
    require_unicode(text, path, line)
    return text


def iter_sentences(path: Path) -> Iterator[str]:
    """Stream one sentence a line; an empty line is an empty sentence."""
    return (clean_sentence(line, path, number) for number, line in numbered_lines(path))


def read_sentences(path: Path) -> list[str]:
    return list(iter_sentences(path))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_file(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)


def require_same_length(files: Mapping[Path | str, Sized]) -> None:
    """Refuse files that should hold the same sentences but differ in count."""
    (first, expected), *others = ((path, len(content)) for path, content in files.items())
    for path, found in others:
        if found != expected:
            raise InputError(f"{path} has {found} sentences, but {first} has {expected}")


def in_step(files: Sequence[tuple[Path | str, Iterable[Any]]]) -> Iterator[tuple[Any, ...]]:
    """Zip named streams of the same sentences. Only blank lines may be left over at the end."""
    rows = zip_longest(*(stream for _, stream in files))
    for done, row in enumerate(rows):
        if None in row:
            counts = [done] * len(files)
            for number, rest in enumerate(chain([row], rows), done + 1):
                counts = [number if item else old for item, old in zip(rest, counts, strict=True)]
            require_same_length(
                {name: range(n) for (name, _), n in zip(files, counts, strict=True)}
            )
            return
        yield row
