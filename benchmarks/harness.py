"""Times two ways of doing one job, in turns."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Result:
    name: str
    setting: str  # cpu-fp32, cpu-bf16 or gpu-bf16 for networks, and cpu for the rest
    baseline_seconds: float
    our_seconds: float
    details: dict[str, object] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        return self.baseline_seconds / self.our_seconds


def side_by_side(*contenders: Callable[[], object], repeats: int = 1) -> list[float]:
    """The median wall-clock seconds of each; taking turns spreads any drift over all."""
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(repeats):
        for times, contender in zip(seconds, contenders, strict=True):
            start = time.perf_counter()
            contender()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]
