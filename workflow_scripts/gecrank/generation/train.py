"""Fine-tunes a sequence-to-sequence model to correct sentences."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from gecrank.edits.apply import iter_with_references
from gecrank.formats.corpus import read_corpus
from gecrank.formats.records import Sentence
from gecrank.generation import folds
from gecrank.generation.codec import Codec
from gecrank.generation.engines import uses_ctranslate
from gecrank.generation.fusion_codec import open_codec
from gecrank.generation.generator import Generator
from gecrank.generation.network import Network
from gecrank.generation.settings import Framing, GeneratorManifest, GeneratorSettings
from gecrank.generation.torch_search import TorchSearch, load_network
from gecrank.modeling import loop, pretrained, processes
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import write_history
from gecrank.modeling.settings import Job
from gecrank.modeling.store import Example, Store
from gecrank.modeling.updates import Loss

logger = logging.getLogger(__name__)

# Rates one correction of each dev sentence; higher is better.
DevScore = Callable[[Sequence[Sentence], Sequence[str]], float]


@dataclass(frozen=True)
class Correction:
    """Cross-entropy on the pieces of the reference."""

    network: Network

    @property
    def model(self) -> torch.nn.Module:
        return self.network.model

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        sources, targets = zip(*(example.parts for example in batch), strict=True)
        losses = self.network.losses(sources, targets, compute)
        return Loss(losses.sum(), len(losses))


def train_generator(
    settings: GeneratorSettings,
    train: Sequence[Path],
    dev: Sequence[Sentence],
    dev_score: DevScore,
    job: Job,
    out: Path,
    hold_out: tuple[int, int] | None = None,
) -> None:
    """Train on corpus files, and fill the empty folder `out` with a Hugging Face model.

    `hold_out` is a fold, from 0, and the number of folds. Dev is decoded greedily.
    """
    start = pretrained.resolve(settings.model)
    encoder = pretrained.resolve(settings.fuse).folder if settings.fuse else None
    codec = open_codec(start.folder, settings, encoder)
    codec.vocabulary.require_coverage((each.source for each in _read(train)), settings.model)
    sentences = _read(train)
    if hold_out:
        keys = folds.held_out_keys(_read(train), *hold_out)
        np.save(out / folds.HELD_OUT, keys)
        held_out = set(keys.tolist())
        sentences = (each for each in sentences if folds.sentence_key(each.source) not in held_out)
    examples = Store(pair_examples(sentences, codec), job.checkpoints)
    torch.manual_seed(job.seed)
    network = load_network(start.folder, codec, settings.drop_net)

    def score_dev(compute: Compute) -> float:
        generator = Generator(codec, TorchSearch(network, compute.device))
        beams = generator.generate([sentence.source for sentence in dev], k=1)
        return dev_score(dev, [beam[0].text for beam in beams])

    framing = settings.model_dump(include=set(Framing.model_fields))
    history = loop.train(
        Correction(network),
        examples,
        settings.training,
        job,
        dev_score=score_dev if dev else None,
        identity=(framing, settings.drop_net, dev),
    )
    network.save(start, out)
    GeneratorManifest(**framing, hold_out=hold_out).write(out)
    write_history(out, history)
    if processes.is_main() and uses_ctranslate(codec):
        from gecrank.generation.ctranslate import convert_in_place

        convert_in_place(out)


def _read(corpora: Sequence[Path]) -> Iterator[Sentence]:
    return iter_with_references(chain.from_iterable(map(read_corpus, corpora)))


def pair_examples(sentences: Iterable[Sentence], codec: Codec) -> Iterator[Example]:
    """One for each distinct reference. Cutting a long pair would teach the model to stop early."""
    too_long = 0
    for sentence in sentences:
        source = codec.source(sentence.source)
        for reference in dict.fromkeys(sentence.references):
            if max(codec.size(sentence.source), codec.size(reference)) > codec.window:
                too_long += 1
            else:
                target = codec.target(reference)
                yield Example((source, target), len(source) + len(target))
    if too_long:
        logger.info("left out %d pairs of over %d pieces", too_long, codec.window)
