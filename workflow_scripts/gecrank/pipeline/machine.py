"""The machine that starts the workflow."""

import os
import shutil
import subprocess
import sysconfig

from gecrank.pipeline.code import PACKAGE


def expose_package() -> None:
    """Let jobs run this very gecrank, even where its environment has not been activated."""
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    os.environ["GECRANK_PATH"] = str(PACKAGE.parent)  # for envs/gecrank.post-deploy.sh


def visible_gpus() -> int:
    """Asks the driver, since importing torch would cost seconds on every call of Snakemake."""
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    present = sum(line.startswith("GPU ") for line in listing.splitlines())
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None:
        return present
    return min(present, sum(device not in ("", "-1") for device in allowed.split(",")))
