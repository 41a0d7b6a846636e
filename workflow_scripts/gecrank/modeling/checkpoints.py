"""Saves a run's state, and gives it back only to the very same run."""

import hashlib
import logging
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch import nn

from gecrank.modeling.processes import CHECKPOINT_SUFFIX
from gecrank.runtime.atomic import publish

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
# Besides the task's own folder, this code decides the weights or which of them are kept.
SHARED_CODE = ("modeling/*.py", "metrics/*.py", "scorers/*.py", "scorers/baselines/*.py")


def fingerprint(model: nn.Module, code: Path, facts: Iterable[object]) -> str:
    """A digest of the starting weights, the code in the folder `code`, and each fact's repr."""
    digest = hashlib.sha256(repr([torch.__version__, *facts]).encode())
    shared = (path for pattern in SHARED_CODE for path in sorted(PACKAGE.glob(pattern)))
    for path in (*shared, *sorted(code.glob("*.py"))):
        digest.update(path.read_bytes())
    for name, tensor in model.state_dict().items():
        digest.update(name.encode())
        digest.update(tensor.cpu().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


class Checkpoint:
    """One file, replaced whole each time."""

    def __init__(self, folder: Path, stage: str, fingerprint: str) -> None:
        self.path = folder / f"{stage}{CHECKPOINT_SUFFIX}"
        self._fingerprint = fingerprint

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            log.warning("%s is damaged, so training starts afresh", self.path)
            return None
        if not isinstance(state, dict) or state.get("fingerprint") != self._fingerprint:
            log.warning("%s is from other settings, data or code: starting afresh", self.path)
            return None
        return state

    def save(self, **state: Any) -> None:
        # A draft with a fixed name, so that repeated kills cannot pile up gigabytes.
        draft = self.path.with_name(f"{self.path.name}.partial")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                torch.save({"fingerprint": self._fingerprint, **state}, file)
            publish(draft, self.path)
        except RuntimeError as error:
            # torch hides a full disk behind its own failure to close the archive.
            if isinstance(cause := error.__context__, OSError):
                raise OSError(cause.errno, cause.strerror, str(self.path)) from None
            raise
        finally:
            draft.unlink(missing_ok=True)
