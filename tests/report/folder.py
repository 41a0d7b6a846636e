"""A results folder as the workflow leaves it, with made-up scores in place of trained models."""

import json
import random
from functools import cache
from pathlib import Path

from gecrank.formats.attention import Attention, Node, write_attention
from gecrank.formats.candidates import write_beams
from gecrank.formats.corpus import write_corpus
from gecrank.formats.records import Annotation, Scores
from gecrank.formats.results import write_results
from gecrank.formats.scores import write_scores
from gecrank.formats.text import write_lines
from gecrank.modeling.history import History, write_history
from gecrank.pipeline.layout import WHOLE, Layout
from gecrank.pipeline.measuring import measure
from gecrank.pipeline.reranking import write_choices
from gecrank.pipeline.resolved import Experiment
from gecrank.pipeline.system import SystemManifest
from gecrank.selectors.base import Choice, Verdict
from tests import tiny

PRIVATE = "/home/someone/private"
# Every source begins with these, and every system keeps them.
AWKWARD = r"=1+1 <script>alert(1)</script> \input{x} $5 & 10%"
TYPES = {"an": "U:DET", "the": "M:DET", ".": "M:PUNCT", "in": "R:PREP"}

PLAIN = {"base": {"selector": "top"}, "consensus": {"selector": "edits", "dev": ["wi-dev"]}}
PAPERS = {
    **PLAIN,
    "oracle": {"selector": "oracle"},
    "bert-lm": {"scorers": ["bert-lm"]},
    "lstm": {"scorers": ["lstm"], "test": ["fce-test"]},
    "vernet": {"scorers": ["vernet"]},
    "vernet-ca": {"scorers": ["vernet"], "selector": "coordinate-ascent", "dev": ["wi-dev"]},
    "btr": {"scorers": ["btr"], "selector": "threshold", "dev": ["wi-dev"], "metric": "m2"},
    "verifier": {"scorers": ["verifier"], "selector": "edits", "dev": ["wi-dev"]},
}
SPLITS = {
    "wi-dev": ["errant"],
    "conll14-test": ["m2", "errant"],
    "fce-test": ["errant"],
    "jfleg-test": ["gleu"],
    "bea19-test": [],
}
REFERENCES = {"conll14-test": 2, "jfleg-test": 4, "bea19-test": 0}
NOISE = {"oracle": 0, "verifier": 0.3, "vernet": 0.9}  # in a scorer's view of the gold


def build(folder, systems=PAPERS, splits=SPLITS, seeds=(1,), size=40, start=AWKWARD, **changes):
    """German by default, since its edits need no tagger."""
    experiment = Experiment.parse(_config(systems, splits, seeds) | changes, "test")
    layout = Layout(str(folder))
    write_lines(Path(layout.experiment), [experiment.to_json()])
    for split in experiment.corpora:
        beams = _beams(split, size, start)
        write_corpus(Path(layout.corpus(split)), (beam.gold for beam in beams))
        write_beams(Path(layout.labels("main", split, 0)), beams)
        for scorer in experiment.scorers:
            scored = zip(beams, _scores(scorer, 1, split, size, start), strict=True)
            write_scores(Path(layout.scores(scorer, seeds[0], "main", split, 0)), scored)
    for generator in experiment.generators:
        _write_model(Path(layout.generator(generator, WHOLE)), f"{PRIVATE}/t5")
    for scorer in experiment.scorers:
        _write_model(Path(layout.model(scorer, seeds[0])), "someone/encoder")
    Path(layout.model("bert-lm", seeds[0]), "history.json").unlink(missing_ok=True)  # untrained
    for name in systems:
        _write_system(experiment, layout, name, size, start)
    if "vernet" in experiment.scorers:
        write_attention(Path(layout.attention("vernet")), [_attention(beams[0])])
    header = "s\th:m:s\tmax_rss\tcpu_time"
    rows = ["2.5\t0:00:02\t310.4\t2.0", "0.25\t0:00:00\tNA\tNA"]
    for split, row in zip(experiment.test, rows, strict=False):
        write_lines(Path(layout.benchmark(f"label/main/{split}/0")), [header, row])
    write_lines(Path(layout.benchmark("tune/a-removed-system")), [header, rows[0]])
    write_results(Path(layout.metrics), measure(folder))
    return folder


def _config(systems, splits, seeds):
    scorers = {name for entry in systems.values() for name in entry.get("scorers", ())}
    corpora = {"fce-train": {"m2": f"{PRIVATE}/train.m2"}, "wi-dev": {"public": "wi-dev"}}
    for split in splits:
        corpora[split] = {"public": split} if split in SPLITS else {"m2": f"{PRIVATE}/{split}.m2"}
    return {
        "experiment": "made-up",
        "results": f"{PRIVATE}/results",
        "data": PRIVATE,
        "language": "de",
        "seeds": list(seeds),
        "corpora": corpora,
        "generators": {"t5": {"train": ["fce-train"], "settings": {"model": f"{PRIVATE}/t5"}}},
        "candidates": {"main": {"generator": "t5"}},
        "scorers": {name: {"kind": name, "train": ["fce-train"]} for name in sorted(scorers)},
        "systems": {
            name: {"test": list(splits), "baseline": None if name == "base" else "base", **entry}
            for name, entry in systems.items()
        },
        "test": splits,
        "substitutions": ["nucle was not supplied, and is left out."],
    }


@cache
def _beams(split, size, start):
    draw, beams = random.Random(split), []
    for number in range(size):
        subject, verb, thing = map(draw.choice, (tiny.SUBJECTS, tiny.VERBS, tiny.OBJECTS))
        # Each slot's right word comes first.
        slots = [[start], ["The"], [subject], [f"{verb}s", verb], ["fresh"], ["", "an"], [thing]]
        slots += [["in", "at"], ["all"], ["the", ""], ["snow"], [".", ""]]

        def version(wrong, slots=slots):
            return " ".join(filter(None, (slot[-(draw.random() < wrong)] for slot in slots)))

        references = [version(0.05 * bool(at)) for at in range(REFERENCES.get(split, 1))]
        texts = [version(0.2 + 0.04 * rank) for rank in range(5)]
        beams.append(_typed(tiny.labelled_beam(version(0.45), texts, references, number)))
    return beams


def _typed(beam):
    def typed(edits):
        words = beam.source.split()
        kinds = (TYPES.get(edit.correction or words[edit.start], "R:VERB:SVA") for edit in edits)
        return tuple(edit._replace(type=kind) for edit, kind in zip(edits, kinds, strict=True))

    gold = tuple(map(typed, beam.reference_edits))
    return beam._replace(
        candidates=tuple(each._replace(edits=typed(each.edits)) for each in beam.candidates),
        annotations=tuple(Annotation(*pair) for pair in enumerate(gold)),
        reference_edits=gold,
    )


@cache
def _scores(name, seed, split, size, start):
    draw, noise = random.Random(f"{name}{seed}"), NOISE.get(name, 1.6)

    def tokens(text, labels):
        labels = labels[0] if labels else [1] * (len(text.split()) + 1)
        return tuple(0.1 if (draw.random() < 0.03) == label else 0.9 for label in labels)

    return [
        Scores(
            tuple(
                draw.gauss(-sum(map(_wrong, each.labels[:1])), noise) for each in beam.candidates
            ),
            (tokens(beam.source, beam.source_labels),) * len(beam.candidates),
            tuple(tokens(each.text, each.labels) for each in beam.candidates),
            source=-sum(map(_wrong, beam.source_labels[:1])) if name == "bert-lm" else None,
        )
        for beam in _beams(split, size, start)
    ]


def _wrong(labels):
    return labels.count(0)


def _write_system(experiment, layout, name, size, start):
    entry, tuned = experiment.systems[name], {}
    if entry.selector == "threshold":
        tuned = {
            "threshold": 0.4,
            "dev_scores": [[n / 10, 0.5 - (n - 4) ** 2 / 900] for n in range(11)],
        }
    if entry.selector != "oracle":
        Path(layout.system(name)).mkdir(parents=True)
        SystemManifest(selector=entry.selector, tuned=tuned).write(Path(layout.system(name)))
    for seed, run in experiment.runs(name).items():
        for split in experiment.tests(name):
            beams = _beams(split, size, start)
            scores = _scores(name, seed, split, size, start)
            choices = [_choice(entry.selector, *pair) for pair in zip(beams, scores, strict=True)]
            paths = layout.output(name, split, run), layout.explanation(name, split, run)
            write_choices(zip(beams, choices, strict=True), *map(Path, paths))


def _choice(selector, beam, scores):
    rank = 0 if selector == "top" else scores.candidates.index(max(scores.candidates))
    chosen = beam.candidates[rank]
    if selector != "edits":
        return Choice(chosen.text)
    edits = [edit for each in beam.candidates for edit in each.edits]
    verdicts = (Verdict(e, edits.count(e) / 5, e in chosen.edits) for e in sorted(set(edits)))
    return Choice(chosen.text, tuple(verdicts))


def _write_model(folder, origin):
    folder.mkdir(parents=True)
    loss = [2 / (1 + update / 20) + update % 7 / 40 for update in range(300)]
    history = History("train", "cpu", "fp32", 1, 22_700_000, 800, 320, 91_000, 64.2, loss)
    history.dev_updates, history.dev_scores = [100, 200, 300], [0.41, 0.52, 0.5]
    history.best_update = 200
    write_history(folder, history)
    (folder / "origin.json").write_text(json.dumps({"name": origin, "revision": "0123abcd" * 5}))


def _attention(beam):
    draw, source = random.Random(0), [*beam.source.split(), "[SEP]"]
    nodes = []
    for rank, candidate in enumerate(beam.candidates):
        text = [*candidate.text.split(), "[SEP]"]
        alpha = [draw.random() ** 9 for _ in source + text]
        nodes.append(Node(source=source, text=text, score=0.9, gamma=(rank + 1) / 15, alpha=alpha))
    return Attention(sentence_id=0, nodes=nodes, node=1, query=1)
