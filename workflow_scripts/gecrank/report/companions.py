"""Writes the page and the files beside it, and removes those that an earlier report left."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gecrank.formats.text import numbered_lines, write_lines
from gecrank.runtime.atomic import atomic_file
from gecrank.runtime.errors import InputError

FOLDERS = ("tables", "figures", "submissions")
# Each folder lists the report's own files. Any other file there is the user's, and is left alone.
LISTING = ".gecrank-files"


def write_report(out: Path, page: str, companions: Mapping[str, bytes]) -> None:
    """`companions` are by their paths from the page's folder, such as `tables/main.csv`."""
    home = out.parent
    earlier = {name for folder in FOLDERS for name in _listed(home, folder)}
    for name in companions.keys() - earlier:
        if (home / name).exists():
            cause = "exists and was not written by a report; move it, or give --out another folder"
            raise InputError(cause, home / name)
    with atomic_file(out) as draft:
        draft.write_text(page, "utf-8", newline="\n")
        _list(home, earlier | companions.keys())  # first, so that a kill leaves no file unlisted
        for name, content in companions.items():
            with atomic_file(home / name) as companion:
                companion.write_bytes(content)
        stale = earlier - companions.keys()
        for name in stale:
            (home / name).unlink(missing_ok=True)
        _list(home, companions)
        for name in stale:
            for folder in PurePosixPath(name).parents[:-1]:
                with suppress(OSError):  # it still holds something
                    (home / folder).rmdir()


def _listed(home: Path, folder: str) -> list[str]:
    listing = home / folder / LISTING
    names = [name for _, name in numbered_lines(listing)] if listing.exists() else []
    return [f"{folder}/{name}" for name in names if name and ".." not in name.split("/")]


def _list(home: Path, names: Iterable[str]) -> None:
    parts = sorted(name.partition("/") for name in names)
    for folder in FOLDERS:
        if inside := [rest for top, _, rest in parts if top == folder]:
            write_lines(home / folder / LISTING, inside)
        else:
            (home / folder / LISTING).unlink(missing_ok=True)
