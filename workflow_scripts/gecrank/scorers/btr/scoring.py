"""PLL / T of candidates, with each source encoded once."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gecrank.formats.records import Beam, Scores
from gecrank.modeling import batching
from gecrank.modeling.devices import Compute
from gecrank.modeling.layouts import Copies, Grid
from gecrank.modeling.packing import Packing
from gecrank.modeling.t5 import T5, Pieces, Reads
from gecrank.scorers.btr.pll import Block, Passage, pseudo_log_likelihoods
from gecrank.scorers.btr.settings import BTRSettings
from gecrank.scorers.btr.vocabulary import T5Vocabulary
from gecrank.scorers.btr.windows import Window, windows

# The least that training takes a log-probability to be.
LOG_FLOOR = math.log(1e-12)


def score_beams(
    model: T5,
    vocabulary: T5Vocabulary,
    beams: Sequence[Beam],
    settings: BTRSettings,
    compute: Compute,
) -> list[Scores]:
    """Each candidate's mean log-probability per piece, which no other candidate affects."""

    def parts_of(beam: Beam) -> list[list[Window]]:
        source = tuple(vocabulary.pieces(beam.source))
        targets = (tuple(vocabulary.pieces(each.text)) for each in beam.candidates)
        # A lone EOS is certain to a decoder that sees the length, so erasing gets no windows.
        return [
            list(windows(source, target, vocabulary.eos, settings.window))
            if target or not source
            else []
            for target in targets
        ]

    parts = [parts_of(beam) for beam in beams]
    by_source: dict[tuple[int, ...], dict[Window, None]] = {}
    for window in (window for beam in parts for candidate in beam for window in candidate):
        by_source.setdefault(window.source, {})[window] = None
    groups = [list(group) for group in by_source.values()]
    budget = compute.batch_tokens
    sums: dict[Window, float] = {}
    with torch.no_grad(), compute.autocast():
        for batch in batching.batches([len(source) for source in by_source], budget):
            chosen = [groups[index] for index in batch]
            sums |= _window_sums(model, chosen, vocabulary.mask, compute, budget)

    def mean(candidate: list[Window]) -> float:
        pieces = sum(window.end - window.start for window in candidate)
        return sum(sums[window] for window in candidate) / pieces if pieces else LOG_FLOOR

    return [Scores(tuple(map(mean, beam))) for beam in parts]


def _window_sums(
    model: T5, groups: Sequence[Sequence[Window]], mask: int, compute: Compute, budget: int
) -> dict[Window, float]:
    """The PLL of each window; those of a group have one source."""
    sources = [group[0].source for group in groups]
    packing = Packing([len(source) for source in sources], compute)
    memory = model.remember(compute.put(np.concatenate(sources)), packing)
    owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])

    def logits_of(block: Block) -> Tensor:
        _, rows, length = block.ids.shape
        mine = owners[block.passages]
        widths = packing.lengths[mine]
        seen = memory.select(compute.put(mine), int(widths.max()), widths.min() == widths.max())
        # As in a causal decoder, a piece is predicted from the position before it.
        positions = block.positions.ravel() - 1
        index = positions + length * np.arange(len(positions))
        reads = Reads(compute.put(index), compute.put(positions), Pieces(Grid(1), Grid(rows)))
        pieces = Pieces(Grid(length), Grid(rows * length))
        ids = block.ids.ravel()
        _, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
        copies = Copies(compute.put(first), compute.put(inverse))
        states = model.decode(
            compute.put(ids), pieces, seen, causal=False, reads=reads, copies=copies
        )
        return model.logits(states)

    flat = [window for group in groups for window in group]
    passages = [Passage((model.start, *each.target), each.start + 1, each.end + 1) for each in flat]
    sums = pseudo_log_likelihoods(passages, logits_of, mask, compute, budget)
    return dict(zip(flat, sums, strict=True))
