"""ERRANT's comparison of hypothesis edits with gold edits (Bryant et al. 2017)."""

from collections.abc import Hashable, Iterable, Sequence

from gecrank.formats.records import Edit, Sentence
from gecrank.metrics.base import make_signature
from gecrank.metrics.fscore import FMetric, Hypothesis, Outcome
from gecrank.metrics.gold import extract_edits, gold_annotations
from gecrank.runtime.errors import InputError

MODES = ("correction", "typed-correction", "span-detection", "token-detection")
SIZES = ("all", "single", "multi")

# The types of the edits that share each key.
Keyed = dict[Hashable, list[str]]


class Errant(FMetric):
    name = "errant"

    def __init__(
        self,
        beta: float = 0.5,
        language: str = "en",
        threads: int = 1,
        mode: str = "correction",
        size: str = "all",
        exclude: Iterable[str] = (),
    ) -> None:
        super().__init__(beta, language, threads)
        for option, value, allowed in ("mode", mode, MODES), ("size", size, SIZES):
            if value not in allowed:
                raise InputError(f"unknown {option} {value!r}; choose from {', '.join(allowed)}")
        self.mode = mode
        self.size = size
        excluded = {exclude} if isinstance(exclude, str) else set(exclude)
        self.needs_types = bool(excluded) or mode == "typed-correction"
        # An UNK edit marks an error without correcting it.
        self._skipped = excluded if mode.endswith("detection") else excluded | {"UNK"}
        self.signature = make_signature(
            self.name,
            beta=f"{beta:g}",
            mode=mode,
            size=size,
            exclude=",".join(sorted(excluded)) or "none",
            language=language,
        )

    def outcomes(
        self, gold: Sequence[Sentence], hypotheses: Sequence[Hypothesis], typed: bool = False
    ) -> list[list[Outcome]]:
        settings = self.language, self.threads, typed or self.needs_types
        paired = zip(gold, hypotheses, strict=True)
        texts = [(one.source, text) for one, text in paired if isinstance(text, str)]
        extracted = iter(extract_edits(texts, *settings))
        outcomes = []
        for annotations, given in zip(gold_annotations(gold, *settings), hypotheses, strict=True):
            versions = [next(extracted)] if isinstance(given, str) else given
            wanted = [(annotator, self._keyed(edits)) for annotator, edits in annotations]
            outcomes.append(
                [_compare(made, *each) for made in map(self._keyed, versions) for each in wanted]
            )
        return outcomes

    def _keyed(self, edits: Iterable[Edit]) -> Keyed:
        keyed: Keyed = {}
        for edit in edits:
            if edit.type not in self._skipped and self.size in ("all", _size(edit)):
                for key in self._keys(edit):
                    keyed.setdefault(key, []).append(edit.type)
        return keyed

    def _keys(self, edit: Edit) -> Iterable[Hashable]:
        if self.mode == "correction":
            return (edit[:3],)
        if self.mode == "token-detection":  # an insertion goes to the token on its right
            return range(edit.start, max(edit.end, edit.start + 1))
        return (edit[:2] if self.mode == "span-detection" else edit,)

    def _merit(self, tp: int, fp: int, fn: int) -> tuple[float, ...]:
        # Worked out from precision and recall, so that it rounds just as ERRANT's F does.
        _, _, _, precision, recall, *_ = self.score(tp, fp, fn)
        weight = self.beta**2
        scale = weight * precision + recall
        return round((1 + weight) * precision * recall / scale, 4) if scale else 0.0, tp, -fp, -fn


def _size(edit: Edit) -> str:
    return "multi" if edit.end - edit.start > 1 or " " in edit.correction else "single"


def _compare(made: Keyed, annotator: int, wanted: Keyed) -> Outcome:
    tp: list[str] = []
    fn: list[str] = []
    for key, kinds in wanted.items():
        (tp if key in made else fn).extend(kinds)
    fp = [kind for key, kinds in made.items() if key not in wanted for kind in kinds]
    return Outcome(annotator, tp, fp, fn)
