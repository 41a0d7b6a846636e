"""The detectors' layers."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.modeling.batching import Ints
from gecrank.scorers.baselines.recurrent.forms import Batch
from gecrank.scorers.baselines.recurrent.settings import LSTMSettings
from gecrank.scorers.baselines.sequences import TwoWay
from gecrank.scorers.baselines.words import RESERVED, UNKNOWN


class Reading(NamedTuple):
    """The logits say how likely an error is."""

    tokens: Tensor  # [slots]
    sentences: Tensor | None  # [sentences]
    spelt: Tensor  # [slots, 2 * character_hidden]
    rightward: Tensor  # [slots, hidden]
    leftward: Tensor


def _head(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs))


class LanguageModel(nn.Module):
    """Guesses one of the commonest words, or that it is none of them."""

    def __init__(self, settings: LSTMSettings, inputs: int, words: int) -> None:
        super().__init__()
        self.words = min(words, len(RESERVED) + settings.lm_words)
        self.head = _head(inputs, settings.output_hidden, self.words)

    def forward(self, states: Tensor, words: Ints, batch: Batch) -> Tensor:
        targets = batch.rows.compute.put(np.where(words < self.words, words, UNKNOWN))
        return functional.cross_entropy(self.head(states).float(), targets, reduction="sum")


class Network(nn.Module):
    """The first `trained` words have vectors that learn; the rest keep GloVe's."""

    fixed: Tensor

    def __init__(self, settings: LSTMSettings, trained: int, fixed: int, characters: int) -> None:
        super().__init__()
        spelt, hidden, narrow = (
            2 * settings.character_hidden,
            settings.hidden,
            settings.output_hidden,
        )
        self.words = nn.Embedding(trained, settings.embedding)
        nn.init.normal_(self.words.weight, std=0.4)  # about GloVe's
        self.register_buffer("fixed", torch.zeros(fixed, settings.embedding))
        self.characters = nn.Embedding(characters, settings.character_embedding)
        self.speller = TwoWay(nn.LSTM, settings.character_embedding, settings.character_hidden)
        self.reader = TwoWay(nn.LSTM, settings.embedding + spelt, hidden)
        self.dropout = nn.Dropout(settings.dropout)
        self.has_attention = settings.variant != "plain"
        if self.has_attention:
            self.narrow = nn.Linear(2 * hidden, settings.token_hidden)
            self.token_head = _head(settings.token_hidden, settings.attention_hidden, 1)
            self.sentence_head = _head(settings.token_hidden, narrow, 1)
        else:
            self.token_head = _head(2 * hidden, narrow, 1)  # a two-way softmax needs one logit
        if settings.variant != "attn":
            self.next_word = LanguageModel(settings, hidden, trained)
            self.previous_word = LanguageModel(settings, hidden, trained)
        if settings.variant == "joint":
            self.middle_word = LanguageModel(settings, 2 * spelt, trained)

    def forward(self, batch: Batch) -> Reading:
        spellings = self.speller.ends(self.characters(batch.spellings.ids), batch.spellings)
        spelt = spellings.index_select(0, batch.spelling_of)
        inputs = self.dropout(torch.cat([self._embed(batch), spelt], 1))
        rightward, leftward = map(self.dropout, self.reader(inputs, batch.rows))
        states = torch.cat([rightward, leftward], 1)
        if self.has_attention:
            states = self.narrow(states).tanh()
        tokens, sentences = self.token_head(states)[:, 0].float(), None
        if self.has_attention:
            # The weights are a / sum(a), but stay finite when every a rounds to zero.
            pooled = batch.rows.pool(states, functional.logsigmoid(tokens))
            sentences = self.sentence_head(pooled)[:, 0].float()
        return Reading(tokens, sentences, spelt, rightward, leftward)

    def _embed(self, batch: Batch) -> Tensor:
        ids, trained = batch.rows.compute.put(batch.words), self.words.num_embeddings
        vectors = self.words(ids.clamp(max=trained - 1))
        if not len(self.fixed):
            return vectors
        return vectors.where(ids[:, None] < trained, self.fixed[(ids - trained).clamp(min=0)])
