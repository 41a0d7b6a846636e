"""Plain text, one sentence a line."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import Path

from gecrank.runtime.atomic import atomic_file
from gecrank.runtime.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000
MAX_SENTENCE_TOKENS = 5_000


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line of a UTF-8 file without its ending, numbered from 1."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        bounded = iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 1), "")
        for number, line in enumerate(bounded, 1):
            line = line.removesuffix("\n")
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(f"longer than {MAX_LINE_CHARACTERS:,} characters", path, number)
            if "\0" in line or not _is_unicode(line):
                raise InputError("not UTF-8 text; save the file as UTF-8", path, number)
            # Joining files with `cat` leaves their byte-order marks at the starts of lines.
            yield number, line.removeprefix("\ufeff")


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def clean_sentence(text: str, path: Path | str | None = None, line: int | None = None) -> str:
    """Join the tokens by single spaces, refusing a sentence past the limit."""
    tokens = text.split()
    if len(tokens) > MAX_SENTENCE_TOKENS:
        cause = f"a sentence has {len(tokens):,} tokens; the limit is {MAX_SENTENCE_TOKENS:,}"
        raise InputError(cause, path, line)
    if not _is_unicode(text):
        raise InputError("a sentence is not valid Unicode", path, line)
    return " ".join(tokens)


def read_sentences(path: Path) -> list[str]:
    """Read one sentence a line; an empty line is an empty sentence."""
    return [clean_sentence(line, path, number) for number, line in numbered_lines(path)]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_file(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)


def require_same_length(files: Mapping[Path | str, Sized]) -> None:
    """Refuse files that should hold the same sentences but differ in count."""
    (first, expected), *others = ((path, len(content)) for path, content in files.items())
    for path, found in others:
        if found != expected:
            raise InputError(f"{path} has {found} sentences, but {first} has {expected}")
