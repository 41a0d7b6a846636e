"""Out-of-fold decoding: no model corrects a sentence that it has been trained on."""

import hashlib
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gecrank.formats.records import Sentence
from gecrank.generation.settings import GeneratorManifest
from gecrank.runtime.errors import InputError

HELD_OUT = "held_out.npy"
Keys = NDArray[np.int64]


def sentence_key(text: str) -> int:
    """A stable hash, blind to case and spacing."""
    digest = hashlib.blake2b("".join(text.casefold().split()).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def held_out_keys(sentences: Iterable[Sentence], fold: int, folds: int) -> Keys:
    """The keys of the sources in `fold`.

    Sentences that share a source or a reference, even by way of others, are in one fold.
    """
    if not 0 <= fold < folds or folds < 2:
        raise InputError(
            f"cannot hold out fold {fold} of {folds}; folds count from 0, of 2 or more"
        )
    keys = array("q")
    for sentence in sentences:
        for reference in sentence.references:
            keys.extend((sentence_key(sentence.source), sentence_key(reference)))
    texts, places = np.unique(np.array(keys, np.int64), return_inverse=True)
    links = places.reshape(-1, 2)
    # Each text takes the lowest place that is linked to it, until nothing changes.
    group = np.arange(len(texts))
    while (group[links[:, 0]] != group[links[:, 1]]).any():
        lowest = group[links].min(axis=1)
        for side in group[links].T:
            np.minimum.at(group, side, lowest)
        while (group != group[group]).any():
            group = group[group]
    sources = np.unique(links[:, 0])
    return texts[sources[texts[group[sources]] % folds == fold]]


class Router:
    """Says which of the models decodes each source."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._held_out: list[Keys] = []
        if len(folders) == 1:
            return
        folds = [GeneratorManifest.of(folder).hold_out for folder in folders]
        if set(folds) != {(fold, len(folders)) for fold in range(len(folders))}:
            found = ", ".join(f"{each[0]}/{each[1]}" if each else "none" for each in folds)
            raise InputError(f"give one model, or one for each fold; these hold out {found}")
        self._folds = np.argsort([each[0] for each in folds if each])
        self._held_out = [_read_keys(folder / HELD_OUT) for folder in folders]

    def __call__(self, sources: Sequence[str]) -> list[int]:
        if not self._held_out:
            return [0] * len(sources)
        keys = np.fromiter(map(sentence_key, sources), np.int64, len(sources))
        models = self._folds[keys % len(self._folds)]  # for sources that none was trained on
        for model, held_out in enumerate(self._held_out):
            models[np.isin(keys, held_out)] = model
        return models.tolist()


def _read_keys(path: Path) -> Keys:
    try:
        return np.load(path, allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError("is damaged; train this fold again", path) from None
