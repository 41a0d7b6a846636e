import json

import pytest

import gecrank
from gecrank.formats.m2 import write_m2
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.formats.text import write_lines

SOURCE, HALF, FIXED = "Owl hunts at a dusk .", "Owl hunts at dusk .", "An owl hunts at dusk ."
GOLD = [Sentence(SOURCE, (), (Annotation(0, (Edit(0, 1, "An owl"), Edit(3, 4, ""))),))] * 4
BASE, OTHER = [HALF, HALF, SOURCE, HALF], [HALF, FIXED, FIXED, HALF]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_m2(tmp_path / "gold.m2", GOLD)
    write_lines(tmp_path / "base.txt", BASE)
    write_lines(tmp_path / "other.txt", OTHER)
    return "base.txt", "other.txt", "--gold", "gold.m2"


@pytest.mark.parametrize("metric", ["m2", "errant", "gleu"])
def test_the_scores_are_those_of_evaluate(cli, files, metric):
    result = json.loads(cli("compare", metric, *files, "--json").out)
    base, other = (gecrank.evaluate(metric, text, gold=GOLD).value for text in (BASE, OTHER))
    assert [result[key]["value"] for key in ("base", "other", "difference")] == [
        base,
        other,
        other - base,
    ]
    assert result == gecrank.compare(metric, BASE, OTHER, gold=GOLD).as_dict()


def test_sentences_are_listed_by_their_effect_on_the_score():
    first, second = gecrank.compare("m2", BASE, OTHER, gold=GOLD, beta=1).sentences
    assert first == (3, pytest.approx(10 / 13 - 6 / 11), SOURCE, SOURCE, FIXED, 0, 1)
    assert second.sentence == 2


def test_people_see_percentages(cli, files):
    lines = cli("compare", "m2", *files, "--show", 1, "--confidence", 0.9).out.splitlines()
    assert lines[0].split() == ["hypothesis", "M2", "F0.5", "90%", "interval"]
    assert lines[1].split()[:3] == ["base", "base.txt", "75.00"]
    assert lines[3].split()[:2] == ["difference", "+18.75"]
    assert lines[5].endswith("samples:1000|confidence:0.9|seed:1")
    assert [line.split()[1] for line in lines if line.startswith("sentence")] == ["3"]


@pytest.mark.parametrize("option", ["--samples=0", "--confidence=95", "--seed=-1", "--show=-1"])
def test_a_bad_setting_is_named(cli, files, option):
    assert option[2 : option.index("=")] in cli("compare", "m2", *files, option).refusal()
