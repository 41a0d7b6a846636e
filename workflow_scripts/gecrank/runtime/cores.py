"""How much of the machine this process may use."""

import os
import sys


def available_cores() -> int:
    """The cores that a cluster's scheduler, or `taskset`, has left to this process."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
