import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gecrank
from gecrank.formats.m2 import read_m2, write_m2
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.runtime.errors import InputError

TAIL = "|||REQUIRED|||-NONE-|||"
SAMPLE = f"""\
S Owls hunts at the dusk .
A 1 2|||R:VERB:SVA|||hunt|||REQUIRED|||-NONE-|||1
A 3 4|||U:DET||||||REQUIRED|||-NONE-|||1
A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0

S Bats sleep .

S Moths fly to lamp .
A 3 3|||M:DET|||a||the||-NONE-{TAIL}0

"""
SENTENCES = [
    Sentence(
        "Owls hunts at the dusk .",
        (),
        (
            Annotation(1, (Edit(1, 2, "hunt", "R:VERB:SVA"), Edit(3, 4, "", "U:DET"))),
            Annotation(0, ()),
        ),
    ),
    Sentence("Bats sleep ."),
    Sentence("Moths fly to lamp .", (), (Annotation(0, (Edit(3, 3, "a||the||", "M:DET"),)),)),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("m2") / "gold.m2"


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_m2(path)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(SAMPLE, id="clean"),
        pytest.param("\ufeff" + SAMPLE.replace("\n", "\r\n"), id="bom-crlf"),
        pytest.param(SAMPLE.rstrip(), id="no-final-newline"),
        pytest.param("\n" + SAMPLE.replace("\n\n", "\n \n\n"), id="more-blank-lines"),
        pytest.param(SAMPLE.replace("\n\n", "\n"), id="no-blank-lines"),
        pytest.param(SAMPLE.replace(" ", " \t").replace("\n", " \n"), id="odd-spaces"),
        pytest.param(SAMPLE.replace(" ", "\xa0"), id="no-break-spaces"),
        pytest.param(SAMPLE.replace("DET||||||", "DET|||-NONE-|||"), id="none-deletes"),
    ],
)
def test_files_as_people_save_them(path, content):
    assert read(path, content) == SENTENCES


def test_writing_gives_errants_layout(path):
    write_m2(path, SENTENCES)
    assert path.read_text() == SAMPLE


@pytest.mark.parametrize("correction", ["|", "| a", "a |", "a | b"])
def test_a_bar_in_a_correction_shifts_no_field(path, correction):
    sentences = [Sentence("", (), (Annotation(2, (Edit(0, 0, correction, "M:PUNCT"),)),))]
    write_m2(path, sentences)
    assert read_m2(path) == sentences


def test_a_separator_in_a_correction_is_never_written(tmp_path):
    with pytest.raises(InputError, match="sentence 1"):
        write_m2(tmp_path / "out.m2", [Sentence("a", (), (Annotation(0, (Edit(0, 0, "|||"),)),))])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A 0 1|||R|||b", "line 2: an edit must read"),
        (f"A 0 x|||R|||b{TAIL}0", "line 2: an edit must read"),
        (f"A 0 1|||R|||b{TAIL}first", "line 2: an edit must read"),
        (f"A 1 0|||R|||b{TAIL}0", "line 2: 1 0 is not a span"),
        (f"A 0 999999999|||R|||b{TAIL}0", "line 2: 0 999999999 is not a span"),
        (f"A 0 1|||R|||b|||c{TAIL}0", "line 2: an edit has too many"),
        (f"\nA 0 1|||R|||b{TAIL}0", "line 3: an edit does not follow an S line"),
        ("Some plain text .", "line 2: not M2"),
        pytest.param("A 0 1" + "|" * 900_000, "line 2: an edit must read", id="only-bars"),
        pytest.param("A 0 1|||" + "||| " * 200_000, "line 2: an edit must", id="many-fields"),
    ],
)
def test_a_bad_line_is_named(path, line, cause):
    with pytest.raises(InputError, match=f"gold.m2, {cause}"):
        read(path, f"S a\n{line}\n")


SCRAPS = ["", "\n", "\r", " ", "|", "||", "|||", "S ", "A ", "-1", "9", "9" * 30, "noop", "²", "٣"]
SPLICES = st.tuples(
    st.integers(0, len(SAMPLE)),
    st.integers(0, 8),
    st.sampled_from(SCRAPS).map(str.encode) | st.binary(max_size=3),
)


@settings(max_examples=400)
@given(st.lists(SPLICES, min_size=1, max_size=3))
def test_a_damaged_file_gives_a_score_or_one_line(path, splices):
    content = SAMPLE.encode()
    for start, size, scrap in splices:
        content = content[:start] + scrap + content[start + size :]
    try:
        sentences = read(path, content)
    except InputError as error:
        assert str(error).startswith(f"{path}, line ")
        assert "\n" not in str(error)
        return
    texts = ["Owls hunt at dusk ."] * len(sentences)
    assert 0 <= gecrank.evaluate("m2", texts, gold=path, as_is=True).f <= 1
    assert gecrank.evaluate("errant", path, gold=path, mode="token-detection").f == 1
