"""BERT-LM, BERT-GED, BERT-QE, the RoBERTa reranker and right-to-left rescoring."""

import math
import shutil

import numpy as np
import pytest
import torch

from gecrank import InputError
from gecrank.formats.candidates import write_beams
from gecrank.formats.records import Beam, Candidate, Scores
from gecrank.modeling import pretrained
from gecrank.modeling.devices import for_scoring
from gecrank.modeling.history import read_history
from gecrank.modeling.settings import Job
from gecrank.pipeline.layers import model_settings
from gecrank.pipeline.model import Model
from gecrank.pipeline.train_scorer import train
from gecrank.scorers import token_metrics
from gecrank.scorers.baselines import targets
from gecrank.scorers.baselines.classifiers import Detector, Estimator
from gecrank.scorers.baselines.masked import Reranker
from gecrank.selectors.base import Scored
from gecrank.selectors.rescore import Rescore
from tests import tiny

# Each system's kind, tiny model, updates and settings.
SYSTEMS = {
    "bert-lm": ("bert-lm", "bert", 0, {}),
    "bert-gqe": ("bert-qe", "bert", 80, {"target": "grammaticality"}),
    "bert-qe": ("bert-qe", "bert", 120, {}),
    "bert-ged-src": ("bert-ged", "bert", 60, {"sides": "source"}),
    "bert-ged-hyp": ("bert-ged", "electra", 60, {"sides": "hypothesis"}),
    "bert-ged-joint": ("bert-ged", "roberta", 60, {}),
    "roberta": ("roberta", "roberta", 150, {"mask_rate": 0.3}),
    "roberta-negatives": ("roberta", "bert", 150, {"mask_rate": 0.3, "negatives": 1}),
    "r2l": ("r2l", "t5", 60, {"models": 2, "max_pieces": 16}),
}
LONG = "The owl sees bread in the snow . " * 12
AWKWARD = [
    tiny.labelled_beam("The fox see snow .", ["", "The fox sees snow .", "The fox sees snow ."]),
    tiny.labelled_beam("", ["", "."]),
    tiny.labelled_beam("[SEP] <mask> \u200b wombat", ["[MASK] </s> wombats"]),
    tiny.labelled_beam(LONG + "cat", [LONG + "cats", "owl", LONG + "dog"]),
    tiny.labelled_beam("owl", [LONG + "x" * 70]),
]


def fit(folder, kind, beams=(), dev=(), start=None, **settings):
    paths = {"train": [], "dev": []}
    for name, some in ("train", beams), ("dev", dev):
        if some:
            paths[name].append(folder / f"{name}.parquet")
            write_beams(*paths[name], some)
    parsed, job = model_settings(kind, settings, where=kind), Job(1, folder / "checkpoints")
    train(kind, parsed, paths["train"], paths["dev"], "m2", "en", job, folder / "model", start)
    return folder / "model"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folders = {}

    def folder_of(system):
        if system not in folders:
            kind, family, updates, settings = SYSTEMS[system]
            settings = {**settings, "model": str(tiny.model(family, dropout=0.0, window=32))}
            if updates:
                rates = {"learning_rate": 0.005, "update_examples": 16, "precision": "fp32"}
                settings["training"] = {"max_updates": updates, **rates}
            data = (tiny.beams(400), tiny.beams(10, seed=2)) if updates else ()
            folders[system] = fit(tmp_path_factory.mktemp(system), kind, *data, **settings)
        return folders[system]

    return folder_of


def flat(scores):
    tokens = (*scores.source_tokens, *scores.text_tokens)
    return [*scores.candidates, *(value for text in tokens for value in text), scores.source or 0]


@pytest.mark.parametrize("system", list(SYSTEMS)[1:])
def test_it_learns_to_pick_the_correction(trained, system):
    beams = tiny.beams(60, seed=1)
    scores = Model(trained(system)).score(beams)
    picked = [
        targets.sentence_f(beam)[np.argmax(scored.candidates)] == 1
        for beam, scored in zip(beams, scores, strict=True)
    ]
    assert np.mean(picked) >= 0.9


@pytest.mark.parametrize("system", SYSTEMS)
def test_scores_are_finite_and_ignore_company_and_place(trained, system, tmp_path):
    beams = [*AWKWARD, *tiny.beams(3)]
    together = Model(trained(system)).score(beams)
    moved = Model(shutil.copytree(trained(system), tmp_path / "moved"))
    for beam, scores in zip(beams, together, strict=True):
        assert len(scores.candidates) == len(beam.candidates)
        assert all(map(math.isfinite, flat(scores)))
        assert flat(scores) == pytest.approx(flat(moved.score([beam])[0]), rel=1e-4, abs=1e-5)
    assert together[0].candidates[1] == together[0].candidates[2]
    assert together[3].candidates[0] != together[3].candidates[2]  # they differ at the very end


@pytest.mark.parametrize("system", SYSTEMS)
def test_bf16_stays_close(trained, system):
    full, half = (Model(trained(system), each).score(tiny.beams(4)) for each in ("fp32", "bf16"))
    for ours, theirs in zip(full, half, strict=True):
        assert flat(ours) == pytest.approx(flat(theirs), rel=0.1, abs=0.1)


@pytest.mark.parametrize(
    ("system", "sides"),
    [
        ("bert-ged-src", {"source", "hypothesis"}),
        ("bert-ged-hyp", {"hypothesis"}),
        ("bert-ged-joint", {"source", "hypothesis"}),
    ],
)
def test_a_detector_rates_each_token_of_its_sides(trained, system, sides):
    model, beams = Model(trained(system)), tiny.beams(40, seed=1)
    for side in sides:
        assert token_metrics.detection(beams, model.score(beams), side).f > 0.9
    for beam, scores in zip(AWKWARD, model.score(AWKWARD), strict=True):
        sizes = [len(each.text.split()) + 1 for each in beam.candidates]
        assert list(map(len, scores.text_tokens)) == sizes
        assert scores.candidates == pytest.approx(list(map(np.mean, scores.text_tokens)))
        wanted = [len(beam.source.split()) + 1] * len(sizes) * ("source" in sides)
        assert list(map(len, scores.source_tokens)) == wanted


@pytest.mark.parametrize("system", ["bert-lm", "bert-gqe", "bert-ged-src"])
def test_lone_scorers_rate_the_source_as_they_would_a_candidate(trained, system):
    texts = "The owl see bread .", "The cat sees snow ."
    beams = [tiny.labelled_beam(source, texts) for source in texts]
    first, second = Model(trained(system)).score(beams)
    assert first.candidates == second.candidates == (first.source, second.source)


def reference_log_probs(folder, ids, places, segments=None):
    model = pretrained.load_model(folder, "AutoModelForMaskedLM")
    rows = torch.tensor([ids] * len(places))
    rows[range(len(places)), places] = 4  # the mask, in both tiny vocabularies
    types = {"token_type_ids": torch.tensor([segments] * len(places))} if segments else {}
    with torch.no_grad():
        log_probs = model(rows, **types).logits.log_softmax(-1)
    return log_probs[range(len(places)), places, [ids[place] for place in places]]


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_bert_lm_is_minus_the_perplexity_under_transformers(tmp_path, family):
    model, text = Model(fit(tmp_path, "bert-lm", model=str(tiny.model(family)))), "The emu sees ."
    opening, closing = model.scorer.vocabulary.frame
    ids = [opening, *model.scorer.vocabulary.pieces(text), closing]
    log_probs = reference_log_probs(tiny.model(family), ids, range(1, len(ids) - 1))
    (scores,) = model.score([tiny.labelled_beam("owl", [text, ""])])
    assert scores.candidates[0] == pytest.approx(-math.exp(-log_probs.mean()), rel=1e-4)
    assert scores.candidates[1] < scores.candidates[0]


def untrained(scorer, kind, family="bert", **settings):
    start = pretrained.resolve(tiny.model(family, window=32))
    made = scorer(start.folder, model_settings(kind, settings, where=kind), for_scoring("fp32"))
    made.start_head(start)
    made.model.to(made.compute.device)
    return made


def test_the_reranker_masks_only_the_candidate():
    scorer = untrained(Reranker, "roberta")
    source, text = map(scorer.vocabulary.pieces, ("The owl see", "The owl sees ."))
    ids, segments = [2, *source, 3, *text, 3], [0] * 5 + [1] * 5
    log_probs = reference_log_probs(tiny.model("bert", window=32), ids, range(5, 9), segments)
    (scores,) = scorer.score([tiny.labelled_beam("The owl see", ["The owl sees ."])])
    assert scores.candidates[0] == pytest.approx(float(log_probs.mean()), rel=1e-4)


@pytest.mark.parametrize(("negatives", "gold"), [(0, [1]), (1, [1, 0]), (9, [1, 0, 0])])
def test_negatives_are_distinct_wrong_candidates(negatives, gold):
    beam = tiny.labelled_beam("owl", ["owls", "cat", "cat", "", "dog"], ["owls"])
    (example,) = untrained(Reranker, "roberta", negatives=negatives).examples(beam)
    assert list(example.parts[-1]) == gold


@pytest.mark.parametrize(
    ("scorer", "kind", "settings"),
    [
        (Detector, "bert-ged", {"sides": "source"}),
        (Detector, "bert-ged", {"sides": "both"}),
        (Estimator, "bert-qe", {}),
        (Reranker, "roberta", {"negatives": 2}),
    ],
)
def test_training_reads_awkward_sentences_in_windows(tmp_path, scorer, kind, settings):
    beams = [
        tiny.labelled_beam(beam.source, [each.text for each in beam.candidates], [LONG, ""], n)
        for n, beam in enumerate(AWKWARD)
    ]
    examples = [each for b in beams for each in untrained(scorer, kind, **settings).examples(b)]
    assert len(examples) > len(beams) and max(each.length for each in examples) <= 32
    model = str(tiny.model("bert", window=32))
    folder = fit(tmp_path, kind, beams, model=model, training={"epochs": 1}, **settings)
    assert all(map(math.isfinite, read_history(folder)[0].loss))


def test_a_model_without_a_masked_head_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no masked-language-model head"):
        fit(tmp_path, "bert-lm", model=str(tiny.model("electra")))
    assert not (tmp_path / "model").exists()


def test_only_scorers_that_learn_take_training_data(tmp_path):
    with pytest.raises(InputError, match="bert-lm learns nothing"):
        fit(tmp_path, "bert-lm", tiny.beams(2))
    with pytest.raises(InputError, match="bert-qe needs --train"):
        fit(tmp_path, "bert-qe")


def test_r2l_averages_its_models_on_reversed_pieces(trained):
    model, beam = Model(trained("r2l")), tiny.labelled_beam("The owl see", ["The owl sees ."])
    pieces = model.scorer.networks[0].codec.vocabulary.pieces
    source = torch.tensor([[*pieces("The owl see"), 1]])
    labels = torch.tensor([[*pieces(". sees owl The"), 1]])
    losses = [
        pretrained.load_model(model.folder / name, "AutoModelForSeq2SeqLM")(source, labels=labels)
        for name in ("model1", "model2")
    ]
    first, second = (each.loss.item() for each in losses)
    assert first != second
    assert model.score([beam])[0].candidates[0] == pytest.approx(-(first + second) / 2, rel=1e-4)


def test_rescore_adds_the_generators_score():
    candidates = Candidate("a", score=-0.1), Candidate("b", -1.0, 2), Candidate("c", score=-2.0)
    scores = {"r2l": Scores((-1.0, -0.3, -0.1))}  # the sums are -1.1, -0.8 and -2.1
    assert Rescore().select([Scored(Beam(0, "s", candidates), scores)])[0].text == "b"
    with pytest.raises(InputError, match="no score from its generator"):
        Rescore().select([Scored(Beam(0, "s", tuple(map(Candidate, "abc"))), scores)])


def test_sentence_f_takes_the_kindest_annotator():
    beam = tiny.labelled_beam("a b c d", ["x b y d", "a b c d", "a b c z"], ["x b c d", "a b c z"])
    assert targets.sentence_f(beam) == pytest.approx([1.25 / 2.25, 0, 1])
    assert targets.dev_score([beam], [Scores((-1.25, 0.0, -2.25))]) == pytest.approx(-1)
