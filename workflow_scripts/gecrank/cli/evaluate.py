"""`gecrank evaluate`: score one or more outputs against the gold."""

import argparse
import gc
import json
from collections.abc import Iterator
from pathlib import Path

from gecrank.cli.scoring import (
    HYPOTHESIS_HELP,
    given_options,
    metric_parsers,
    percent,
    score_title,
    table,
)
from gecrank.metrics.base import FScore, Score
from gecrank.metrics.evaluator import Evaluator

Named = list[tuple[str, Score]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for metric, own in metric_parsers(parser):
        own.set_defaults(sentences=False, categories=None)
        own.add_argument("hypotheses", type=Path, nargs="+", metavar="HYP", help=HYPOTHESIS_HELP)
        own.add_argument("--sentences", action="store_true", help="also score each sentence")
        if metric != "gleu":
            own.add_argument(
                "--categories",
                type=int,
                nargs="?",
                const=3,
                choices=[1, 2, 3],
                help="also score each error type, as R (1), NOUN (2) or R:NOUN (3, the default)",
            )


def run(args: argparse.Namespace) -> None:
    gc.set_threshold(100_000)  # the records hold no cycles, so searching them only costs time
    evaluator = Evaluator(args.metric, **given_options(args))
    # Every file is checked before any is scored.
    outputs = [evaluator.read(path) for path in args.hypotheses]
    scores = [(one.name, evaluator.score(one, args.sentences, args.categories)) for one in outputs]
    if args.json:
        for name, score in scores:
            label = {"hypothesis": name} if len(scores) > 1 else {}
            print(json.dumps(label | score.as_dict()))
    else:
        print("\n\n".join(_tables(scores, score_title(args))))
        for signature in dict.fromkeys(score.signature for _, score in scores):
            print("signature:", signature)


def _tables(scores: Named, title: str) -> Iterator[str]:
    first = scores[0][1]
    has_counts = isinstance(first, FScore)
    columns = ["TP", "FP", "FN", "P", "R", title] if has_counts else [title, "std"]
    if first.sentences is not None:
        own = ["annotator", "TP", "FP", "FN"] if has_counts else []
        yield table([["hypothesis", "sentence", *own, title], *_sentence_rows(scores)])
    if isinstance(first, FScore) and first.categories is not None:
        yield table([["hypothesis", "category", *columns], *_category_rows(scores)], labels=2)
    yield table([["hypothesis", *columns], *([name, *_cells(score)] for name, score in scores)])


def _sentence_rows(scores: Named) -> Iterator[list[object]]:
    for name, score in scores:
        for number, sentence in enumerate(score.sentences or (), 1):
            *counts, value = sentence if isinstance(sentence, tuple) else (sentence,)
            yield [name, number, *counts, percent(value)]


def _category_rows(scores: Named) -> Iterator[list[object]]:
    for name, score in scores:
        if isinstance(score, FScore) and score.categories:
            for category, part in score.categories.items():
                yield [name, category, *_cells(part)]


def _cells(score: Score) -> list[object]:
    if isinstance(score, FScore):
        return [*score[:3], *map(percent, (score.precision, score.recall, score.f))]
    return [percent(score.gleu), percent(score.std)]
