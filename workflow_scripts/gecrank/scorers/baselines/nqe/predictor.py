"""Predicts each word of a text from the source and the rest of the text."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.scorers.baselines.nqe.pairs import Pairs
from gecrank.scorers.baselines.nqe.settings import NQESettings
from gecrank.scorers.baselines.sequences import Rows, TwoWay, recur

# Additive attention holds a vector for each pair of words, so it takes this many values at a time.
ATTENTION_VALUES = {"cpu": 2**21, "cuda": 2**28}
CENTRED, CAUSAL = (-1, 0, 1), (-2, -1, 0)
HALF = math.sqrt(0.5)  # keeps the variance of a sum of two


class Memory(NamedTuple):
    """What the decoders read of the sources: [texts, source width, features]."""

    keys: Tensor
    values: Tensor


class Embedding(nn.Embedding):
    """Vectors of unit variance, stored small so that they learn as fast as the other weights."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) * self.embedding_dim**0.5


class RecurrentEncoder(nn.Module):
    def __init__(self, settings: NQESettings) -> None:
        super().__init__()
        self.gru = TwoWay(nn.GRU, settings.embedding, settings.hidden)
        self.keys = nn.Linear(2 * settings.hidden, settings.hidden)

    def forward(self, words: Tensor, rows: Rows) -> Memory:
        states = torch.cat(self.gru(words, rows), 1)
        return Memory(self.keys(states), states)


class RecurrentDecoder(nn.Module):
    """Attention follows the GRU and does not feed it, so the GRU reads a text in one call."""

    def __init__(self, settings: NQESettings) -> None:
        super().__init__()
        hidden = settings.hidden
        self.start = nn.Linear(2 * hidden, hidden)
        self.gru = nn.GRU(settings.embedding, hidden, batch_first=True)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)
        self.width = 3 * hidden

    def forward(self, words: Tensor, rows: Rows, memory: Memory, is_source: Tensor) -> Tensor:
        mean = (memory.values * is_source[..., None]).sum(1) / is_source.sum(1, keepdim=True)
        states = recur(self.gru, words, rows, self.start(mean).tanh())
        step = max(1, ATTENTION_VALUES[words.device.type] // memory.keys.numel())
        contexts = []
        for queries in rows.pad(self.query(states)).split(step, 1):
            energies = self.energy((queries[:, :, None] + memory.keys[:, None]).tanh_())[..., 0]
            weights = energies.float().masked_fill(~is_source[:, None], -torch.inf).softmax(-1)
            contexts.append(weights @ memory.values)
        return torch.cat([states, rows.pack(torch.cat(contexts, 1)).float()], 1)


def _linear(inputs: int, outputs: int, gain: float = 1) -> nn.Linear:
    """A layer that keeps its input's variance, as a deep stack with no normalisation needs."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain * inputs**-0.5)
    nn.init.zeros_(layer.bias)
    return layer


class GatedConvolution(nn.Module):
    """A matrix product, as cuDNN's convolution would build a plan for each new shape."""

    def __init__(self, settings: NQESettings, steps: tuple[int, ...]) -> None:
        super().__init__()
        self.steps, self.dropout = steps, nn.Dropout(settings.predictor_dropout)
        self.linear = _linear(len(steps) * settings.hidden, 2 * settings.hidden, gain=math.sqrt(2))

    def forward(self, states: Tensor, rows: Rows) -> Tensor:
        return functional.glu(self.linear(rows.around(self.dropout(states), self.steps)))


class ConvolutionalEncoder(nn.Module):
    def __init__(self, settings: NQESettings) -> None:
        super().__init__()
        self.up = _linear(settings.embedding, settings.hidden)
        self.layers = nn.ModuleList(
            GatedConvolution(settings, CENTRED) for _ in range(settings.layers)
        )
        self.down = _linear(settings.hidden, settings.embedding)

    def forward(self, words: Tensor, rows: Rows) -> Memory:
        states = self.up(words)
        for layer in self.layers:
            states = (states + layer(states, rows)) * HALF
        keys = self.down(states)
        return Memory(keys, ((keys + words) * HALF).to(keys.dtype))


class ConvolutionalDecoder(nn.Module):
    def __init__(self, settings: NQESettings) -> None:
        super().__init__()
        embedding, hidden, layers = settings.embedding, settings.hidden, range(settings.layers)
        self.up = _linear(embedding, hidden)
        self.layers = nn.ModuleList(GatedConvolution(settings, CAUSAL) for _ in layers)
        self.queries = nn.ModuleList(_linear(hidden, embedding) for _ in layers)
        self.contexts = nn.ModuleList(_linear(embedding, hidden) for _ in layers)
        self.width = hidden

    def forward(self, words: Tensor, rows: Rows, memory: Memory, is_source: Tensor) -> Tensor:
        states = self.up(words)
        keys, values, visible = memory.keys[:, None], memory.values[:, None], is_source[:, None]
        for layer, query, context in zip(self.layers, self.queries, self.contexts, strict=True):
            gated = layer(states, rows)
            queries = rows.pad(((query(gated) + words) * HALF).to(keys.dtype))[:, None]
            read = functional.scaled_dot_product_attention(queries, keys, values, visible[:, None])
            states = (states + (gated + context(rows.pack(read[:, 0]))) * HALF) * HALF
        return states


STACKS: dict[str, tuple[type[nn.Module], type[RecurrentDecoder | ConvolutionalDecoder]]] = {
    "recurrent": (RecurrentEncoder, RecurrentDecoder),
    "convolutional": (ConvolutionalEncoder, ConvolutionalDecoder),
}


class Predictor(nn.Module):
    def __init__(self, settings: NQESettings, words: int) -> None:
        super().__init__()
        embedding, (encoder, decoder) = settings.embedding, STACKS[settings.predictor]
        self.source_words, self.text_words = (Embedding(words, embedding) for _ in range(2))
        self.positions = None
        if settings.predictor == "convolutional":
            self.positions = Embedding(settings.max_words + 1, embedding)
        self.dropout = nn.Dropout(settings.predictor_dropout)
        self.encoder = encoder(settings)
        self.rightward, self.leftward = decoder(settings), decoder(settings)
        self.maxout = nn.Linear(2 * (self.rightward.width + embedding), 2 * embedding)
        self.output = nn.Linear(embedding, words)

    def forward(self, pairs: Pairs) -> Tensor:
        """For each slot, the vector that enters `output`. It knows nothing of the slot's word."""
        sources, texts = pairs.sources, pairs.texts
        encoded = self.encoder(self._placed(self.source_words(sources.ids), sources), sources)
        reading = (texts, Memory(*map(pairs.per_text, encoded)), pairs.is_source)
        before, after = self.text_words(pairs.before), self.text_words(pairs.after)
        rightward = self.rightward(self._placed(before, texts), *reading)
        leftward = texts.mirror(self.leftward(texts.mirror(self._placed(after, texts)), *reading))
        evidence = torch.cat([rightward.float(), leftward.float(), before, after], 1)
        return torch.maximum(*self.maxout(self.dropout(evidence)).chunk(2, 1))

    def quality(self, pairs: Pairs) -> Tensor:
        """The terms whose sum, with a bias, is the logit of each slot's own word."""
        return self.output.weight[pairs.texts.ids] * self(pairs)

    def surprise(self, pairs: Pairs) -> Tensor:
        """The cross-entropy, summed over the slots."""
        logits = self.output(self(pairs)).float()
        return functional.cross_entropy(logits, pairs.texts.ids, reduction="sum")

    def _placed(self, words: Tensor, rows: Rows) -> Tensor:
        if self.positions is not None:  # places past those of training share the last one
            places = rows.positions.clamp(max=self.positions.num_embeddings - 1)
            words = (words + self.positions(places)) * HALF
        return self.dropout(words)
