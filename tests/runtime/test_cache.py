import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from gecrank.runtime.cache import cache_folder, cached


def test_the_environment_names_the_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("GECRANK_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path.resolve()
    monkeypatch.setenv("GECRANK_CACHE", "")
    assert "gecrank" in cache_folder().parts


def test_jobs_that_start_together_make_it_once(tmp_path):
    made, start = [], Barrier(4)

    def make(draft):
        made.append(draft)
        draft.write_text("whole")

    def job(_):
        start.wait()
        return cached(tmp_path / "item", make).read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(4))) == ["whole"] * 4
    assert len(made) == 1


def test_a_kill_leaves_nothing_that_is_used(tmp_path):
    script = """
import os, pathlib, signal, sys
from gecrank.runtime.cache import cached
def make(draft):
    draft.mkdir()
    (draft / "half").touch()
    os.kill(os.getpid(), signal.SIGKILL)
cached(pathlib.Path(sys.argv[1]), make)
"""
    target = tmp_path / "item"
    assert subprocess.run([sys.executable, "-c", script, target]).returncode == -signal.SIGKILL
    assert not target.exists()
    assert list(cached(target, lambda draft: draft.mkdir()).iterdir()) == []
    assert not list(tmp_path.rglob("half"))
