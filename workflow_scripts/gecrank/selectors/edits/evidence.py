"""Describes each pooled edit by numbers: who proposes it, what it does, what the scorers say."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt
from rapidfuzz.distance import Levenshtein

from gecrank.edits.pool import progress
from gecrank.runtime.errors import InputError
from gecrank.runtime.settings import Settings
from gecrank.selectors.base import Scored
from gecrank.selectors.edits.table import EditTable, Floats
from gecrank.selectors.features import feature_rows
from gecrank.selectors.origin import RETUNE, Origin

Columns = dict[str, Floats]
Flags = NDArray[np.bool_]

RANK_STEP = 0.5  # the nats between neighbours in a list that has no scores


class Evidence(Settings):
    """Which evidence a system was tuned on, and so must find again."""

    origin: Origin
    depth: PositiveInt  # later candidates propose edits but do not vote, as dev had none
    logits: dict[str, PositiveInt]  # how many each scorer of edits gives

    @classmethod
    def found_in(cls, items: Sequence[Scored]) -> Self:
        return cls(
            origin=Origin.of(items),
            depth=max(len(item.beam.candidates) for item in items),
            logits={
                name: len(next(iter(scores.edits.values())))
                for item in items
                for name, scores in item.scores.items()
                if scores.edits
            },
        )

    def describe(self, items: Sequence[Scored], table: EditTable) -> Columns:
        """Named columns, with a value for each edit of the table."""
        origin, width = self.origin, table.votes.shape[1]
        features = [name for name in origin.features if name not in self.logits]
        systems = np.full((len(items), width), -1)
        values = np.zeros((len(items), width, len(features)))
        for at, item in enumerate(items):
            count = len(item.beam.candidates)
            if origin.systems:
                systems[at, :count] = origin.system_numbers(item.beam)
            else:
                systems[at, : min(count, self.depth)] = 0
            if features and table.sizes[at]:  # with no edit to weigh, none is needed
                values[at, :count] = feature_rows(item, features)
        # From here on, these have a row for each edit.
        systems, values = systems[table.sentence], values[table.sentence]
        voting = systems >= 0
        step = 0 if origin.systems else RANK_STEP
        standing = (
            values[..., 0] if origin.generator else np.arange(width, dtype=np.float64) * -step
        )
        columns = _support(table, voting, _shares(standing, voting)) | _form(table)
        if not origin.systems:
            columns |= {"top": table.votes[:, 0], "rank": 1 / (1 + table.votes.argmax(1))}
        for number, name in enumerate(origin.systems):
            columns[f"system {name}"] = (table.votes & (systems == number)).any(1)
        for number, name in enumerate(features):
            columns |= _named(name, _margins(values[..., number], table.votes, voting))
        for name, count in self.logits.items():
            columns |= _named(name, _opinions(_logits(items, table, name, count), table))
        return {name: column.astype(np.float64) for name, column in columns.items()}


def _named(prefix: str, columns: Columns) -> Columns:
    return {f"{prefix}: {name}": column for name, column in columns.items()}


def _logit(share: Floats) -> Floats:
    return np.log((share + 0.01) / (1.01 - share))


def _shares(scores: Floats, voting: Flags) -> Floats:
    """Each voter's share of its beam."""
    scores = np.where(voting, scores, -np.inf)
    weights = np.exp(scores - scores.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def _support(table: EditTable, voting: Flags, mass: Floats) -> Columns:
    """How much of the beam backs the edit."""
    steps = np.zeros(voting.shape)
    for at, (beam, pool) in enumerate(zip(table.beams, table.pools, strict=True)):
        if pool:
            texts = [each.text for each in beam.candidates]
            rows = slice(table.bounds[at], table.bounds[at + 1])
            steps[rows, : len(texts)] = progress(beam.source, pool, texts)
    # A candidate backs an edit loosely if it makes the change, be it within a larger edit.
    votes, loose = table.votes & voting, (steps == 1) & voting
    share, loose_share, voters = (mass * votes).sum(1), (mass * loose).sum(1), voting.sum(1)
    return {
        "share": share,
        "share logit": _logit(share),
        "votes": votes.sum(1) / voters,
        "unanimous": votes.sum(1) == voters,
        "loose share": loose_share,
        "loose share logit": _logit(loose_share),
        "loose votes": loose.sum(1) / voters,
        "progress": (mass * steps).sum(1),
        "edits per candidate": np.log1p(table.total(share)),
        "pool size": np.log1p(table.total(np.where(votes.any(1), 1.0, 0.0))),
    }


def _form(table: EditTable) -> Columns:
    """What the edit does to the text."""
    sources = [beam.source.split() for beam in table.beams]
    lengths = np.array([len(words) for words in sources], np.int64)[table.sentence]
    changes = [
        (" ".join(words[start:end]), correction)
        for words, pool in zip(sources, table.pools, strict=True)
        for start, end, correction, _ in pool
    ]
    return {
        "insertion": table.removed == 0,
        "deletion": table.added == 0,
        "multi-word": np.maximum(table.added, table.removed) > 1,
        "size": np.log(np.maximum(table.added + table.removed, 1)),
        "case only": np.array([old.lower() == new.lower() for old, new in changes]),
        "punctuation only": np.array([not any(map(str.isalnum, a + b)) for a, b in changes]),
        "likeness": np.array([Levenshtein.normalized_similarity(*pair) for pair in changes]),
        "at start": table.start == 0,
        "at end": table.end == lengths,
        "sentence length": np.log1p(lengths),
    }


def _margins(values: Floats, votes: Flags, voting: Flags) -> Columns:
    """How far the best candidate with the edit leads the best without it.

    Where all have the edit, its lead over the worst stands in. asinh tames any scale.
    """
    best = values.max(1, where=votes, initial=-np.inf)
    others = voting & ~votes
    floor = values.min(1, where=voting, initial=np.inf)
    margin = np.arcsinh(best - np.where(others, values, floor[:, None]).max(1))
    return {
        "margin": margin,
        "unanimous margin": margin * ~others.any(1),
        "best with it": np.arcsinh(best),
        "best of all": np.arcsinh(values.max(1, where=voting, initial=-np.inf)),
    }


def _logits(items: Sequence[Scored], table: EditTable, name: str, count: int) -> Floats:
    rows = []
    for item, pool in zip(items, table.pools, strict=True):
        rated = item.scores[name].edits if name in item.scores else {}
        rows += [rated.get(edit[:3], ()) for edit in pool]
        if any(len(row) != count for row in rows[len(rows) - len(pool) :]):
            raise InputError(
                f"the scorer {name!r} has not rated the edits of sentence {item.beam.sentence_id};"
                f" score these candidates with it, or {RETUNE}"
            )
    return np.array(rows, np.float64).reshape(-1, count)


def _opinions(logits: Floats, table: EditTable) -> Columns:
    """What a scorer says of the edit, of its rivals and of the sentence's edits in all."""
    belief = sigmoid(logits[:, 0])
    return {
        **{f"logit {at}": column for at, column in enumerate(logits.T)},
        "belief": belief,
        "best rival": table.best_partner(belief, table.clash),
        "best neighbour": table.best_partner(belief, (table.gap == 0) & ~table.clash),
        "sentence": np.log1p(table.total(belief)),
    }


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
