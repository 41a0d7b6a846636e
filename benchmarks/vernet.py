"""VERNet's scoring and training against the plain version, with the same weights and sentences.

Each side's time includes tokenising, from an empty cache, and excludes loading the model.
"""

import argparse
import gc
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Result, side_by_side

# Sentences on a CPU and on a GPU. The plain version needs seconds of a core for each.
SCORED = {"cpu": 16, "cuda": 1312}
TRAINED = {"cpu": 16, "cuda": 192}
UPDATE = 32
TOLERANCES = {"fp32": 1e-4, "bf16": 0.1}  # the second catches faults, and lets rounding pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vernet-model", default="google-bert/bert-base-cased", help="a name or a folder"
    )


def measure(options: argparse.Namespace) -> Iterator[Result]:
    from benchmarks import networks
    from gecrank.modeling import pretrained

    folder = pretrained.resolve(options.vernet_model).folder
    for device, settings in networks.settings(options).items():
        yield from _scoring(options, folder, device, settings)
        yield from _training(options, folder, device, settings)


def _scoring(options, folder, device, settings) -> Iterator[Result]:
    import numpy as np

    from benchmarks import networks

    beams = _sample(options, folder, "conll14-test", SCORED[device.type])
    scorers = {name: untrained(folder, compute) for name, compute in settings.items()}
    contenders = {"plain": _plain(folder, next(iter(scorers.values()))), **scorers}
    contenders["plain"].score(beams[: 16 if device.type == "cuda" else 1])
    for scorer in scorers.values():
        scorer.network.encoder.freeze(scorer.compute)
        scorer.score(beams)
        _forget_words(scorer, folder)
    scores = {}

    def score(name):
        scores[name] = np.array([each.candidates for each in contenders[name].score(beams)])

    gc.collect()  # or a full collection, owed to the imports, lands on one side
    baseline, *seconds = side_by_side(*(networks.finished(partial(score, n)) for n in contenders))
    for (name, scorer), ours in zip(scorers.items(), seconds, strict=True):
        gap = float(np.abs(scores[name] - scores["plain"]).max())
        if not gap <= TOLERANCES[scorer.compute.precision]:
            raise AssertionError(f"VERNet's scores are {gap} from the plain version's")
        share = networks.peak_share(_flops(scorer, beams), ours, scorer.compute)
        details = {"sentences": len(beams), "largest_score_gap": gap, **share}
        yield Result("vernet-score", name, baseline, ours, details)


def _training(options, folder, device, settings) -> Iterator[Result]:
    from benchmarks import networks
    from gecrank.modeling.settings import Training
    from gecrank.modeling.updates import Updater
    from gecrank.runtime.chunks import chunks
    from gecrank.scorers.vernet.task import VERNetTask

    beams = list(map(_labelled, _sample(options, folder, "wi-train", TRAINED[device.type])))
    scorers = {name: untrained(folder, compute) for name, compute in settings.items()}
    plain = _plain(folder, next(iter(scorers.values())))
    optimizer = plain.optimizer()

    def train_plain(beams):
        for update in chunks(beams, UPDATE):
            plain.update(update, optimizer)

    def train(scorer, updater, beams):
        for number, update in enumerate(chunks(beams, UPDATE)):
            examples = [example for beam in update for example in scorer.examples(beam)]
            updater.step(examples, 1.0, (options.seed, number))

    contenders = [train_plain]
    train_plain(beams[: 4 if device.type == "cuda" else 1])
    for scorer in scorers.values():
        task = VERNetTask(scorer.network, scorer.builder.opening)
        contenders.append(partial(train, scorer, Updater(task, Training(), scorer.compute, {})))
        networks.finished(partial(contenders[-1], beams))()
        _forget_words(scorer, folder)
    gc.collect()  # or a full collection, owed to the imports, lands on one side
    baseline, *seconds = side_by_side(*(networks.finished(partial(c, beams)) for c in contenders))
    for (name, scorer), ours in zip(scorers.items(), seconds, strict=True):
        share = networks.peak_share(3 * _flops(scorer, beams), ours, scorer.compute)
        yield Result("vernet-train", name, baseline, ours, {"sentences": len(beams), **share})


def untrained(folder, compute):
    """A VERNet with a random head, which costs what a trained one does."""
    import torch

    from gecrank.modeling.encoder import Encoder
    from gecrank.modeling.vocabulary import Vocabulary
    from gecrank.scorers.vernet.network import Network
    from gecrank.scorers.vernet.scorer import VERNet
    from gecrank.scorers.vernet.settings import VERNetSettings

    torch.manual_seed(0)
    network = Network(Encoder.load(folder), interaction_matrix=False).to(compute.device).eval()
    return VERNet(network, Vocabulary(folder), VERNetSettings(), compute)


def _plain(folder, scorer):
    from benchmarks.plain.vernet import PlainVERNet

    return PlainVERNet(folder, scorer.network.head.state_dict()).to(scorer.compute.device)


def _forget_words(scorer, folder) -> None:
    from gecrank.modeling.vocabulary import Vocabulary
    from gecrank.scorers.vernet.graphs import GraphBuilder

    scorer.builder = GraphBuilder(Vocabulary(folder), scorer.network.encoder.window)


def _sample(options, folder, split, count):
    """Only what the plain version takes whole: five candidates, none too long."""
    from benchmarks import networks
    from benchmarks.plain.vernet import SIDE
    from gecrank.modeling.vocabulary import Vocabulary

    vocabulary = Vocabulary(folder)

    def fits(beam):
        texts = [beam.source, *(candidate.text for candidate in beam.candidates)]
        return len(texts) == 6 and all(len(vocabulary.pieces(text)) <= SIDE for text in texts)

    return networks.sample(options, split, count, fits)


def _labelled(beam):
    """Every token marked correct: the labels' values change no cost, and need no ERRANT."""

    def labels(text):
        return ((1,) * (len(text.split()) + 1),)

    candidates = tuple(each._replace(labels=labels(each.text)) for each in beam.candidates)
    return beam._replace(candidates=candidates, source_labels=labels(beam.source))


def _flops(scorer, beams) -> float:
    """The encoder's, over distinct candidates. The head adds under 1%."""
    from benchmarks import networks

    sizes = [window.parts[1] for beam in beams for window in scorer.builder.graph(beam).windows]
    lengths = [1 + source + text for source, *texts in sizes for text in texts]
    return networks.encoder_flops(scorer.network.encoder.config, lengths)
