"""The demo corpus: model-written sentences, with seeded errors injected as they are read.

In the test sets, `{a|b|c}` marks a phrase that the source words as `a`, and that some
references reword as `b` or `c`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import TypeVar

from gecrank.corpora.mistakes import DETERMINERS, MODALS, RULES, SUBJECTS, Mistake, Place, Verb
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.formats.text import read_sentences

T = TypeVar("T")
DATA = Path(__file__).with_name("demo_data")
TRAINING_ROWS = 2_000
ERRORS_PER_SENTENCE = (0, 1, 1, 1, 1, 2, 2, 3)
# How often each of the four references rewords a marked phrase. The first two are the annotators'.
REWORDING = {"test": (0, 0.25, 0.5, 0.75), "fluency": (0.5, 0.75, 0.75, 1)}
_UNIT = re.compile(r"\{[^}]*\}|\S+")


def read_demo(split: str) -> Iterator[Sentence]:
    """Yield train, dev, test or fluency. Train repeats its sentences, with new errors."""
    lines = read_sentences(DATA / f"{split}.txt")
    for row in range(TRAINING_ROWS if split == "train" else len(lines)):
        # Of Random's methods, only seeding and `random` are the same in every Python version.
        random = Random(f"{split} {row}")
        units = _UNIT.findall(lines[row % len(lines)])
        stretches = list(_corrupted(units, random))
        source = " ".join(" ".join(written for written, _, _ in stretches).split())
        readings = [
            _corrected(stretches, rate, lenient=reader == 1, random=random)
            for reader, rate in enumerate(REWORDING.get(split, (0,)))
        ]
        annotations = [Annotation(who, edits) for who, (_, edits) in enumerate(readings[:2])]
        yield Sentence(source, tuple(text for text, _ in readings), tuple(annotations))


# What the learner wrote, its possible corrections, and their type: empty if nothing is wrong.
_Stretch = tuple[str, list[str], str]
_REWORDED = "OTHER"
_COMMAS = ("M:PUNCT", "U:PUNCT")


def _corrupted(units: list[str], random: Random) -> Iterator[_Stretch]:
    mistakes = _choose_mistakes(units, random)
    done = 0
    for at, unit in enumerate(units):
        if mistake := mistakes.get(at):
            done = at + mistake.size
            yield mistake.wrong, [" ".join(units[at:done])], mistake.type
        if at >= done:
            written, *rewordings = unit.strip("{}").split("|")
            yield written, rewordings, _REWORDED if rewordings else ""


def _corrected(
    stretches: list[_Stretch], rewording: float, lenient: bool, random: Random
) -> tuple[str, tuple[Edit, ...]]:
    """One reader's text and edits. A lenient one lets commas pass."""
    texts, edits, start = [], [], 0
    for written, corrections, kind in stretches:
        text = _pick(corrections, random) if kind else written
        if (kind == _REWORDED and random.random() >= rewording) or (lenient and kind in _COMMAS):
            text = written
        if text != written:
            edits.append(_smallest_edit(start, written.split(), text.split(), kind))
        texts.append(text)
        start += len(written.split())
    return " ".join(" ".join(texts).split()), tuple(edits)


def _smallest_edit(start: int, old: list[str], new: list[str], kind: str) -> Edit:
    """The edit without the words that a rewording keeps at either end."""
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    while old and new and old[0] == new[0]:
        old, new, start = old[1:], new[1:], start + 1
    if kind == _REWORDED:
        kind = f"{'R' if old and new else 'U' if old else 'M'}:{kind}"
    return Edit(start, start + len(old), " ".join(new), kind)


def _choose_mistakes(units: list[str], random: Random) -> dict[int, Mistake]:
    """Mistakes by position, with a correct token between any two."""
    places = {at: _place(units, at) for at, unit in enumerate(units) if not unit.startswith("{")}
    chosen: dict[int, Mistake] = {}
    for _ in range(_pick(ERRORS_PER_SENTENCE, random)):
        weighted = []
        for rule, weight in RULES.items():
            options = [
                (at, mistake)
                for at, place in places.items()
                for mistake in rule(place)
                if mistake.wrong != place.word
            ]
            weighted += [options] * weight if options else []
        if weighted:
            at, chosen[at] = _pick(_pick(weighted, random), random)
            places = {other: place for other, place in places.items() if abs(other - at) > 2}
    return chosen


def _place(units: list[str], at: int) -> Place:
    word = units[at]
    before = [unit.lower() for unit in reversed(units[:at])] + ["", ""]
    verb, noun = _forms("verbs").get(word), _forms("nouns").get(word)
    # A word such as "plays" counts as a verb only where the word before it shows that.
    if before[0] in DETERMINERS or (noun and before[0] not in SUBJECTS | MODALS):
        verb = None
    after = units[at + 1] if at + 1 < len(units) else ""
    return Place(word, before, after, Verb(*verb) if verb else None, noun)


@cache
def _forms(name: str) -> dict[str, list[str]]:
    """Each word's row in a table of inflections."""
    rows = map(str.split, read_sentences(DATA / f"{name}.txt"))
    return {form: row for row in rows for form in row}


def _pick(options: Sequence[T], random: Random) -> T:
    return options[int(random.random() * len(options))]
