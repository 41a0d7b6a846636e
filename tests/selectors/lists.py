"""Synthetic dev lists, in which the right edits are known."""

import random

from gecrank.edits.apply import apply_edits
from gecrank.formats.records import Annotation, Beam, Candidate, Edit, Scores
from gecrank.metrics.registry import make_metric
from gecrank.selectors.base import Scored, Tuning

SOURCE = " ".join(f"w{at}" for at in range(20))
PLACES = (1, 6, 11, 16)


def candidate(edits, **fields):
    edits = tuple(sorted(edits))
    return Candidate(apply_edits(SOURCE, edits, literal=True), edits=edits, **fields)


def item(candidates, gold=(), sentence_id=0, scores=None):
    gold = tuple(sorted(gold))
    references = (apply_edits(SOURCE, gold),)
    beam = Beam(sentence_id, SOURCE, tuple(candidates), references, (Annotation(0, gold),), (gold,))
    return Scored(beam, scores or {})


def noisy(count, seed=0, k=5, scored=True, systems=None, scorer=False):
    """Each candidate makes a right edit with probability 0.75, and a wrong one with 0.25.

    `systems` maps each system to its own chance of the right decision. The `scorer` gives a
    right edit the higher logit, with noise.
    """
    draw, items = random.Random(seed), []
    for sentence_id in range(count):
        is_right = {Edit(at, at + 1, f"x{at}", "R"): draw.random() < 0.5 for at in PLACES}
        candidates = [
            candidate(
                [edit for edit, right in is_right.items() if right == (draw.random() < skill)],
                log_prob=-1 - 0.2 * rank if scored and not systems else None,
                system=name if systems else None,
            )
            for rank, (name, skill) in enumerate((systems or dict.fromkeys(range(k), 0.75)).items())
        ]
        logits = {edit.key: (draw.gauss(4 * right - 2, 1),) for edit, right in is_right.items()}
        scores = {"verifier": Scores((0.0,) * len(candidates), edits=logits)} if scorer else {}
        items.append(item(candidates, filter(is_right.get, is_right), sentence_id, scores))
    return items


def perfect(count):
    """The top beam is always the reference, so there is nothing to gain."""
    return [
        each._replace(
            beam=each.beam._replace(
                candidates=(
                    candidate(each.beam.reference_edits[0], log_prob=0.0),
                    *each.beam.candidates,
                )
            )
        )
        for each in noisy(count)
    ]


def tune(selector, dev, metric="m2", beta=0.5, **options):
    """The tuned selector, as a system folder would give it back."""
    tuning = Tuning(dev, make_metric(metric, beta, language="de"), language="de")
    tuned = selector.tune(selector.Options(**options), tuning)
    return selector.model_validate_json(tuned.model_dump_json())


def score(items, texts, metric="m2", beta=0.5):
    metric = make_metric(metric, beta, language="de")
    return metric.corpus(metric.statistics([each.beam.gold for each in items], texts))


def top(items):
    return [each.beam.candidates[0].text for each in items]


def chosen(selector, items):
    return [choice.text for choice in selector.select(items)]
