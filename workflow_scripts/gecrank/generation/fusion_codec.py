"""The pieces of a generator that also reads its source through an encoder. Free of torch."""

from pathlib import Path

from gecrank.generation.codec import Codec
from gecrank.generation.settings import Framing
from gecrank.modeling.vocabulary import Pieces, Vocabulary
from gecrank.runtime.errors import InputError

ENCODER = "fused_encoder"  # the folder, within a generator's


class FusedCodec(Codec):
    """A source ends with the encoder's pieces, each inverted (`~id`) so as to be negative."""

    def __init__(self, folder: Path, framing: Framing, encoder: Path) -> None:
        super().__init__(folder, framing)
        if self.family not in ("t5", "mt5"):
            raise InputError(f"is a {self.family} model, and only T5 and mT5 can be fused", folder)
        self.family = f"fused {self.family}"  # which no other engine can run
        self.encoder, self.encoder_vocabulary = encoder, Vocabulary(encoder)

    def source(self, text: str) -> Pieces:
        return (*super().source(text), *(~piece for piece in self.encoder_vocabulary.pieces(text)))


def open_codec(folder: Path, framing: Framing, encoder: Path | None = None) -> Codec:
    """The codec of the model in `folder`, into which `encoder` is about to be fused, if given."""
    if (folder / ENCODER).is_dir():
        if encoder:
            raise InputError("already has an encoder fused into it", folder)
        encoder = folder / ENCODER
    return FusedCodec(folder, framing, encoder) if encoder else Codec(folder, framing)
