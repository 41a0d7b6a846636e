"""What made a results folder, for a page that is passed on: paths are cut to their last part."""

import csv
import hashlib
import json
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from gecrank import __version__
from gecrank.formats.text import numbered_lines
from gecrank.modeling.history import HISTORY, read_history
from gecrank.modeling.pretrained import ORIGIN
from gecrank.pipeline.config import GeneratorConfig, ScorerConfig
from gecrank.pipeline.jobs import Jobs
from gecrank.pipeline.layout import Layout
from gecrank.pipeline.resolved import Experiment
from gecrank.pipeline.targets import job_names
from gecrank.report.records import Job, Model
from gecrank.runtime.errors import InputError

LIBRARIES = (
    *("torch", "transformers", "tokenizers", "ctranslate2", "errant", "spacy", "scikit-learn"),
    *("numpy", "numba", "pyarrow", "snakemake", "matplotlib"),
)
RULES = (
    *("read_corpus", "train_generator", "generate", "import_candidates", "label", "train_scorer"),
    *("score", "tune", "rerank", "measure"),
)
SAMPLED_SECONDS = 2  # of a briefer job, Snakemake's samples catch only the start
# Rooted, or deeper than a hub's OWNER/NAME.
_PATH = re.compile(r"[/~\\]|\.\.?/|[A-Za-z]:[/\\]|[^/]*/[^/]*/")


def without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_paths, value))
    if isinstance(value, Path) or (isinstance(value, str) and _PATH.match(value)):
        return "…/" + re.split(r"[/\\]", str(value).rstrip("/\\"))[-1]
    return value


def config(experiment: Experiment) -> dict[str, Any]:
    """The folders of data and results are left out whole: either may be a user's home."""
    hidden = {"results", "data", "defaults", "extends", "threads", "gpus", "substitutions"}
    values = experiment.model_dump(exclude=hidden, exclude_none=True)
    for entry in (*values["generators"].values(), *values["scorers"].values()):
        # These take the place of a setting, whose unused value would mislead.
        for key, setting in ("start", "model"), ("fuse", "fuse"):
            if key in entry:
                entry["settings"] = {k: v for k, v in entry["settings"].items() if k != setting}
    return without_paths(values)


def model(name: str, entry: GeneratorConfig | ScorerConfig, folder: str) -> Model:
    text = entry.text if isinstance(entry, ScorerConfig) else []
    given, _, pinned = str(entry.settings.get("model") or "").partition("@")
    origin = {"name": given, "revision": pinned or None}
    try:
        for path in sorted(Path(folder).rglob(ORIGIN))[:1]:
            origin |= json.loads(path.read_bytes())
        stages = read_history(Path(folder)) if Path(folder, HISTORY).exists() else []
    except (ValueError, LookupError, TypeError):
        raise InputError(f"its {HISTORY} or {ORIGIN} is damaged", folder) from None
    source = entry.start or without_paths(origin["name"])
    return Model(name, source, origin["revision"], entry.train, entry.dev, text, stages)


def versions() -> dict[str, str]:
    found = {"gecrank": __version__, "Python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found | {"platform": f"{platform.system()} {platform.machine()}"}


def checksums(experiment: Experiment, layout: Layout) -> dict[str, str]:
    """Of the corpora, the scored candidates, the outputs and the metrics, by path in the folder."""
    tested = [(name, split) for name in experiment.systems for split in experiment.tests(name)]
    paths = [
        *map(layout.corpus, experiment.corpora),
        *(
            layout.labels(experiment.systems[name].candidates, split, shard)
            for name, split in tested
            for shard in experiment.shards(split)
        ),
        *(layout.output(*each) for each in tested),
        layout.metrics,
    ]
    found = {}
    for path in filter(Path.exists, map(Path, dict.fromkeys(paths))):
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        found[path.relative_to(layout.root).as_posix()] = digest
    return found


def jobs(experiment: Experiment, layout: Layout) -> list[Job]:
    """From Snakemake's benchmark files, in the order of the stages."""
    found = []
    for job in sorted(job_names(Jobs(experiment))):
        rule, _, name = job.partition("/")
        if not (path := Path(layout.benchmark(job))).exists():
            continue
        lines = (line for _, line in numbered_lines(path))
        row = next(csv.DictReader(lines, delimiter="\t"), {})
        seconds, cpu, memory = (_number(row.get(key)) for key in ("s", "cpu_time", "max_rss"))
        if seconds is not None:
            if seconds < SAMPLED_SECONDS:
                cpu = memory = None
            found.append(Job(rule, name, seconds, cpu, memory))
    return sorted(found, key=lambda job: (*RULES, job.rule).index(job.rule))


def _number(text: str | None) -> float | None:
    """Snakemake writes NA or a dash for a job that ended before it could be measured."""
    return float(text) if text and re.fullmatch(r"\d+(\.\d+)?", text) else None
