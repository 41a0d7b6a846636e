"""Error types, from ERRANT's own classifier."""

from types import SimpleNamespace

from errant.en.classifier import classify
from spacy.parts_of_speech import IDS

from gecrank.edits.analysis import Analysis


class _Token:
    """As much of a spaCy token as the classifier reads."""

    __slots__ = ("dep_", "index", "lemma", "lower", "lower_", "pos", "sentence", "tag_", "text")

    def __init__(self, sentence: Analysis, index: int) -> None:
        self.sentence, self.index = sentence, index
        self.text, self.lemma, pos, self.tag_, self.dep_ = sentence.readings[index]
        self.lower = self.lower_ = self.text.lower()
        self.pos = IDS[pos]

    @property
    def head(self) -> "_Token":
        return _Token(self.sentence, self.sentence.heads()[self.index])

    @property
    def children(self) -> list["_Token"]:
        heads = enumerate(self.sentence.heads())
        return [_Token(self.sentence, own) for own, head in heads if head == self.index != own]


def error_type(source: Analysis, old: range, target: Analysis, new: range, same_text: bool) -> str:
    edit = SimpleNamespace(
        o_toks=[_Token(source, index) for index in old],
        c_toks=[_Token(target, index) for index in new],
        # The classifier only compares these two.
        o_str=True,
        c_str=same_text,
    )
    return str(classify(edit).type)
