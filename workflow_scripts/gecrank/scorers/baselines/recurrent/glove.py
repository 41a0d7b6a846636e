"""Reads word vectors in GloVe's text format. Free of torch."""

from collections.abc import Container
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gecrank.formats.text import numbered_lines
from gecrank.runtime.errors import InputError

Vector = NDArray[np.float32]
MAX_VALUE = 1e4  # GloVe's are under 10


def read_glove(path: Path, width: int, wanted: Container[str], others: int) -> dict[str, Vector]:
    """The vectors of the wanted words, and of the first `others` words besides.

    Words are put in lower case; where two then agree, the earlier and commoner one wins.
    """
    vectors: dict[str, Vector] = {}
    is_empty = True
    for number, line in numbered_lines(path):
        fields = line.encode().split()  # not as text: a word may hold a no-break space
        if not fields or (is_empty and _is_header(fields, width)):
            continue
        is_empty = False
        if len(fields) != width + 1:
            cause = f"has {len(fields) - 1} values after its word, but `embedding` is {width}"
            raise InputError(cause, path, number)
        word = fields[0].decode().lower()
        if word not in vectors and (word in wanted or others):
            others -= word not in wanted
            vectors[word] = _vector(fields[1:], path, number)
    if is_empty:
        raise InputError("has no word vectors", path)
    return vectors


def _is_header(fields: list[bytes], width: int) -> bool:
    """word2vec and fastText open with the number of words and their width."""
    return fields[0].isdigit() and fields[1:] == [b"%d" % width]


def _vector(fields: list[bytes], path: Path, number: int) -> Vector:
    try:
        values = np.array(list(map(float, fields)))
    except ValueError:
        raise InputError("has a value that is not a number", path, number) from None
    if not (np.abs(values) <= MAX_VALUE).all():
        raise InputError(f"has a value that is not within ±{MAX_VALUE:,.0f}", path, number)
    return values.astype(np.float32)
