"""A rule's inputs and command line, built together so that they cannot disagree."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

EXTRACTOR = "gecrank.edits.extract"
# Past this, reading a file on each call of Snakemake would take too long.
HASHED_BYTES = 64 << 20


@dataclass
class Command:
    """The arguments of one `gecrank` call, the files that it reads and the code that it runs."""

    modules: list[str]
    arguments: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    harmless: list[str] = field(default_factory=list)  # arguments that change no result

    @classmethod
    def of(cls, cli_module: str, *modules: str) -> Self:
        return cls(["gecrank.cli.main", f"gecrank.cli.{cli_module}", *modules])

    def option(self, flag: str, *values: object) -> Self:
        """Repeat `flag` for each value. None and False are left out; True is a bare flag."""
        for value in values:
            if value is not None and value is not False:
                self.arguments.append(flag if value is True else f"{flag}={value}")
        return self

    def reads(self, flag: str | None, paths: Iterable[object], name: str | None = None) -> Self:
        for path in map(str, filter(None, paths)):
            self.files.append(path)
            self.arguments.append(
                f"{flag}={name}={path}" if name else f"{flag}={path}" if flag else path
            )
        return self

    def needs(self, paths: Iterable[object]) -> Self:
        """Files that the command finds by itself."""
        self.files += map(str, paths)
        return self

    def measures(self, flag: str | None, *metrics: str) -> Self:
        """Metrics load by name, so their code is named here."""
        self.modules += [f"gecrank.metrics.{metric}" for metric in metrics]
        self.modules += [EXTRACTOR] if "errant" in metrics else []
        return self.option(flag, *metrics) if flag else self

    def settings(self, flag: str, values: dict[str, Any]) -> Self:
        for key, value in values.items():
            if isinstance(value, dict) and "checkpoint_seconds" in value:
                value = dict(value)
                seconds = value.pop("checkpoint_seconds")
                self.harmless.append(f"{flag}={key}.checkpoint_seconds={seconds}")
            self.option(flag, f"{key}={json.dumps(value)}")
        return self.needs(file for value in values.values() for file in named_files(value))

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(self.files))

    def given_files(self, results: str) -> list[str]:
        """A stamp of each input that no rule makes. Snakemake misses one that gets older."""
        return [_stamp(file) for file in self.inputs if not file.startswith(f"{results}/")]


@cache
def _stamp(file: str) -> str:
    status = Path(file).stat()
    if status.st_size > HASHED_BYTES:
        return f"{status.st_size} bytes at {int(status.st_mtime)}"
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16]


def named_files(setting: object) -> list[Path]:
    """The files of a setting that names a local model, a jar or word vectors."""
    if not isinstance(setting, str) or not setting.strip("./") or len(setting) > 1000:
        return []
    path = Path(setting).expanduser()
    if (path / "config.json").is_file():
        return sorted(file for file in path.iterdir() if file.is_file())
    return [path] if path.is_file() else []
