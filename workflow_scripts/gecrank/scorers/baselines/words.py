"""A vocabulary of whole words, or of characters, counted from the training data."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np

from gecrank.modeling.batching import Ints
from gecrank.modeling.pretrained import read_json
from gecrank.runtime.errors import InputError

UNKNOWN, END, START = RESERVED = range(3)


class Words:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: index for index, word in enumerate(self.words, len(RESERVED))}

    @classmethod
    def commonest(cls, counts: Counter[str], min_count: int, limit: int | None = None) -> Self:
        """Commonest first. The words that are left out teach a model what an unknown one is."""
        return cls(word for word, count in counts.most_common(limit) if count >= min_count)

    @classmethod
    def read(cls, path: Path) -> Self:
        words = read_json(path).get("words")
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise InputError("is not a vocabulary", path)
        return cls(words)

    def write(self, path: Path) -> None:
        path.write_text(json.dumps({"words": self.words}, ensure_ascii=False), "utf-8")

    def __len__(self) -> int:
        return len(RESERVED) + len(self.words)

    def id_of(self, word: str) -> int:
        return self._ids.get(word, UNKNOWN)

    def encode(self, words: Iterable[str]) -> Ints:
        """The ids, and then END, so that no sequence is empty."""
        return np.array([*map(self.id_of, words), END], np.int32)
