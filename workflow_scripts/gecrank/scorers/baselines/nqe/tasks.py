"""The losses of NQE's two stages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gecrank.modeling.devices import Compute
from gecrank.modeling.store import Example
from gecrank.modeling.updates import Loss
from gecrank.scorers.baselines.nqe.estimator import Network
from gecrank.scorers.baselines.nqe.pairs import Pairs
from gecrank.scorers.baselines.nqe.predictor import Predictor

DEV_SLOTS = 2048  # in one pass, since each has a logit for every word


@dataclass(frozen=True)
class PredictorTask:
    model: Predictor

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        pairs = Pairs(batch, compute)
        return Loss(self.model.surprise(pairs), len(pairs.texts.values))

    def likelihood(self, examples: Sequence[Example], compute: Compute) -> float:
        """The mean log-probability of a slot's word."""
        batches = compute.batches([each.length for each in examples], budget=DEV_SLOTS)
        every = [Pairs([examples[index] for index in batch], compute) for batch in batches]
        total = sum(self.model.surprise(pairs) for pairs in every)
        return -float(total) / sum(len(pairs.texts.values) for pairs in every)


@dataclass(frozen=True)
class EstimatorTask:
    model: Network

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        pairs = Pairs(batch, compute)
        return Loss((self.model(pairs) - compute.put(pairs.targets)).square().sum(), len(batch))
