"""Sentences that a system fixed and broke, against its baseline."""

from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from gecrank.formats.records import Beam, EditKey, Sentence
from gecrank.metrics.registry import make_metric
from gecrank.report.blocks import Cell, Row, Span, Table, measure_label, text_columns
from gecrank.report.records import Run, System
from gecrank.runtime.sample import sample

SHOWN = 5
SHORT = 40  # tokens; a longer sentence is shown only for want of short ones


class Changes(NamedTuple):
    """The places of the sentences on which a system and its baseline differ."""

    better: list[int]
    worse: list[int]
    level: list[int]


def changes(run: Run, system: System, base: System, split: str) -> Changes:
    """By the sentence-level score of the split's main metric."""
    beams = run.files.beams(system.candidates, split)
    outputs = zip(*(run.files.outputs(each.name, split) for each in (system, base)), strict=True)
    places = [place for place, (ours, theirs) in enumerate(outputs) if ours != theirs]
    gold = [beams[place].gold for place in places]
    found = Changes([], [], [])
    scores = (_sentence_scores(run, each.name, split, places, gold) for each in (system, base))
    for place, ours, theirs in zip(places, *scores, strict=True):
        found[0 if ours > theirs else 1 if ours < theirs else 2].append(place)
    return found


def _sentence_scores(
    run: Run, system: str, split: str, places: Sequence[int], gold: Sequence[Sentence]
) -> list[float]:
    metric = make_metric(run.corpora[split].metrics[0], language=run.language)
    hypotheses: Sequence = run.files.outputs(system, split)
    if metric.name == "errant":  # the stored edits, since extracting them again would need spaCy
        verdicts = run.files.verdicts(system, split)
        hypotheses = [[[verdict.edit for verdict in each if verdict.kept]] for each in verdicts]
    return list(map(metric.sentence, metric.statistics(gold, [hypotheses[n] for n in places])))


def examples(run: Run, system: System, split: str, is_folded: bool) -> Table | None:
    base = run.systems.get(run.baseline(system.name) or "")
    if not base or split not in system.tests or split not in base.tests:
        return None
    found = changes(run, system, base, split)
    beams = run.files.beams(system.candidates, split)
    rows: list[Row] = []
    for outcome, places in ("fixed", found.better), ("broke", found.worse):
        short = [place for place in places if len(beams[place].source.split()) <= SHORT]
        for place in sample(short or places, SHOWN):
            texts = {
                each.name: run.files.outputs(each.name, split)[place] for each in (base, system)
            }
            rows += _rows(outcome, place, beams[place], texts)
    if not rows:
        return None
    caption = (
        f"{system.name} differs from {base.name} on {sum(map(len, found)):,} of {len(beams):,}"
        f" sentences. By sentence-level {measure_label(run.corpora[split].metrics[0])},"
        f" {len(found.better):,} got better, {len(found.worse):,} got worse and"
        f" {len(found.level):,} scored the same. These are drawn at random, short ones preferred."
    )
    title = f"What {system.name} fixed and broke on {split}"
    columns = text_columns("Outcome", "Line", "Version", "Sentence")
    return Table(f"examples-{system.name}", title, caption, columns, rows, is_folded=is_folded)


def _rows(outcome: str, place: int, beam: Beam, texts: dict[str, str]) -> Iterator[Row]:
    before, after = texts.values()
    # Of several references, the one that explains the outcome.
    better = (after if outcome == "fixed" else before).split()
    gold = min(beam.references, key=lambda text: Levenshtein.distance(text.split(), better))
    disputed = _edits(beam.source, before).keys() ^ _edits(beam.source, after).keys()
    about = [Cell(outcome, style="gain" if outcome == "fixed" else "loss")]
    about.append(Cell(str(place + 1), place + 1))
    yield Row([*about, Cell("source"), Cell(beam.source)], "first")
    for name, text in *texts.items(), ("gold", gold):
        spans = list(highlighted(beam.source, text, disputed))
        yield Row([*about, Cell(name), Cell(text, spans=spans)])


def _edits(source: str, text: str) -> dict[EditKey, None]:
    words = text.split()
    steps = SequenceMatcher(None, source.split(), words, autojunk=False).get_opcodes()
    return {(i, j, " ".join(words[k:m])): None for kind, i, j, k, m in steps if kind != "equal"}


def highlighted(source: str, text: str, stand_out: Collection[EditKey]) -> Iterator[Span]:
    """`text` as the source with its changes marked."""
    tokens, done = source.split(), 0
    spans = []
    for key in _edits(source, text):
        start, end, correction = key
        spans.append(Span("same", " ".join(tokens[done:start])))
        spans.append(Span("del", " ".join(tokens[start:end]), key in stand_out))
        spans.append(Span("ins", correction, key in stand_out))
        done = end
    return (span for span in [*spans, Span("same", " ".join(tokens[done:]))] if span.text)
