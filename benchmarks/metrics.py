"""`gecrank evaluate` against other scorers, whole process, and its growth with the input."""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gecrank
from benchmarks.harness import Result, side_by_side
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.formats.text import read_sentences, write_lines

GECRANK = Path(sys.executable).with_name("gecrank")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--m2-peer", metavar="COMMAND", help="runs as COMMAND HYP GOLD.m2")
    parser.add_argument(
        "--gleu-peer", metavar="COMMAND", help="runs as COMMAND -s SRC -r REF... -o HYP"
    )
    parser.add_argument(
        "--m2-system", default="T5-11B", help="a name under systems/conll14 (default: T5-11B)"
    )


def measure(options: argparse.Namespace) -> Iterator[Result]:
    data = options.data
    gold = data / "corpora/conll14/test.m2"
    system = data / f"systems/conll14/{options.m2_system}.txt"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.m2_peer:
            looping = _top_beams(data / "nbest/t5gec/conll14-test.jsonl", scratch)
            for name, hypothesis in ("m2", system), ("m2-looping", looping):
                peer = [*shlex.split(options.m2_peer), hypothesis, gold]
                yield _against(name, peer, ["m2", hypothesis, "--gold", gold], "f")
        if options.gleu_peer:
            hypothesis = _top_beams(data / "nbest/t5gec/jfleg-test.jsonl", scratch)
            source = data / "corpora/jfleg/test.src"
            references = sorted(source.parent.glob("test.ref?"))
            peer = [*shlex.split(options.gleu_peer), "-s", source, "-r", *references]
            ours = ["gleu", hypothesis, "--source", source, "--ref", *references]
            yield _against("gleu", [*peer, "-o", hypothesis], ours, "gleu")
        yield _tenfold_corpus(system, gold, scratch)
    yield _tenfold_loop()


def _top_beams(candidates: Path, folder: Path) -> Path:
    path = folder / f"{candidates.stem}.txt"
    beams = map(json.loads, candidates.read_text(encoding="utf-8").splitlines())
    write_lines(path, (beam["candidates"][0]["text"] for beam in beams))
    return path


def _against(name: str, peer: list, arguments: list, key: str) -> Result:
    printed = {}

    def run(who: str, command: list) -> None:
        printed[who] = subprocess.run(command, check=True, capture_output=True, text=True).stdout

    ours = [GECRANK, "evaluate", *arguments, "--json"]
    seconds = side_by_side(partial(run, "peer", peer), partial(run, "ours", ours), repeats=3)
    score = json.loads(printed["ours"])[key]
    # Peers end on their score, as a fraction with four decimals or a percentage with two.
    theirs = re.findall(r"\d+\.\d+", printed["peer"])[-1]
    if theirs not in (f"{score:.4f}", f"{100 * score:.2f}"):
        raise SystemExit(f"{name}: the peer scores {theirs}, and gecrank {score}")
    return Result(name, "cpu", *seconds, {key: round(score, 4)})


def _growth(name: str, usual: partial, tenfold: partial) -> Result:
    """The baseline is ten times the small input's time, so a ratio near 1 is linear growth."""
    small, large = side_by_side(usual, tenfold, repeats=3)
    return Result(name, "cpu", 10 * small, large, {"growth": round(large / small, 1)})


def _tenfold_corpus(system: Path, gold: Path, folder: Path) -> Result:
    large_gold, texts = folder / "tenfold.m2", read_sentences(system)
    large_gold.write_bytes((gold.read_bytes() + b"\n") * 10)
    return _growth(
        "m2-tenfold-corpus",
        partial(gecrank.evaluate, "m2", texts, gold=gold),
        partial(gecrank.evaluate, "m2", texts * 10, gold=large_gold),
    )


def _tenfold_loop() -> Result:
    """One sentence whose correction repeats its own words for 200 tokens, and for 2,000."""
    source = "The owl hunt in the dark and the fox waits in the barn ."
    gold = [Sentence(source, (), (Annotation(0, (Edit(2, 3, "hunts"), Edit(6, 6, "in the"))),))]

    def looping(tokens: int) -> partial:
        text = "The owl hunts in the dark" + " in the" * (tokens // 2)
        return partial(gecrank.evaluate, "m2", [text], gold=gold)

    return _growth("m2-tenfold-loop", looping(200), looping(2000))
