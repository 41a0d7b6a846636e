"""en_core_web_sm's token vectors, computed once for each distinct context.

Each of the four layers reads a token and its two neighbours. Candidates for one sentence share
most such windows, so most rows of each layer are repeats.
"""

from typing import Any

import numpy as np
from thinc.api import NumpyOps

DEPTH = 4
BLOCK = 256  # rows at a time, to stay in the processor's cache
ID_BITS = 21  # three row numbers make one 64-bit key


class Encoder:
    def __init__(self, tok2vec: Any) -> None:
        embed, encode = tok2vec.layers
        # numpy's BLAS is several times faster than thinc's on current processors.
        self.embed = embed.copy()
        for node in self.embed.walk():
            node.ops = NumpyOps(use_blis=False)
        nodes = list(encode.walk(order="dfs_pre"))
        maxouts = [node for node in nodes if node.name == "maxout"]
        norms = [node for node in nodes if node.name == "layernorm"]
        self.layers = [_Layer(*pair) for pair in zip(maxouts, norms, strict=True)]

    def __call__(
        self, vocabulary: Any, words: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct vectors, and each token's row among them.

        `words` holds all sentences end to end, as indices into the Doc `vocabulary`.
        """
        (embedded,) = self.embed.predict([vocabulary])
        vectors = np.concatenate([np.zeros_like(embedded[:1]), embedded])
        # spaCy puts DEPTH zero rows around each sentence, and these pass through the layers too.
        places = np.arange(len(words)) + DEPTH * np.repeat(np.arange(len(lengths)) + 1, lengths)
        rows = np.zeros(places[-1] + 1 + DEPTH, np.int64)
        rows[places] = words + 1
        for done, layer in enumerate(self.layers, 1):
            needed = np.zeros(len(rows), bool)
            for shift in range(done - DEPTH, DEPTH - done + 1):
                needed[places + shift] = True
            at = np.flatnonzero(needed)
            keys = rows[at - 1] << 2 * ID_BITS | rows[at] << ID_BITS | rows[at + 1]
            distinct, rows[at] = np.unique(keys, return_inverse=True)
            windows = distinct[:, None] >> np.array([2 * ID_BITS, ID_BITS, 0]) & (1 << ID_BITS) - 1
            vectors = layer(vectors, windows)
        return vectors, rows[places]


class _Layer:
    """Maxout over a window, layer normalisation, and a residual connection."""

    def __init__(self, maxout: Any, norm: Any) -> None:
        weights = maxout.get_param("W")  # [width, pieces, 3 * width]
        self.weights = np.ascontiguousarray(weights.transpose(1, 2, 0))
        self.bias = np.ascontiguousarray(maxout.get_param("b").T[:, None])
        self.gain, self.shift = norm.get_param("G"), norm.get_param("b")

    def __call__(self, vectors: np.ndarray, windows: np.ndarray) -> np.ndarray:
        width = vectors.shape[1]
        output = np.empty((len(windows), width), np.float32)
        for start in range(0, len(windows), BLOCK):
            inputs = vectors[windows[start : start + BLOCK]]  # [rows, 3, width]
            pieces = inputs.reshape(len(inputs), -1) @ self.weights  # [pieces, rows, width]
            pieces += self.bias
            best = pieces.max(axis=0, out=output[start : start + BLOCK])
            best -= (np.einsum("ij->i", best) / width)[:, None]
            best *= ((np.einsum("ij,ij->i", best, best) / width + 1e-8) ** -0.5)[:, None]
            best *= self.gain
            best += self.shift
            best += inputs[:, 1]
        return output
