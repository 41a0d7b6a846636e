import json
import os
import signal
import subprocess
import sys

import pytest
import torch

from gecrank.modeling import checkpoints, devices
from gecrank.modeling.history import read_history
from gecrank.modeling.loop import rate_at
from gecrank.modeling.pretrained import read_weights
from gecrank.modeling.settings import Training
from gecrank.modeling.updates import Updater
from gecrank.runtime.errors import InputError
from tests.modeling import toy

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
cpu_only = pytest.mark.skipif(torch.cuda.is_available(), reason="exact only on the CPU")


def in_process(out, task, training, launcher=()):
    command = [sys.executable, *launcher, toy.__file__, out, json.dumps(task), json.dumps(training)]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("options", [{}, {"optimizer": "adafactor"}, {"precision": "auto"}])
def test_it_learns_and_keeps_a_history(tmp_path, options):
    _, history = toy.run(tmp_path, epochs=4, clip=1, learning_rate=0.1, **options)
    assert len(history.loss) == history.best_update == 4 * 7
    assert history.loss[-1] < history.loss[0] / 5
    assert history.examples_read == 4 * history.examples
    assert history.pieces == 4 * toy.examples(tmp_path).pieces.sum()
    assert (history.parameters, history.examples) == (20 * 8 + 8 * 2 + 2, 25)
    assert history.seconds > 0


def test_an_update_does_not_depend_on_its_split_into_batches(tmp_path):
    whole, split = toy.Parity(), toy.Parity()
    weights, history = toy.run(tmp_path / "whole", whole)
    split_weights, split_history = toy.run(tmp_path / "split", split, batch_tokens=8)
    assert split.calls > 2 * whole.calls
    torch.testing.assert_close(split_weights, weights)
    assert split_history.loss == pytest.approx(history.loss, rel=1e-4)


def test_an_update_is_adamw_on_the_mean_loss(tmp_path):
    weights, _ = toy.run(tmp_path, max_updates=2, update_examples=25, weight_decay=0.5, clip=0.1)
    model, store = toy.Parity().model, toy.examples(tmp_path)
    numbers = torch.tensor([n for index in range(25) for n in store[index].parts[0].tolist()])
    groups = [{"params": [model[0].weight, model[2].weight], "weight_decay": 0.5}]
    optimizer = torch.optim.AdamW([*groups, {"params": [model[2].bias], "weight_decay": 0}])
    for rate in (0.05, 0.025):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(numbers), numbers % 2).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
    torch.testing.assert_close(weights, dict(model.state_dict()))


def test_groups_have_their_own_rates(tmp_path):
    before = toy.Parity().model.state_dict()
    after, _ = toy.run(tmp_path, max_updates=1, weight_decay=0, options={"rates": {"2.": 3}})
    moves = {name: (after[name] - before[name]).abs().max().item() for name in before}
    assert moves == pytest.approx({"0.weight": 0.05, "2.weight": 0.15, "2.bias": 0.15}, rel=1e-3)


def test_the_rate_warms_up_and_decays():
    assert [rate_at(n, 6, Training(warmup=0.34)) for n in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert {rate_at(n, 6, Training(schedule="constant")) for n in range(6)} == {1}


def test_the_best_weights_on_dev_are_kept(tmp_path):
    task, seen = toy.Parity(), []

    def dev_score(_):
        assert not task.model.training
        seen.append(task.model[2].bias.cpu().clone())
        return [float("nan"), 3, 5, 4][len(seen) - 1]

    weights, history = toy.run(
        tmp_path, task, max_updates=7, dev_every=2, options={"dev_score": dev_score}
    )
    assert (history.dev_updates, history.best_update) == ([2, 4, 6, 7], 6)
    assert torch.equal(weights["2.bias"], seen[2])


def test_a_part_that_was_loaded_in_eval_mode_trains_with_dropout(tmp_path):
    task, modes = toy.Parity(0.3), []
    task.model[1].eval().register_forward_pre_hook(lambda part, _: modes.append(part.training))
    toy.run(tmp_path, task, max_updates=2)
    assert modes == [True, True]


def test_the_seed_decides_the_run(tmp_path):
    first, again, other = (
        toy.run(tmp_path / name, toy.Parity(0.3), seed=seed)[1].loss
        for name, seed in {"a": 1, "b": 1, "c": 2}.items()
    )
    assert first == pytest.approx(again, rel=1e-4)
    assert first != pytest.approx(other, rel=1e-2)


@cpu_only
def test_a_run_killed_twice_ends_as_an_unbroken_one(tmp_path):
    training = {"dev_every": 3, "precision": "auto"}
    toy.two_stages(tmp_path / "unbroken", toy.Parity(0.3), **training)
    # A stage has 14 updates. The first kill leaves update 6, and the second, 4 of the next stage.
    for kill_at, options in [(8, {}), (8 + 5, {"checkpoint_seconds": 1e-9})]:
        killed = in_process(
            tmp_path / "out", {"dropout": 0.3, "kill_at": kill_at}, training | options
        )
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        assert not (tmp_path / "out").exists()
    toy.two_stages(tmp_path / "out", task := toy.Parity(0.3), **training)
    assert task.calls == 14 - 4
    weights, expected = (read_weights(tmp_path / name) for name in ("out", "unbroken"))
    torch.testing.assert_close(weights, expected, rtol=0, atol=0)
    for ours, theirs in zip(
        *(read_history(tmp_path / n) for n in ("out", "unbroken")), strict=True
    ):
        assert vars(ours) | {"seconds": 0} == vars(theirs) | {"seconds": 0}
    assert read_history(tmp_path / "out")[0].best_update <= 6  # from before the first kill
    assert not (tmp_path / "out-checkpoints").exists()


@pytest.mark.parametrize(
    "change", ["nothing", "setting", "data", "seed", "identity", "start", "code", "damage"]
)
def test_only_the_same_run_is_resumed(tmp_path, monkeypatch, change):
    monkeypatch.setattr(checkpoints, "PACKAGE", tmp_path)
    (tmp_path / "modeling").mkdir()
    toy.run(tmp_path, max_updates=3)
    if change == "code":
        (tmp_path / "modeling/loop.py").write_text("# edited")
    if change == "damage":
        os.truncate(tmp_path / "train.checkpoint", 500)
    changes = {
        "setting": {"learning_rate": 0.01},
        "data": {"count": 26},
        "seed": {"seed": 2},
        "identity": {"options": {"identity": "another dev set"}},
    }
    task = toy.Parity(seed=int(change == "start"))
    toy.run(tmp_path, task, max_updates=3, **changes.get(change, {}))
    assert task.calls == (0 if change == "nothing" else 3)


def test_a_checkpoint_never_runs_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"weights": Trap()}, tmp_path / "train.checkpoint")
    assert len(toy.run(tmp_path, max_updates=1)[1].loss) == 1
    assert not (tmp_path / "sprung").exists()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_keeps_the_last_checkpoint(tmp_path):
    checkpoint = checkpoints.Checkpoint(tmp_path, "train", "same")
    checkpoint.save(weights=torch.zeros(9))
    (tmp_path / "train.checkpoint.partial").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        checkpoint.save(weights=torch.ones(99_999))
    assert checkpoint.load()["weights"].tolist() == [0] * 9
    assert [path.name for path in tmp_path.iterdir()] == ["train.checkpoint"]


def test_divergence_is_one_line(tmp_path):
    with pytest.raises(InputError, match=r"diverged .* lower learning_rate"):
        toy.run(tmp_path, learning_rate=1e30)


def test_two_processes_train_as_one_does(tmp_path):
    # Each epoch ends in an update of one example, which leaves one process with no share.
    training = {"dev_every": 3, "batch_tokens": 8}
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    done = in_process(tmp_path / "two", {}, training, [*torchrun, "--nproc-per-node=2"])
    assert done.returncode == 0, done.stderr
    toy.two_stages(tmp_path / "one", toy.Parity(), **training)
    weights = [read_weights(tmp_path / name) for name in ("two", "one")]
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)
    two, one = (read_history(tmp_path / name)[-1] for name in ("two", "one"))
    assert (two.processes, two.best_update) == (2, one.best_update)
    assert two.loss == pytest.approx(one.loss, abs=1e-4)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "two"]


@needs_gpu
def test_an_update_never_waits_for_the_gpu(tmp_path):
    store = toy.examples(tmp_path)
    batch = [store[index] for index in range(8)]
    updater = Updater(
        toy.Parity(0.1), Training(clip=1, batch_tokens=16), devices.for_training(), {}
    )
    updater.step(batch, 1, (1, 0))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = updater.step(batch, 1, (1, 1))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.is_cuda
    assert loss.isfinite()


@needs_gpu
def test_a_gpu_run_resumes(tmp_path):
    def interrupted(folder, stop_at):
        task = toy.Parity(0.3)

        def dev_score(_):
            if task.calls == stop_at:
                raise KeyboardInterrupt
            return 0

        return *toy.run(folder, task, dev_every=4, options={"dev_score": dev_score}), task.calls

    with pytest.raises(KeyboardInterrupt):
        interrupted(tmp_path / "broken", 8)
    weights, history, calls = interrupted(tmp_path / "broken", None)
    assert (calls, history.device) == (10, torch.cuda.get_device_name())
    torch.testing.assert_close(weights, interrupted(tmp_path / "whole", None)[0])
