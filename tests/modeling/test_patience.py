import pytest
import torch

from gecrank.modeling.history import read_history
from tests.modeling import toy
from tests.modeling.test_loop import cpu_only, in_process


def scripted(*scores):
    remaining = iter(scores)
    return {"dev_score": lambda _: next(remaining)}


def test_training_stops_when_dev_stalls_and_is_not_run_again(tmp_path):
    training = {"epochs": 20, "dev_every": None, "patience": 2}
    weights, history = toy.run(tmp_path, options=scripted(1, 0, 2, 1, 1), **training)
    assert (history.dev_updates, history.best_update) == ([7, 14, 21, 28, 35], 21)
    again, _ = toy.run(tmp_path, task := toy.Parity(), options=scripted(), **training)
    assert task.calls == 0
    torch.testing.assert_close(again, weights)


def test_patience_needs_a_dev_score(tmp_path):
    assert len(toy.run(tmp_path, epochs=3, dev_every=1, patience=1)[1].loss) == 21


@cpu_only
def test_adadelta_and_patience_resume_exactly(tmp_path):
    training = {"epochs": 9, "dev_every": 2, "patience": 2, "optimizer": "adadelta"}
    whole = toy.run(tmp_path / "a", toy.Parity(0.3), options=scripted(1, 0, 2, 1, 1), **training)
    with pytest.raises(StopIteration):
        toy.run(tmp_path / "b", toy.Parity(0.3), options=scripted(1, 0, 2, 1), **training)
    resumed = toy.run(tmp_path / "b", toy.Parity(0.3), options=scripted(1), **training)
    torch.testing.assert_close(resumed[0], whole[0], rtol=0, atol=0)
    assert resumed[1].loss == whole[1].loss
    assert len(whole[1].loss) == 10


def test_all_processes_stop_together(tmp_path):
    launcher = ("-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2")
    done = in_process(tmp_path / "out", {}, {"dev_every": 2, "patience": 1}, launcher)
    assert done.returncode == 0, done.stderr
    assert len(read_history(tmp_path / "out")[0].loss) == 4
