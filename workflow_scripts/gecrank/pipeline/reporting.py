"""Gathers a results folder into the records that the report is made from."""

import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

from gecrank.corpora.catalogue import CATALOGUE
from gecrank.formats import parquet
from gecrank.formats.attention import read_attention
from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, Edit, Scores
from gecrank.formats.results import read_results
from gecrank.formats.text import numbered_lines, read_sentences, require_same_length
from gecrank.pipeline import provenance
from gecrank.pipeline.checks import has_gold
from gecrank.pipeline.jobs import Jobs
from gecrank.pipeline.layout import WHOLE, Layout
from gecrank.pipeline.registry import ORACLE
from gecrank.pipeline.resolved import Experiment
from gecrank.pipeline.stored import StoredScores
from gecrank.pipeline.system import SystemManifest
from gecrank.report.records import CandidateSet, Corpus, Result, Run, System
from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Verdict


def gather(folder: Path) -> Run:
    experiment, layout = Experiment.read(folder), Layout(str(folder))
    seed = experiment.seeds[0]
    systems = {name: _system(experiment, layout, name) for name in experiment.systems}
    # Only what some system rests on has been built.
    scorers = _with_starts(experiment, [name for each in systems.values() for name in each.scorers])
    pools = dict.fromkeys(each.candidates for each in systems.values())
    generators = [name for name in experiment.generators if _is_built(experiment, layout, name)]
    attention = {name: Path(layout.attention(name)) for name in Jobs(experiment).attending()}
    return Run(
        name=experiment.experiment,
        language=experiment.language,
        seeds=experiment.seeds,
        substitutions=experiment.substitutions,
        corpora={name: _corpus(experiment, layout, name) for name in experiment.corpora},
        tests=list(experiment.test),
        candidates={name: _candidates(experiment, name) for name in pools},
        generators={
            name: provenance.model(name, experiment.generators[name], layout.generator(name, WHOLE))
            for name in generators
        },
        scorers={
            name: provenance.model(name, experiment.scorers[name], layout.model(name, seed))
            for name in scorers
        },
        systems=systems,
        results={result[:3]: result for result in _results(layout, systems)},
        attention={name: read_attention(path) for name, path in attention.items() if path.exists()},
        config=provenance.config(experiment),
        versions=provenance.versions(),
        checksums=provenance.checksums(experiment, layout),
        jobs=provenance.jobs(experiment, layout),
        files=_Files(experiment, layout),
    )


def _results(layout: Layout, systems: dict[str, System]) -> Iterator[Result]:
    for row in read_results(Path(layout.metrics)):
        result = Result(*(row[name] for name in Result._fields))
        if result.system not in systems or result.split not in systems[result.system].tests:
            cause = f"has {result.system} on {result.split}, but the experiment does not"
            raise InputError(f"{cause}; run `gecrank measure` again", layout.metrics)
        yield result


def _system(experiment: Experiment, layout: Layout, name: str) -> System:
    entry = experiment.systems[name]
    manifest = None if entry.selector == ORACLE else SystemManifest.read(Path(layout.system(name)))
    return System(
        name,
        entry.candidates,
        entry.scorers,
        entry.selector,
        entry.metric,
        entry.dev,
        experiment.tests(name),
        list(experiment.runs(name)),
        manifest.tuned if manifest else {},
        manifest.signature if manifest else None,
    )


def _with_starts(experiment: Experiment, scorers: list[str]) -> list[str]:
    for name in scorers:  # grows as it goes
        start = experiment.scorers[name].start
        if start and start in experiment.scorers and start not in scorers:
            scorers.append(start)
    return [name for name in experiment.scorers if name in scorers]


def _is_built(experiment: Experiment, layout: Layout, generator: str) -> bool:
    return not experiment.generators[generator].train or (
        Path(layout.generator(generator, WHOLE)).is_dir()
    )


def _candidates(experiment: Experiment, name: str) -> CandidateSet:
    entry = experiment.candidates[name]
    systems = [system for system, each in experiment.systems.items() if each.candidates == name]
    splits = {split for system in systems for split in experiment.tests(system)}
    return CandidateSet(
        None if splits <= entry.files.keys() else entry.generator, entry.keep_spacing
    )


def _corpus(experiment: Experiment, layout: Layout, name: str) -> Corpus:
    public, path = experiment.corpora[name].public, Path(layout.corpus(name))
    sentences = None
    if path.exists():
        with parquet.open_table(path, "corpus sentences", ()) as table:
            sentences = table.metadata.num_rows
    known = CATALOGUE.get(public or "")
    credit, terms = (known.credit, known.licence) if known else ("Supplied by the user", "")
    metrics = experiment.test.get(name, [])
    return Corpus(
        name, public or name, sentences, has_gold(experiment, name), metrics, credit, terms
    )


class _Files:
    def __init__(self, experiment: Experiment, layout: Layout) -> None:
        self._experiment, self._layout = experiment, layout
        self.beams, self.outputs = cache(self._beams), cache(self._outputs)
        # Tables read these a few times each; all of them at once would fill the memory.
        self.scores = lru_cache(maxsize=24)(self._scores)
        self.verdicts = lru_cache(maxsize=8)(self._verdicts)

    def _beams(self, candidates: str, split: str) -> list[Beam]:
        shards = self._experiment.shards(split)
        paths = [Path(self._layout.labels(candidates, split, shard)) for shard in shards]
        return [beam for path in paths for beam in read_beams(path)]

    def _scores(self, scorer: str, candidates: str, split: str) -> list[Scores]:
        place = scorer, self._experiment.seeds[0], candidates, split
        shards = self._experiment.shards(split)
        stored = StoredScores([Path(self._layout.scores(*place, shard)) for shard in shards])
        return stored.take(self.beams(candidates, split))

    def _outputs(self, system: str, split: str) -> list[str]:
        path = Path(self._layout.output(system, split))
        lines = read_sentences(path)
        require_same_length({split: self._sentences(system, split), path: lines})
        return lines

    def _verdicts(self, system: str, split: str) -> list[list[Verdict]]:
        path = Path(self._layout.explanation(system, split))
        found: dict[int, list[Verdict]] = {
            b.sentence_id: [] for b in self._sentences(system, split)
        }
        for number, line in numbered_lines(path):
            try:
                row = json.loads(line)
                edit = Edit(row["start"], row["end"], row["correction"], row["type"])
                found[row["sentence_id"]].append(Verdict(edit, row["probability"], row["kept"]))
            except (ValueError, LookupError, TypeError):
                raise InputError(
                    f"not the explanation of an edit in {split}", path, number
                ) from None
        return list(found.values())

    def _sentences(self, system: str, split: str) -> Sequence[Beam]:
        return self.beams(self._experiment.systems[system].candidates, split)
