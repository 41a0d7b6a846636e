import json
import subprocess
import sys

import pytest

import gecrank
from gecrank.formats.corpus import write_corpus
from gecrank.formats.m2 import read_m2
from gecrank.formats.records import Sentence
from gecrank.formats.text import write_lines
from gecrank.runtime.errors import InputError


@pytest.fixture
def run(cli, cases, monkeypatch):
    """Runs `evaluate` in a case's folder."""

    def run(case, command):
        monkeypatch.chdir(cases / case)
        return cli("evaluate", *command.split())

    return run


@pytest.mark.parametrize(
    ("case", "command", "counts", "f"),
    [
        ("bpe-markers", "m2 top1.txt", (2, 0, 0), 1),
        ("crlf-bom", "m2 hyp.txt", (3, 0, 0), 1),
        ("crlf-bom", "errant hyp.txt", (3, 0, 0), 1),
        ("deletion-type-with-text", "m2 hyp.txt", (1, 0, 0), 1),
        ("errant-duplicate-edit", "errant hyp.m2", (2, 0, 2), 0.8333),
        ("errant-duplicate-edit", "m2 hyp.txt", (1, 0, 3), 0.625),
        ("errant-duplicate-edit", "m2 hyp.m2", (1, 0, 3), 0.625),
        ("errant-duplicate-edit", "m2 hyp.txt --beta 1", (1, 0, 3), 0.4),
        ("fairseq-unk", "m2 hyp.txt", (1, 1, 0), 0.5556),
        ("m2-repeated-text", "m2 hyp.txt", (1, 1, 0), 0.5556),
        ("m2-versus-errant", "m2 hyp.txt", (1, 0, 0), 1),
        ("m2-versus-errant", "m2 hyp.txt --max_unchanged_words 0", (0, 1, 1), 0),
        ("m2-versus-errant", "errant hyp.m2", (0, 1, 1), 0),
        ("missing-annotator", "m2 hyp.txt", (1, 0, 1), 0.8333),
        ("no-edits-proposed", "m2 hyp.txt", (0, 0, 3), 0),
        ("pipes-in-token", "m2 hyp.txt", (1, 0, 0), 1),
        ("untokenised-hypothesis", "m2 hyp_tokenised.txt", (2, 0, 0), 1),
        ("untokenised-hypothesis", "m2 hyp.txt --tokenize", (2, 0, 0), 1),
        ("untokenised-hypothesis", "m2 hyp.txt --as-is", (1, 3, 1), 0.2778),
        ("very-long-sentence", "m2 hyp.txt", (1, 0, 0), 1),
    ],
)
def test_cases(run, case, command, counts, f):
    score = json.loads(run(case, f"{command} --gold gold.m2 --json").out)
    assert (score["tp"], score["fp"], score["fn"], round(score["f"], 4)) == (*counts, f)


def test_gleu_is_the_variant_for_corrections(run):
    outcome = run("gleu-variant", "gleu hyp.txt --source source.txt --ref ref0.txt --json")
    assert json.loads(outcome.out)["gleu"] == pytest.approx((1 / 18) ** 0.25)


def test_json_has_fractions_and_a_signature(run):
    assert json.loads(run("no-edits-proposed", "m2 hyp.txt --gold gold.m2 --json").out) == {
        **{"tp": 0, "fp": 0, "fn": 3, "precision": 1, "recall": 0, "f": 0},
        "signature": "metric:m2|beta:0.5|max_unchanged:2|whitespace_casing:counted|language:en"
        f"|gecrank:{gecrank.__version__}",
    }


def test_several_hypotheses_make_one_table_that_names_its_metric(run):
    command = "m2 hyp.txt source.txt --gold gold.m2"
    assert run("missing-annotator", command).out.splitlines()[:3] == [
        "hypothesis  TP  FP  FN       P      R  M2 F0.5",
        "hyp.txt      1   0   1  100.00  50.00    83.33",
        "source.txt   0   0   2  100.00   0.00     0.00",
    ]
    objects = map(json.loads, run("missing-annotator", f"{command} --json").out.splitlines())
    assert [(one["hypothesis"], one["tp"]) for one in objects] == [
        ("hyp.txt", 1),
        ("source.txt", 0),
    ]


def test_sentences_and_categories_are_listed(run):
    outcome = run(
        "errant-duplicate-edit", "errant hyp.m2 --gold gold.m2 --sentences --categories 2"
    )
    rows = [" ".join(line.split()) for line in outcome.out.splitlines()]
    assert "hyp.m2 1 0 2 0 2 83.33" in rows
    assert "hyp.m2 ADJ 0 0 2 100.00 0.00 0.00" in rows
    outcome = run("gleu-variant", "gleu hyp.txt --source source.txt --ref ref0.txt --sentences")
    assert outcome.out.splitlines()[1].split() == ["hyp.txt", "1", "48.55"]


@pytest.mark.parametrize("metric", ["m2", "errant", "gleu"])
@pytest.mark.parametrize("gold", ["--gold gold.m2", "--source source.txt --ref ref0.txt"])
def test_a_short_file_is_refused_before_any_is_scored(run, metric, gold):
    line = run("line-count-mismatch", f"{metric} source.txt hyp.txt {gold}").refusal()
    assert line == f"gecrank: hyp.txt has 2 sentences, but {gold.split()[1]} has 3"


@pytest.mark.parametrize(
    ("case", "command", "cause"),
    [
        ("pipes-in-token", "m2 hyp.txt --gold ambiguous.m2", "ambiguous.m2, line 2"),
        ("line-count-mismatch", "gleu ref0.txt --source source.txt --ref hyp.txt", "hyp.txt has 2"),
        ("m2-versus-errant", "errant ../errant-duplicate-edit/hyp.m2 --gold gold.m2", "source of"),
        ("m2-versus-errant", "m2 gold.m2 --gold hyp.txt", "hyp.txt, line 1: not M2"),
        ("m2-versus-errant", "gleu hyp.txt --source source.txt --ref gold.m2", "pass it as --gold"),
        ("m2-versus-errant", "m2 hyp.txt", "give either --gold"),
        ("m2-versus-errant", "m2 absent.txt --gold gold.m2", "absent.txt: No such file"),
        ("m2-versus-errant", "m2 hyp.txt --gold /dev/null", "holds no sentences"),
        ("m2-versus-errant", "m2 hyp.txt --gold gold.m2 --beta nan", "beta must be"),
        ("m2-versus-errant", "m2 hyp.txt --gold gold.m2 --max-unchanged-words -1", "from 0"),
        ("m2-versus-errant", "m2 hyp.txt --gold gold.m2 --tokenize --as-is", "not both"),
        ("m2-versus-errant", "gleu hyp.txt --gold gold.m2 --beta 1", "--beta"),
    ],
)
def test_bad_input_gets_one_line(run, case, command, cause):
    assert cause in run(case, command).refusal()


@pytest.mark.parametrize("metric", ["m2", "errant", "gleu"])
def test_untokenised_text_is_refused_with_both_ways_out(run, metric):
    line = run("untokenised-hypothesis", f"{metric} hyp.txt --gold gold.m2").refusal()
    assert all(part in line for part in ("hyp.txt", "not tokenised", "--tokenize", "--as-is"))


@pytest.mark.parametrize(
    ("source", "text", "cause"),
    [
        ("Owls hunt .", "Owls hunt.", "not tokenised"),
        ("Owls do n't sleep", "Owls don't sleep", "not tokenised"),
        ("Owls hunt.", "Owls hunt .", "while the source is not"),
        ("Owls hunt .", "Ow@@ ls hunt .", "subword markers"),
        ("Owls hunt .", "▁Ow ls ▁hunt ▁.", "subword markers"),
    ],
)
def test_a_fifth_of_the_lines_may_be_split_otherwise(source, text, cause):
    gold = [Sentence(source)] * 5
    assert gecrank.evaluate("m2", [text, *[source] * 4], gold=gold).fp == 1
    with pytest.raises(InputError, match=f"line 2: 2 of 5 lines .*{cause}"):
        gecrank.evaluate("m2", [source, text, text, source, source], gold=gold)


def test_an_abbreviation_is_not_an_attached_full_stop():
    assert (
        gecrank.evaluate("m2", ["Dr. Lee , Mr. Roe ."], gold=[Sentence("Dr Lee , Mr. Roe .")]).fp
        == 1
    )


def test_tokenising_keeps_the_sources_compounds_whole():
    gold = [Sentence("We met face-to-face , twice .")]
    assert gecrank.evaluate("m2", ["We met face-to-face, twice."], gold=gold, tokenize=True).fp == 0


def test_an_unknown_word_mark_is_reported(run, caplog):
    run("fairseq-unk", "m2 hyp.txt --gold gold.m2")
    assert "hyp.txt, line 1: <unk>" in caplog.text


def test_edits_are_recognised_under_any_name(cases, tmp_path):
    case, renamed = cases / "errant-duplicate-edit", tmp_path / "edits.out"
    renamed.write_bytes((case / "hyp.m2").read_bytes())
    assert gecrank.evaluate("errant", renamed, gold=case / "gold.m2")[:3] == (2, 0, 2)


def test_blank_lines_after_the_last_sentence_are_no_sentences(cases, tmp_path):
    case = cases / "missing-annotator"
    write_lines(tmp_path / "hyp.txt", [(case / "hyp.txt").read_text(), ""])
    assert gecrank.evaluate("m2", tmp_path / "hyp.txt", gold=case / "gold.m2")[:3] == (1, 0, 1)


def test_gold_may_be_a_corpus_table(cases, tmp_path):
    case, table = cases / "missing-annotator", tmp_path / "corpus.parquet"
    write_corpus(table, read_m2(case / "gold.m2"))
    assert gecrank.evaluate("m2", case / "hyp.txt", gold=table)[:3] == (1, 0, 1)
    write_corpus(table, [Sentence("a")] * 3)
    with pytest.raises(InputError, match="no gold"):
        gecrank.evaluate("m2", case / "hyp.txt", gold=table)


@pytest.mark.parametrize(
    ("metric", "hypothesis", "options", "cause"),
    [
        ("bleu", ["a"], {}, "unknown metric 'bleu'"),
        ("m2", ["a"], {"betta": 1}, "no option betta"),
        ("errant", ["a"], {"mode": "ds"}, "unknown mode"),
        ("gleu", ["a"], {"categories": 3}, "no error categories"),
        ("m2", [["a"]], {}, "list of strings"),
        ("m2", ["a " * 5001], {}, "the limit is 5,000"),
    ],
)
def test_python_callers_get_input_errors(metric, hypothesis, options, cause):
    with pytest.raises(InputError, match=cause):
        gecrank.evaluate(metric, hypothesis, gold=[Sentence("a")], **options)


def test_scoring_loads_no_heavy_library(cases):
    script = """
import sys
from gecrank.cli.main import main
for command in "m2 hyp.txt", "errant hyp.m2", "gleu hyp.txt":
    assert main(["evaluate", *command.split(), "--gold", "gold.m2"]) == 0
assert not {"numpy", "pyarrow", "pydantic", "spacy", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=cases / "m2-versus-errant", check=True)
