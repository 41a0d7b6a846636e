"""BTR as its equations read, on Hugging Face's T5: the baseline and the tests' reference.

It computes as the authors' code does: fp32, eager attention, a source encoded again for every
row, and logits at every position. Sequences are lists of piece ids that end in EOS.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from gecrank.formats.records import Beam
from gecrank.modeling import pretrained
from gecrank.scorers.btr.tasks import Rows

PIECES_PER_CALL = 61_440
Ids = Sequence[int]


class PlainBTR:
    def __init__(self, folder: Path, device: torch.device | str = "cpu") -> None:
        self.tokenizer = pretrained.load_tokenizer(folder)
        self.mask = self.tokenizer.convert_tokens_to_ids("<extra_id_0>")
        self.device = torch.device(device)
        self.t5 = pretrained.load_model(
            folder, "AutoModelForSeq2SeqLM", attn_implementation="eager"
        )
        self.t5.to(device)
        # Every position sees every other, and distances to the right get buckets of their own.
        self.t5.decoder.config.is_causal = False
        self.t5.decoder.block[0].layer[0].SelfAttention.is_decoder = False

    def logits(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> Tensor:
        """[rows, T + 1, vocabulary]; index j holds the prediction of a target's piece j."""
        source_ids, source_mask = self._padded(sources)
        start = self.t5.config.decoder_start_token_id
        target_ids, target_mask = self._padded([[start, *target] for target in targets])
        return self.t5(
            input_ids=source_ids,
            attention_mask=source_mask,
            decoder_input_ids=target_ids,
            decoder_attention_mask=target_mask,
            use_cache=False,
        ).logits

    def _padded(self, rows: Sequence[Ids]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=-1)
        ids = ids.to(self.device)
        return ids.clamp(min=0), ids >= 0

    @torch.inference_mode()
    def pll(self, source: Ids, target: Ids) -> float:
        """The sum over j of log p(y_j | x, y with only y_j masked)."""
        total = 0.0
        step = PIECES_PER_CALL // (len(source) + len(target))
        for first in range(0, len(target), step):
            masked = list(range(first, min(first + step, len(target))))
            rows = [[*target[:j], self.mask, *target[j + 1 :]] for j in masked]
            logits = self.logits([source] * len(rows), rows)[range(len(rows)), masked]
            wanted = [target[j] for j in masked]
            total += logits.log_softmax(-1)[range(len(rows)), wanted].sum().item()
        return total

    def score(self, beam: Beam) -> list[float]:
        """PLL / T of each candidate, computed once for copies."""
        source = self.tokenizer(beam.source).input_ids
        targets = [tuple(self.tokenizer(each.text).input_ids) for each in beam.candidates]
        scores = {target: self.pll(source, target) / len(target) for target in set(targets)}
        return [scores[target] for target in targets]

    def loss(
        self,
        sources: Sequence[Ids],
        targets: Sequence[Ids],
        corrupted: Sequence[Ids],
        chosen: Sequence[Ids],
        is_gold: Sequence[bool],
    ) -> Tensor:
        """The sum at the chosen positions of -log p in gold rows and -log(1 - p) in others."""
        places = [(row, j) for row, positions in enumerate(chosen) for j in positions]
        rows, positions = zip(*places, strict=True)
        logits = self.logits(sources, corrupted)[list(rows), list(positions)]
        p = logits.softmax(-1)[range(len(places)), [targets[row][j] for row, j in places]]
        gold = torch.tensor([is_gold[row] for row in rows], device=self.device)
        return -torch.where(gold, p, 1 - p).clamp(min=1e-12).log().sum()


def plain_rows(rows: Rows) -> tuple[list[Ids], list[Ids], list[Ids], list[Ids], list[bool]]:
    """One of the product's batches, with the masks that it drew, as the arguments of `loss`."""
    ids, lengths, counts, chosen, hidden = rows.masked
    whole, ends = ids.copy(), lengths.cumsum()
    whole[chosen] = hidden
    positions = chosen - np.repeat(ends - lengths, counts)
    owners = np.repeat(np.arange(len(rows.sources)), rows.per_source)
    return (
        [np.asarray(rows.sources[owner]).tolist() for owner in owners],
        [row.tolist() for row in np.split(whole, ends[:-1])],
        [row.tolist() for row in np.split(ids, ends[:-1])],
        [row.tolist() for row in np.split(positions, counts.cumsum()[:-1])],
        rows.is_gold.astype(bool).tolist(),
    )
