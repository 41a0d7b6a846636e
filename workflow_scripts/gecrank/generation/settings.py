"""How a generator is trained, and what its folder says of it. Free of torch."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt

from gecrank.formats.manifest import Manifest
from gecrank.modeling.settings import T5, Training
from gecrank.runtime.settings import Settings

MAX_BEAMS = 100


class Framing(Settings):
    """How text is put to the model, alike in training and in decoding."""

    prefix: str = ""  # goes before every source
    reverse: bool = False  # the model writes its pieces from right to left
    # Longer sources are left out of training, and decoded in windows of this size.
    max_pieces: int = Field(default=128, ge=8, le=1024)


class GeneratorSettings(Framing):
    model: str = T5
    fuse: str | None = None  # an encoder, kept frozen, that every layer of a T5 also attends to
    drop_net: float = Field(default=0.3, ge=0, le=1)  # how often a fused layer trains one attention
    training: Training = Training(
        learning_rate=3e-4, warmup=0.05, weight_decay=0.01, clip=1, length_pool=50
    )


class GeneratorManifest(Framing, Manifest):
    file_name = "generator.json"

    hold_out: tuple[NonNegativeInt, PositiveInt] | None = None  # the fold, and how many there are

    @classmethod
    def of(cls, folder: Path) -> Self:
        """The folder's own, or the defaults for a model that was trained elsewhere."""
        return cls.read(folder) if (folder / cls.file_name).exists() else cls()
