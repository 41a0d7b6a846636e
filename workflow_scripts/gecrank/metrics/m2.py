"""The M2 metric of the CoNLL shared tasks."""

from collections.abc import Sequence

from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.formats.text import MAX_SENTENCE_TOKENS
from gecrank.metrics.base import make_signature, require_range
from gecrank.metrics.fscore import FMetric, Hypothesis, Outcome
from gecrank.metrics.gold import gold_annotations, hypothesis_text
from gecrank.metrics.lattice import Arc
from gecrank.metrics.maxmatch import Proposal, best_edits

NO_GOLD_EDIT = "(no gold edit)"


class M2(FMetric):
    name = "m2"

    def __init__(
        self,
        beta: float = 0.5,
        language: str = "en",
        threads: int = 1,
        max_unchanged_words: int = 2,
        ignore_whitespace_casing: bool = False,
    ) -> None:
        super().__init__(beta, language, threads)
        require_range("max_unchanged_words", max_unchanged_words, 0, MAX_SENTENCE_TOKENS)
        self.max_unchanged_words = max_unchanged_words
        self.ignore_whitespace_casing = ignore_whitespace_casing
        self.signature = make_signature(
            self.name,
            beta=f"{beta:g}",
            max_unchanged=max_unchanged_words,
            whitespace_casing="ignored" if ignore_whitespace_casing else "counted",
            language=language,
        )

    def outcomes(
        self, gold: Sequence[Sentence], hypotheses: Sequence[Hypothesis], typed: bool = False
    ) -> list[list[Outcome]]:
        annotations = gold_annotations(gold, self.language, self.threads, typed)
        return [
            self._sentence(one.source, hypothesis_text(one.source, hypothesis), sorted(own), typed)
            for one, hypothesis, own in zip(gold, hypotheses, annotations, strict=True)
        ]

    def _sentence(
        self, source_text: str, text: str, annotations: list[Annotation], typed: bool
    ) -> list[Outcome]:
        source = source_text.split()
        hypothesis = source if text == source_text else text.split()
        size = len(source)
        gold = [[edit for edit in edits if edit.end <= size] for _, edits in annotations]
        readings: list[list[Proposal]] = [[]] * len(gold)
        if hypothesis != source:
            readings = best_edits(source, hypothesis, gold, self.max_unchanged_words)
        outcomes = []
        for (annotator, _), edits, reading in zip(annotations, gold, readings, strict=True):
            tp, fp, fn = [], [], [edit.type for edit in edits]
            for arc, match in reversed(reading):
                if self.ignore_whitespace_casing and _only_respells(source, hypothesis, arc):
                    continue
                if match is not None:
                    tp.append(fn.pop(match))
                else:
                    fp.append(_attempted_type(arc, edits) if typed else "")
            outcomes.append(Outcome(annotator, tp, fp, fn))
        return outcomes

    def _merit(self, tp: int, fp: int, fn: int) -> tuple[float, ...]:
        weight = self.beta * self.beta
        size = weight * (tp + fn) + (tp + fp)
        return (1 + weight) * tp / size if size else 1.0, tp, -size


def _only_respells(source: list[str], hypothesis: list[str], arc: Arc) -> bool:
    start, end, first, last = arc
    return "".join(source[start:end]).lower() == "".join(hypothesis[first:last]).lower()


def _attempted_type(arc: Arc, gold: Sequence[Edit]) -> str:
    """A wrong edit has no type of its own, so it takes that of a gold edit at its place."""
    start, end, _, _ = arc
    for edit in gold:
        if (start < edit.end and edit.start < end) or (start, end) == (edit.start, edit.end):
            return edit.type
    return NO_GOLD_EDIT
