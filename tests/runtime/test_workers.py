import signal
import subprocess
import sys

import pytest

from gecrank.formats.text import clean_sentence
from gecrank.runtime.errors import InputError
from gecrank.runtime.workers import AHEAD, map_in_processes


def test_results_keep_their_order_until_a_refusal(capfd):
    texts = iter([f" {number}" for number in range(20)] + ["a " * 6000] + ["b"] * 100)
    results = map_in_processes(clean_sentence, texts, 2)
    assert [next(results) for _ in range(20)] == [str(number) for number in range(20)]
    with pytest.raises(InputError, match=r"^a sentence has 6,000 tokens"):
        next(results)
    assert len(list(texts)) >= 100 - 2 * AHEAD
    assert capfd.readouterr().err == ""


def test_workers_end_with_a_killed_parent():
    script = """
import itertools, os, signal
from gecrank.runtime.workers import map_in_processes
for _ in map_in_processes(abs, itertools.count(), 2):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    # The workers share the output pipe, which closes only once they are gone.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -signal.SIGKILL
