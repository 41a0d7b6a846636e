"""Calls RankLib in this process, seeded and silent."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jpype

from gecrank.runtime.errors import InputError
from gecrank.selectors.ranklib.settings import RankLibOptions
from gecrank.selectors.ranklib.supply import default_jar, jvm_library

OPEN_COLLECTIONS = "--add-opens=java.base/java.util=ALL-UNNAMED"
# RankLib keeps its settings in static fields.
_one_at_a_time = threading.Lock()


class Query(NamedTuple):
    """One sentence's candidates."""

    relevant: Sequence[bool]
    rows: Sequence[Sequence[float]]


def coordinate_ascent(queries: Sequence[Query], options: RankLibOptions, seed: int) -> list[float]:
    """One weight per column of the queries' rows."""
    jar = (options.jar or default_jar()).resolve()
    with _one_at_a_time, tempfile.TemporaryDirectory() as scratch:
        if not jpype.isJVMStarted():
            jpype.startJVM(
                OPEN_COLLECTIONS, "-XX:+UseSerialGC", jvmpath=jvm_library(), interrupt=False
            )
        samples = Path(scratch, "queries.txt")
        samples.write_text("".join(letor_lines(queries)), "ascii")
        _seed_shuffles(seed)
        try:
            with _silence():
                model = _train(jar, samples, len(queries[0].rows[0]), options)
        except (jpype.JException, AttributeError, TypeError) as error:
            raise InputError(f"not a RankLib jar that gecrank can use: {error}", jar) from None
    return [float(pair.partition(":")[2]) for pair in model.split()]


def letor_lines(queries: Sequence[Query]) -> Iterator[str]:
    """The queries in RankLib's own input format."""
    for number, query in enumerate(queries):
        for relevant, row in zip(query.relevant, query.rows, strict=True):
            values = " ".join(f"{column}:{value!r}" for column, value in enumerate(row, 1))
            yield f"{relevant:d} qid:{number} {values}\n"


def _train(jar: Path, samples: Path, columns: int, options: RankLibOptions) -> str:
    """Keeps to the calls that have stayed the same since RankLib 2.1."""
    ascent = _class(jar, "learning.CoorAscent")
    ascent.nRestart = options.restarts
    ascent.nMaxIteration = options.iterations
    ascent.tolerance = options.tolerance
    ranker = _class(jar, "learning.RankerTrainer")().train(
        _class(jar, "learning.RANKER_TYPE").COOR_ASCENT,
        _class(jar, "features.FeatureManager").readInput(str(samples)),
        jpype.JInt[:](range(1, columns + 1)),
        _class(jar, "metric.MetricScorerFactory")().createScorer(options.objective),
    )
    return str(ranker.toString())


def _class(jar: Path, name: str) -> Any:
    return jpype.JClass(f"ciir.umass.edu.{name}", loader=_loader(jar))


@cache
def _loader(jar: Path) -> Any:
    """A class loader per jar, so that one process can use several releases."""
    address = jpype.java.io.File(str(jar)).toURI().toURL()
    return jpype.java.net.URLClassLoader([address], None)


def _seed_shuffles(seed: int) -> None:
    """RankLib calls `Collections.shuffle(list)`, whose generator is this private field."""
    field = jpype.java.util.Collections.class_.getDeclaredField("r")
    if not field.trySetAccessible():
        raise InputError(f"to seed RankLib, start Java with {OPEN_COLLECTIONS}")
    field.set(None, jpype.java.util.Random(seed % 2**63))


@contextmanager
def _silence() -> Iterator[None]:
    """RankLib prints even when it is told not to."""
    system, io = jpype.java.lang.System, jpype.java.io
    usual = system.out
    system.setOut(io.PrintStream(io.OutputStream.nullOutputStream()))
    try:
        yield
    finally:
        system.setOut(usual)
