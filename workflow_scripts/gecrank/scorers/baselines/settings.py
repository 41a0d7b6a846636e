"""The settings of the transformer baselines. Free of torch."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat

from gecrank.generation.settings import GeneratorSettings
from gecrank.modeling.settings import BERT, ROBERTA, Training
from gecrank.runtime.settings import Settings

_GENERATOR = GeneratorSettings()


class EncoderSettings(Settings):
    model: str = BERT  # a BERT, ELECTRA, RoBERTa or XLM-R encoder
    window: int | None = Field(default=None, ge=16)  # pieces read at once; by default, the model's


class TunedSettings(EncoderSettings):
    head_rate: PositiveFloat = 1  # multiplies the learning rate outside the encoder
    training: Training = Training()  # an example is a source with all its rows


class DetectorSettings(TunedSettings):
    sides: Literal["source", "hypothesis", "both"] = "both"  # whose token labels it learns


class EstimatorSettings(TunedSettings):
    target: Literal["accuracy", "grammaticality"] = "accuracy"  # of a pair, or of a lone sentence


class RerankerSettings(TunedSettings):
    model: str = ROBERTA  # any encoder with a masked-language-model head
    negatives: NonNegativeInt = 0  # wrong candidates a source, whose pieces are made unlikely
    mask_rate: float = Field(default=0.15, gt=0, le=1)  # share of a row's pieces to recover


class RightToLeftSettings(Settings):
    model: str = _GENERATOR.model  # a sequence-to-sequence model
    prefix: str = ""  # goes before every source
    max_pieces: int = Field(default=128, ge=8, le=1024)  # past this, no training, and windows
    models: int = Field(default=1, ge=1, le=32)  # trained one after another, and averaged
    training: Training = _GENERATOR.training  # of each model
