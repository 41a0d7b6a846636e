"""The machine that starts the workflow."""

import os
import shutil
import subprocess
import sys
import sysconfig
from typing import Any, Literal

from gecrank.pipeline.code import PACKAGE


def expose_package() -> None:
    """Let jobs run this very gecrank, even where its environment has not been activated."""
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    os.environ["GECRANK_PATH"] = str(PACKAGE.parent)  # for envs/gecrank.post-deploy.sh


def usable_gpus(configured: int | Literal["auto"]) -> int:
    if configured == 0:  # or else jobs would take a GPU that nobody has booked
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    return _visible_gpus() if configured == "auto" else configured


def _visible_gpus() -> int:
    """Asks the driver, since importing torch would cost seconds on every call of Snakemake."""
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    present = sum(line.startswith("GPU ") for line in listing.splitlines())
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None:
        return present
    return min(present, sum(device not in ("", "-1") for device in allowed.split(",")))


class Booking:
    """Keeps jobs from sharing a GPU. Snakemake knows its executor only after reading the rules."""

    def __init__(self, workflow: Any, gpus: int) -> None:
        self._workflow, self._gpus = workflow, gpus
        self._is_ours = "gpu" not in workflow.global_resources  # unless --resources gave a limit
        if self._is_ours:
            workflow.register_resource("gpu", max(gpus, 1))

    def gpus_to_score(self, wildcards: object) -> int:
        """Only a cluster hides the other GPUs from a job, so on one machine it takes them all."""
        return self._gpus if self._workflow.local_exec else min(self._gpus, 1)

    def start(self) -> None:
        if self._workflow.local_exec:
            # It spares a cluster's queue. Here its timers, one more for each job, only cost time.
            self._workflow.scheduler.job_rate_limiter = None
        elif self._is_ours:
            self._workflow.register_resource("gpu", sys.maxsize)
