"""Settings and job details that every trained model shares. Free of torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from gecrank.runtime.settings import Settings

Precision = Literal["auto", "fp32", "bf16"]

# Default models, each pinned to a revision.
BERT = "google-bert/bert-base-cased@cd5ef92a9fb2f889e972770a36d4ed042daf221e"
ROBERTA = "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"
T5 = "google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1"


class Training(Settings):
    """One run of the training loop."""

    epochs: PositiveFloat = 2
    max_updates: PositiveInt | None = None  # if given, it takes the place of `epochs`
    # An update holds this many examples or, if `update_tokens` is given, that many pieces.
    update_examples: PositiveInt = 32
    update_tokens: PositiveInt | None = None
    # This many updates' examples are sorted together, so that an update holds like lengths.
    length_pool: PositiveInt = 1
    # Pieces per forward pass: bounds memory, not the result. By default it suits the device.
    batch_tokens: PositiveInt | None = None
    optimizer: Literal["adamw", "adafactor", "adadelta"] = "adamw"
    learning_rate: PositiveFloat = 5e-5
    schedule: Literal["linear", "constant"] = "linear"
    warmup: float = Field(default=0, ge=0, lt=1)  # share of all updates
    weight_decay: float = Field(default=0.01, ge=0)
    clip: PositiveFloat | None = None
    dev_every: PositiveInt | None = 500  # updates between dev scores; null is once an epoch
    patience: PositiveInt | None = None  # stop after this many dev scores below the best
    dev_sentences: NonNegativeInt = 1000  # cap on the dev sample; 0 keeps the last weights
    checkpoint_seconds: PositiveFloat = 600  # longest time between checkpoints
    precision: Precision = "auto"


@dataclass(frozen=True)
class Job:
    """Where one training run keeps its state, and how it is seeded."""

    seed: int
    checkpoints: Path  # outlives a kill
    identity: str = ""  # whatever else must match for a resume, such as the dev metric's name
    keeps_checkpoints: bool = False  # after success, so that running again costs nothing
