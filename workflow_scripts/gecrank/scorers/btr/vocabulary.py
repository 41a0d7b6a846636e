"""T5's vocabulary, and the pieces that BTR gives a role."""

from pathlib import Path

import numpy as np

from gecrank.modeling.vocabulary import Vocabulary
from gecrank.runtime.errors import InputError

SENTINELS = 100


class T5Vocabulary(Vocabulary):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        known = self.tokenizer.get_vocab()
        names = (f"<extra_id_{number}>" for number in range(SENTINELS))
        # mT5 spells its sentinels as words.
        found = [known.get(name, known.get(f"▁{name}")) for name in names]
        sentinels = [index for index in found if index is not None]
        if len(sentinels) < 2 or len(self.frame) != 1:
            raise InputError("its tokenizer is not T5's, with </s> and <extra_id_N>", folder)
        self.special |= frozenset(sentinels)
        (self.eos,) = self.frame
        self.mask, self.sentinels = sentinels[0], np.array(sentinels[1:])
        self.ordinary = np.setdiff1d(list(known.values()), list(self.special))
