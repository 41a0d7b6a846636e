"""The base of all validated settings."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gecrank.runtime.errors import InputError


class Settings(BaseModel):
    """Frozen values that refuse a misspelt key."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Any, where: str) -> Self:
        """Validate `values`, or raise one line that starts with `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A misspelt key also shows up as a missing one; the misspelling is the cause.
            first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
            key = ".".join(str(part) for part in first["loc"])
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                cause = "unknown key"
            if first["type"] == "string_type" and isinstance(first["input"], int | float):
                cause = f"must be text, but reads as {first['input']}; put it in quotes"
            raise InputError(f"{key}: {cause}" if key else cause, where) from None
