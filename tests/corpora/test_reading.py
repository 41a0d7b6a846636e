import csv
import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from gecrank.corpora.catalogue import CATALOGUE, Download, local_files
from gecrank.corpora.plain import read_documents
from gecrank.formats.corpus import read_corpus
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.runtime.errors import InputError
from tests.miniatures import SENTENCES, archive, write_miniatures

DOWNLOADED = [name for name, corpus in CATALOGUE.items() if corpus.downloads]


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    return write_miniatures(tmp_path_factory.mktemp("packed"))


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    return write_miniatures(tmp_path_factory.mktemp("unpacked"), packed=False)


@pytest.fixture
def corpus(cli, tmp_path):
    """Runs `gecrank corpus`; gives its sentences, or else its one line."""

    def run(*arguments):
        out = tmp_path / "out.parquet"
        out.unlink(missing_ok=True)
        outcome = cli("corpus", *arguments, "--out", out)
        assert out.exists() == (outcome.status == 0)
        return outcome.refusal() if outcome.status else list(read_corpus(out))

    return run


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path)
        if content is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def host(packed, unpacked, tmp_path, monkeypatch):
    """Points every download at a loopback server of miniature releases."""
    server = HTTPServer(("127.0.0.1", 0), Host)
    server.files, server.cut, server.cache = {}, None, tmp_path / "cache"
    monkeypatch.setenv("GECRANK_CACHE", str(server.cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in DOWNLOADED:
        files = []
        for file, path in zip(CATALOGUE[name].files, local_files(name, packed.data), strict=True):
            content = server.files[f"/{file.download.name}"] = path.read_bytes()
            url = f"http://127.0.0.1:{server.server_port}/{file.download.name}"
            member = sha256((unpacked.data / file.official).read_bytes())
            checks = (sha256(content), ()) if file.download.sha256 else (None, (member,))
            files.append(file._replace(download=Download(url, *checks)))
        monkeypatch.setitem(CATALOGUE, name, CATALOGUE[name]._replace(files=tuple(files)))
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", DOWNLOADED)
def test_downloads_archives_and_folders_give_the_same(corpus, host, packed, unpacked, name):
    sentences = corpus(name)
    assert len(sentences) == SENTENCES
    assert sentences == corpus(name, "--data", packed.data) == corpus(name, "--data", unpacked.data)
    references = {"bea19": 0, "conll14": 2, "jfleg": 4}.get(name.split("-")[0], 1)
    assert {len(each.references) for each in sentences} == {references}
    host.files.clear()
    assert corpus(name) == sentences


@pytest.mark.parametrize("name", ["fce-dev", "conll13-test", "jfleg-dev"])
@pytest.mark.parametrize("fault", ["other", "page", "broken", "gone"])
def test_a_bad_download_leaves_no_file(corpus, host, name, fault):
    good, file = dict(host.files), CATALOGUE[name].files[0]
    if fault == "broken":
        host.cut = 100
    else:
        other = archive({file.official: b"S Other text .\n"})
        host.files[f"/{file.download.name}"] = {"other": other, "page": b"<html>"}.get(fault)
    line = corpus(name)
    assert file.download.url in line
    assert ("checksum" if fault in ("other", "page") else "failed") in line
    assert not [path for path in host.cache.rglob("*") if path.is_file() and path.suffix != ".lock"]
    host.files, host.cut = good, None
    assert len(corpus(name)) == SENTENCES


def test_every_download_is_checked():
    downloads = [each for corpus in CATALOGUE.values() for each in corpus.downloads]
    assert all(each.sha256 or each.member_sha256 for each in downloads)


def test_a_corpus_that_is_not_there_gets_one_line(corpus, host, packed, tmp_path):
    assert len(corpus("conll13-test-cleaned", "--data", packed.data)) == SENTENCES
    assert "has no download" in corpus("conll13-test-cleaned")
    assert "unknown corpus 'wi'" in corpus("wi")
    assert "looked for corpora/fce/dev.m2" in corpus("fce-dev", "--data", tmp_path)
    assert "no such data folder" in corpus("fce-dev", "--data", tmp_path / "absent")
    release = tmp_path / "fce_v2.1.bea19.tar.gz"
    release.write_bytes((packed.data / release.name).read_bytes()[:900])
    assert "not a whole tar archive" in corpus("fce-test", "--data", tmp_path)
    release.write_bytes(archive({"readme": b""}))
    assert "has no fce/m2/fce.dev.gold.bea19.m2" in corpus("fce-dev", "--data", tmp_path)


def test_the_output_cannot_replace_a_file_of_the_data_folder(cli, unpacked):
    (file,) = local_files("fce-dev", unpacked.data)
    outcome = cli("corpus", "fce-dev", "--data", unpacked.data, "--out", file)
    assert "would overwrite" in outcome.refusal()


def test_the_licence_is_stated(cli, packed, tmp_path):
    outcome = cli("corpus", "jfleg-dev", "--data", packed.data, "--out", tmp_path / "out")
    assert "CC BY-NC-SA 4.0" in outcome.err


def test_own_files(corpus, tmp_path):
    files = {
        "m2": "S Owls hunts\nA 1 2|||V|||hunt|||REQUIRED|||-NONE-|||0\n",
        "src": "Owls hunts\n",
        "ref": "Owls hunt\n\n",
        "two": "a\nb\n",
        "tsv": 'source\ttarget\n"Owls  hunts\t"Owls hunt\t\n\nOwls\t\n',
        "wide": "a\tb\n7\tc\td\n",
        "empty": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    m2, src, ref, two, tsv, wide, empty = (tmp_path / name for name in files)
    gold = (Annotation(0, (Edit(1, 2, "hunt", "V"),)),)
    assert corpus("--m2", m2) == [Sentence("Owls hunts", ("Owls hunt",), gold)]
    assert corpus("--source", src) == [Sentence("Owls hunts")]
    both = [Sentence("Owls hunts", ("Owls hunt", "Owls hunts"))]
    assert corpus("--source", src, "--ref", ref, src) == both
    assert corpus("--source", src, "--ref", ref, "--ref", src) == both
    assert corpus("--tsv", tsv) == [
        Sentence('"Owls hunts', ('"Owls hunt',)),
        Sentence("Owls", ("",)),
    ]
    assert f"{two} has 2 sentences, but {src} has 1" in corpus("--source", src, "--ref", two)
    assert "line 2: a line must read SOURCE<TAB>TARGET" in corpus("--tsv", wide)
    assert "holds no sentences" in corpus("--m2", empty)
    assert "--ref goes with --source" in corpus("--m2", m2, "--ref", ref)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONE])
def test_a_tsv_from_pandas_reads_the_same(corpus, tmp_path, quoting):
    sources, targets = ['" Hi "', 'He say " no " .', "Go"], ['" Hi ! "', '" No " , " no "', ""]
    frame = pd.DataFrame({"Target": targets, "Source": sources})
    frame.to_csv(tmp_path / "pairs.tsv", sep="\t", index=False, quoting=quoting)
    rows = corpus("--tsv", tmp_path / "pairs.tsv")
    assert [(row.source, *row.references) for row in rows] == list(
        zip(sources, targets, strict=True)
    )


def test_a_limit_keeps_a_seeded_sample_in_order(corpus):
    whole, sample = corpus("demo-dev"), corpus("demo-dev", "--limit", 20)
    assert len(sample) == 20 and sample != whole[:20]
    assert sample == [each for each in whole if each in sample]
    assert (
        sample == corpus("demo-dev", "--limit", 20) != corpus("demo-dev", "--limit=20", "--seed=1")
    )
    assert corpus("demo-dev", "--limit", 999) == whole
    assert "at least 1" in corpus("demo-dev", "--limit", 0)


def test_documents_are_lines_or_records(tmp_path, packed):
    (tmp_path / "news.txt").write_text("It rained.\n\n{So} it goes.\n")
    assert list(read_documents(tmp_path / "news.txt")) == ["It rained.", "{So} it goes."]
    (tmp_path / "news.gz").write_bytes(gzip.compress(b'{"text": "One.\\nTwo."}\n{"body": ""}\n'))
    documents = read_documents(tmp_path / "news.gz")
    assert next(documents) == "One.\nTwo."
    with pytest.raises(InputError, match="line 2: each line must be a JSON object with 'text'"):
        next(documents)
    assert len(list(read_documents(packed.realnewslike))) == SENTENCES


@pytest.mark.parametrize(
    ("name", "count"),
    [("wi-dev", 3396), ("fce-test", 2695), ("conll13-test-cleaned", 1381), ("jfleg-dev", 754)],
)
def test_the_real_corpora(corpus, data, name, count):
    sentences = corpus(name, "--data", data)
    assert len(sentences) == count
    assert all(each.references for each in sentences)
