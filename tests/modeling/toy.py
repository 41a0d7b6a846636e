"""A small task for the loop. Run as a script, it trains in a process that can be killed."""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from gecrank.modeling import loop, pretrained, processes
from gecrank.modeling.history import write_history
from gecrank.modeling.settings import Job, Training
from gecrank.modeling.store import Example, Store
from gecrank.modeling.updates import Loss


class Parity:
    """Says whether each number is odd."""

    def __init__(self, dropout=0.0, kill_at=None, seed=0):
        torch.manual_seed(seed)
        self.model = nn.Sequential(nn.Embedding(20, 8), nn.Dropout(dropout), nn.Linear(8, 2))
        self.calls, self._kill_at, self._is_noisy = 0, kill_at, dropout > 0

    def loss(self, batch, compute, random):
        self.calls += 1
        if self.calls == self._kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        numbers = np.concatenate([example.parts[0] for example in batch])
        if self._is_noisy:
            numbers = random.choice(numbers, len(numbers))
        numbers = compute.put(numbers)
        total = nn.functional.cross_entropy(self.model(numbers), numbers % 2, reduction="sum")
        return Loss(total, len(numbers))


def examples(folder, count=25):
    random = np.random.default_rng(0)
    rows = (random.integers(20, size=random.integers(1, 9)) for _ in range(count))
    return Store((Example([row], len(row)) for row in rows), folder)


def run(folder, task=None, count=25, seed=1, options=None, **training):
    """Train, and return the weights and the history."""
    task = task or Parity()
    defaults = {"update_examples": 4, "learning_rate": 0.05, "precision": "fp32"}
    settings = Training(**defaults | training)
    history = loop.train(
        task, examples(folder, count), settings, Job(seed, folder), **options or {}
    )
    return {name: each.cpu() for name, each in task.model.state_dict().items()}, history


def two_stages(out, task, **training):
    """A whole job, whose dev score peaks early."""
    job = Job(1, out.with_name(f"{out.name}-checkpoints"))
    first = task.model[0].weight.detach().clone()

    def dev_score(_):
        return -float((task.model[0].weight.cpu() - first).norm())

    with processes.training_job(job, out, "history.json") as folder:
        stages = [
            run(job.checkpoints, task, options={"stage": name, "dev_score": dev_score}, **training)
            for name in ("first", "second")
        ]
        pretrained.write_tensors(folder / "model.safetensors", stages[-1][0])
        write_history(folder, *(history for _, history in stages))


if __name__ == "__main__":
    two_stages(Path(sys.argv[1]), Parity(**json.loads(sys.argv[2])), **json.loads(sys.argv[3]))
