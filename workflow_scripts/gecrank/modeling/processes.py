"""The processes of one training job: one, or those that torchrun starts. Imports torch on use."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from gecrank.modeling.settings import Job
from gecrank.runtime.atomic import atomic_folder

CHECKPOINT_SUFFIX = ".checkpoint"
# The others wait this long while the main process scores dev.
PATIENCE = timedelta(hours=6)


def _under_torchrun(variable: str, default: int) -> int:
    # Schedulers set RANK and WORLD_SIZE for their own ends too.
    return int(os.environ[variable]) if "TORCHELASTIC_RUN_ID" in os.environ else default


def rank() -> int:
    return _under_torchrun("RANK", 0)


def local_rank() -> int:
    return _under_torchrun("LOCAL_RANK", 0)


def world_size() -> int:
    return _under_torchrun("WORLD_SIZE", 1)


def is_main() -> bool:
    return rank() == 0


@contextmanager
def training_job(job: Job, out: Path, marker: str) -> Iterator[Path]:
    """Yield the empty folder that this process fills; checkpoints go once `out` is whole.

    The main process's folder becomes `out`, as in `atomic_folder`. The others' are thrown
    away, so the code inside the block is the same for all.
    """
    with _process_group():
        if is_main():
            with atomic_folder(out, marker) as folder:
                yield folder
        else:
            job.checkpoints.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=job.checkpoints) as unused:
                yield Path(unused)
    if is_main() and not job.keeps_checkpoints:
        discard_checkpoints(job.checkpoints)


def discard_checkpoints(folder: Path) -> None:
    for checkpoint in folder.glob(f"*{CHECKPOINT_SUFFIX}*"):
        checkpoint.unlink()
    with suppress(OSError):  # it stays if it holds anything of the user's
        folder.rmdir()


@contextmanager
def _process_group() -> Iterator[None]:
    if world_size() == 1:
        yield
        return
    import torch.distributed as distributed

    from gecrank.modeling.devices import best_device

    device = best_device()
    if device.type == "cuda":
        distributed.init_process_group("nccl", timeout=PATIENCE, device_id=device)
    else:
        distributed.init_process_group("gloo", timeout=PATIENCE)
    yield
    distributed.barrier()
    distributed.destroy_process_group()
