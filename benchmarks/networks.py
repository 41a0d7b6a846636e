"""What the networks' suites share. Importing it loads torch."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import side_by_side
from gecrank.formats.records import Beam, Candidate
from gecrank.modeling import devices, kernels
from gecrank.modeling.devices import Compute

LISTS = Path("nbest/t5-base")


def settings(options) -> dict[torch.device, dict[str, Compute]]:
    """Those asked for that this machine allows. A device's settings share one fp32 baseline."""
    cpu = torch.device("cpu")
    known = {"cpu-fp32": Compute(cpu, "fp32"), "cpu-bf16": Compute(cpu, "bf16")}
    if torch.cuda.is_available():
        known["gpu-bf16"] = Compute(devices.best_device(), "bf16")
    found: dict[torch.device, dict[str, Compute]] = {}
    for name, compute in known.items():
        is_possible = compute.precision == "fp32" or devices.has_bf16(compute.device)
        if name in options.setting and is_possible:
            found.setdefault(compute.device, {})[name] = compute
    return found


def sample(
    options, split: str, count: int, keep: Callable[[Beam], bool] = lambda beam: True
) -> list[Beam]:
    """About `count * options.scale` real five-best lists, in random order.

    One is drawn from each equal stratum of lengths, so that a small sample costs what the
    whole split does on average.
    """
    beams = sorted(_lists(options.data / LISTS / f"{split}.jsonl"), key=lambda b: len(b.source))
    random = np.random.default_rng(options.seed)
    chosen = []
    for stratum in np.array_split(range(len(beams)), max(1, round(count * options.scale))):
        kept = filter(keep, (beams[index] for index in random.permutation(stratum)))
        chosen.append(next(kept, None))
    return [chosen[index] for index in random.permutation(len(chosen)) if chosen[index]]


@cache
def _lists(path: Path) -> list[Beam]:
    rows = map(json.loads, path.read_bytes().splitlines())
    return [
        Beam(number, row["source"], tuple(Candidate(**each) for each in row["candidates"]))
        for number, row in enumerate(rows)
    ]


def finished(work: Callable[[], object]) -> Callable[[], None]:
    """`work`, returning only once the GPU has done all of it."""

    def run() -> None:
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()

    return run


@cache
def matmul_peak(compute: Compute) -> float:
    """FLOP/s of the fastest large matrix product that any kernel here manages."""
    size = 8192 if compute.is_gpu else 2048
    left, right = torch.randn(2, size, size, device=compute.device, dtype=compute.dtype)
    products = [lambda: left @ right.mT]
    if not compute.is_gpu and kernels.onednn_takes(compute.dtype):
        products.append(lambda: kernels.onednn_product(left, right))
    timed = [finished(product) for product in products]
    return 2 * size**3 / min(min(side_by_side(*timed)) for _ in range(5))


def peak_share(flops: float, seconds: float, compute: Compute) -> dict[str, object]:
    """A result's details. `flops` counts only products that the answer needs, and no padding."""
    peak = matmul_peak(compute)
    return {"peak_gflops": round(peak / 1e9), "share_of_peak": round(flops / seconds / peak, 3)}


def encoder_flops(config: dict, lengths) -> float:
    """Of one forward pass of a BERT-like encoder over sequences of these lengths."""
    width, lengths = config["hidden_size"], np.asarray(lengths, dtype=float)
    per_piece = 2 * width * (4 * width + 2 * config["intermediate_size"])
    return config["num_hidden_layers"] * float((lengths * (per_piece + 4 * width * lengths)).sum())
