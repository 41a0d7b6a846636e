"""What the workflow may book."""

import os
import shutil
import subprocess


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
