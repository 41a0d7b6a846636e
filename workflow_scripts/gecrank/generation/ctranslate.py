"""Beam search on the CPU, by CTranslate2 in fp32."""

import hashlib
import logging
import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2

from gecrank.generation.codec import Codec
from gecrank.generation.search import Found, Hypothesis, by_limit, even_batches
from gecrank.modeling import pretrained
from gecrank.modeling.vocabulary import Pieces
from gecrank.runtime.cache import cache_folder, cached

logger = logging.getLogger(__name__)

CONVERTED = "ctranslate2"
BATCH_HYPOTHESES = 320
BATCH_PIECES = 20_480  # of all hypotheses at their limit: bounds memory


class CTranslateSearch:
    def __init__(self, folder: Path, codec: Codec, threads: int) -> None:
        self._codec, self._threads = codec, threads
        # One batch per thread scales better than one thread per slice of a matrix.
        self._translator = ctranslate2.Translator(
            str(converted(folder)), compute_type="float32", inter_threads=threads, intra_threads=1
        )

    def search(self, sources: Sequence[Pieces], k: int) -> Found:
        codec = self._codec
        pending: deque[tuple[int, Any]] = deque()
        for limit, indices in by_limit(sources, codec.positions):
            size = max(1, min(BATCH_HYPOTHESES, BATCH_PIECES // limit) // k)
            size = min(size, math.ceil(len(sources) / self._threads))
            for batch in even_batches(indices, size):
                results = self._translator.translate_batch(
                    [self._tokens(sources[index]) for index in batch],
                    [self._tokens(codec.forced)] * len(batch) if codec.forced else None,
                    asynchronous=True,
                    beam_size=k,
                    num_hypotheses=k,
                    max_input_length=0,
                    min_decoding_length=0,
                    max_decoding_length=limit,
                    return_scores=True,
                    return_end_token=True,
                )
                pending += zip(batch, results, strict=True)
                # A short queue, since an interrupted process waits for all of it.
                while len(pending) > 3 * self._threads * size:
                    yield self._hypotheses(*pending.popleft())
        for index, result in pending:
            yield self._hypotheses(index, result)

    def _hypotheses(self, index: int, promise: Any) -> tuple[int, list[Hypothesis]]:
        result, to_id = promise.result(), self._codec.tokenizer.token_to_id
        unknown = self._codec.vocabulary.unknown  # for outputs beyond the tokenizer's vocabulary
        hypotheses = []
        for tokens, mean in zip(result.hypotheses, result.scores, strict=True):
            pieces = tuple(unknown if piece is None else piece for piece in map(to_id, tokens))
            hypotheses.append(Hypothesis(pieces, mean * len(pieces)))
        return index, hypotheses

    def log_probs(self, sources: Sequence[Pieces], targets: Sequence[Pieces]) -> list[float]:
        results = self._translator.score_batch(
            [self._tokens(source) for source in sources],
            [self._tokens(target[:-1]) for target in targets],  # it adds the end mark itself
            max_batch_size=8,
            max_input_length=0,
        )
        return [sum(result.log_probs[len(self._codec.forced) :]) for result in results]

    def _tokens(self, pieces: Pieces) -> list[str | None]:
        return list(map(self._codec.tokenizer.id_to_token, pieces))


def converted(folder: Path) -> Path:
    """The model in CTranslate2's format: the folder's own copy, or else one in the cache."""
    name = _digest(folder)
    if (own := folder / CONVERTED / name).is_dir():
        return own
    return cached(cache_folder() / CONVERTED / name, lambda draft: _convert(folder, draft))


def convert_in_place(folder: Path) -> None:
    """Give the folder a copy of its own, which goes when the folder does."""
    _convert(folder, folder / CONVERTED / _digest(folder))


def _digest(folder: Path) -> str:
    """By content, so that weights that have changed are never served by an old conversion."""
    digest = hashlib.sha256(ctranslate2.__version__.encode())
    for pattern in (*pretrained.SMALL_FILES, *pretrained.WEIGHT_FILES):
        for path in sorted(folder.glob(pattern)):
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:24]


def _convert(folder: Path, out: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):
        def load_model(self, *_: Any, **__: Any) -> Any:
            return model

        def load_tokenizer(self, *_: Any, **__: Any) -> Any:
            return pretrained.load_tokenizer(folder)

    logger.info("converting the model for CTranslate2, once")
    model = pretrained.load_model(folder, "AutoModelForSeq2SeqLM")
    # The converter reads these from the config, where transformers may not have put them.
    model.config.normalize_before = False
    model.config.scale_decoder_outputs = getattr(model.config, "scale_decoder_outputs", False)
    Converter(str(folder)).convert(str(out))
