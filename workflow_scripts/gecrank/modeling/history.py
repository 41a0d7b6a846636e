"""The record of a training run, as `history.json` in the model's folder. Free of torch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

HISTORY = "history.json"


@dataclass
class History:
    stage: str
    device: str
    precision: str
    processes: int
    parameters: int
    examples: int  # in the training set
    examples_read: int = 0  # over all epochs
    pieces: int = 0  # trained on, over all epochs
    seconds: float = 0
    loss: list[float] = field(default_factory=list)  # of each update
    dev_updates: list[int] = field(default_factory=list)
    dev_scores: list[float] = field(default_factory=list)
    best_update: int = 0  # whose weights were kept


def write_history(folder: Path, *stages: History) -> None:
    (folder / HISTORY).write_text(json.dumps({"stages": [asdict(stage) for stage in stages]}))


def read_history(folder: Path) -> list[History]:
    return [History(**stage) for stage in json.loads((folder / HISTORY).read_bytes())["stages"]]
