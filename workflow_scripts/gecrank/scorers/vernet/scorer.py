"""Trains, loads and applies VERNet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, Scores
from gecrank.modeling import devices, loop, pretrained
from gecrank.modeling.batching import Ints
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.history import write_history
from gecrank.modeling.settings import Job, Precision
from gecrank.modeling.store import Example, Store
from gecrank.modeling.vocabulary import Vocabulary
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.vernet.attention import Attention, read_attention
from gecrank.scorers.vernet.graphs import LATER, Graph, GraphBuilder
from gecrank.scorers.vernet.layout import Layout
from gecrank.scorers.vernet.network import CORRECT, INCORRECT, Network
from gecrank.scorers.vernet.settings import VERNetSettings
from gecrank.scorers.vernet.task import VERNetTask

HEAD = "head.safetensors"
# Beams tokenised at a time. The host prepares one such group while a GPU runs the last.
GROUP = 128

Tokens = tuple[float, ...]


class _Running(NamedTuple):
    """A group of graphs whose scores a GPU may still be computing."""

    graphs: list[Graph]
    order: list[int]  # in which their windows ran
    counts: Ints  # of the scores of each node's two sides
    probabilities: Tensor


class VERNet:
    def __init__(
        self, network: Network, vocabulary: Vocabulary, settings: VERNetSettings, compute: Compute
    ) -> None:
        self.network, self.compute = network, compute
        window = min(network.encoder.window, settings.window or network.encoder.window)
        self.builder = GraphBuilder(vocabulary, window)

    @classmethod
    def train(cls, settings: VERNetSettings, data: TrainingData, job: Job, out: Path) -> None:
        start = pretrained.resolve(data.start or settings.model)
        torch.manual_seed(job.seed)
        network = Network(Encoder.load(start.folder), settings.interaction_matrix)
        if (start.folder / HEAD).exists():
            _load_head(network, start.folder)
        vocabulary = Vocabulary(start.folder)
        sources = (beam.source for path in data.train for beam in read_beams(path))
        vocabulary.require_coverage(sources, start.name)
        scorer = cls(
            network, vocabulary, settings, devices.for_training(settings.training.precision)
        )

        def dev_score(_: Compute) -> float:
            return data.dev_score(data.dev, scorer.score(data.dev))

        beams = (beam for path in data.train for beam in read_beams(path))
        history = loop.train(
            VERNetTask(network, scorer.builder.opening),
            Store((window for beam in beams for window in scorer.examples(beam)), job.checkpoints),
            settings.training,
            job,
            dev_score=dev_score if data.dev else None,
            identity=(settings.model_dump(exclude={"training"}), data.dev),
            rates={"head.": settings.head_rate},
        )
        pretrained.copy_tokenizer(start.folder, out)
        network.encoder.save(out)
        pretrained.write_tensors(out / HEAD, network.head.state_dict())
        start.record(out)
        write_history(out, history)

    @classmethod
    def load(cls, folder: Path, settings: VERNetSettings, precision: Precision = "auto") -> Self:
        compute = devices.for_scoring(precision)
        network = Network(Encoder.load(folder).freeze(compute), settings.interaction_matrix)
        _load_head(network, folder)
        return cls(network.to(compute.device).eval(), Vocabulary(folder), settings, compute)

    def examples(self, beam: Beam) -> list[Example]:
        """What a labelled beam gives to train on."""
        return self.builder.graph(beam, labelled=True).windows

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        order = sorted(range(len(beams)), key=lambda index: -len(beams[index].source))
        with torch.no_grad(), self.compute.autocast():
            found = dict(zip(order, self._stream([beams[index] for index in order]), strict=True))
        return [found[index] for index in range(len(beams))]

    def attention(self, beam: Beam) -> Attention:
        graph = self.builder.graph(beam)
        if len(graph.windows) != 1:
            raise InputError(f"sentence {beam.sentence_id} is too long to show its attention")
        with torch.no_grad(), self.compute.autocast():
            return read_attention(self.network, graph, self._layout(graph.windows))

    def _layout(self, windows: Sequence[Example]) -> Layout:
        return Layout(windows, self.builder.opening, LATER, self.compute)

    def _stream(self, beams: list[Beam]) -> Iterator[Scores]:
        running = None
        for group in chunks(beams, GROUP):
            graphs = [self.builder.graph(beam) for beam in group]
            # Fetched before more work is queued, or the copy would wait for that too.
            done = running and running._replace(probabilities=running.probabilities.cpu())
            running = self._start(graphs)
            yield from _collect(done) if done else ()
        yield from _collect(running) if running else ()

    def _start(self, graphs: list[Graph]) -> _Running:
        windows = [window for graph in graphs for window in graph.windows]
        lengths, rows = [each.length for each in windows], [each.rows for each in windows]
        order, counts, probabilities = [], [], []
        for batch in self.compute.batches(lengths, rows):
            layout = self._layout([windows[index] for index in batch])
            logits = self.network(layout)
            probabilities.append((logits[:, CORRECT] - logits[:, INCORRECT]).sigmoid())
            counts.append(layout.query_counts)
            order += batch
        return _Running(graphs, order, np.concatenate(counts), torch.cat(probabilities))


def _collect(running: _Running) -> Iterator[Scores]:
    values, ends = tuple(running.probabilities.tolist()), np.cumsum(running.counts).tolist()
    sides = (values[start:end] for start, end in zip([0, *ends], ends, strict=False))
    rows = [window.rows for graph in running.graphs for window in graph.windows]
    by_window = {index: [next(sides) for _ in range(2 * rows[index])] for index in running.order}
    in_order = (by_window[index] for index in range(len(rows)))
    for graph in running.graphs:
        parts = zip(*(next(in_order) for _ in graph.windows), strict=True)
        joined: list[Tokens] = [sum(part, ()) for part in parts]
        sources = tuple(joined[2 * node] for node in graph.nodes)
        texts = tuple(joined[2 * node + 1] for node in graph.nodes)
        yield Scores(tuple(sum(text) / len(text) for text in texts), sources, texts)  # eq. 11


def _load_head(network: Network, folder: Path) -> None:
    try:
        network.head.load_state_dict(pretrained.read_tensors(folder / HEAD))
    except RuntimeError:
        raise InputError("is not the head of a VERNet with these settings", folder / HEAD) from None
