"""Labels a file of candidates against gold in any of its forms."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from gecrank.edits.label import label_beams
from gecrank.formats.candidates import read_beams
from gecrank.formats.corpus import read_corpus
from gecrank.formats.m2 import iter_m2
from gecrank.formats.records import Beam, Sentence
from gecrank.formats.text import in_step, iter_sentences
from gecrank.metrics.tokenisation import require_tokenised_alike
from gecrank.runtime.errors import InputError

logger = logging.getLogger(__name__)

CHECKED_LINES = 1000  # are enough to tell how a file is tokenised
LOG_SECONDS = 60


def label_file(
    candidates: Path,
    gold: Path | None,
    references: Sequence[Path] | None,
    language: str,
    threads: int,
    partial: bool = False,
    as_is: bool = False,
) -> Iterator[Beam]:
    """Stream labelled beams. `gold` is an M2 file or a corpus; `references` are text files."""
    beams: Iterable[Beam] = read_beams(candidates)
    sentences: Iterable[Sentence] | None = None
    if references:
        rows = in_step([(path, iter_sentences(path)) for path in references])
        first_beams = list(islice(beams, CHECKED_LINES))
        first_rows = list(islice(rows, CHECKED_LINES))
        if not as_is:
            _require_tokenised(references, first_beams, first_rows, partial)
        beams = chain(first_beams, beams)
        sentences = (Sentence("", row) for row in chain(first_rows, rows))
    elif gold:
        sentences = _read_gold(gold)
    elif partial:
        raise InputError("--partial needs --gold or --ref")
    labelled = label_beams(
        beams,
        sentences,
        language,
        threads,
        partial=partial,
        gold_name=references[0] if references else str(gold),
        check_sources=not references,
    )
    return _with_progress(labelled)


def _read_gold(path: Path) -> Iterable[Sentence]:
    if path.suffix.lower() != ".parquet":
        return iter_m2(path)
    # Otherwise every source would be labelled correct.
    has_gold = (bool(each.references or each.annotations) for each in read_corpus(path))
    if not next(has_gold, True) and not any(has_gold):
        raise InputError("holds sources but no gold", path)
    return read_corpus(path)


def _require_tokenised(
    paths: Sequence[Path], beams: list[Beam], rows: list[tuple[str, ...]], partial: bool
) -> None:
    lines = {beam.sentence_id if partial else line: beam for line, beam in enumerate(beams)}
    sources = {line: Sentence(beam.source) for line, beam in lines.items() if line < len(rows)}
    for column, path in enumerate(paths):
        texts = [rows[line][column] for line in sources]
        try:
            require_tokenised_alike(str(path), [*sources.values()], texts)
        except InputError:
            cause = "is not tokenised as the candidates' sources are"
            raise InputError(
                f"{cause}; tokenise it, or use `gecrank label --as-is`", path
            ) from None


def _with_progress(beams: Iterator[Beam]) -> Iterator[Beam]:
    """A bar on a terminal, and a line now and then in a log."""
    logged = time.monotonic()
    for count, beam in enumerate(tqdm(beams, "labelling", unit=" sentences", disable=None), 1):
        if time.monotonic() - logged > LOG_SECONDS and not sys.stderr.isatty():
            logger.info("labelled %d sentences", count)
            logged = time.monotonic()
        yield beam
