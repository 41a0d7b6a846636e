"""The JSON file that says what a model or system folder holds."""

from pathlib import Path
from typing import ClassVar, Self

from gecrank import __version__
from gecrank.formats.version import FORMAT_VERSION, read_versioned_json
from gecrank.runtime.errors import InputError
from gecrank.runtime.settings import Settings


class Manifest(Settings):
    file_name: ClassVar[str]

    format: int = FORMAT_VERSION
    gecrank: str = __version__

    def write(self, folder: Path) -> None:
        (folder / self.file_name).write_text(self.model_dump_json(indent=1) + "\n", "utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / cls.file_name
        if not path.is_file():
            raise InputError(f"not a {path.stem} folder: it has no {path.name}", folder)
        return cls.parse(read_versioned_json(path), str(path))
