"""Reads a corpus by name, from a data folder or from its official download."""

import hashlib
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from gecrank.corpora.catalogue import DEMO_READER, CorpusFile, local_files, lookup
from gecrank.corpora.parallel import read_parallel
from gecrank.formats.m2 import iter_m2
from gecrank.formats.records import Sentence
from gecrank.runtime.download import download
from gecrank.runtime.errors import InputError

MAX_MEMBER_BYTES = 1 << 30


def read_public(name: str, data_folder: Path | None = None) -> Iterator[Sentence]:
    """Stream a corpus. With a data folder nothing is downloaded, and its files are trusted."""
    corpus = lookup(name)
    if corpus.layout == "demo":
        # By name, so that editing the demo's text reruns nothing that reads another corpus.
        yield from resolve_name(DEMO_READER)(name.removeprefix("demo-"))
        return
    local = local_files(name, data_folder)
    with TemporaryDirectory() as scratch:
        if local:
            pairs = zip(corpus.files, local, strict=True)
            paths = [_unpacked(file, path, Path(scratch)) for file, path in pairs]
        else:
            paths = [_downloaded(file, Path(scratch)) for file in corpus.files]
        source, *references = paths
        yield from iter_m2(source) if corpus.layout == "m2" else read_parallel(source, references)


def _downloaded(file: CorpusFile, scratch: Path) -> Path:
    assert file.download
    url, sha256, member_sha256 = file.download
    cached = download(url, sha256)
    if sha256:
        return _unpacked(file, cached, scratch)
    try:
        path = _unpacked(file, cached, scratch)
        if hashlib.sha256(path.read_bytes()).hexdigest() in member_sha256:
            return path
    except InputError:
        pass
    cached.unlink(missing_ok=True)
    raise InputError(f"the download lacks {file.official} with checksum {member_sha256[0]}", url)


def _unpacked(file: CorpusFile, path: Path, scratch: Path) -> Path:
    """`path` itself or, if it is an archive, a copy of the one member that is wanted."""
    if not path.name.endswith(".tar.gz"):
        return path
    target = scratch / Path(str(file.official)).name
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.isfile() and member.name.removeprefix("./") == file.official:
                    if member.size > MAX_MEMBER_BYTES:
                        raise InputError(
                            f"{file.official} is over {MAX_MEMBER_BYTES:,} bytes", path
                        )
                    content = archive.extractfile(member)
                    assert content
                    with target.open("wb") as copy:
                        shutil.copyfileobj(content, copy)
                    return target
    except (tarfile.TarError, EOFError, zlib.error):
        raise InputError("not a whole tar archive", path) from None
    raise InputError(f"the archive has no {file.official}", path)
