"""Fits a selector on dev candidates."""

from collections.abc import Iterable
from itertools import chain

from gecrank.formats.records import Beam
from gecrank.metrics.registry import make_metric
from gecrank.pipeline.registry import selector_class
from gecrank.pipeline.system import Evidence, System, SystemManifest
from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Tuning


def tune(plan: SystemManifest, evidence: Evidence, dev: Iterable[Beam]) -> System:
    """The system that `plan` describes, with its selector fitted on labelled `dev`."""
    selector = selector_class(plan.selector)
    options = selector.Options.parse(plan.options, f"options of {plan.selector}")
    selector.check_scorers(list(evidence.models))
    metric = make_metric(plan.metric, beta=plan.beta, language=plan.language)
    items = []
    if needs_dev := selector.needs_dev(options):
        items = list(chain.from_iterable(evidence.gather(map(_with_gold, dev), edits=False)))
        if not items:
            raise InputError(f"the {plan.selector} selector is tuned on dev candidates; give some")
    tuned = selector.tune(options, Tuning(items, metric, plan.seed, plan.language))
    fitted = {
        "scorers": list(evidence.models),
        "signature": metric.signature if needs_dev else None,
        "tuned": tuned.model_dump(mode="json"),
    }
    manifest = SystemManifest.parse(plan.model_dump() | fitted, "system")
    return System(manifest, Evidence(evidence.models, evidence.language, evidence.threads))


def _with_gold(beam: Beam) -> Beam:
    if not beam.references:
        raise InputError("the dev candidates have no gold: give --gold or --ref, or label them")
    return beam
