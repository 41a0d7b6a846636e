"""Chooses the fastest beam search that this machine and this model allow."""

import ctypes
import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from gecrank.generation.codec import Codec
from gecrank.generation.search import Search
from gecrank.runtime.cores import available_cores
from gecrank.runtime.errors import InputError

logger = logging.getLogger(__name__)

# The families for which the tests compare CTranslate2 with transformers.
CTRANSLATE_FAMILIES = ("t5", "mt5", "bart")
MAX_THREADS = 1024


def has_gpu() -> bool:
    """Asks torch only where there is a driver, since importing it takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def uses_ctranslate(codec: Codec) -> bool:
    return codec.family in CTRANSLATE_FAMILIES and not has_gpu() and bool(find_spec("ctranslate2"))


def load_search(folder: Path, codec: Codec, threads: int | None = None) -> Search:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    if uses_ctranslate(codec):
        from gecrank.generation.ctranslate import CTranslateSearch

        logger.info("decoding on the CPU, with CTranslate2")
        return CTranslateSearch(folder, codec, threads or _all_threads())

    import torch

    from gecrank.generation.torch_search import TorchSearch, load_network
    from gecrank.modeling.devices import best_device

    if threads:
        torch.set_num_threads(threads)
    device = best_device()
    logger.info("decoding on %s, with torch", device)
    return TorchSearch(load_network(folder, codec), device)


def _all_threads() -> int:
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return available_cores()
