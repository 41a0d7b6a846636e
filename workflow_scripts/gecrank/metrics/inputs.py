"""Gold and hypotheses, from files or lists, checked against each other."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gecrank.formats.m2 import SEPARATOR, parse_m2, read_m2
from gecrank.formats.records import Sentence
from gecrank.formats.text import clean_sentence, in_step, numbered_lines, require_same_length
from gecrank.metrics.fscore import Hypothesis
from gecrank.metrics.gold import UNTOUCHED
from gecrank.runtime.errors import InputError

File = str | PathLike[str]
Text = File | Iterable[str]  # a file, or its sentences


class Gold(NamedTuple):
    name: str
    sentences: list[Sentence]


class Output(NamedTuple):
    """One system's output: all text, or all edits."""

    name: str
    hypotheses: list[Hypothesis]

    @property
    def texts(self) -> list[str]:
        """The hypotheses, unless they came as edits."""
        return [each for each in self.hypotheses if isinstance(each, str)]


def read_gold(
    gold: File | Iterable[Sentence] | None, source: Text | None, references: Sequence[Text]
) -> Gold:
    """Read an M2 file or a corpus table, or else a source and its references."""
    if isinstance(references, str | PathLike):
        references = [references]
    if gold is not None and source is None and not references:
        found = _annotated(gold)
    elif gold is None and source is not None and references:
        found = _parallel(source, references)
    else:
        raise InputError("give either --gold, or --source with one or more --ref")
    if not found.sentences:
        raise InputError("holds no sentences", found.name)
    return found


def _annotated(gold: File | Iterable[Sentence]) -> Gold:
    if not isinstance(gold, str | PathLike):
        sentences = list(gold)
        if not all(isinstance(sentence, Sentence) for sentence in sentences):
            raise InputError("gold must be a file; pass plain text as source and references")
        return Gold("the gold", sentences)
    path = Path(gold)
    if path.suffix.lower() != ".parquet":
        return Gold(str(path), read_m2(path))
    from gecrank.formats.corpus import read_corpus

    sentences = list(read_corpus(path))
    if sentences and not any(each.references or each.annotations for each in sentences):
        raise InputError("holds sources but no gold", path)
    return Gold(str(path), sentences)


def _parallel(source: Text, references: Sequence[Text]) -> Gold:
    named = [_lines(source, "the source")]
    named += [_lines(text, f"reference {at}") for at, text in enumerate(references)]
    for name, lines in named:
        if _is_m2(lines):
            raise InputError("is an M2 file; pass it as --gold", name)
    rows = in_step([(name, _sentences(name, lines)) for name, lines in named])
    return Gold(named[0][0], [Sentence(row[0], row[1:]) for row in rows])


def read_output(output: Text, gold: Gold, label: str = "the hypothesis") -> Output:
    """Read a system's sentences, or its edits if they are in M2."""
    name, lines = _lines(output, label)
    if not _is_m2(lines) and not name.lower().endswith(".m2"):
        return Output(name, [text for _, text in in_step([gold, (name, _sentences(name, lines))])])
    sentences = list(parse_m2(enumerate(lines, 1), Path(name)))
    require_same_length({gold.name: gold.sentences, name: sentences})
    for number, (ours, theirs) in enumerate(zip(sentences, gold.sentences, strict=True), 1):
        if ours.source != theirs.source:
            cause = f"the source of sentence {number} differs from that in {gold.name}"
            raise InputError(f"{cause}, so their edits cannot be compared", name)
    annotations = (sentence.annotations or UNTOUCHED for sentence in sentences)
    return Output(name, [[edits for _, edits in each] for each in annotations])


def _lines(text: Text, label: str) -> tuple[str, list[str]]:
    if isinstance(text, str | PathLike):
        path = Path(text)
        return str(path), [line for _, line in numbered_lines(path)]
    lines = list(text)
    if not all(isinstance(line, str) for line in lines):
        raise InputError(f"{label} must be a file or a list of strings")
    return label, lines


def _is_m2(lines: list[str]) -> bool:
    first = next((line.split() for line in lines if line.strip()), [])
    return first[:1] == ["S"] and any(line[:2] == "A " and SEPARATOR in line for line in lines)


def _sentences(name: str, lines: list[str]) -> list[str]:
    return [clean_sentence(line, name, number) for number, line in enumerate(lines, 1)]
