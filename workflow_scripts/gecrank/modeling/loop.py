"""The one training loop."""

import inspect
import logging
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from gecrank.modeling import devices, processes
from gecrank.modeling.batching import UpdatePlan
from gecrank.modeling.checkpoints import Checkpoint, fingerprint
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import History
from gecrank.modeling.settings import Job, Training
from gecrank.modeling.store import Store
from gecrank.modeling.updates import Task, Updater
from gecrank.runtime.errors import InputError

log = logging.getLogger(__name__)

LOSS_SECONDS = 5  # reading losses makes the host wait for the GPU, so it is done seldom


def train(
    task: Task,
    examples: Store,
    settings: Training,
    job: Job,
    *,
    dev_score: Callable[[Compute], float] | None = None,
    identity: object = None,
    rates: Mapping[str, float] | None = None,
    stage: str = "train",
) -> History:
    """Train `task.model`, and leave it on the device, in eval mode, with its best weights.

    `dev_score` runs in eval mode, without gradients and under autocast; higher is better.
    `identity` is whatever else the result depends on, such as the task's settings and dev
    sample: a checkpoint is resumed only if its repr is the same. `rates` multiplies the
    learning rate of parameters by the prefix of their names. Each `stage` of a job has its
    own checkpoint, and a finished stage is not run again.
    """
    compute = devices.for_training(settings.precision)
    model, rates = task.model, rates or {}
    if not settings.dev_sentences:
        dev_score = None
    size = sum(parameter.numel() for parameter in model.parameters())
    world = processes.world_size()
    history = History(stage, compute.name, compute.precision, world, size, len(examples))
    facts = [
        settings.model_dump(exclude={"checkpoint_seconds"}),
        (job.seed, job.identity, identity, rates, examples.digest, dev_score is None),
        (compute.device.type, compute.precision, world),
    ]
    code = Path(inspect.getfile(type(task).loss)).parent
    checkpoint = Checkpoint(job.checkpoints, stage, fingerprint(model, code, facts))
    run = _Run(model, Updater(task, settings, compute, rates), checkpoint, history)
    plan = UpdatePlan(examples.lengths, examples.pieces, settings, job.seed)
    first = run.resume()

    is_main = processes.is_main()
    quiet = None if is_main else True
    updates = range(0) if has_stalled(run.history, settings) else range(first, plan.total)
    with tqdm(updates, stage, plan.total, initial=first, unit="update", disable=quiet) as bar:
        for update in bar:
            chosen, done = plan[update], update + 1
            rate = rate_at(update, plan.total, settings)
            run.step(examples, chosen.tolist(), rate, (job.seed, update))
            is_last = done == plan.total
            is_dev_point = is_last or done % (settings.dev_every or plan.per_epoch) == 0
            is_due = is_main and time.monotonic() - run.saved_at > settings.checkpoint_seconds
            if is_dev_point or is_due or time.monotonic() - run.read_at > LOSS_SECONDS:
                bar.set_postfix(loss=run.read_losses(), refresh=False)
            if is_main and is_dev_point:
                log.info("%s: update %d of %d, loss %.4f", stage, done, plan.total, run.loss)
                if dev_score:
                    run.score_dev(dev_score, compute)
            # Only the main process scores dev, so the others take its word.
            may_stop = is_dev_point and settings.patience
            if may_stop and _from_main(has_stalled(run.history, settings), compute):
                log.info("%s: stopping early, as the dev score no longer rises", stage)
                break
            if is_main and not is_last and (is_dev_point or is_due):
                run.save()
    if updates:
        run.finish()
    model.eval()
    return run.history


def rate_at(update: int, total: int, settings: Training) -> float:
    """The share of the learning rate that the update with this index, from 0, uses."""
    warmup = int(settings.warmup * total)
    if update < warmup:
        return (update + 1) / warmup
    return (total - update) / (total - warmup) if settings.schedule == "linear" else 1.0


def has_stalled(history: History, settings: Training) -> bool:
    """Whether `patience` dev scores have followed the best one."""
    later = sum(update > history.best_update for update in history.dev_updates)
    return settings.patience is not None and later >= settings.patience


def _from_main(flag: bool, compute: Compute) -> bool:
    if processes.world_size() == 1:
        return flag
    shared = torch.tensor([int(flag)], device=compute.device)
    torch.distributed.broadcast(shared, src=0)
    return bool(shared)


class _Run:
    """All that changes during training, and so all that a checkpoint holds."""

    def __init__(
        self, model: nn.Module, updater: Updater, checkpoint: Checkpoint, history: History
    ) -> None:
        self._model, self._updater, self._checkpoint = model, updater, checkpoint
        self.history = history
        self._best: dict[str, Tensor] | None = None
        self._unread: list[Tensor] = []
        self.saved_at = self.read_at = time.monotonic()
        self.loss = math.nan

    def resume(self) -> int:
        """Take up the checkpoint, if it is this run's, and return the number of updates done."""
        if state := self._checkpoint.load():
            self._model.load_state_dict(state["weights"])
            if state["optimizer"]:
                self._updater.optimizer.load_state_dict(state["optimizer"])
            self._best, self.history = state["best"], History(**state["history"])
            log.info("%s: resuming after update %d", self.history.stage, len(self.history.loss))
        return len(self.history.loss)

    def step(self, examples: Store, chosen: list[int], rate: float, seed: tuple[int, int]) -> None:
        self._unread.append(self._updater.step([examples[index] for index in chosen], rate, seed))
        self.history.examples_read += len(chosen)
        self.history.pieces += int(examples.pieces[chosen].sum())

    def read_losses(self) -> float:
        """Move the latest losses into the history, and return their mean."""
        losses = torch.stack(self._unread).tolist()
        self._unread.clear()
        self.history.loss += losses
        self.loss, self.read_at = sum(losses) / len(losses), time.monotonic()
        if not math.isfinite(self.loss):
            raise InputError(
                f"training diverged by update {len(self.history.loss)}; lower learning_rate"
            )
        return self.loss

    def score_dev(self, dev_score: Callable[[Compute], float], compute: Compute) -> None:
        self._model.eval()
        with torch.no_grad(), compute.autocast():
            score = float(dev_score(compute))
        history, done = self.history, len(self.history.loss)
        log.info("%s: dev score %.4f", history.stage, score)
        # A tie goes to the weights that have trained longer.
        if all(score >= earlier or math.isnan(earlier) for earlier in history.dev_scores):
            weights = self._model.state_dict()
            self._best = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}
            history.best_update = done
        history.dev_updates.append(done)
        history.dev_scores.append(score)

    def save(self, is_finished: bool = False) -> None:
        now = time.monotonic()
        self.history.seconds += now - self.saved_at
        self.saved_at = now
        is_best = self._best is not None and self.history.best_update == len(self.history.loss)
        self._checkpoint.save(
            weights=self._best if is_best else self._model.state_dict(),  # one copy, if the same
            best=self._best,
            optimizer=None if is_finished else self._updater.optimizer.state_dict(),
            history=asdict(self.history),
        )

    def finish(self) -> None:
        if self._best is None:
            self.history.best_update = len(self.history.loss)
        else:
            self._model.load_state_dict(self._best)
            self._best = None
        if processes.world_size() > 1:
            for tensor in self._model.state_dict().values():
                torch.distributed.broadcast(tensor, src=0)
        if processes.is_main():
            self.save(is_finished=True)
