"""Trains, stores and runs the verifier."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import torch

from gecrank.edits.pool import Pool, pool_edits
from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, EditKey, Scores
from gecrank.modeling import devices, loop, pretrained
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.history import write_history
from gecrank.modeling.settings import Job, Precision
from gecrank.modeling.store import Store
from gecrank.modeling.vocabulary import Vocabulary
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.verifier.examples import examples
from gecrank.scorers.verifier.network import Network, collate
from gecrank.scorers.verifier.rows import Layout
from gecrank.scorers.verifier.settings import VerifierSettings
from gecrank.scorers.verifier.support import support

HEADS = "heads.safetensors"
HEAD_RATE = 5  # new weights learn this much faster than pretrained ones


class Verifier:
    """Gives each edit the logits of `Network.logits`, and a candidate the sum of its edits' first.

    That sum is the candidate's log-odds against the source, were its edits independent.
    """

    def __init__(self, network: Network, layout: Layout, compute: Compute) -> None:
        self.network, self.layout, self.compute = network, layout, compute

    @classmethod
    def train(cls, settings: VerifierSettings, data: TrainingData, job: Job, out: Path) -> None:
        def beams() -> Iterator[Beam]:
            return chain.from_iterable(map(read_beams, data.train))

        start = pretrained.resolve(data.start or settings.model)
        torch.manual_seed(job.seed)
        network, layout = _build(start.folder, settings, (start.folder / HEADS).exists())
        network.prepare(settings.frozen, settings.dropout)
        layout.vocabulary.require_coverage((beam.source for beam in beams()), start.name)
        store = Store(
            (each for beam in beams() for each in examples(beam, layout)), job.checkpoints
        )

        def dev_score(compute: Compute) -> float:
            return data.dev_score(data.dev, cls(network, layout, compute).score(data.dev))

        history = loop.train(
            network,
            store,
            settings.training,
            job,
            dev_score=dev_score if data.dev else None,
            identity=(settings.model_dump(exclude={"model", "training"}), data.dev),
            rates={"heads.": HEAD_RATE},
        )
        network.encoder.save(out)
        pretrained.write_tensors(out / HEADS, network.heads.state_dict())
        pretrained.copy_tokenizer(start.folder, out)
        start.record(out)
        write_history(out, history)

    @classmethod
    def load(cls, folder: Path, settings: VerifierSettings, precision: Precision = "auto") -> Self:
        compute = devices.for_scoring(precision)
        network, layout = _build(folder, settings, is_trained=True)
        network.encoder.freeze(compute)
        return cls(network.to(compute.device).eval(), layout, compute)

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        voters = list(map(pool_edits, beams))
        pools = list(map(list, voters))
        backing = list(map(support, beams, voters))
        rows = [
            (sentence, row)
            for sentence, (beam, pool) in enumerate(zip(beams, pools, strict=True))
            if pool
            for row in self.layout.rows(beam.source, pool)
        ]
        keys: list[tuple[int, EditKey]] = []
        logits = []
        with torch.no_grad(), self.compute.autocast():
            for indices in self.compute.batches([len(row.pieces) for _, row in rows]):
                chosen = [rows[index] for index in indices]
                pieces, anchors = zip(*(row[:2] for _, row in chosen), strict=True)
                batch = collate(
                    pieces, anchors, [backing[at][row.edits] for at, row in chosen], self.compute
                )
                logits.append(self.network.logits(self.network(batch), batch))
                keys += [(at, pools[at][edit].key) for at, row in chosen for edit in row.edits]
        rated: list[dict[EditKey, tuple[float, ...]]] = [{} for _ in beams]
        for (at, key), values in zip(keys, torch.cat(logits).tolist() if keys else (), strict=True):
            rated[at][key] = tuple(values)
        return list(map(_scores, beams, voters, rated))


def _scores(beam: Beam, pool: Pool, rated: dict[EditKey, tuple[float, ...]]) -> Scores:
    totals = [0.0] * len(beam.candidates)
    for edit, ranks in pool.items():
        for rank in ranks:
            totals[rank] += rated[edit.key][0]
    return Scores(tuple(totals), edits=rated)


def _build(folder: Path, settings: VerifierSettings, is_trained: bool) -> tuple[Network, Layout]:
    network = Network(Encoder.load(folder), settings.hide)
    if is_trained:
        try:
            network.heads.load_state_dict(pretrained.read_tensors(folder / HEADS))
        except (RuntimeError, FileNotFoundError):
            raise InputError("is missing, or is not a verifier's", folder / HEADS) from None
    return network, Layout(Vocabulary(folder), network.encoder.window, settings.context)
