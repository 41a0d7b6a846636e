"""T5 and mT5 on our own packed layers, which need no transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from gecrank.generation.beam_search import beam_search
from gecrank.generation.codec import Codec
from gecrank.generation.search import Hypothesis
from gecrank.generation.t5_steps import T5Steps
from gecrank.modeling import pretrained
from gecrank.modeling.batching import offsets
from gecrank.modeling.devices import Compute
from gecrank.modeling.packing import Packing
from gecrank.modeling.t5 import Memory, Pieces
from gecrank.modeling.t5_files import load_t5, save_t5


class T5Network:
    def __init__(self, folder: Path, codec: Codec) -> None:
        self.model, self.codec = load_t5(folder), codec

    def losses(self, sources: Sequence[Any], targets: Sequence[Any], compute: Compute) -> Tensor:
        rows = Packing([len(target) for target in targets], compute)
        labels = np.concatenate(targets)
        shifted = np.roll(labels, 1)
        shifted[offsets(rows.lengths)] = self.codec.start
        memory = self.remember(sources, compute)
        states = self.model.decode(compute.put(shifted), Pieces(rows, rows), memory, causal=True)
        logits = self.model.logits(states).float()  # a GPU's autocast would leave this in bf16
        return functional.cross_entropy(logits, compute.put(labels), reduction="none")

    def search(
        self, sources: Sequence[Any], k: int, limit: int, compute: Compute
    ) -> list[list[Hypothesis]]:
        steps = T5Steps(self.model, self.remember(sources, compute), k, limit)
        return beam_search(steps, self.codec.start, self.codec.end)

    def remember(self, sources: Sequence[Any], compute: Compute) -> Memory:
        rows = Packing([len(source) for source in sources], compute)
        return self.model.remember(compute.put(np.concatenate(sources)), rows)

    def floats(self, k: int, limit: int) -> float:
        config = self.model.config
        stored = 2 * config["num_decoder_layers"] * config["d_kv"] * (1 + 2 / k)
        attention = 4 * k + 2 * limit / k  # of the decoder, and of the encoder
        return config["num_heads"] * limit * (stored + attention) + 3 * config["vocab_size"]

    def save(self, start: pretrained.Snapshot, out: Path) -> None:
        pretrained.copy_tokenizer(start.folder, out)
        save_t5(self.model, out)
        start.record(out)
