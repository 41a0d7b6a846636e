import json
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from gecrank.edits import batch, extract
from gecrank.edits.apply import apply_edits
from gecrank.edits.extract import Pair, make_extractor
from gecrank.edits.tokenize import tokenize
from gecrank.formats.records import Edit
from gecrank.runtime.errors import InputError
from tests.edits.samples import PAIRS, official, scrambled

MIXED = PAIRS + scrambled(120, seed=1)


def test_hand_worked_edits():
    pair = "Otter swim in the the rivver .", "The otter swims in the river ."
    assert make_extractor().extract([pair]) == [
        (
            Edit(0, 1, "The otter", "M:DET"),
            Edit(1, 2, "swims", "R:VERB:SVA"),
            Edit(3, 4, "", "U:DET"),
            Edit(5, 6, "river", "R:SPELL"),
        )
    ]


def test_edits_and_types_are_errants(errant):
    assert make_extractor().extract(MIXED) == [official(errant, *pair) for pair in MIXED]


@pytest.mark.parametrize(
    ("lev", "merge"),
    [(True, "rules"), (False, "all-split"), (False, "all-merge"), (False, "all-equal")],
)
def test_options_are_errants(errant, lev, merge):
    found = make_extractor(levenshtein=lev, merge=merge).extract(PAIRS)
    assert found == [official(errant, *pair, lev, merge) for pair in PAIRS]


def test_running_text_is_errants(errant):
    pairs = [
        ("I cant believe its gonna rain,again.", "I can't believe it's going to rain again."),
        ("The well known U.S. firm dont pay (much).", "The well-known US firm doesn't pay much."),
        ("We won't go", "We wo n't go!"),
    ]
    found = make_extractor(tokenize=True).extract(pairs)
    assert found == [official(errant, *pair, tokenize=True) for pair in pairs]


def test_analyses_are_spacys(errant):
    from gecrank.edits.english.readings import readings_of

    texts = [text for pair in MIXED for text in pair]
    for text, analysis in zip(texts, batch._parse([t.split() for t in texts]), strict=True):
        doc = errant.parse(text)
        assert analysis.readings == readings_of(doc)
        assert analysis.heads() == [token.head.i for token in doc]


def test_rounding_is_far_below_the_safe_margin(errant):
    from gecrank.edits.english.pipeline import SAFE_MARGIN

    pipeline = batch._pipeline()
    doc = errant.parse(" ".join(source for source, _ in PAIRS))
    vectors, rows = pipeline.encoder(doc, np.arange(len(doc)), np.array([len(doc)]))
    assert np.abs(vectors[rows] - doc.tensor).max() < SAFE_MARGIN / 50


def test_a_near_tie_is_left_to_spacy(errant, monkeypatch):
    pipeline = batch._pipeline()
    # Without these weights every tag ties, and any tag of ours would be wrong.
    monkeypatch.setattr(pipeline, "tag_weights", pipeline.tag_weights * 0)
    monkeypatch.setattr(pipeline, "tag_bias", pipeline.tag_bias * 0)
    assert make_extractor().extract(PAIRS) == [official(errant, *pair) for pair in PAIRS]


def test_untyped_edits_have_the_same_spans():
    typed = make_extractor().extract(MIXED)
    untyped = [tuple(edit._replace(type="") for edit in edits) for edits in typed]
    assert make_extractor().extract(MIXED, typed=False) == untyped


@pytest.mark.parametrize("language", ["en", "de"])
def test_edits_rebuild_the_target(language):
    for (source, target), edits in zip(MIXED, make_extractor(language).extract(MIXED), strict=True):
        assert apply_edits(source, edits, literal=True) == target


def test_batches_and_processes_change_nothing(monkeypatch):
    expected = make_extractor().extract(MIXED)
    monkeypatch.setattr(extract, "BATCH_CHARACTERS", 500)
    monkeypatch.setattr(extract, "BATCHES_PER_WORKER", 2)
    assert make_extractor().extract(MIXED) == expected
    assert make_extractor(threads=2).extract(MIXED) == expected


def test_reloading_the_model_changes_nothing(monkeypatch):
    expected, old = make_extractor().extract(PAIRS), batch._pipeline()
    monkeypatch.setattr(batch, "MAX_REMEMBERED", 0)
    assert make_extractor().extract(PAIRS) == expected
    assert batch._pipeline() is not old


def test_a_stream_reads_only_a_little_ahead(monkeypatch):
    monkeypatch.setattr(extract, "BATCH_CHARACTERS", 100)
    numbers = iter(range(10_000))
    groups = ((number, [Pair("ein Hunde", "ein Hund")]) for number in numbers)
    found = list(islice(make_extractor("de").stream(groups), 3))
    assert found == [(number, [(Edit(1, 2, "Hund"),)]) for number in range(3)]
    assert next(numbers) < 100


def test_a_looping_candidate_is_errants(errant):
    pair = "The tide turn at noon and boats leaves", "The tide turns" + " and the boat" * 25 + " ."
    assert make_extractor().extract([pair]) == [official(errant, *pair)]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        pytest.param("The tide turn slowly .", "The tide turns" + " and so" * 1000, id="loop"),
        pytest.param(
            " ".join(map(str, range(600))), " ".join(["gull", "cries"] * 300), id="unrelated"
        ),
    ],
)
def test_pairs_that_would_take_errant_hours_finish(source, target):
    (edits,) = make_extractor().extract([(source, target)])
    assert apply_edits(source, edits) == target


def test_a_sentence_past_the_limit_is_refused():
    with pytest.raises(InputError, match="5,001 tokens"):
        make_extractor().extract([("a", "a " * 5001)])


def test_other_languages_get_untyped_edits():
    german = (
        "Ich habe gestern ein Buch gelest weil es regnete",
        "Ich habe gestern ein Buch gelesen , weil es regnete .",
    )
    ukrainian = "Ми пішли в магазин по за хлібом", "Ми пішли до магазину за хлібом"
    assert make_extractor("de").extract([german]) == [
        (Edit(5, 6, "gelesen"), Edit(6, 6, ","), Edit(9, 9, "."))
    ]
    assert make_extractor("uk").extract([ukrainian]) == [
        (Edit(2, 3, "до"), Edit(3, 4, "магазину"), Edit(4, 5, ""))
    ]


def test_libraries_load_only_when_needed():
    script = """
import sys
from gecrank.edits.extract import make_extractor
def loaded(): print(sorted({"numpy", "spacy", "torch"} & sys.modules.keys()))
english = make_extractor()
english.signature, loaded()
make_extractor("de").extract([("a b c", "x b y")])
english.extract([("Owls hunts .", "Owls hunt .")], typed=False), loaded()
english.extract([("Owls hunts .", "Owls hunt .")]), loaded()
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert printed.stdout.splitlines() == ["[]", "['numpy']", "['numpy', 'spacy']"]


def test_signatures_name_what_decides_the_edits():
    assert make_extractor("en-GB", threads=4).signature == (
        "language:en|edits:errant-3.0.2|tagger:en_core_web_sm-3.8.0"
    )
    assert make_extractor("DE", levenshtein=True, merge="all-split").signature == (
        "language:de|edits:untyped|lev:yes|merge:all-split"
    )


@pytest.mark.parametrize("options", [{"language": "English"}, {"threads": 0}, {"merge": "all"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        make_extractor(**options)


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("en", " It isn't\u00a0far,  is it? ", "It is n't far , is it ?"),
        ("de", "Er kommt z.B. morgen, oder?", "Er kommt z.B. morgen , oder ?"),
        ("uk", "Привіт, світе!", "Привіт , світе !"),
        ("mi", "Kia ora, e hoa!", "Kia ora , e hoa !"),  # spaCy has no rules for Māori
    ],
)
def test_tokenize(language, text, tokens):
    assert tokenize([text, ""], language) == [tokens, ""]


def test_real_candidates_are_errants(errant, data):
    with (data / "nbest/t5-base/wi-dev.jsonl").open(encoding="utf-8") as lines:
        beams = [json.loads(line) for line in islice(lines, 0, None, 60)]
    pairs = [(beam["source"], each["text"]) for beam in beams for each in beam["candidates"]]
    assert make_extractor().extract(pairs) == [official(errant, *pair) for pair in pairs]


def test_leaving_out_the_tokenizer_changes_no_words_features(errant):
    from spacy.tokens import Doc

    words = [lexeme.text for lexeme in errant.nlp.vocab]
    features = ["NORM", "PREFIX", "SUFFIX", "SHAPE", "IS_SPACE", "LOWER"]
    ours, theirs = (Doc(nlp.vocab, words) for nlp in (batch._pipeline().nlp, errant.nlp))
    assert len(words) > 500
    assert np.array_equal(ours.to_array(features), theirs.to_array(features))
