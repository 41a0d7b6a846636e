"""Contiguous parts of a corpus, for jobs that run side by side."""

import re
from typing import NamedTuple

from gecrank.runtime.errors import InputError


class Shard(NamedTuple):
    part: int = 0
    parts: int = 1

    def sentence_ids(self, total: int) -> range:
        return range(total * self.part // self.parts, total * (self.part + 1) // self.parts)


def parse_shard(text: str, option: str = "--shard") -> Shard:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or int(found[1]) >= int(found[2]):
        raise InputError(f"{option} must read I/N with I from 0 to N-1, as in 0/4, not {text!r}")
    return Shard(int(found[1]), int(found[2]))
