from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest


@pytest.fixture
def cache(monkeypatch, tmp_path):
    """An empty cache; returns a function that lists its files, locks aside."""
    folder = tmp_path / "cache"
    monkeypatch.setenv("GECRANK_CACHE", str(folder))
    return lambda: [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]


@pytest.fixture
def server():
    """Serves `files` on loopback; with `cut`, it hangs up before their last bytes."""
    state = SimpleNamespace(files={}, requests=[], cut=0)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.requests.append(self.path)
            self.send_response(200 if self.path in state.files else 404)
            self.send_header("Content-Length", len(state.files.get(self.path, b"")))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(state.files.get(self.path, b"")[: -state.cut or None])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        Thread(target=running.serve_forever, args=[0.01]).start()
        state.url = f"http://127.0.0.1:{running.server_port}"
        yield state
        running.shutdown()
