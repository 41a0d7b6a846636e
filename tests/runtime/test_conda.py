import asyncio
import io
import json
import tarfile
from hashlib import sha256

import pytest

from gecrank.runtime import conda
from gecrank.runtime.errors import InputError


def archive(index, content):
    path = f"share/{index['name']}.txt"
    entry = {"_path": path, "path_type": "hardlink", "size_in_bytes": len(content)}
    members = {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": [entry]}),
        path: content,
    }
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:bz2") as package:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            package.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def checksum(server, cache, monkeypatch):
    """Serves a channel in which owl needs perch, and returns owl's checksum."""
    packages = {}
    for name, depends in ("owl", ["perch"]), ("perch", []):
        index = {"name": name, "version": "1", "build": "0", "build_number": 0, "depends": depends}
        index |= {"subdir": "noarch", "noarch": "generic"}
        content = server.files[f"/birds/noarch/{name}-1-0.tar.bz2"] = archive(index, name)
        packages[f"{name}-1-0.tar.bz2"] = index | {"sha256": sha256(content).hexdigest()}
    server.files["/birds/noarch/repodata.json"] = json.dumps({"packages": packages}).encode()
    monkeypatch.setattr(conda, "CHANNEL", f"{server.url}/birds")
    return packages["owl-1-0.tar.bz2"]["sha256"]


def test_an_environment_has_its_dependencies_and_then_needs_no_network(server, checksum):
    prefix = conda.conda_environment("owl=1")
    assert sorted(path.read_text() for path in prefix.glob("share/*")) == ["owl", "perch"]
    server.requests.clear()
    assert (conda.conda_environment("owl=1"), server.requests) == (prefix, [])


def test_a_package_comes_alone_even_inside_an_event_loop(checksum):
    async def notebook():
        return conda.conda_package("owl=1", checksum)

    assert [path.read_text() for path in asyncio.run(notebook()).glob("share/*")] == ["owl"]


def test_other_content_is_refused(server, cache, checksum):
    with pytest.raises(InputError, match="no build with the checksum"):
        conda.conda_package("owl=1", "0" * 64)
    server.files["/birds/noarch/owl-1-0.tar.bz2"] = server.files["/birds/noarch/perch-1-0.tar.bz2"]
    with pytest.raises(InputError, match="does not have the checksum"):
        conda.conda_package("owl=1", checksum)
    with pytest.raises(InputError, match="could not fetch owl=1"):
        conda.conda_environment("owl=1")
    assert cache() == []


def test_a_missing_package_is_one_line(cache, checksum):
    with pytest.raises(InputError, match=r"^could not fetch heron [^\n]*$"):
        conda.conda_environment("heron")
    assert cache() == []
