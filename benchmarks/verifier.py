"""The verifier's scoring against our VERNet's, with the same encoder, precision and sentences.

Each side's time includes tokenising, from an empty cache. It excludes loading the model, and
extracting edits, which `label` does once for all scorers; the details give that time.
"""

import argparse
import gc
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Result, side_by_side

SCORED = {"cpu": 64, "cuda": 3396}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verifier-model", default="FacebookAI/roberta-base", help="a name or a folder"
    )


def measure(options: argparse.Namespace) -> Iterator[Result]:
    from benchmarks import networks
    from gecrank.modeling import pretrained

    folder = pretrained.resolve(options.verifier_model).folder
    for device, settings in networks.settings(options).items():
        beams, extraction = _with_edits(networks.sample(options, "wi-dev", SCORED[device.type]))
        for name, compute in settings.items():
            scorers = _scorers(folder, compute, beams)
            gc.collect()
            runs = (networks.finished(partial(each.score, beams)) for each in scorers)
            details = {"sentences": len(beams), "extraction_seconds": round(extraction, 3)}
            yield Result("verifier-score", name, *side_by_side(*runs), details)


def _with_edits(beams):
    """The beams as `import` and `label` leave them, and the seconds that extraction took."""
    from gecrank.edits.label import label_beams
    from gecrank.edits.spacing import restore_spacing

    def respaced(beam):
        candidates = (
            each._replace(text=restore_spacing(beam.source, each.text)) for each in beam.candidates
        )
        return beam._replace(candidates=tuple(candidates))

    first, *rest = map(respaced, beams)
    labelled = list(label_beams([first], None))  # loads the tagger
    start = time.perf_counter()
    labelled += label_beams(rest, None)
    return labelled, time.perf_counter() - start


def _scorers(folder, compute, beams):
    """VERNet and the verifier, warmed up. Random heads cost what trained ones do."""
    from benchmarks.vernet import untrained
    from gecrank.modeling.vocabulary import Vocabulary
    from gecrank.scorers.verifier.network import Network
    from gecrank.scorers.verifier.rows import Layout
    from gecrank.scorers.verifier.scorer import Verifier
    from gecrank.scorers.verifier.settings import VerifierSettings
    from gecrank.scorers.vernet.graphs import GraphBuilder

    vernet, settings = untrained(folder, compute), VerifierSettings()
    encoder = vernet.network.encoder.freeze(compute)
    layout = Layout(Vocabulary(folder), encoder.window, settings.context)
    verifier = Verifier(Network(encoder, settings.hide).to(compute.device).eval(), layout, compute)
    for scorer in vernet, verifier:
        scorer.score(beams if compute.is_gpu else beams[:8])
    vernet.builder = GraphBuilder(Vocabulary(folder), encoder.window)
    layout.vocabulary = Vocabulary(folder)
    return vernet, verifier
