"""Estimates a text's F0.5 from its words' quality vectors."""

from typing import Self

import torch
from torch import Tensor, nn

from gecrank.scorers.baselines.nqe.pairs import Pairs
from gecrank.scorers.baselines.nqe.predictor import CENTRED, Predictor
from gecrank.scorers.baselines.nqe.settings import NQESettings
from gecrank.scorers.baselines.sequences import Rows, TwoWay


class RecurrentEstimator(nn.Module):
    def __init__(self, settings: NQESettings) -> None:
        super().__init__()
        self.dropout = nn.Dropout(settings.estimator_dropout)
        self.gru = TwoWay(nn.GRU, settings.embedding, settings.estimator_hidden)
        self.output = nn.Linear(2 * settings.estimator_hidden, 1)

    def forward(self, quality: Tensor, rows: Rows) -> Tensor:
        return self.output(self.dropout(self.gru.ends(self.dropout(quality), rows)))


class ConvolutionalEstimator(nn.Module):
    def __init__(self, settings: NQESettings) -> None:
        super().__init__()
        hidden = settings.estimator_hidden
        self.dropout = nn.Dropout(settings.estimator_dropout)
        self.projection = nn.Linear(settings.embedding, hidden)
        self.convolution = nn.Linear(len(CENTRED) * hidden, hidden)
        self.attention = nn.Linear(hidden, 1, bias=False)
        self.dense = nn.Linear(hidden, hidden)
        self.output = nn.Linear(hidden, 1)

    def forward(self, quality: Tensor, rows: Rows) -> Tensor:
        states = self.projection(self.dropout(quality))
        states = states + self.convolution(rows.around(states, CENTRED)).relu()
        summary = rows.pool(states, self.attention(states)[:, 0])
        return self.output(self.dropout(self.dense(summary).relu()))


ESTIMATORS = {"recurrent": RecurrentEstimator, "convolutional": ConvolutionalEstimator}


class Network(nn.Module):
    """An estimator on a predictor, which it freezes."""

    def __init__(self, settings: NQESettings, predictor: Predictor) -> None:
        super().__init__()
        self.predictor = predictor.requires_grad_(False).eval()
        self.estimator = ESTIMATORS[settings.estimator](settings)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.predictor.eval()
        return self

    def forward(self, pairs: Pairs) -> Tensor:
        with torch.no_grad():
            quality = self.predictor.quality(pairs)
        return self.estimator(quality, pairs.texts)[:, 0].float().sigmoid()
