"""`gecrank annotate` and `label` against errant_parallel, whole process, and their growth."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.harness import Result, side_by_side
from gecrank.edits.apply import iter_with_references
from gecrank.edits.label import token_labels
from gecrank.edits.spacy_models import model_folder
from gecrank.formats.m2 import iter_m2, read_m2, write_m2
from gecrank.formats.text import write_lines

GECRANK = Path(sys.executable).with_name("gecrank")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--errant-peer",
        metavar="COMMAND",
        default=shlex.quote(str(GECRANK.with_name("errant_parallel"))),
        help="runs as COMMAND -orig SRC -cor HYP... -out OUT.m2 (default: errant_parallel)",
    )
    parser.add_argument(
        "--edits-list",
        default="t5gec/conll14-test",
        help="a list under nbest/ whose gold is M2 (default: t5gec/conll14-test)",
    )
    parser.add_argument("--edits-sentences", type=int, help="use only the list's first sentences")


def measure(options: argparse.Namespace) -> Iterator[Result]:
    from gecrank.formats.candidates import read_beams, write_beams

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        whole = _imported(options.data, options.edits_list, scratch)
        beams = list(islice(read_beams(whole), options.edits_sentences))
        gold = list(islice(iter_m2(_gold(options.data, options.edits_list)), len(beams)))
        write_beams(scratch / "candidates.parquet", beams)
        write_m2(scratch / "gold.m2", gold)
        # Text files hold whole columns. The peer skips a line that equals its source.
        width = max(len(beam.candidates) for beam in beams)
        texts = [
            [*(each.text for each in b.candidates), *[b.source] * width][:width] for b in beams
        ]
        source, *hypotheses = _columns(
            scratch, "text", [[b.source, *t] for b, t in zip(beams, texts, strict=True)]
        )
        peer = partial(_peer, options.errant_peer, source, hypotheses, scratch / "peer.m2")
        annotate = ["annotate", "--source", source, "--hyp", *hypotheses]
        label = ["label", scratch / "candidates.parquet"]
        ours = {
            "annotate-one-core": partial(_gecrank, annotate, 1, scratch / "one.m2"),
            "annotate-two-cores": partial(_gecrank, annotate, 2, scratch / "two.m2"),
            "label-two-cores": partial(_gecrank, label, 2, scratch / "edits.parquet"),
        }
        ours["annotate-one-core"]()  # numba compiles once for each installation
        (baseline,) = side_by_side(peer)
        seconds = side_by_side(*ours.values(), repeats=3)

        expected = [
            [edits for _, edits in each.annotations] for each in read_m2(scratch / "peer.m2")
        ]
        for name in "one.m2", "two.m2":
            _require(name, (scratch / name).read_bytes() == (scratch / "peer.m2").read_bytes())
        for beam, edits in zip(read_beams(scratch / "edits.parquet"), expected, strict=True):
            _require(
                "label", [each.edits for each in beam.candidates] == edits[: len(beam.candidates)]
            )
        for name, taken in zip(ours, seconds, strict=True):
            yield Result(name, "cpu", baseline, taken, {"pairs": width * len(beams)})

        yield _with_gold(options.errant_peer, baseline, scratch, source, hypotheses)
        yield _tenfold(options.data, options.edits_sentences or 2800, scratch)


def _with_gold(
    command: str, edits_seconds: float, scratch: Path, source: Path, hypotheses: list[Path]
) -> Result:
    """Labels also need the edits from the source, and from each candidate, to each reference."""
    from gecrank.formats.candidates import read_beams

    sentences = list(iter_with_references(iter_m2(scratch / "gold.m2")))
    width = max(len(each.references) for each in sentences)
    origins = [source, *hypotheses]

    def peer() -> None:
        for column, origin in enumerate(origins):
            lines = origin.read_text(encoding="utf-8").splitlines()
            rows = [
                [*s.references, *[line] * width][:width]
                for s, line in zip(sentences, lines, strict=True)
            ]
            _peer(command, origin, _columns(scratch, "reference", rows), scratch / f"{column}.m2")

    label = ["label", scratch / "candidates.parquet", "--gold", scratch / "gold.m2"]
    baseline, taken = side_by_side(peer, partial(_gecrank, label, 2, scratch / "labels.parquet"))
    beams = list(read_beams(scratch / "labels.parquet"))
    for column in range(len(origins)):
        theirs = iter_m2(scratch / f"{column}.m2")
        for beam in beams:
            sides = [
                (beam.source, beam.source_labels),
                *((c.text, c.labels) for c in beam.candidates),
            ]
            text, labels = sides[column] if column < len(sides) else sides[0]
            if text:  # the peer drops an empty line
                expected = [token_labels(text, edits) for _, edits in next(theirs).annotations]
                _require("label --gold", list(labels) == expected[: len(labels)])
    return Result("label-gold-two-cores", "cpu", edits_seconds + baseline, taken)


def _tenfold(data: Path, count: int, scratch: Path) -> Result:
    """The baseline is ten times a tenth's time, so a ratio of 1 or more is linear growth."""
    from gecrank.formats.candidates import read_beams, write_beams

    name = "t5-base/fce-train"
    whole = _imported(data, name, scratch)
    peaks = {}

    def label(size: int) -> None:
        arguments = ["label", scratch / f"{size}.parquet", "--gold", _gold(data, name), "--partial"]
        peaks[f"megabytes_at_{size}"] = _gecrank(arguments, 1, scratch / "grown.parquet")

    count = min(count, sum(1 for _ in iter_m2(_gold(data, name))) // 10)
    for size in count, 10 * count:
        write_beams(scratch / f"{size}.parquet", islice(read_beams(whole), size))
    small, large = side_by_side(partial(label, count), partial(label, 10 * count))
    return Result(
        "label-tenfold", "cpu", 10 * small, large, {"growth": round(large / small, 1), **peaks}
    )


def _gold(data: Path, name: str) -> Path:
    corpus, split = Path(name).name.split("-", 1)
    return data / "corpora" / corpus / f"{split}.m2"


def _imported(data: Path, name: str, scratch: Path) -> Path:
    out = scratch / "imported.parquet"
    arguments = ["import", data / f"nbest/{name}.jsonl", "--format", "jsonl", "--keep-spacing"]
    subprocess.run([GECRANK, *arguments, "--out", out], check=True)
    return out


def _columns(scratch: Path, name: str, rows: list[list[str]]) -> list[Path]:
    paths = [scratch / f"{name}{column}.txt" for column in range(len(rows[0]))]
    for path, lines in zip(paths, zip(*rows, strict=True), strict=True):
        write_lines(path, lines)
    return paths


def _peer(command: str, source: Path, targets: list[Path], out: Path) -> None:
    # The peer loads the model as a package, which may be only in our cache.
    search = [str(model_folder().parents[1]), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, search))}
    arguments = [*shlex.split(command), "-orig", source, "-cor", *targets, "-out", out]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL, env=environment)


def _gecrank(arguments: list, threads: int, out: Path) -> int:
    """Run a command, and return its peak memory in megabytes."""
    command = [GECRANK, *arguments, "--threads", str(threads), "--out", out]
    with subprocess.Popen(command, env=os.environ | ONE_THREAD) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"gecrank {arguments[0]} failed")
    return usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def _require(name: str, identical: bool) -> None:
    if not identical:
        raise SystemExit(f"{name}: the edits differ from the peer's")
