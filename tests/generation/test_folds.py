import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Sentence
from gecrank.generation.folds import held_out_keys, sentence_key
from gecrank.runtime.errors import InputError
from tests.generation import correctors

NUMBERS = st.integers(0, 40).map(str)


def folds_of(sentences, folds):
    held_out = [set(held_out_keys(sentences, fold, folds).tolist()) for fold in range(folds)]
    keys = [sentence_key(sentence.source) for sentence in sentences]
    return [[fold for fold in range(folds) if key in held_out[fold]] for key in keys]


@given(st.lists(st.tuples(NUMBERS, st.lists(NUMBERS, min_size=1, max_size=2)), max_size=30))
def test_no_text_is_in_two_folds_whatever_the_order(pairs):
    sentences = [Sentence(source, tuple(references)) for source, references in pairs]
    found, fold_of_text = folds_of(sentences, 3), {}
    for sentence, (fold,) in zip(sentences, found, strict=True):
        for text in (sentence.source, *sentence.references):
            assert fold_of_text.setdefault(text, fold) == fold
    assert folds_of(sentences[::-1], 3) == found[::-1]


def test_folds_are_even_though_sources_share_references():
    sentences = [Sentence(f"source {n}", (f"reference {n // 4}",)) for n in range(4000)]
    assert 0.45 < folds_of(sentences, 2).count([0]) / 4000 < 0.55


def test_case_and_spacing_do_not_make_a_new_sentence():
    assert sentence_key("Do n't go .") == sentence_key("don't go.") != sentence_key("Do go .")


@pytest.mark.parametrize("hold_out", [(2, 2), (-1, 2), (0, 1)])
def test_an_impossible_fold_is_refused(hold_out):
    with pytest.raises(InputError, match="cannot hold out"):
        held_out_keys([], *hold_out)


@pytest.fixture(scope="module")
def memorisers():
    """Pairs that can only be learnt by heart, and a model for each of two folds."""
    sources = ["owl", "fox", "cat", "dog", "girl", "boy", "see", "like"]
    references = ["bread", "water", "music", "snow", "today", "is", "are", "of"]
    corpus = [Sentence(a, (b,)) for a, b in zip(sources, references, strict=True)]
    return corpus, [correctors.train("t5", corpus, 60, (fold, 2)) for fold in range(2)]


def test_no_model_decodes_what_it_was_trained_on(memorisers, cli, tmp_path):
    corpus, (first, second) = memorisers
    source, out = tmp_path / "source.txt", tmp_path / "out.parquet"
    source.write_text("".join(f"{sentence.source}\n" for sentence in corpus))

    def recalled(*models):
        options = [word for model in models for word in ("--model", model)]
        assert cli("generate", source, *options, "-k", 1, "--out", out).status == 0
        pairs = zip(corpus, read_beams(out), strict=True)
        return sum(beam.candidates[0].text in sentence.references for sentence, beam in pairs)

    assert recalled(first) + recalled(second) == len(corpus)
    assert recalled(first, second) == recalled(second, first) == 0


def test_models_that_are_not_a_set_of_folds_are_refused(memorisers, cli, tmp_path):
    first = memorisers[1][0]
    (tmp_path / "source.txt").write_text("owl\n")
    models = ("--model", first, "--model", first)
    outcome = cli("generate", tmp_path / "source.txt", *models, "--out", tmp_path / "out.parquet")
    assert "one for each fold; these hold out 0/2, 0/2" in outcome.refusal()
