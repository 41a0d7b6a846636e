"""BTR's settings. Free of torch."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat

from gecrank.modeling.settings import Training
from gecrank.runtime.settings import Settings


class FineTuning(Training):
    """The paper's optimiser, as defaults that a partial override keeps."""

    optimizer: Literal["adamw", "adafactor"] = "adafactor"
    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["linear", "constant"] = "constant"
    weight_decay: float = Field(default=0, ge=0)


class Pretraining(FineTuning):
    epochs: PositiveFloat = 1
    dev_sentences: Literal[0] = 0  # it keeps its last weights


class BTRSettings(Settings):
    model: str = "google/t5-v1_1-base@b5fc947a416ea3cb079532cb3c2bbadeb7f800fc"
    pretraining: Pretraining | None = Pretraining()
    training: FineTuning = FineTuning()
    negatives: NonNegativeInt = 20  # the paper's a_train
    mask_rate: float = Field(default=0.15, gt=0, le=1)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    # Encode a source once for all its rows. They then share the encoder's dropout, which
    # leaves the expected gradient as it is.
    share_source: bool = True
    train_pieces: int = Field(default=128, ge=2)  # fine-tuning leaves out longer sentences
    window: int = Field(default=512, ge=16)  # pieces; anything longer is read in windows
