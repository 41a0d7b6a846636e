import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecrank.generation.repair import Repairer
from gecrank.generation.windows import windows

# What a vocabulary like T5's makes of these: unknown, normalised, split, and dropped.
READINGS = {"{": ("<unk>",), "Łódź": ("<unk>ód<unk>",), "…": ("...",), "it´s": ("it", "́s")}
LONG = "One two three four five six seven eight nine ten eleven twelve ."


def reading(word):
    return READINGS.get(word, (word,))


def repair(source, text):
    return Repairer(source, reading, "<unk>")(text)


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        pytest.param("He go .", "He goes .", "He goes .", id="plain"),
        pytest.param("He go to Łódź", "He goes to <unk>ód<unk>", "He goes to Łódź", id="copied"),
        pytest.param("He go to Łódź .", "He goes to Lodz .", "He goes to Łódź .", id="guessed"),
        pytest.param("a { b go", "a b goes", "a { b goes", id="dropped"),
        pytest.param("so … he go", "so ... he goes", "so … he goes", id="normalised"),
        pytest.param("so ... he", "so , he", "so , he", id="typed-as-the-model-reads"),
        pytest.param("it´s a owl", "it ́s an owl", "it´s an owl", id="split"),
        pytest.param("it´s here", "it is ́s here", "it´s here", id="insertion-inside"),
        pytest.param("He saw Łódź", "He saw the <unk>ód<unk>", "He saw the Łódź", id="beside"),
        pytest.param("a cafe it be", "a caf<unk> it is", "a cafe it is", id="invented-unknown"),
        pytest.param("a <unk> b", "a b", "a <unk> b", id="literal-unknown"),
        pytest.param("Hi", "", "Hi", id="empty"),
        pytest.param("He go . Thank you .", "He goes .", "He goes . Thank you .", id="stopped"),
        pytest.param("He go . Bye", "He goes .", "He goes .", id="short-deletion-at-the-end"),
        pytest.param(LONG, "One ten eleven twelve !", LONG.replace(".", "!"), id="skipped"),
        pytest.param("He is is is is here", "He is here", "He is here", id="deletion"),
    ],
)
def test_only_trusted_edits_are_kept(source, text, expected):
    assert repair(source, text) == expected


WORDS = st.lists(st.sampled_from(["a", "b", ".", "...", "it", *READINGS]), min_size=1, max_size=12)


@given(WORDS)
def test_a_copy_gives_back_the_source(words):
    copy = " ".join(token for word in words for token in reading(word))
    assert repair(" ".join(words), copy) == " ".join(words)


@given(WORDS, WORDS)
def test_unreadable_words_survive_any_output(words, output):
    text = " ".join(token for word in output for token in reading(word))
    repaired = repair(" ".join(words), text).split()
    assert [w for w in repaired if w in READINGS] == [w for w in words if w in READINGS]
    assert "<unk>" not in " ".join(repaired)


def size(text):
    return sum(map(len, text.split()))


def test_windows_end_at_the_strongest_pause():
    source = "a b . c d , e f g h , i j k l m n o p q"
    assert windows(source, size, 8) == ["a b .", "c d , e f g h ,", "i j k l m n o p", "q"]
    assert windows(source, size, 20) == [source]


@given(st.lists(st.sampled_from(["a", "owl", ".", ",", "x" * 15]), max_size=80))
def test_windows_fit_and_join_to_the_source(words):
    parts = windows(" ".join(words), size, 16)
    assert " ".join(parts) == " ".join(words)
    assert all(0 < size(part) <= 16 for part in parts) or parts == [""]
