import csv
import io
import re

from hypothesis import given
from hypothesis import strategies as st

from gecrank.report.blocks import Cell, Column, Row, Table, percent, points, text_columns
from gecrank.report.examples import highlighted
from gecrank.report.export import escape_latex, to_csv, to_latex

TEXT = st.text("ab =+-@\t\r\n,\"'\\{}$&%#_^~[]*<>|`é")
SENTENCES = st.lists(st.sampled_from("abcd"), max_size=8).map(" ".join)


def read(table):
    return list(csv.reader(io.StringIO(to_csv(table).removeprefix("\ufeff"), newline="")))


def small_table(rows=1):
    columns = [*text_columns("System"), Column("F0.5", "a_b"), Column("Gain", "a_b")]
    cells = [Cell("-x"), percent(0.5, 0.4, 0.625)._replace(mark="†"), points(-0.0125)]
    return Table("t", "Title", "100% so.", columns, [Row(cells)] * rows)


def test_csv_keeps_numbers_as_numbers():
    assert read(small_table()) == [
        ["System", "a_b F0.5", "a_b F0.5 low", "a_b F0.5 high", "a_b F0.5 note", "a_b Gain"],
        ["'-x", "50", "40", "62.5", "†", "-1.25"],
    ]


def test_latex():
    lines = to_latex(small_table()).splitlines()
    assert r"\begin{tabular}{lrr}" in lines
    assert r"\multicolumn{1}{c}{} & \multicolumn{2}{c}{a\_b} \\" in lines
    assert r"-x & 50.00$^\dagger$ {\tiny {[}40.0, 62.5{]}} & $-$1.25 \\" in lines
    assert r"\caption{Title. 100\% so.}\label{tab:t}" in lines
    assert r"\begin{longtable}" in to_latex(small_table(rows=100))


@given(TEXT)
def test_no_text_becomes_a_formula(text):
    for (cell,) in read(Table("t", "", "", text_columns(text), [Row([Cell(text)])])):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip(" ").startswith(tuple("=+-@\t\r"))


@given(TEXT)
def test_no_text_becomes_a_latex_command(text):
    ours = r"\\[&%$#_{}]|\\texttt\{\\char34\}|\\text[a-z]+\{\}|\{[][*]?\}"
    assert not set(re.sub(ours, "", escape_latex(text))) & set('\\{}$&%#_^~[]*<>|`"\n\r')


@given(SENTENCES, SENTENCES)
def test_highlights_spell_both_the_source_and_the_correction(source, text):
    spans = list(highlighted(source, text, ()))
    assert " ".join(span.text for span in spans if span.kind != "ins") == source
    assert " ".join(span.text for span in spans if span.kind != "del") == text
