"""A corrector that turns sources into candidates."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from gecrank.edits.language import language_code
from gecrank.edits.spacing import restore_spacing
from gecrank.formats.records import Candidate, Sentence
from gecrank.formats.text import clean_sentence
from gecrank.generation.codec import Codec
from gecrank.generation.engines import load_search
from gecrank.generation.fusion_codec import open_codec
from gecrank.generation.repair import Repairer
from gecrank.generation.search import Hypothesis, Search
from gecrank.generation.settings import MAX_BEAMS, GeneratorManifest
from gecrank.generation.windows import windows
from gecrank.metrics.tokenisation import attaches, tokenise_alike
from gecrank.modeling import pretrained
from gecrank.runtime.errors import InputError

logger = logging.getLogger(__name__)


class _Part(NamedTuple):
    """A correction of one window, or of several in a row."""

    text: str
    log_prob: float
    length: int

    @property
    def score(self) -> float:
        return self.log_prob / self.length


class Generator:
    """`tokenize_as` is the language of a model that may write running text."""

    def __init__(self, codec: Codec, search: Search, tokenize_as: str | None = None) -> None:
        self.codec, self.search, self._tokenize_as = codec, search, tokenize_as

    @classmethod
    def load(
        cls,
        model: str | Path,
        *,
        prefix: str | None = None,
        language: str = "en",
        threads: int | None = None,
    ) -> Self:
        """Load a folder, or a model of the hub. `prefix` replaces the one it was trained with."""
        folder = pretrained.resolve(model).folder
        framing = GeneratorManifest.of(folder)
        if prefix is not None:
            framing = framing.model_copy(update={"prefix": prefix})
        codec = open_codec(folder, framing)
        # Models trained here have learnt the corpus's tokenisation, and never need spaCy.
        is_own = (folder / framing.file_name).exists()
        tokenize_as = None if is_own else language_code(language)
        return cls(codec, load_search(folder, codec, threads), tokenize_as)

    def generate(
        self,
        sources: Sequence[str],
        k: int = 5,
        *,
        keep_spacing: bool = False,
        progress: Callable[[int], object] = lambda sentences: None,
    ) -> list[tuple[Candidate, ...]]:
        """From 1 to `k` distinct candidates for each tokenised source, best first.

        `progress` is told how many more sentences are done.
        """
        if isinstance(sources, str):
            raise InputError("give a list of sources, not one string")
        if not 1 <= k <= MAX_BEAMS:
            raise InputError(f"k must be from 1 to {MAX_BEAMS}, not {k}")
        codec = self.codec
        parted = [windows(clean_sentence(each), codec.size, codec.window) for each in sources]
        distinct = dict.fromkeys(window for parts in parted for window in parts)
        asked = [window for window in distinct if window]
        found: dict[str, list[_Part]] = {}
        told = 0
        for index, hypotheses in self.search.search([codec.source(each) for each in asked], k):
            found[asked[index]] = self._parts(asked[index], hypotheses, keep_spacing)
            done = len(sources) * len(found) // len(asked)
            progress(done - told)
            told = done
        if unanswered := [window for window in distinct if not found.get(window)]:
            found |= self._unchanged(unanswered)
        return [_join([found[window] for window in parts], k) for parts in parted]

    def _parts(self, window: str, hypotheses: list[Hypothesis], keep_spacing: bool) -> list[_Part]:
        repair = Repairer(window, self.codec.reading, self.codec.unknown_mark)
        parts: dict[str, _Part] = {}
        for pieces, log_prob in hypotheses:
            if pieces[-1] == self.codec.end:  # the others ran into the length limit
                text = repair(self.codec.text(pieces))
                text = text if keep_spacing else self._spaced_like(window, text)
                parts.setdefault(text, _Part(text, log_prob, len(pieces)))
        return list(parts.values())

    def _spaced_like(self, source: str, text: str) -> str:
        if self._tokenize_as and attaches(text, source):
            return tokenise_alike([Sentence(source)], [text], self._tokenize_as)[0]
        return restore_spacing(source, text)

    def _unchanged(self, texts: list[str]) -> dict[str, list[_Part]]:
        """Each text as its own only correction, with the model's probability of that."""
        if lost := sum(map(bool, texts)):
            logger.warning("sources left as they are, since no hypothesis came to an end: %d", lost)
        targets = [self.codec.target(text) for text in texts]
        totals = self.search.log_probs([self.codec.source(text) for text in texts], targets)
        return {
            text: [_Part(text, total, len(target))]
            for text, total, target in zip(texts, totals, targets, strict=True)
        }


def _join(choices: list[list[_Part]], k: int) -> tuple[Candidate, ...]:
    """The best ways to take one correction of each window."""
    best = choices[0]
    for following in choices[1:]:
        joined = (
            _Part(f"{a.text} {b.text}", a.log_prob + b.log_prob, a.length + b.length)
            for a in best
            for b in following
        )
        distinct: dict[str, _Part] = {}
        for part in sorted(joined, key=lambda part: -part.score):
            distinct.setdefault(part.text, part)
        best = list(distinct.values())[:k]
    return tuple(Candidate(*part, part.score) for part in best)
