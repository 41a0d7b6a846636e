"""Error types, from ERRANT's own classifier."""

from types import SimpleNamespace

from errant.en.classifier import classify
from spacy.parts_of_speech import IDS

from gecrank.edits.english.pipeline import Parse


class _Token:
    """As much of a spaCy token as the classifier reads."""

    __slots__ = ("dep_", "index", "lemma", "lower", "lower_", "parse", "pos", "tag_", "text")

    def __init__(self, parse: Parse, index: int) -> None:
        self.parse, self.index = parse, index
        self.text, self.lemma, pos, self.tag_, self.dep_ = parse.analysis.readings[index]
        self.lower = self.lower_ = self.text.lower()
        self.pos = IDS[pos]

    @property
    def head(self) -> "_Token":
        return _Token(self.parse, self.parse.heads[self.index])

    @property
    def children(self) -> list["_Token"]:
        heads = enumerate(self.parse.heads)
        return [_Token(self.parse, own) for own, head in heads if head == self.index != own]


def error_type(source: Parse, old: range, target: Parse, new: range, same_text: bool) -> str:
    edit = SimpleNamespace(
        o_toks=[_Token(source, index) for index in old],
        c_toks=[_Token(target, index) for index in new],
        # The classifier only compares these two.
        o_str=True,
        c_str=same_text,
    )
    return str(classify(edit).type)
