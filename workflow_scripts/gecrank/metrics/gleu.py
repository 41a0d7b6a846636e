"""GLEU for error correction (Napoles et al. 2015, 2016), as JFLEG computes it."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from math import exp, floor, fsum, log, sqrt
from operator import getitem
from random import Random
from struct import Struct

from gecrank.formats.records import Sentence
from gecrank.metrics.base import GleuScore, Statistics, make_signature, require_range
from gecrank.metrics.gold import gold_references

SEED_STEP = 101


class Gleu:
    """Counts are the two lengths, then each order's numerator and denominator."""

    name = "gleu"

    def __init__(self, language: str = "en", order: int = 4, iterations: int = 500) -> None:
        require_range("order", order, 1, 20)
        require_range("iterations", iterations, 1, 100_000)
        self.language = language
        self.order = order
        self.iterations = iterations
        self.signature = make_signature(
            self.name, order=order, iterations=iterations, language=language
        )

    def statistics(self, gold: Sequence[Sentence], hypotheses: Sequence[str]) -> list[Statistics]:
        return [
            self._sentence(sentence.source, hypothesis, references)
            for sentence, hypothesis, references in zip(
                gold, hypotheses, gold_references(gold), strict=True
            )
        ]

    def _sentence(self, source: str, hypothesis: str, references: Sequence[str]) -> Statistics:
        distinct = list(dict.fromkeys(references))
        texts = [text.split() for text in (hypothesis, source, *distinct)]
        counts = [[len(texts[0]), len(tokens)] for tokens in texts[2:]]
        grams: Sequence[Sequence[Hashable]] = texts
        for n in range(self.order):
            if n:  # the shorter n-gram and one token more
                grams = [
                    list(zip(shorter, tokens[n:], strict=False))
                    for shorter, tokens in zip(grams, texts, strict=True)
                ]
            made, original, *wanted = grams
            for row, numerator in zip(counts, _numerators(made, original, wanted), strict=True):
                row += max(numerator, 0), len(made)
        return tuple([tuple(counts[distinct.index(text)]) for text in references])

    def corpus(self, statistics: Sequence[Statistics]) -> GleuScore:
        # With all its counts packed into one integer, a reference is added in one step.
        layout = Struct(f"<{2 + 2 * self.order}I")
        packed = [
            [int.from_bytes(layout.pack(*counts), "little") for counts in options]
            for options in statistics
        ]
        scores = []
        for draw in _draws(tuple(map(len, statistics)), self.iterations):
            totals = sum(map(getitem, packed, draw)).to_bytes(layout.size, "little")
            scores.append(self.value(layout.unpack(totals)))
        mean = fsum(scores) / len(scores)
        std = sqrt(fsum((score - mean) ** 2 for score in scores) / len(scores))
        return GleuScore(mean, std, self.signature)

    def sentence(self, statistics: Statistics) -> float:
        smoothed = ([count or 1 for count in counts] for counts in statistics)
        return fsum(map(self.value, smoothed)) / len(statistics)

    def chosen(self, statistics: Sequence[Statistics]) -> list[list[float]]:
        return [
            [sum(column) / len(options) for column in zip(*options, strict=True)]
            for options in statistics
        ]

    def value(self, totals: Sequence[float]) -> float:
        if not all(totals):
            return 0.0
        length, reference_length, *counts = totals
        precision = (sum(map(log, counts[::2])) - sum(map(log, counts[1::2]))) / self.order
        return exp(min(0, 1 - reference_length / length) + precision)


def _numerators(
    made: Sequence[Hashable], original: Sequence[Hashable], references: Iterable[Sequence[Hashable]]
) -> list[int]:
    """Clipped matches with each reference, less those with source n-grams that it lacks."""
    kinds = set(made)
    copied = kinds.intersection(original)
    # Sets count each n-gram once, which is right for all but the few that repeat.
    repeated = []
    if len(kinds) < len(made):
        repeated = [(gram, count) for gram, count in Counter(made).items() if count > 1]
    numerators = []
    for wanted in references:
        matched = kinds.intersection(wanted)
        numerator = len(matched) - len(copied - matched)
        for gram, count in repeated:
            if gram in matched:
                numerator += min(count, wanted.count(gram)) - 1
            elif gram in copied:
                numerator -= min(count, original.count(gram)) - 1
        numerators.append(numerator)
    return numerators


@lru_cache(maxsize=4)
def _draws(choices: tuple[int, ...], iterations: int) -> list[Sequence[int]]:
    """Each round's reference for each sentence, drawn as Python 2's `randint` drew it."""
    most = max(choices, default=1)
    compact = bytes if most <= 256 else tuple
    sizes = [float(size) for size in choices]
    draws: list[Sequence[int]] = []
    for at in range(iterations if most > 1 else 1):
        random = Random(SEED_STEP * at).random
        draws.append(compact([floor(random() * size) for size in sizes]))
    return draws
