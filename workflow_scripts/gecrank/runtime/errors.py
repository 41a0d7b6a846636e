"""The one exception that users see as a line, not a traceback."""

from os import PathLike


class InputError(ValueError):
    """Input or settings that the user must fix."""

    def __init__(
        self, cause: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = f"{path}, line {line}" if line else path
        super().__init__(f"{place}: {cause}" if path else cause)
