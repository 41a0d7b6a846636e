"""The n-best lists of Moses and Marian: `id ||| text ||| features ||| total`."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

from gecrank.formats.nbest.entries import Entry, in_id_order, parse_number, parse_total
from gecrank.formats.nbest.values import feature_column, require_few_candidates
from gecrank.formats.records import Candidate
from gecrank.formats.text import clean_sentence, numbered_lines
from gecrank.runtime.errors import InputError

SEPARATOR = "|||"
_ID = re.compile(r"\s*[0-9]{1,9}\s*")
# Moses's word links (0-0) and phrase links (0-1=0-2), and Marian's soft ones (0.9,0.1).
_LINK = re.compile(r"[0-9]+-[0-9]+|[0-9-]+=[0-9-]+|[0-9.][0-9.e-]*(?:,[0-9.][0-9.e-]*)+")
_WORD_SCORES = "WordScores="


def read_moses(paths: Sequence[Path]) -> Iterator[Entry]:
    """Several files are shards of one run."""
    return in_id_order(chain.from_iterable(map(_entries, paths)))


def _entries(path: Path) -> Iterator[tuple[int, Entry]]:
    lines = (_parse(line, path, number) for number, line in numbered_lines(path) if line.strip())
    for sentence_id, group in groupby(lines, itemgetter(0)):
        candidates: list[Candidate] = []
        first = 0
        for _, candidate, number in group:
            first = first or number
            candidates.append(candidate)
            require_few_candidates(len(candidates), path, number)
        yield sentence_id, Entry(path, first, None, tuple(candidates))


def _parse(line: str, path: Path, number: int) -> tuple[int, Candidate, int]:
    # The text may hold the separator, so the other fields are taken from the two ends.
    sentence_id, *fields = line.split(SEPARATOR)
    while len(fields) > 3 and _links(fields[-1], at_least=0):
        fields.pop()
    if len(fields) < 3 or not _ID.fullmatch(sentence_id):
        raise InputError("a line must read ID ||| TEXT ||| FEATURES ||| TOTAL", path, number)
    score = parse_number(fields.pop().strip(), path, number)
    features = _features(fields.pop(), path, number)
    log_prob = length = None
    if len(fields) > 1 and fields[-1].lstrip().startswith(_WORD_SCORES):
        pieces = fields.pop().lstrip().removeprefix(_WORD_SCORES).split()
        log_prob, length = parse_total(pieces, path, number), len(pieces)
    if len(fields) > 1 and _links(fields[-1], at_least=2):  # Marian's, which link the end marks too
        fields.pop()
    text = clean_sentence(SEPARATOR.join(fields), path, number)
    return int(sentence_id), Candidate(text, log_prob, length, score, None, features), number


def _links(field: str, at_least: int) -> bool:
    words = field.split()
    return len(words) >= at_least and all(map(_LINK.fullmatch, words))


def _features(field: str, path: Path, number: int) -> dict[str, float]:
    """`LM0= -9 TM0= -1 -2` gives LM0, TM0_0 and TM0_1. Old releases write `lm: -9`."""
    groups: dict[str, list[float]] = {}
    name = "feature"
    for word in field.split():
        if "=" in word:
            name, _, word = word.rpartition("=")
        elif word.endswith(":"):
            name, word = word[:-1], ""
        if word:
            groups.setdefault(name or "feature", []).append(parse_number(word, path, number))
    features = {
        feature_column(f"{name}_{index}" if len(values) > 1 else name): value
        for name, values in groups.items()
        for index, value in enumerate(values)
    }
    if len(features) < sum(map(len, groups.values())):
        raise InputError("two features would share a column; rename one", path, number)
    return features
