"""Each stage's time and peak memory, whole process: `python -m benchmarks.stages --help`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from fnmatch import fnmatch
from itertools import chain, cycle, islice
from pathlib import Path

from gecrank.formats.m2 import iter_m2, write_m2
from gecrank.formats.text import numbered_lines, write_lines

PYTHON_RERANK = """
import json, sys, gecrank
lists = [json.loads(line) for line in open(sys.argv[2], encoding="utf-8")]
gecrank.load(sys.argv[1]).rerank([x["source"] for x in lists], [x["candidates"] for x in lists])
"""


def timed(name, sentences, *arguments):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *map(str, arguments)], **quiet) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed: {messages.decode()}")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    row = f"{name:32}{sentences:10,}{seconds:10.2f}{cpu:10.2f}{usage.ru_maxrss // 1024:8}"
    print(row, flush=True)


def write_inputs(data, size, gold, jsonl):
    """Written as they are read: a child starts from this process's peak memory."""
    corpora = [data / "corpora" / name / "train.m2" for name in ("wi", "fce")]
    lists = [data / f"nbest/t5-base/{name}-train.jsonl" for name in ("wi", "fce")]
    write_m2(gold, islice(chain.from_iterable(map(iter_m2, cycle(corpora))), size))
    lines = chain.from_iterable(map(numbered_lines, cycle(lists)))
    write_lines(jsonl, (line for _, line in islice(lines, size)))


def brief_training(model, updates):
    """The arguments that train as `model` was trained, but stop early."""
    manifest = json.loads((model / "scorer.json").read_bytes())
    settings = manifest["settings"]
    for stage in ("pretraining", "training"):
        if settings.get(stage):
            settings[stage]["max_updates"] = updates
    if manifest["kind"] == "btr":  # it started from a generator, not from its `model`
        settings["model"] = str(model)
    return manifest["kind"], *(f"--set={k}={json.dumps(v)}" for k, v in settings.items())


def stages(options, size, folder):
    """Each stage's name and arguments for Python. Later ones read what earlier ones wrote."""

    def command(name, out, *arguments):
        return name, "-m", "gecrank", *arguments, *(("--out", out) if out else ())

    gold, jsonl, text = folder / "gold.m2", folder / "lists.jsonl", folder / "out.txt"
    corpus, beams, labelled, shard, labelled_shard, other = (
        folder / f"{name}.parquet"
        for name in ("corpus", "beams", "labelled", "shard", "labelled-shard", "other")
    )
    write_inputs(options.data, size, gold, jsonl)
    threads, precision = ("--threads", options.threads), ("--precision", options.precision)
    parts = max(1, round(size / options.shard))
    last = ("--shard", f"{parts - 1}/{parts}")  # the one with the most to skip
    importing = ("import", jsonl, "--format", "jsonl", "--source", corpus)
    labelling = ("--gold", corpus, *threads)

    yield command("corpus", corpus, "corpus", "--m2", gold)
    yield command("import", beams, *importing)
    yield command("label, edits only", other, "label", beams, *threads)
    yield command("label", labelled, "label", beams, *labelling)
    yield command("shard: import", shard, *importing, *last)
    yield command("shard: label", labelled_shard, "label", shard, *labelling, "--partial")
    if generator := options.generator:
        decoding = ("generate", corpus, "--model", generator, *threads, *last)
        yield command("shard: generate", other, *decoding)
        brief = (f"--start={generator}", f"--set=training.max_updates={options.updates}")
        training = ("train", "generator", "--train", corpus, *brief)
        yield command("train generator", folder / "generator", *training)
    for model in options.model:
        kind, *brief = brief_training(model, options.updates)
        yield command(f"train {kind}", folder / kind, "train", kind, "--train", labelled, *brief)
        scoring = ("--model", model, *precision)
        yield command(f"shard: score {kind}", other, "score", labelled_shard, *scoring)
        yield command(f"score {kind}", other, "score", labelled, *scoring)
    yield command("tune consensus", folder / "system", "tune", labelled, *threads)
    yield command("rerank top", text, "rerank", beams, "--selector", "top")
    yield command("evaluate m2", None, "evaluate", "m2", text, "--gold", gold)
    yield command("evaluate errant", None, "evaluate", "errant", text, "--gold", gold, *threads)
    for system in options.system:
        applying = ("--system", system, *threads, *precision)
        yield command(f"rerank {system.name}, labelled", text, "rerank", labelled, *applying)
        yield command(f"rerank {system.name}", text, "rerank", beams, *applying)
        yield f"Python {system.name}", "-c", PYTHON_RERANK, system, jsonl


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stages", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder of real data")
    add("--sentences", type=int, nargs="+", default=[1, 62_659], help="the train lists repeat")
    add("--shard", type=int, default=1000, help="about how many sentences a shard has")
    add("--generator", type=Path, help="a trained generator, to decode with and to train on")
    add("--model", type=Path, nargs="+", default=[], help="trained scorers, likewise")
    add("--updates", type=int, default=20, help="after which training stops")
    add("--system", type=Path, nargs="+", default=[], help="system folders to rerank with")
    add("--threads", type=int, default=1, help="processes that extract edits")
    add("--precision", default="auto", help="of scoring")
    add("--skip", nargs="+", default=[], metavar="PATTERN", help="stages' names, with wildcards")
    options = parser.parse_args()
    print(f"{'stage':32}{'sentences':>10}{'seconds':>10}{'CPU':>10}{'MB':>8}")
    timed("--help", 0, "-m", "gecrank", "--help")
    for size in options.sentences:
        with tempfile.TemporaryDirectory() as folder:
            for name, *arguments in stages(options, size, Path(folder)):
                if not any(fnmatch(name, pattern) for pattern in options.skip):
                    timed(name, size, *arguments)


if __name__ == "__main__":
    main()
