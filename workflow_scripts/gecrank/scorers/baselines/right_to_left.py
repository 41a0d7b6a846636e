"""Rescoring by correctors that write from right to left."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import Self

import numpy as np
import torch

from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, Scores
from gecrank.generation.codec import Codec
from gecrank.generation.network import Network, log_probs
from gecrank.generation.settings import Framing
from gecrank.generation.torch_search import load_network
from gecrank.generation.train import Correction, pair_examples
from gecrank.modeling import devices, loop, pretrained
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import write_history
from gecrank.modeling.settings import Job, Precision
from gecrank.modeling.store import Store
from gecrank.scorers.base import TrainingData
from gecrank.scorers.baselines.settings import RightToLeftSettings
from gecrank.scorers.windows import aligned_windows


@dataclass
class RightToLeft:
    """A candidate's log-probability per piece, averaged over the models."""

    networks: Sequence[Network]
    compute: Compute

    @classmethod
    def train(cls, settings: RightToLeftSettings, data: TrainingData, job: Job, out: Path) -> None:
        def beams() -> Iterator[Beam]:
            return chain.from_iterable(map(read_beams, data.train))

        start = pretrained.resolve(data.start or settings.model)
        codec = _codec(start.folder, settings)
        codec.vocabulary.require_coverage((beam.source for beam in beams()), start.name)
        examples = Store(pair_examples((beam.gold for beam in beams()), codec), job.checkpoints)

        def rate(compute: Compute) -> float:
            return data.dev_score(data.dev, cls([network], compute).score(data.dev))

        histories = []
        for number, folder in enumerate(_folders(out, settings)):
            # No two jobs share a seed, since the command line's are below 2**32.
            own = Job(job.seed + (number << 32), job.checkpoints, job.identity)
            torch.manual_seed(own.seed)
            network = load_network(start.folder, codec)
            history = loop.train(
                Correction(network),
                examples,
                settings.training,
                own,
                dev_score=rate if data.dev else None,
                identity=data.dev,
                stage=folder.name,
            )
            histories.append(history)
            folder.mkdir()
            network.save(start, folder)
        write_history(out, *histories)

    @classmethod
    def load(
        cls, folder: Path, settings: RightToLeftSettings, precision: Precision = "auto"
    ) -> Self:
        compute, folders = devices.for_scoring(precision), _folders(folder, settings)
        codec = _codec(folders[0], settings)
        networks = [load_network(each, codec) for each in folders]
        for network in networks:
            network.model.to(compute.device)
        return cls(networks, compute)

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        codec = self.networks[0].codec
        places: dict[tuple[str, str], int] = {}

        def windows(source: str, text: str) -> list[int]:
            return [places.setdefault(pair, len(places)) for pair in _parted(source, text, codec)]

        parts = [[windows(beam.source, each.text) for each in beam.candidates] for beam in beams]
        sources = [codec.source(source) for source, _ in places]
        targets = [codec.target(text) for _, text in places]
        with torch.no_grad(), self.compute.autocast():
            each = [log_probs(network, sources, targets, self.compute) for network in self.networks]
        totals = np.mean(each, axis=0).tolist()

        def mean(indices: list[int]) -> float:
            return sum(totals[at] for at in indices) / sum(len(targets[at]) for at in indices)

        return [Scores(tuple(map(mean, beam))) for beam in parts]


def _codec(folder: Path, settings: RightToLeftSettings) -> Codec:
    framing = Framing(prefix=settings.prefix, reverse=True, max_pieces=settings.max_pieces)
    return Codec(folder, framing)


def _folders(folder: Path, settings: RightToLeftSettings) -> list[Path]:
    return [folder / f"model{number}" for number in range(1, settings.models + 1)]


def _parted(source: str, text: str, codec: Codec) -> list[tuple[str, str]]:
    """The pair or, if it is longer than training's, its aligned windows, in whole words."""
    if max(codec.size(source), codec.size(text)) <= codec.window:
        return [(source, text)]
    words = source.split(), text.split()
    pieces = [list(map(codec.word, side)) for side in words]
    starts = [[0, *accumulate(map(len, side))] for side in pieces]

    def part(side: int, span: range) -> str:
        first, last = (bisect_left(starts[side], place) for place in (span.start, span.stop))
        return " ".join(words[side][first:last])

    windows = aligned_windows([list(chain(*side)) for side in pieces], codec.window)
    return [(part(0, ours), part(1, theirs)) for ours, theirs in windows]
