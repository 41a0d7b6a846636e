"""Words to a pretrained model's pieces, without importing transformers."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from tokenizers import Tokenizer

from gecrank.modeling import pretrained
from gecrank.runtime.errors import InputError

Pieces = tuple[int, ...]

CACHED_WORDS = 2**18
COVERAGE_SAMPLE = 10_000  # sentences
MAX_UNKNOWN_SHARE = 0.05
MIN_UNKNOWN_WORDS = 5  # so that one odd sign does not condemn a tiny corpus


class Vocabulary:
    """Splits each word by itself, so that every word has pieces and none is a special token."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = _read_tokenizer(folder)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a sentence is plain text
        added = self.tokenizer.get_added_tokens_decoder()
        self.special = frozenset(index for index, token in added.items() if token.special)
        names = (getattr(self.tokenizer.model, "unk_token", None), "<unk>", "[UNK]")
        ids = (self.tokenizer.token_to_id(name) for name in names if name)
        self.unknown: int = next((index for index in ids if index is not None), 0)
        # What the model expects around a text: [CLS] and [SEP], or just T5's </s>.
        self.frame: Pieces = tuple(self.tokenizer.encode("").ids)
        self.word: Callable[[str], Pieces] = lru_cache(CACHED_WORDS)(self._split)

    def _split(self, word: str) -> Pieces:
        # Byte-level vocabularies mark a word's start by its space; the others ignore it.
        ids = self.tokenizer.encode(f" {word}", add_special_tokens=False).ids
        if not self.special.isdisjoint(ids):
            ids = [self.unknown if index in self.special else index for index in ids]
        return tuple(ids) or (self.unknown,)

    def words(self, text: str) -> list[Pieces]:
        """The pieces of each token of a tokenised text."""
        return list(map(self.word, text.split()))

    def pieces(self, text: str) -> list[int]:
        return list(chain.from_iterable(map(self.word, text.split())))

    def require_coverage(self, texts: Iterable[str], model: str) -> None:
        """Refuse a model that cannot spell the words of these texts, of which it reads a sample."""
        counts = Counter(word for text in islice(texts, COVERAGE_SAMPLE) for word in text.split())
        unknown = Counter(
            {word: n for word, n in counts.items() if self.unknown in self.word(word)}
        )
        if unknown.total() >= max(MIN_UNKNOWN_WORDS, MAX_UNKNOWN_SHARE * counts.total()):
            examples = ", ".join(repr(word[:30]) for word, _ in unknown.most_common(3))
            raise InputError(
                f"its vocabulary cannot spell {unknown.total() / counts.total():.0%} of the"
                f" corpus's words, such as {examples}; choose a model for this language",
                model,
            )


def _read_tokenizer(folder: Path) -> Tokenizer:
    path = folder / "tokenizer.json"
    if not path.exists():
        return pretrained.load_tokenizer(folder).backend_tokenizer
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # the only kind that tokenizers raises
        raise InputError(f"is not a tokenizer: {error}", path) from None
