"""A stream of work, spread over processes."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from itertools import islice
from threading import Thread
from typing import TypeVar

# Unlike the standard pool, loky neither forks nor runs the caller's script again.
from joblib.externals.loky import ProcessPoolExecutor

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 3  # items per worker, so that none waits while the caller reads or writes


def map_in_processes(function: Callable[[T], R], items: Iterator[T], workers: int) -> Iterator[R]:
    """Yield the results in order, reading only a few items ahead."""
    pool = ProcessPoolExecutor(
        workers, initializer=_follow, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    running: deque[Future[R]] = deque()
    try:
        running.extend(pool.submit(function, item) for item in islice(items, AHEAD * workers))
        while running:
            yield running[0].result()
            running.popleft()
            running.extend(pool.submit(function, item) for item in islice(items, 1))
    finally:
        # Killing spares the workers' slow clean-up, but loky fails at it while work is queued.
        wait(running)
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
