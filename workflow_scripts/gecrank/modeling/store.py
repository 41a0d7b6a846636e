"""Tokenised examples on disk, so that memory does not follow the corpus."""

import hashlib
import tempfile
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gecrank.runtime.errors import InputError


class Example(NamedTuple):
    """Any number of integer sequences, and what they cost a forward pass.

    Parts come back as read-only int32 arrays. Store float32 values as `values.view(np.int32)`.
    """

    parts: Sequence[Any]
    length: int  # of its longest row
    rows: int = 1
    pieces: int = 0  # without padding, if that is less than length * rows


class Store:
    """Examples in a memory-mapped file that has no name, so that even a kill leaves nothing."""

    def __init__(self, examples: Iterable[Example], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        starts, sizes = array("q", [0]), array("i")
        with tempfile.TemporaryFile(dir=folder) as file:
            for parts, length, rows, pieces in examples:
                header = [len(parts), *map(len, parts)]
                record = np.concatenate([header, *parts], dtype=np.int32, casting="unsafe")
                file.write(record.data)
                digest.update(record.data)
                starts.append(starts[-1] + len(record))
                sizes.extend((length, rows, pieces or length * rows))
            if not sizes:
                raise InputError("there are no examples to train on")
            file.flush()
            self._values = np.asarray(np.memmap(file, np.int32, "r"))
        digest.update(sizes)
        self.digest = digest.hexdigest()
        self._starts = starts
        self.lengths, self.rows, self.pieces = np.frombuffer(sizes, np.int32).reshape(-1, 3).T

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Example:
        record = self._values[self._starts[index] : self._starts[index + 1]]
        start = 1 + int(record[0])
        parts = []
        for size in record[1:start].tolist():
            parts.append(record[start : start + size])
            start += size
        sizes = (int(column[index]) for column in (self.lengths, self.rows, self.pieces))
        return Example(parts, *sizes)
