import pytest

from gecrank.formats.candidates import write_beams
from gecrank.runtime.errors import InputError
from gecrank.scorers.baselines.recurrent.glove import read_glove
from tests import tiny

CLEAN = "the 1 2\nOwl 3 -4e-1\nowl 5 6\n.\u00a0. 7 8\nyak 9 0\nelk 1 1\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace(" ", "\t"),
        "6 2\n" + CLEAN,
    ],
)
def test_it_keeps_the_wanted_words_and_the_first_others(tmp_path, text):
    (path := tmp_path / "glove.txt").write_bytes(text.encode())
    vectors = read_glove(path, 2, {"owl", "elk", "absent"}, others=2)
    assert list(vectors) == ["the", "owl", ".\u00a0.", "elk"]
    assert vectors["owl"].tolist() == pytest.approx([3, -0.4])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has no word vectors"),
        (b"the 1 2 3\n", "line 1: has 3 values after its word, but `embedding` is 2"),
        (b"the 1 2\nowl 1", "line 2: has 1 values"),
        (b"the 1,5 2\n", "line 1: has a value that is not a number"),
        (b"the nan 2\n", "line 1: has a value that is not within"),
        (b"the 1e60 2\n", "line 1: has a value that is not within"),
        (b"PK\x03\x04\xff\x00", "line 1: not UTF-8"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, cause):
    (path := tmp_path / "glove.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_glove(path, 2, set(), others=9)


@pytest.mark.parametrize("exists", [True, False])
def test_the_command_says_so_in_one_line(cli, tmp_path, exists):
    lists, glove, out = (tmp_path / name for name in ("train.parquet", "glove.txt", "model"))
    write_beams(lists, tiny.beams(4))
    if exists:
        glove.write_text(CLEAN)
    outcome = cli("train", "lstm", "--train", lists, "--set", f"glove={glove}", "--out", out)
    assert str(glove) in outcome.refusal()
    assert not out.exists()
