"""The papers' Table 1, and where this run's data, generator and models differ from theirs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from gecrank.report.blocks import Cell, Column, Row, Table, count, counted, listed, text_columns
from gecrank.report.published import CITATIONS, Published, published_name
from gecrank.report.records import Model, Run, System

# Each paper's corpora, by our names: their use and their sentences.
SIZES: Mapping[str, Mapping[str, tuple[str, int]]] = {
    "VERNet": {
        "fce-train": ("train", 28_350),
        "wi-train": ("train", 34_308),
        "nucle": ("train", 57_151),
        "fce-dev": ("dev", 2_191),
        "wi-dev": ("dev", 4_384),
        "fce-test": ("test", 2_695),
        "bea19-test": ("test", 4_477),
        "conll14-test": ("test", 1_312),
        "jfleg-test": ("test", 747),
    },
    "BTR": {
        "realnewslike": ("pre-train", 148_566_392),
        "clang8": ("train", 2_372_119),
        "conll13-test-cleaned": ("dev", 1_381),
        "conll14-test": ("test", 1_312),
        "bea19-test": ("test", 4_477),
        "jfleg-test": ("test", 747),
    },
}
USES = ("pre-train", "train", "dev", "test")
# As the papers and their released code give them.
SETTINGS = {
    "VERNet": {
        "Generator": "the Transformer of Kiyono et al. (2019), pre-trained on synthetic errors",
        "Candidates": "5 a sentence, as decoded",
        "Reranker": "BERT base or ELECTRA base, about 110M parameters",
        "Training data": "FCE, W&I and NUCLE (119,809 sentences)",
        "Training": "2 epochs, at 32 sentences an update",
    },
    "BTR": {
        "Generator": "T5 v1.1 base, about 248M parameters, fine-tuned on cLang-8",
        "Candidates": "5 a sentence, as decoded",
        "Reranker": "a copy of that generator, about 248M parameters",
        "Training data": "cLang-8 (2,372,119 sentences)",
        "Training": "65,536 updates of pre-training and 6,030 of fine-tuning, of up to 1M pieces",
    },
}


def main_system(run: Run, paper: str) -> System | None:
    """The system that stands for a paper: its own model if the run has it, or else a baseline."""
    tables = {"VERNet": (6, 4, 5), "BTR": (2,)}[paper]
    names = [entry.system for number in tables for entry in Published(paper, number).entries]
    preferred = [paper.lower(), f"{paper.lower()}-ca", *reversed(names)]
    return next((run.systems[name] for name in preferred if name in run.systems), None)


def data_table(run: Run, paper: str, system: System) -> Table:
    scorers = [run.scorers[name] for name in system.scorers]
    peers = [each for each in run.systems.values() if each.scorers == system.scorers]
    used = {
        "pre-train": [name for model in scorers for name in model.text],
        "train": [name for model in scorers for name in model.train],
        "dev": [name for model in scorers for name in model.dev]
        + [name for peer in peers for name in peer.dev],
        "test": system.tests,
    }
    ours: dict[str, str] = {}
    for use in USES:
        ours |= {name: use for name in used[use] if name not in ours}
    theirs = dict(SIZES[paper])
    rows = []
    for name, use in ours.items():
        _, size = theirs.pop(published_name(run, name), ("", None))
        sentences = run.corpora[name].sentences
        ours_cell = Cell("not counted", style="faint") if sentences is None else count(sentences)
        rows.append(Row([Cell(use), Cell(name), ours_cell, _quoted(size)]))
    for name, (use, size) in theirs.items():
        rows.append(Row([Cell(use), Cell(name), Cell("not used", style="faint"), _quoted(size)]))
    rows.sort(key=lambda row: USES.index(row.cells[0].text))
    columns = [*text_columns("Use", "Corpus"), Column("This run"), Column("Published")]
    caption = f"The sentences behind {system.name}, beside those of {CITATIONS[paper]}."
    return Table(f"{paper.lower()}-table-1", f"{paper}’s Table 1: data", caption, columns, rows)


def _quoted(size: int | None) -> Cell:
    return count(size)._replace(style="quoted")


def differences(run: Run, systems: Mapping[str, System]) -> Table:
    """`systems` holds the main system of each paper."""
    rows = []
    for paper, system in systems.items():
        ours = _settings(run, system)
        for place, (aspect, theirs) in enumerate(SETTINGS[paper].items()):
            cells = [Cell(paper), Cell(aspect), Cell(theirs, style="quoted"), Cell(ours[aspect])]
            rows.append(Row(cells, "" if place else "first"))
    columns = text_columns("Paper", "Aspect", "Published", "This run")
    caption = "Where these differ, compare gains over the top beam rather than scores."
    return Table("differences", "Settings, side by side", caption, columns, rows)


def _settings(run: Run, system: System) -> dict[str, str]:
    candidates = run.candidates[system.candidates]
    generator = run.generators.get(candidates.generator or "")
    scorers = [run.scorers[name] for name in system.scorers]
    described = "none: the candidates were imported"
    if generator:
        trained = (
            f"fine-tuned on {_data(run, generator.train)}" if generator.train else "as it comes"
        )
        described = f"{_size(generator)}, {trained}"
    spacing = "as decoded" if candidates.keeps_spacing else "with edits to mere spacing undone"
    beams = run.files.beams(system.candidates, system.tests[0]) if system.tests else []
    most = max((len(beam.candidates) for beam in beams), default=0)
    budgets = [
        f"{stage.stage}: {counted(len(stage.loss), 'update')}, {stage.pieces:,} pieces in all"
        + f", {stage.examples_read / stage.examples:.2g} times the data" * bool(stage.examples_read)
        for model in scorers
        for stage in model.stages
    ]
    return {
        "Generator": described,
        "Candidates": f"up to {most} a sentence, {spacing}",
        "Reranker": "; ".join(f"{model.name}: {_size(model)}" for model in scorers) or "none",
        "Training data": _data(run, [name for model in scorers for name in model.train]) or "none",
        "Training": "; ".join(budgets) or "none",
    }


def _size(model: Model) -> str:
    sizes = [f"{stage.parameters / 1e6:,.1f}M parameters" for stage in model.stages[-1:]]
    return ", ".join([model.origin or "from scratch", *sizes])


def _data(run: Run, splits: Iterable[str]) -> str:
    names = list(dict.fromkeys(splits))
    size = sum(run.corpora[name].sentences or 0 for name in names)
    return f"{listed(names)} ({counted(size, 'sentence')})" if names else ""


def departures(run: Run) -> list[str]:
    """The stand-ins, and the corpora that bear a paper's name but not its sentences."""
    return [*run.substitutions, *_unlike(run, list(run.corpora))]


def _unlike(run: Run, splits: Sequence[str]) -> Iterator[str]:
    sizes = {name: size for paper in SIZES.values() for name, (_, size) in paper.items()}
    for split in splits:
        corpus, size = run.corpora[split], sizes.get(published_name(run, split))
        if size and corpus.sentences not in (None, size):
            here = counted(corpus.sentences or 0, "sentence")
            yield f"{split} has {here} here, and {size:,} in the paper."
        if corpus.public == "conll13-test":
            yield f"{split} is the original release; BTR's paper cleaned its punctuation first."
