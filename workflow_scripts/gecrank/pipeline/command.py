"""A rule's inputs and command line, built together so that they cannot disagree."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self


@dataclass
class Command:
    """The arguments of one `gecrank` call, the files that it reads and the code that it runs."""

    modules: list[str]
    arguments: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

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
        return self.option(flag, *metrics) if flag else self

    def settings(self, flag: str, values: dict[str, Any]) -> Self:
        self.option(flag, *(f"{key}={json.dumps(value)}" for key, value in values.items()))
        return self.needs(file for value in values.values() for file in named_files(value))

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(self.files))


def named_files(setting: object) -> list[Path]:
    """The files of a setting that names a local model, a jar or word vectors."""
    if not isinstance(setting, str) or not setting.strip("./") or len(setting) > 1000:
        return []
    path = Path(setting).expanduser()
    if (path / "config.json").is_file():
        return sorted(file for file in path.iterdir() if file.is_file())
    return [path] if path.suffix and path.is_file() else []
