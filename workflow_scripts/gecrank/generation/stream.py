"""Decodes a corpus of any size, in bounded memory."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from tqdm import tqdm

from gecrank.formats.records import Beam, Candidate
from gecrank.generation.folds import Router
from gecrank.generation.generator import Generator
from gecrank.modeling import pretrained
from gecrank.runtime.chunks import chunks

logger = logging.getLogger(__name__)

LOG_SECONDS = 60  # where there is no terminal for a bar
CHUNK = 32_768  # sentences that are sorted by length together


def generate_beams(
    sources: Iterable[tuple[int, str]],
    models: Sequence[str | Path],
    k: int = 5,
    *,
    prefix: str | None = None,
    keep_spacing: bool = False,
    language: str = "en",
    threads: int | None = None,
    total: int | None = None,
) -> Iterator[Beam]:
    """Beams for (sentence id, source) pairs, in order. Several models must be one per fold."""
    folders = [pretrained.resolve(model).folder for model in models]
    route = Router(folders)
    load = cache(partial(Generator.load, prefix=prefix, language=language, threads=threads))
    done, logged_at = 0, time.monotonic()

    def progress(sentences: int) -> None:
        nonlocal done, logged_at
        done += sentences
        bar.update(sentences)
        if bar.disable and time.monotonic() - logged_at > LOG_SECONDS:
            logger.info("decoded %d sentences%s", done, f" of {total}" if total else "")
            logged_at = time.monotonic()

    with tqdm(desc="generate", total=total, unit="sentence", disable=None) as bar:
        for chunk in chunks(sources, CHUNK):
            routes = route([source for _, source in chunk])
            candidates: dict[int, tuple[Candidate, ...]] = {}
            for model in sorted(set(routes)):
                places = [place for place, each in enumerate(routes) if each == model]
                texts = [chunk[place][1] for place in places]
                found = load(folders[model]).generate(
                    texts, k, keep_spacing=keep_spacing, progress=progress
                )
                candidates.update(zip(places, found, strict=True))
            for place, (sentence_id, source) in enumerate(chunk):
                yield Beam(sentence_id, source, candidates[place])
