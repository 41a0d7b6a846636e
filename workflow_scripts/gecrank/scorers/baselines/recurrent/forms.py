"""Tokens as a detector reads them: a word in lower case, and a spelling."""

from collections.abc import Sequence

import numpy as np

from gecrank.modeling.batching import Ints
from gecrank.modeling.devices import Compute
from gecrank.scorers.baselines.sequences import Rows
from gecrank.scorers.baselines.words import END, Words

# A longer token is spelt by its two ends, so that one URL does not pad a whole batch.
MAX_CHARACTERS = 32


class Forms:
    """Numbers each distinct token, so that a batch spells it once. Form 0 is the end slot."""

    def __init__(self, words: Words, characters: Words) -> None:
        self._words, self._characters = words, characters
        self.numbers = {"": 0}
        self.word_ids = [END]
        self.spellings = [characters.encode("")]

    def encode(self, text: str) -> Ints:
        return np.array([*map(self._number, text.split()), 0], np.int32)

    def _number(self, token: str) -> int:
        if token not in self.numbers:
            self.numbers[token] = len(self.numbers)
            self.word_ids.append(self._words.id_of(token.lower()))
            half = MAX_CHARACTERS // 2
            self.spellings.append(self._characters.encode(token[:half] + token[half:][-half:]))
        return self.numbers[token]


class Batch:
    """Sentences whose slots are their tokens and their end."""

    def __init__(self, sentences: Sequence[Ints], forms: Forms, compute: Compute) -> None:
        self.rows = Rows(sentences, compute)
        distinct, places = np.unique(self.rows.values, return_inverse=True)
        self.words = np.array([forms.word_ids[form] for form in distinct.tolist()])[places]
        self.spellings = Rows([forms.spellings[form] for form in distinct.tolist()], compute)
        self.spelling_of = compute.put(places)
