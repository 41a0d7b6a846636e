import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecrank.formats.text import MAX_SENTENCE_TOKENS, clean_sentence, in_step, read_sentences
from gecrank.runtime.errors import InputError


@given(st.text("ab \t\xa0\u2028\u3000\x1c\x85\u200b", max_size=8))
def test_tokens_are_split_on_any_whitespace(text):
    assert clean_sentence(text) == " ".join(text.split())


def test_the_token_limit_is_exact():
    assert clean_sentence(" ".join("a" * MAX_SENTENCE_TOKENS))
    with pytest.raises(InputError, match="5,001 tokens"):
        clean_sentence(" ".join("a" * (MAX_SENTENCE_TOKENS + 1)))


def test_one_huge_token_is_refused():
    with pytest.raises(InputError, match="longer than 50,000 characters"):
        clean_sentence("a-" * 25_001)


def test_only_line_ends_end_a_sentence(tmp_path):
    (tmp_path / "a").write_bytes("\ufeffa\u2028b\r\n\n\ufeffc\x0cd".encode())
    assert read_sentences(tmp_path / "a") == ["a b", "", "c d"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", "ok\ncafé".encode("latin-1"), "line 2: not UTF-8"),
        ("a", "ok".encode("utf-16-le"), "line 1: not UTF-8"),
        ("a.gz", b"plain", "not a whole gzip file"),
        ("a.gz", gzip.compress(b"ok\n")[:-6], "not a whole gzip file"),
    ],
)
def test_unreadable_files_get_one_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_sentences(tmp_path / name)


def test_streams_in_step_may_differ_only_by_final_blank_lines():
    assert list(in_step([("a", ["x", ""]), ("b", ["y", "", "", ""])])) == [("x", "y"), ("", "")]
    with pytest.raises(InputError, match="b has 3 sentences, but a has 1"):
        list(in_step([("a", ["x"]), ("b", ["y", "", "z"])]))
