"""JSON Lines: `{"source": ..., "candidates": [...]}` for each sentence, in corpus order."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gecrank.formats.json_lines import parse_object
from gecrank.formats.nbest.entries import Entry
from gecrank.formats.nbest.values import candidates_from, sentence_from
from gecrank.formats.text import numbered_lines
from gecrank.runtime.errors import InputError


def read_jsonl(paths: Sequence[Path]) -> Iterator[Entry]:
    for path in paths:
        for number, line in numbered_lines(path):
            if not line.strip():
                continue
            record = parse_object(line, "candidates", path, number)
            try:
                source = record.get("source")
                source = None if source is None else sentence_from(source, "'source'")
                candidates = candidates_from(record["candidates"])
            except InputError as error:
                raise InputError(str(error), path, number) from None
            yield Entry(path, number, source, candidates)
