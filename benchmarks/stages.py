"""Each stage's time and peak memory, whole process: `python -m benchmarks.stages --help`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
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
    row = f"{name:28}{sentences:10,}{seconds:10.2f}{cpu:10.2f}{usage.ru_maxrss // 1024:8}"
    print(row, flush=True)


def measure(options, size, folder):
    def stage(name, *arguments):
        timed(name, size, "-m", "gecrank", *arguments)

    corpora = [options.data / "corpora" / name / "train.m2" for name in ("wi", "fce")]
    lists = [options.data / f"nbest/t5-base/{name}-train.jsonl" for name in ("wi", "fce")]
    gold, jsonl, text = folder / "gold.m2", folder / "lists.jsonl", folder / "out.txt"
    # Written as they are read: a child starts from this process's peak memory.
    rounds = range(size)
    write_m2(gold, islice((s for _ in rounds for path in corpora for s in iter_m2(path)), size))
    lines = chain.from_iterable(map(numbered_lines, cycle(lists)))
    write_lines(jsonl, (line for _, line in islice(lines, size)))

    corpus, beams, other = (folder / f"{name}.parquet" for name in ("corpus", "beams", "other"))
    threads = ("--threads", options.threads)
    stage("corpus", "corpus", "--m2", gold, "--out", corpus)
    stage("import", "import", jsonl, "--format", "jsonl", "--source", corpus, "--out", beams)
    if not options.no_labels:
        stage("label, edits only", "label", beams, *threads, "--out", other)
        stage("label", "label", beams, "--gold", corpus, *threads, "--out", other)
    stage("rerank top", "rerank", beams, "--selector", "top", "--out", text)
    stage("evaluate m2", "evaluate", "m2", text, "--gold", gold)
    for system in options.system:
        stage(f"rerank {system.name}", "rerank", beams, "--system", system, *threads, "--out", text)
        timed(f"Python {system.name}", size, "-c", PYTHON_RERANK, system, jsonl)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stages", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder of real data")
    add("--sentences", type=int, nargs="+", default=[1, 62_659], help="the train lists repeat")
    add("--system", type=Path, nargs="+", default=[], help="system folders to rerank with")
    add("--threads", type=int, default=1, help="processes that extract edits")
    add("--no-labels", action="store_true")
    options = parser.parse_args()
    print(f"{'stage':28}{'sentences':>10}{'seconds':>10}{'CPU':>10}{'MB':>8}")
    timed("--help", 0, "-m", "gecrank", "--help")
    for size in options.sentences:
        with tempfile.TemporaryDirectory() as folder:
            measure(options, size, Path(folder))


if __name__ == "__main__":
    main()
