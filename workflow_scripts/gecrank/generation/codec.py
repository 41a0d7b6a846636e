"""Between tokenised text and one model's pieces."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from gecrank.generation.settings import Framing
from gecrank.modeling import pretrained
from gecrank.modeling.vocabulary import CACHED_WORDS, Pieces, Vocabulary
from gecrank.runtime.errors import InputError

GENERATION_CONFIG = "generation_config.json"


class Codec:
    """Needs neither torch nor transformers, if the folder has a tokenizer.json."""

    def __init__(self, folder: Path, framing: Framing) -> None:
        config = pretrained.read_config(folder)
        self.family: str = config.get("model_type", "")
        if not config.get("is_encoder_decoder", self.family in ("t5", "mt5", "bart")):
            raise InputError(f"not a sequence-to-sequence model, but {self.family!r}", folder)
        if (folder / GENERATION_CONFIG).exists():
            config |= pretrained.read_json(folder / GENERATION_CONFIG)
        self.vocabulary = Vocabulary(folder)
        self.tokenizer = self.vocabulary.tokenizer
        self.unknown_mark = str(self.tokenizer.id_to_token(self.vocabulary.unknown))
        # T5 has more outputs than its tokenizer has pieces.
        self._ordinary = set(range(self.tokenizer.get_vocab_size())) - self.vocabulary.special
        self.reverse = framing.reverse

        self.pad: int = config.get("pad_token_id") or 0
        start, end = config.get("decoder_start_token_id"), config.get("eos_token_id", 1)
        self.start: int = self.pad if start is None else start
        self.end: int = end[0] if isinstance(end, list) else end
        # BART's outputs begin with <s>, and a multilingual model's with a language's code.
        forced = config.get("forced_bos_token_id")
        self.forced: Pieces = () if forced is None else (forced,)

        frame = self.vocabulary.frame
        before = self.tokenizer.encode("a").special_tokens_mask.index(0)
        prefix = self.tokenizer.encode(framing.prefix.strip(), add_special_tokens=False).ids
        self._head, self._tail = (*frame[:before], *prefix), frame[before:]
        self._has_prefix = bool(prefix)
        self.positions: int | None = config.get("max_position_embeddings")
        self.window = framing.max_pieces
        if self.positions:  # leave the decoder room for a correction longer than its source
            self.window = min(self.window, self.positions // 2 - len(self._head))
        if self.window < 4:
            raise InputError("the prefix leaves this model no room for a sentence", folder)
        self.word = lru_cache(CACHED_WORDS)(self._word)
        self.reading = lru_cache(CACHED_WORDS)(self._reading)

    def _word(self, word: str, is_first: bool = False) -> Pieces:
        pieces = self.vocabulary.word(word)
        if is_first and self.vocabulary.unknown not in pieces:
            # A byte-level model knows the first word of a text without a space before it.
            bare = self.tokenizer.encode(word, add_special_tokens=False).ids
            pieces = tuple(bare) if self.vocabulary.special.isdisjoint(bare) else pieces
        # Of a word that fills a window, such as an address, the model sees only the start. So it
        # cannot read that word, which is put back whole.
        return pieces if len(pieces) < self.window else pieces[: self.window // 4]

    def _reading(self, word: str) -> tuple[str, ...]:
        """The tokens that the model writes when it copies `word`."""
        text = self.tokenizer.decode(self.word(word), skip_special_tokens=False)
        return tuple(text.split()) or (self.unknown_mark,)

    def _pieces(self, text: str, starts_text: bool) -> Pieces:
        words = text.split()
        first = self.word(words[0], starts_text) if words else ()
        return (*first, *chain.from_iterable(map(self.word, words[1:])))

    def size(self, text: str) -> int:
        return sum(map(len, map(self.word, text.split())))

    def source(self, text: str) -> Pieces:
        """What the encoder reads."""
        return (*self._head, *self._pieces(text, not self._has_prefix), *self._tail)

    def target(self, text: str) -> Pieces:
        """What the decoder writes, with the end mark."""
        pieces = self._pieces(text, True)
        return (*self.forced, *(pieces[::-1] if self.reverse else pieces), self.end)

    def text(self, target: Sequence[int]) -> str:
        """The inverse of `target`. A piece that is no text reads as an unknown one."""
        pieces = list(target[len(self.forced) : -1])
        vocabulary = self.vocabulary
        if not self._ordinary.issuperset(pieces):
            pieces = [
                piece if piece in self._ordinary else vocabulary.unknown
                for piece in pieces
                if piece not in vocabulary.frame
            ]
        if self.reverse:
            pieces.reverse()
        return " ".join(self.tokenizer.decode(pieces, skip_special_tokens=False).split())
