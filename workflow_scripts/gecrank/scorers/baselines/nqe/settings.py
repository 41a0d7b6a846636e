"""NQE's settings, by default those of its authors. Free of torch."""

from typing import Literal

from pydantic import Field, PositiveInt

from gecrank.modeling.settings import Training
from gecrank.runtime.settings import Settings

Architecture = Literal["recurrent", "convolutional"]


class NQESettings(Settings):
    predictor: Architecture = "recurrent"  # the X of NQE (XY): recurrent or convolutional
    estimator: Architecture = "recurrent"  # its Y
    vocabulary: PositiveInt = 30_000  # the commonest words; any other is unknown
    min_count: PositiveInt = 2  # a word that is seen less often is unknown too
    embedding: PositiveInt = 500  # width of a word's vector, and of its quality vector
    hidden: PositiveInt = 700  # width of the predictor's layers
    layers: PositiveInt = 7  # in each of a convolutional predictor's three stacks
    max_words: PositiveInt = 50  # the predictor trains on no longer sentence; scoring has no limit
    predictor_dropout: float = Field(default=0.1, ge=0, lt=1)  # share of values dropped
    estimator_hidden: PositiveInt = 100  # width of the estimator's layers
    estimator_dropout: float = Field(default=0.5, ge=0, lt=1)  # share of values dropped
    pretraining: Training = Training(  # of the predictor, on pairs of source and reference
        epochs=10,
        update_examples=64,
        length_pool=20,
        optimizer="adadelta",
        learning_rate=1,
        schedule="constant",
        weight_decay=0,
        clip=5,
        dev_every=None,
    )
    training: Training = Training(  # of the estimator, on pairs of source and candidate
        epochs=50,
        length_pool=20,
        learning_rate=5e-4,
        schedule="constant",
        weight_decay=0,
        dev_every=None,
        patience=15,
    )
