import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Keeps the conversions of tiny models out of the user's cache."""
    monkeypatch.setenv("GECRANK_CACHE", str(tmp_path / "cache"))
