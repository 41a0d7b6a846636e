import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecrank.modeling.batching import UpdatePlan, batches, pad, ranges
from gecrank.modeling.settings import Training
from gecrank.modeling.store import Example, Store
from gecrank.runtime.errors import InputError

sizes = st.lists(st.integers(1, 50), min_size=1, max_size=40)


def test_batches_are_sorted_and_filled():
    assert batches([2, 9, 3, 4, 30], budget=18) == [[4], [1, 3], [2, 0]]
    assert batches([2, 9, 3, 4], budget=99, padding=3) == [[1], [3, 2, 0]]
    assert batches([], budget=9) == []


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(1, 5)), min_size=1), st.integers(1, 300))
def test_batches_hold_each_item_once_within_the_budget(items, budget):
    lengths, rows = np.array(items).T
    found = batches(lengths, budget, rows)
    assert sorted(index for batch in found for index in batch) == list(range(len(items)))
    assert all(len(b) == 1 or lengths[b].max() * rows[b].sum() <= budget for b in found)


@given(sizes, st.integers(1, 9), st.none() | st.integers(1, 200), st.integers(1, 4))
def test_an_epoch_holds_each_example_once_and_no_update_is_empty(lengths, examples, tokens, pool):
    settings = Training(update_examples=examples, update_tokens=tokens, length_pool=pool)
    plan = UpdatePlan(np.array(lengths), np.array(lengths), settings, seed=1)
    updates = [plan[plan.per_epoch + index].tolist() for index in range(plan.per_epoch)]
    assert plan.total == 2 * plan.per_epoch
    assert all(updates)
    assert sorted(index for update in updates for index in update) == list(range(len(lengths)))


def test_updates_follow_their_budget_and_pools_sort_by_length():
    lengths = np.random.default_rng(0).integers(1, 50, 1000)
    plan = UpdatePlan(lengths, lengths, Training(update_tokens=500), seed=1)
    assert all(440 < lengths[plan[index]].sum() < 550 for index in range(plan.total))
    pooled = UpdatePlan(lengths, lengths, Training(update_examples=10, length_pool=50), seed=1)
    assert max(np.ptp(lengths[pooled[index]]) for index in range(pooled.total)) < 5


def test_pad_and_ranges():
    assert pad([[1, 2], [], [3]], fill=-1).tolist() == [[1, 2], [-1, -1], [3, -1]]
    assert ranges(np.array([7, 0, 3]), np.array([2, 0, 3])).tolist() == [7, 8, 3, 4, 5]


def test_a_store_gives_back_what_it_took_and_leaves_no_file(tmp_path):
    fractions = np.float32([0.25, -1.5])
    store = Store(
        [Example([[1, -2], []], 2), Example([fractions.view(np.int32)], 5, 3, 11)], tmp_path
    )
    assert [part.tolist() for part in store[0].parts] == [[1, -2], []]
    assert store[1].parts[0].view(np.float32).tolist() == [0.25, -1.5]
    assert [store[index][1:] for index in range(len(store))] == [(2, 1, 2), (5, 3, 11)]
    assert not any(tmp_path.iterdir())


def test_a_store_keeps_its_pieces_out_of_memory(tmp_path):
    tracemalloc.start()
    store = Store((Example([np.arange(1000)], 1000) for _ in range(1000)), tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * store.pieces.sum() / 10


def test_an_empty_store_is_refused(tmp_path):
    with pytest.raises(InputError, match="no examples"):
        Store([], tmp_path)
