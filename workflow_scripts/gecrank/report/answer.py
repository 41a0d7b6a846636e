"""Which system did best on each held-out test set, and whether its gain is real."""

from typing import NamedTuple

from gecrank.metrics.bootstrap import SAMPLES
from gecrank.report.blocks import LEVEL, counted, measure_label, p_value, percent, points
from gecrank.report.records import Result, Run

LEAST_P = 2 / (SAMPLES + 1)  # that the paired bootstrap can give


class Answer(NamedTuple):
    best: Result  # never the oracle
    contenders: int  # how many it was picked from, baselines aside
    baseline: str  # what the gain is measured from, in words
    sentences: int

    @property
    def outcome(self) -> str:
        """gain (significant), unsure (not significant), none, or alone (nothing to compare)."""
        if self.best.gain is None or self.best.p_value is None:
            return "none" if self.contenders else "alone"
        if self.best.gain <= 0:
            return "none"
        return "gain" if self.best.p_value < LEVEL else "unsure"

    @property
    def headline(self) -> str:
        best = self.best
        score = f"{percent(best.value).text} {measure_label(best.metric)}"
        if self.outcome == "alone":
            return f"On {best.split}, {best.system} scores {score}."
        if self.outcome == "none":
            return f"On {best.split}, no system beats {best.system}, which scores {score}."
        return (
            f"On {best.split}, {best.system} does best, with {score}:"
            f" {points(best.gain).text} points over {self.baseline}."
        )

    @property
    def significance(self) -> str:
        if self.outcome not in ("gain", "unsure"):
            return ""
        verdict = "is significant" if self.outcome == "gain" else "is not significant"
        return (
            f"That gain {verdict} at the {LEVEL:.0%} level: {self.p}, by a paired bootstrap"
            f" over {counted(self.sentences, 'sentence')}."
        )

    @property
    def caveat(self) -> str:
        if self.outcome not in ("gain", "unsure") or self.contenders < 2:
            return ""
        picked = (
            f"It was picked from {self.contenders} systems by its score on this same test set, so"
            " expect a smaller gain on new text."
        )
        if self.outcome == "unsure":
            return picked
        strict = LEVEL / self.contenders
        level = f"the stricter level that allows for this choice ({strict:.2g})"
        if (self.best.p_value or 0) < strict:
            return f"{picked} The gain also meets {level}."
        if (self.best.p_value or 0) <= LEAST_P:
            return f"{picked} {SAMPLES:,} resamples are too few to test the gain at {level}."
        return f"{picked} The gain does not meet {level}."

    @property
    def p(self) -> str:
        return "" if self.best.p_value is None else p_value(self.best.p_value)


def ranked(run: Run, split: str, metric: str) -> list[Result]:
    """Best first, less the oracle and systems tuned on the split. A baseline wins a tie."""
    fair = [
        result
        for result in run.on(split, metric)
        if not result.is_dev and not run.systems[result.system].is_oracle
    ]
    return sorted(fair, key=lambda result: (-result.value, result.baseline is not None))


def answers(run: Run) -> list[Answer]:
    """One per held-out test set, by its main metric. The first is the headline."""
    found = []
    for split in run.scored():
        corpus = run.corpora[split]
        results = ranked(run, split, corpus.metrics[0])
        if results and not run.is_dev(split):
            contenders = sum(result.baseline is not None for result in results)
            baseline = baseline_words(run, results[0].baseline)
            found.append(Answer(results[0], contenders, baseline, corpus.sentences or 0))
    return found


def baseline_words(run: Run, name: str | None) -> str:
    system = run.systems.get(name or "")
    role = system and {"top": "the top beam", "vote": "plain voting"}.get(system.selector)
    return f"{role} ({name})" if role else name or ""
