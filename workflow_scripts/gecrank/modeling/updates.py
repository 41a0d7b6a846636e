"""One update of a model's weights, in as many forward passes and processes as it takes."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from gecrank.modeling import processes
from gecrank.modeling.devices import Compute
from gecrank.modeling.settings import Training
from gecrank.modeling.store import Example


class Loss(NamedTuple):
    """An update's loss is its batches' totals over their counts, however it is split."""

    total: Tensor
    count: float | Tensor  # type: ignore[assignment]


class Task(Protocol):
    """What the loop trains."""

    @property
    def model(self) -> nn.Module: ...

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        """Runs under autocast. Draw only from `random` or torch, and never wait for the GPU."""
        ...


class _Forward(nn.Module):
    """The task as a module, which is what distributed data parallel wraps."""

    def __init__(self, task: Task, compute: Compute) -> None:
        super().__init__()
        self.model, self._task, self._compute = task.model, task, compute

    def forward(self, batch: Sequence[Example], random: np.random.Generator) -> tuple[Any, Any]:
        with self._compute.autocast():
            total, count = self._task.loss(batch, self._compute, random)
        return total, count


class Updater:
    def __init__(
        self, task: Task, settings: Training, compute: Compute, rates: Mapping[str, float]
    ) -> None:
        self._settings, self._compute = settings, compute
        self._model = task.model.to(compute.device)
        self._parameters = [each for each in self._model.parameters() if each.requires_grad]
        self.optimizer = _optimizer(self._model, settings, rates)
        self._forward: Any = _Forward(task, compute)
        self._world = processes.world_size()
        if self._world > 1:
            self._forward = nn.parallel.DistributedDataParallel(
                self._forward, find_unused_parameters=True
            )

    def step(self, examples: Sequence[Example], rate: float, seed: Sequence[int]) -> Tensor:
        """Update at `rate` times the learning rate, and return the loss, still on the device."""
        random = np.random.default_rng([*seed, processes.rank()])
        self._seed_torch(int(random.integers(2**62)))
        self._model.train()
        total, count = self._accumulate(examples, random)
        count = count.where(count > 0, 1.0)
        gradients = [each.grad for each in self._parameters if each.grad is not None]
        torch._foreach_mul_(gradients, self._world / count)  # the processes' were averaged
        if self._settings.clip:
            nn.utils.clip_grad_norm_(self._parameters, self._settings.clip)
        for group in self.optimizer.param_groups:
            group["lr"] = self._settings.learning_rate * group["factor"] * rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total / count

    def _seed_torch(self, seed: int) -> None:
        # torch.manual_seed would queue a call for every kind of device that is absent.
        torch.default_generator.manual_seed(seed)
        if self._compute.is_gpu:
            torch.cuda.manual_seed(seed)

    def _accumulate(self, examples: Sequence[Example], random: np.random.Generator) -> Tensor:
        """Sum the gradients, and return the sums of the totals and of the counts."""
        by_size = sorted(examples, key=lambda example: example.length * example.rows)
        share = by_size[processes.rank() :: self._world]
        # A process with no share must still take part, so it runs an example at no weight.
        mine = share or by_size[:1]
        lengths, rows = [each.length for each in mine], [each.rows for each in mine]
        batches = self._compute.batches(lengths, rows, self._settings.batch_tokens)
        sums = torch.zeros(2, device=self._compute.device)
        for batch in batches:
            is_shared = self._world == 1 or batch is batches[-1]
            with nullcontext() if is_shared else self._forward.no_sync():
                total, count = self._forward([mine[index] for index in batch], random)
                (total if share else total * 0).backward()
            if share:
                sums[0].add_(total.detach())
                sums[1].add_(count)
        if self._world > 1:
            torch.distributed.all_reduce(sums)
        return sums


def _optimizer(
    model: nn.Module, settings: Training, rates: Mapping[str, float]
) -> torch.optim.Optimizer:
    members: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            prefix = max(filter(name.startswith, rates), key=len, default="")
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0  # not biases and norms
            members.setdefault((rates.get(prefix, 1.0), decay), []).append(parameter)
    groups = [
        {"params": parameters, "factor": factor, "weight_decay": decay}
        for (factor, decay), parameters in members.items()
    ]
    if settings.optimizer == "adamw":
        return torch.optim.AdamW(groups, settings.learning_rate, fused=True)
    if settings.optimizer == "adadelta":
        return torch.optim.Adadelta(groups, settings.learning_rate)
    # torch's own Adafactor always scales by the parameters' size, which T5's recipe does not.
    from transformers.optimization import Adafactor

    return Adafactor(groups, settings.learning_rate, scale_parameter=False, relative_step=False)
