"""BART, and any other sequence-to-sequence model, through transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from gecrank.generation.codec import Codec
from gecrank.generation.network import log_probs
from gecrank.generation.search import Hypothesis
from gecrank.modeling import pretrained
from gecrank.modeling.batching import pad
from gecrank.modeling.devices import Compute
from gecrank.runtime.chunks import chunks


class TransformersNetwork:
    def __init__(self, folder: Path, codec: Codec) -> None:
        self.model, self.codec = pretrained.load_model(folder, "AutoModelForSeq2SeqLM"), codec
        # The model's own settings may suit another task: BART's forbid any repeated trigram.
        self.model.generation_config = pretrained.quiet_transformers().GenerationConfig(
            decoder_start_token_id=codec.start,
            forced_bos_token_id=codec.forced[0] if codec.forced else None,
            eos_token_id=codec.end,
            pad_token_id=codec.pad,
        )

    def losses(self, sources: Sequence[Any], targets: Sequence[Any], compute: Compute) -> Tensor:
        shifted = np.roll(pad(targets, self.codec.pad), 1, axis=1)
        shifted[:, 0] = self.codec.start
        inputs = self._inputs(sources, compute)
        logits = self.model(
            **inputs, decoder_input_ids=compute.put(shifted), use_cache=False
        ).logits
        real = compute.put(np.flatnonzero(_is_real(targets)))
        labels = compute.put(np.concatenate(targets))
        logits = logits.flatten(0, 1)[real].float()  # a GPU's autocast would leave this in bf16
        return functional.cross_entropy(logits, labels, reduction="none")

    def search(
        self, sources: Sequence[Any], k: int, limit: int, compute: Compute
    ) -> list[list[Hypothesis]]:
        rows = self.model.generate(
            **self._inputs(sources, compute),
            num_beams=k,
            num_return_sequences=k,
            early_stopping=k > 1,
            max_new_tokens=limit,
        )[:, 1:].tolist()
        end = self.codec.end
        targets = [tuple(row[: row.index(end) + 1] if end in row else row) for row in rows]
        # generate reports totals only by keeping every step's logits.
        totals = log_probs(self, [each for each in sources for _ in range(k)], targets, compute)
        return list(chunks(map(Hypothesis, targets, totals), k))

    def _inputs(self, sources: Sequence[Any], compute: Compute) -> dict[str, Tensor]:
        return {
            "input_ids": compute.put(pad(sources, self.codec.pad)),
            "attention_mask": compute.put(_is_real(sources).astype(np.int64)),
        }

    def floats(self, k: int, limit: int) -> float:
        # Each hypothesis has its own copy of the source's keys, and reordering copies them all.
        config = self.model.config
        return 8 * config.num_hidden_layers * config.hidden_size * limit + 4 * config.vocab_size

    def save(self, start: pretrained.Snapshot, out: Path) -> None:
        pretrained.save_model(self.model, start, out)


def _is_real(rows: Sequence[Any]) -> Any:
    lengths = np.array([len(row) for row in rows])
    return np.arange(lengths.max()) < lengths[:, None]
