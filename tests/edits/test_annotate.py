import sys

import pytest

from gecrank.formats.m2 import read_m2
from gecrank.formats.text import read_sentences, write_lines
from tests.edits.samples import PAIRS


@pytest.fixture
def annotate(cli, tmp_path):
    """Runs the command; returns the M2 file's text, or the one line of refusal."""

    def run(source, hypothesis, *options):
        out = tmp_path / "out.m2"
        out.unlink(missing_ok=True)
        outcome = cli("annotate", "--source", source, "--hyp", hypothesis, *options, "--out", out)
        assert out.exists() == (outcome.status == 0)
        return outcome.refusal() if outcome.status else out.read_text(encoding="utf-8")

    return run


@pytest.fixture
def lines(tmp_path):
    def write(name, *texts):
        write_lines(tmp_path / name, texts)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ([], []),
        (["-tok", "-lev", "-merge", "all-equal"], ["--tokenize", "--lev", "--merge", "all-equal"]),
    ],
)
def test_the_file_is_errant_parallels(annotate, lines, errant, monkeypatch, tmp_path, theirs, ours):
    from errant.commands import parallel_to_m2

    sources, targets = zip(
        *[pair for pair in PAIRS if " ".join(pair).isascii() and pair[0]], strict=True
    )
    source, target, out = lines("source", *sources), lines("target", *targets), tmp_path / "peer"
    arguments = ["errant_parallel", "-orig", source, "-cor", target, source, "-out", out, *theirs]
    monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
    monkeypatch.setattr("errant.load", lambda language: errant)
    parallel_to_m2.main()
    assert annotate(source, target, "--hyp", source, *ours) == out.read_text(encoding="utf-8")


def test_an_empty_source_keeps_its_place(annotate, lines):
    assert annotate(
        lines("source", "", "Ja ."), lines("target", "Nein", "Ja ."), "--language", "de"
    ) == (
        "S \nA 0 0|||NA|||Nein|||REQUIRED|||-NONE-|||0\n\n"
        "S Ja .\nA -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0\n\n"
    )


def test_windows_files_read_as_clean_ones(annotate, lines, cases):
    files = [cases / "crlf-bom" / name for name in ("source.txt", "hyp.txt")]
    text = annotate(*files)
    assert text == annotate(*(lines(path.name, *read_sentences(path)) for path in files))
    assert text.count("S ") == 3


def test_unequal_files_are_refused(annotate, cases):
    source, hypothesis = (
        cases / "line-count-mismatch" / name for name in ("source.txt", "hyp.txt")
    )
    assert f"{hypothesis} has 2 sentences, but {source} has 3" in annotate(source, hypothesis)


def test_untokenised_text_needs_an_option(annotate, cases, tmp_path):
    folder = cases / "untokenised-hypothesis"
    files = folder / "source.txt", folder / "hyp.txt"
    assert "--tokenize" in (line := annotate(*files))
    assert "--as-is" in line
    keys = []
    for options in (
        (*files, "--tokenize"),
        (files[0], folder / "hyp_tokenised.txt"),
        (*files, "--as-is"),
    ):
        annotate(*options)
        keys.append(
            [[e.key for e in each.annotations[0].edits] for each in read_m2(tmp_path / "out.m2")]
        )
    assert keys[0] == keys[1] != keys[2]
