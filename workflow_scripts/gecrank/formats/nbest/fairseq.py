"""The output of fairseq-generate and fairseq-interactive, among any log lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

from gecrank.formats.nbest.entries import Entry, in_id_order, parse_number, parse_total
from gecrank.formats.nbest.values import require_few_candidates
from gecrank.formats.records import Candidate
from gecrank.formats.text import clean_sentence, numbered_lines
from gecrank.runtime.errors import InputError

# Source, Hypothesis, Decoded hypothesis and Piece scores.
_LINE = re.compile(r"\s*([SHDP])-([0-9]{1,9})(?:\s|$)")
_Line = tuple[int, str, str, int]  # id, kind, content, line number


def read_fairseq(paths: Sequence[Path]) -> Iterator[Entry]:
    """Several files are shards of one run. Scores stay in the file's log base."""
    return in_id_order(chain.from_iterable(map(_entries, paths)))


def _entries(path: Path) -> Iterator[tuple[int, Entry]]:
    found = False
    for sentence_id, lines in groupby(_lines(path), itemgetter(0)):
        found = True
        yield sentence_id, _entry(lines, path)
    if not found:
        raise InputError("not fairseq's output: no line starts like H-0", path)


def _lines(path: Path) -> Iterator[_Line]:
    for number, line in numbered_lines(path):
        if start := _LINE.match(line):
            yield int(start[2]), start[1], line[start.end() :], number


def _entry(lines: Iterable[_Line], path: Path) -> Entry:
    source = None
    candidates: list[Candidate] = []
    first = 0
    for sentence_id, kind, content, number in lines:
        first = first or number
        if kind == "S":
            if source is not None:
                raise InputError(f"S-{sentence_id} appears again", path, number)
            source = clean_sentence(content, path, number)
        elif kind == "H":
            score, text = _scored(content, path, number)
            candidates.append(Candidate(text, score=score))
            require_few_candidates(len(candidates), path, number)
        elif not candidates:
            raise InputError(f"{kind}-{sentence_id} does not follow an H- line", path, number)
        elif kind == "P":
            pieces = content.split()
            log_prob = parse_total(pieces, path, number)
            last = candidates[-1]
            candidates[-1] = Candidate(last.text, log_prob, len(pieces), last.score)
        elif candidates[-1].text.replace(" ", "").isdecimal():
            # With GPT-2's BPE, as in BART, an H- line holds piece numbers and only D- holds text.
            candidates[-1] = candidates[-1]._replace(text=_scored(content, path, number)[1])
    if not candidates:
        raise InputError("a source has no H- line after it; is the file cut short?", path, first)
    return Entry(path, first, source, tuple(candidates))


def _scored(content: str, path: Path, number: int) -> tuple[float, str]:
    score, text, *_ = *content.split(None, 1), "", ""
    return parse_number(score, path, number), clean_sentence(text, path, number)
