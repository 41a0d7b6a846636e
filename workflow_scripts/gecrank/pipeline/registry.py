"""Every kind of scorer and selector, by import path, so that only those in use are loaded."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gecrank.runtime.errors import InputError

if TYPE_CHECKING:
    from gecrank.selectors.base import Selector

T = TypeVar("T")


class ScorerKind(NamedTuple):
    scorer: str
    settings: str
    # A DevScore, or None if nothing is learnt. If `by_metric`, it also takes the keyword `metric`.
    dev_score: str | None
    by_metric: bool = False
    needs_edits: bool = False
    reads_text: bool = False  # plain text, to pre-train on


SCORERS = {
    "bert-ged": ScorerKind(
        "gecrank.scorers.baselines.classifiers:Detector",
        "gecrank.scorers.baselines.settings:DetectorSettings",
        "gecrank.scorers.token_metrics:dev_score",
    ),
    "bert-lm": ScorerKind(
        "gecrank.scorers.baselines.masked:LanguageModel",
        "gecrank.scorers.baselines.settings:EncoderSettings",
        None,
    ),
    "bert-qe": ScorerKind(
        "gecrank.scorers.baselines.classifiers:Estimator",
        "gecrank.scorers.baselines.settings:EstimatorSettings",
        "gecrank.scorers.baselines.targets:dev_score",
    ),
    "btr": ScorerKind(
        "gecrank.scorers.btr.scorer:BTR",
        "gecrank.scorers.btr.settings:BTRSettings",
        "gecrank.selectors.threshold:dev_score",
        by_metric=True,
        reads_text=True,
    ),
    "lstm": ScorerKind(
        "gecrank.scorers.baselines.recurrent.scorer:Detector",
        "gecrank.scorers.baselines.recurrent.settings:LSTMSettings",
        "gecrank.scorers.token_metrics:dev_score",
    ),
    "nqe": ScorerKind(
        "gecrank.scorers.baselines.nqe.scorer:NQE",
        "gecrank.scorers.baselines.nqe.settings:NQESettings",
        "gecrank.scorers.baselines.targets:dev_score",
    ),
    "r2l": ScorerKind(
        "gecrank.scorers.baselines.right_to_left:RightToLeft",
        "gecrank.scorers.baselines.settings:RightToLeftSettings",
        "gecrank.scorers.baselines.targets:dev_score",
    ),
    "roberta": ScorerKind(
        "gecrank.scorers.baselines.masked:Reranker",
        "gecrank.scorers.baselines.settings:RerankerSettings",
        "gecrank.selectors.threshold:dev_score",
        by_metric=True,
    ),
    "verifier": ScorerKind(
        "gecrank.scorers.verifier.scorer:Verifier",
        "gecrank.scorers.verifier.settings:VerifierSettings",
        "gecrank.scorers.verifier.dev_score:dev_score",
        needs_edits=True,
    ),
    "vernet": ScorerKind(
        "gecrank.scorers.vernet.scorer:VERNet",
        "gecrank.scorers.vernet.settings:VERNetSettings",
        "gecrank.scorers.token_metrics:dev_score",
    ),
}

SELECTORS = {
    "argmax": "gecrank.selectors.argmax:Argmax",
    "coordinate-ascent": "gecrank.selectors.ranklib.selector:CoordinateAscent",
    "edits": "gecrank.selectors.edits.selector:EditSelection",
    "rescore": "gecrank.selectors.rescore:Rescore",
    "threshold": "gecrank.selectors.threshold:Threshold",
    "top": "gecrank.selectors.top:Top",
    "vote": "gecrank.selectors.vote:Vote",
    "weights": "gecrank.selectors.weights:Weights",
}
# It reads the gold, so it is never tuned and has no system folder.
ORACLE = "oracle"

GENERATOR = "generator"
GENERATOR_SETTINGS = "gecrank.generation.settings:GeneratorSettings"


def _look_up(registry: Mapping[str, T], name: str, what: str) -> T:
    if name not in registry:
        raise InputError(f"unknown {what} {name!r}; choose from {', '.join(registry)}")
    return registry[name]


def scorer_kind(name: str) -> ScorerKind:
    return _look_up(SCORERS, name, "kind of scorer")


def selector_class(name: str) -> "type[Selector]":
    return resolve_name(_look_up(SELECTORS, name, "selector"))
