import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecrank.edits.spacing import restore_spacing


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("We met face-to-face .", "We met face - to - face .", "We met face-to-face ."),
        ("a two - day trip", "a two-day trip", "a two - day trip"),
        ("tea and/ or cake", "tea and /or cake", "tea and/ or cake"),
        ("It cost $3.50 .", "It cost $ 3 . 50.", "It cost $3.50 ."),
        ("I do n't mind .", "I don't mind .", "I do n't mind ."),
        ("an long-term plans", "a long - term plan", "a long-term plan"),
        ("a long-term plan", "a long , long - term plan", "a long , long-term plan"),
        ("a check-up", "a check - up , up", "a check-up , up"),
        ("x-ray or x - ray", "x - ray or x - ray", "x-ray or x - ray"),
        ("every one is well-fed", "everyone is well - fed", "everyone is well-fed"),
        ("the café–bar", "the café – bar", "the café–bar"),
    ],
)
def test_respacing_is_undone_and_other_edits_stay(source, text, expected):
    assert restore_spacing(source, text) == expected


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Thanks alot .", "Thanks a lot ."),
        ("every one came", "everyone came"),
        ("its cold", "it 's cold"),
        ("a well known path", "a well-known path"),
        ("an e-mail", "an email"),
        ("We left.then it rained", "We left . Then it rained"),
        ("cafe\u0301bar", "cafe\u0301 bar"),
        ("a mid-air turn", ""),
        ("", "mid-air"),
    ],
)
def test_real_corrections_stay(source, text):
    assert restore_spacing(source, text) == text


sentences = st.text("ab-.'nt ", max_size=24).map(lambda text: " ".join(text.split()))


@given(sentences, sentences)
def test_only_spaces_change(source, text):
    restored = restore_spacing(source, text)
    assert restored.replace(" ", "") == text.replace(" ", "")
    assert restored == " ".join(restored.split())


@given(sentences)
def test_spacing_out_every_mark_is_undone(source):
    spaced = source.replace("-", " - ").replace(".", " . ")
    assert restore_spacing(source, " ".join(spaced.split())) == source
