import hashlib
from collections import Counter
from itertools import combinations

import pytest

from gecrank.corpora.demo import read_demo
from gecrank.edits.apply import apply_edits

SIZES = {"train": 2000, "dev": 150, "test": 120, "fluency": 120}


@pytest.fixture(scope="module")
def splits():
    return {name: list(read_demo(name)) for name in SIZES}


def test_no_sentence_is_in_two_splits(splits):
    assert {name: len(rows) for name, rows in splits.items()} == SIZES
    texts = [{t for row in rows for t in (row.source, *row.references)} for rows in splits.values()]
    assert all(first.isdisjoint(second) for first, second in combinations(texts, 2))


def test_each_annotator_s_edits_give_their_reference(splits):
    for row in (row for rows in splits.values() for row in rows):
        for annotator, edits in row.annotations:
            assert apply_edits(row.source, edits) == row.references[annotator]


def test_training_errors_are_varied(splits):
    edits = [row.annotations[0].edits for row in splits["train"]]
    types = Counter(edit.type for row in edits for edit in row)
    assert len(types) >= 15 and max(types.values()) < types.total() / 4
    assert set(map(len, edits)) == {0, 1, 2, 3}
    assert len({row.references for row in splits["train"]}) > 900


@pytest.mark.parametrize("name", ["test", "fluency"])
def test_annotators_and_references_sometimes_differ(splits, name):
    rows = splits[name]
    assert {(len(row.annotations), len(row.references)) for row in rows} == {(2, 4)}
    assert 10 < sum(row.annotations[0].edits != row.annotations[1].edits for row in rows) < 100
    assert sum(row.references[2] not in row.references[:2] for row in rows) > 10


def test_every_python_version_draws_the_same_errors(splits):
    sources = "\n".join(row.source for rows in splits.values() for row in rows)
    assert hashlib.sha256(sources.encode()).hexdigest()[:12] == "d1dc793e4495"
