from hashlib import sha256

import pytest

from gecrank.runtime.download import download
from gecrank.runtime.errors import InputError

CONTENT = b"S Owls hunt .\n" * 100
CHECKSUM = sha256(CONTENT).hexdigest()


@pytest.mark.parametrize("checksum", [CHECKSUM, None])
def test_a_file_is_fetched_once(server, cache, checksum, capfd):
    server.files["/owls.m2"] = CONTENT
    path = download(f"{server.url}/owls.m2", checksum)
    assert download(f"{server.url}/owls.m2", checksum) == path
    assert (path.read_bytes(), server.requests, cache()) == (CONTENT, ["/owls.m2"], [path])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("served", "cut", "checksum", "cause"),
    [
        ({"/owls.m2": b"other"}, 0, CHECKSUM, "checksum"),
        ({"/owls.m2": CONTENT}, 9, CHECKSUM, "download failed"),
        ({"/owls.m2": CONTENT}, 9, None, "download failed"),
        ({}, 0, CHECKSUM, "404"),
    ],
)
def test_a_failure_leaves_no_file(server, cache, served, cut, checksum, cause):
    server.files, server.cut = served, cut
    with pytest.raises(InputError, match=f"^{server.url}/owls.m2: .*{cause}[^\n]*$"):
        download(f"{server.url}/owls.m2", checksum)
    assert cache() == []
    server.files, server.cut = {"/owls.m2": CONTENT}, 0
    assert download(f"{server.url}/owls.m2", checksum).read_bytes() == CONTENT
