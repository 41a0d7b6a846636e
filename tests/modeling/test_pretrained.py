import json
import shutil
import subprocess
import sys
from fnmatch import fnmatch

import huggingface_hub
import pytest

from gecrank.modeling import pretrained
from gecrank.modeling.vocabulary import Vocabulary
from gecrank.runtime.errors import InputError
from tests import tiny

COMMIT = "ab" * 20


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache, and a stand-in hub that holds the files listed in `hub`."""
    files = {path.name: path.read_bytes() for path in tiny.model("bert").iterdir()}
    repository = tmp_path / "models--someone--tiny"

    def download(name, revision, allow_patterns):
        if not files or name != "someone/tiny" or revision not in (None, COMMIT):
            raise OSError("Not found.\nA long explanation.")
        (snapshot := repository / "snapshots" / COMMIT).mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            if any(fnmatch(file, pattern) for pattern in allow_patterns):
                if content is None:
                    raise OSError("Timed out.")
                (snapshot / file).write_bytes(content)
        return str(snapshot)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return files


def test_only_needed_files_are_fetched_and_only_once(hub, tmp_path):
    hub |= {"pytorch_model.bin": b"", "tf_model.h5": b""}
    snapshot = pretrained.resolve("someone/tiny")
    assert {path.name for path in snapshot.folder.iterdir()} == {
        path.name for path in tiny.model("bert").iterdir()
    }
    hub.clear()
    assert pretrained.resolve(f"someone/tiny@{COMMIT}") == snapshot
    snapshot.record(tmp_path)
    origin = json.loads((tmp_path / "origin.json").read_text())
    assert origin == {"name": "someone/tiny", "revision": COMMIT}


def test_a_download_that_lost_a_part_of_the_tokenizer_is_not_trusted(hub):
    hub["added_tokens.json"] = None  # the last that the hub gives
    with pytest.raises(InputError, match="Timed out"):
        pretrained.resolve(f"someone/tiny@{COMMIT}")
    hub["added_tokens.json"] = b"{}"
    assert (pretrained.resolve(f"someone/tiny@{COMMIT}").folder / "added_tokens.json").exists()


def test_a_broken_download_is_completed(hub):
    weights = pretrained.resolve("someone/tiny").folder / "model.safetensors"
    weights.unlink()
    pretrained.resolve(f"someone/tiny@{COMMIT}")
    assert weights.exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("someone/else", "did not give it: Not found.$"),
        ("someone/tiny@v9", "did not give it"),
        ("not a name", "did not give it"),
        ("./models/missing", "no such model folder"),
        ("", "name a model"),
    ],
)
def test_a_model_that_cannot_be_had_is_one_line(hub, name, cause):
    with pytest.raises(InputError, match=cause):
        pretrained.resolve(name)


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    folder = shutil.copytree(tiny.model("bert"), tmp_path / "model")
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="it has no tokenizer"):
        pretrained.resolve(folder)


def test_a_plain_word_list_serves_as_the_tokenizer(tmp_path):
    folder = shutil.copytree(tiny.model("bert"), tmp_path / "model")
    expected = Vocabulary(folder)
    pieces = expected.tokenizer.get_vocab()
    (folder / "vocab.txt").write_text("\n".join(sorted(pieces, key=pieces.get)), encoding="utf-8")
    (folder / "tokenizer.json").unlink()
    pretrained.copy_tokenizer(folder, tmp_path)
    for found in (Vocabulary(folder), Vocabulary(tmp_path)):
        assert found.words("The owl's [SEP]") == expected.words("The owl's [SEP]")


@pytest.mark.parametrize("kind", tiny.T5S)
def test_a_transformers_model_is_saved_whole_and_quietly(kind, tmp_path, capfd):
    start = pretrained.resolve(tiny.model(kind))
    model = pretrained.load_model(start.folder, "AutoModelForSeq2SeqLM")
    pretrained.save_model(model, start, tmp_path)
    again = pretrained.load_model(pretrained.resolve(tmp_path).folder, "AutoModelForSeq2SeqLM")
    assert again.lm_head.weight.equal(model.lm_head.weight)
    assert again.lm_head.weight.equal(again.shared.weight) == (kind == "t5")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", [*tiny.ENCODERS, *tiny.T5S])
def test_every_word_has_pieces_and_none_is_special(kind):
    vocabulary = Vocabulary(tiny.model(kind))
    words = vocabulary.words("[SEP] [CLS] </s> <s> <pad> <mask> <extra_id_0> \u200b")
    assert len(words) == 8
    assert all(words)
    assert vocabulary.special & {piece for word in words for piece in word} <= {vocabulary.unknown}
    assert vocabulary.unknown not in vocabulary.pieces("Grüße , п'ять їжаків !")


@pytest.mark.parametrize("kind", ["bert", "t5"])
def test_a_vocabulary_must_cover_the_corpus(kind):
    vocabulary = Vocabulary(tiny.model(kind, alphabet=tiny.LATIN))
    vocabulary.require_coverage(["The owl sees the café ."] * 9 + ["The fox sees ."] * 99, "latin")
    with pytest.raises(InputError, match=r"latin: .* cannot spell 67% .* 'Сова'"):
        vocabulary.require_coverage(["Сова спить ."] * 3, "latin")


def test_vernet_starts_without_transformers_or_the_compiler():
    code = (
        "import sys, pathlib, gecrank.scorers.vernet.scorer as scorer;"
        "folder = pathlib.Path(sys.argv[1]);"
        "scorer.Encoder.load(folder); scorer.Vocabulary(folder);"
        "print(*{'transformers', 'torch._dynamo', 'spacy'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, tiny.model("bert")], text=True)
    assert loaded.split() == []


@pytest.mark.parametrize("kind", ["bert", "roberta", "t5"])
def test_a_folder_that_has_lost_its_tokenizer_is_refused(tmp_path, kind):
    folder = shutil.copytree(tiny.model(kind), tmp_path / "model")
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="has no tokenizer"):
        Vocabulary(folder)
    (folder / "vocab.json").write_text("{}")
    with pytest.raises(InputError, match=r"has no merges\.txt"):
        Vocabulary(folder)


def test_a_config_without_a_model_type_is_refused(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(InputError, match="names no model_type"):
        pretrained.read_config(tmp_path)
