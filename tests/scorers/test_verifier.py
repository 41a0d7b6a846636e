import math
import shutil

import numpy as np
import pytest
import torch

from gecrank.edits.pool import pool_edits
from gecrank.formats.candidates import write_beams
from gecrank.formats.records import Beam, Candidate, Edit, Scores
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.settings import Job, Training
from gecrank.modeling.vocabulary import Vocabulary
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.verifier.dev_score import dev_score
from gecrank.scorers.verifier.examples import EDIT_TARGETS, examples
from gecrank.scorers.verifier.rows import Layout
from gecrank.scorers.verifier.scorer import HEADS, Verifier
from gecrank.scorers.verifier.settings import VerifierSettings
from gecrank.scorers.verifier.support import support
from tests import tiny


def train(folder, beams, model, updates=1, dev=(), start=None, **options):
    training = Training(max_updates=updates, update_examples=16, learning_rate=2e-3)
    settings = VerifierSettings(model=str(model), training=training, **options)
    (folder / "model").mkdir(parents=True)
    write_beams(folder / "train.parquet", beams)
    data = TrainingData([folder / "train.parquet"], dev, dev_score, start)
    Verifier.train(settings, data, Job(1, folder / "checkpoints"), folder / "model")
    return folder / "model"


def load(folder):
    return Verifier.load(folder, VerifierSettings(), "fp32")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("verifier"), tiny.model("roberta", window=24)
    return train(folder, tiny.beams(200), model, updates=60, dev=tiny.beams(20, seed=1))


def proposing(source, edits):
    return Beam(0, source, tuple(Candidate("", edits=(edit,)) for edit in edits))


def test_it_learns_which_edits_are_right(trained):
    test = tiny.beams(50, seed=2)
    scores = load(trained).score(test)
    assert dev_score(test, scores) > 0.95
    best = [beam.candidates[np.argmax(s.candidates)] for beam, s in zip(test, scores, strict=True)]
    right = [each.text == beam.references[0] for each, beam in zip(best, test, strict=True)]
    assert np.mean(right) > 0.85


def test_training_can_go_on_from_a_trained_verifier(trained, tmp_path):
    test = tiny.beams(50, seed=2)
    resumed = train(tmp_path, tiny.beams(16), "unused", start=trained)
    assert dev_score(test, load(resumed).score(test)) > 0.9


@pytest.mark.parametrize("repeats", [1, 12], ids=["one-window", "several-windows"])
def test_the_plain_logits_do_not_depend_on_other_edits_or_sentences(trained, repeats):
    verifier, source = load(trained), " ".join(["The owl see an bread"] * repeats)
    end = 5 * repeats
    edits = [Edit(0, 0, "The"), Edit(0, end, ""), Edit(2, 3, "sees"), Edit(3, 4, "")]
    edits += [Edit(end, end, "today ."), Edit(end - 1, end, "snow " * 200)]
    crowd = [Edit(1, 2, f"cat{number}") for number in range(150)]  # more than one row holds
    together, _ = verifier.score([proposing(source, edits + crowd), *tiny.beams(1)])
    assert len(together.edits) == len(edits + crowd)
    assert len({together.edits[edit.key] for edit in edits}) == len(edits)
    for edit in [*edits, crowd[-1]]:
        (alone,) = verifier.score([proposing(source, [edit])])
        found, expected = (each.edits[edit.key][:EDIT_TARGETS] for each in (alone, together))
        assert found == pytest.approx(expected, abs=1e-4)


def test_lists_with_no_edits_and_empty_sources_are_scored(trained):
    verifier, unchanged = load(trained), tiny.labelled_beam("The owl", ["The owl"])
    assert verifier.score([]) == []
    assert verifier.score([unchanged]) == [Scores((0.0,))]
    (scores,) = verifier.score([tiny.labelled_beam("", ["", "The owl"])])
    assert scores.candidates == (0, scores.edits[0, 0, "The owl"][0])
    assert math.isfinite(scores.candidates[1])


def test_a_branch_stands_where_its_edit_would():
    vocabulary = Vocabulary(tiny.model("bert"))
    edits = [Edit(0, 1, ""), Edit(2, 3, "likes the")]
    (row,) = Layout(vocabulary, 512, context=1).rows("The owl see bread", edits)
    pieces = [vocabulary.tokenizer.id_to_token(piece) for piece in row.pieces[:, 0]]
    assert " ".join(pieces) == "[CLS] The owl see bread [SEP] [CLS] owl owl likes the bread"
    assert row.pieces[:, 1].tolist() == [0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5]
    assert row.pieces[:, 3].tolist() == [0, 0, 0, 0, 0, 0, 1, 1, 2, 2, 2, 2]
    assert row.anchors[:, :6].tolist() == [[6, 7, 7, 0, 1, 2], [8, 9, 11, 2, 3, 4]]


def test_targets_tell_a_right_edit_from_a_part_and_a_half():
    texts = ["The owl sees water", "The owl sees bread", "The owl sees snow", "an owl see bread"]
    beam = tiny.labelled_beam("The owl see bread", texts, texts[:1])
    (example,) = examples(beam, Layout(Vocabulary(tiny.model("bert")), 512, 1))
    targets = example.parts[3].reshape(4, -1).astype(int).tolist()
    assert dict(zip((edit.correction for edit in pool_edits(beam)), targets, strict=True)) == {
        "sees water": [1, 1, 1, 1],
        "sees": [0, 0, 1, 1],
        "sees snow": [0, 0, 0, 1],
        "an": [0, 0, 0, 0],
    }


def test_support_uses_scores_or_else_ranks_and_counts_systems_alike():
    beam = tiny.labelled_beam("a b", ["x b", "a b", "x b"])  # log-probabilities -1, -2, -3

    def share(**fields):
        named = (
            c._replace(**{k: v[at] for k, v in fields.items()})
            for at, c in enumerate(beam.candidates)
        )
        return support(beam._replace(candidates=tuple(named)), pool_edits(beam))[0, 0]

    assert share() == pytest.approx(0.7553, abs=1e-4)
    assert share(log_prob=[-1, None, -3]) == pytest.approx(0.6928, abs=1e-4)
    assert share(system="pqr") == pytest.approx(2 / 3)


def test_frozen_layers_keep_their_weights(tmp_path):
    model = tiny.model("bert")
    before, after = map(Encoder.load, (model, train(tmp_path, tiny.beams(16), model, frozen=0.5)))
    assert torch.equal(before.words.weight, after.words.weight)
    pairs = zip(before.layers, after.layers, strict=True)
    assert [torch.equal(old.up.weight, new.up.weight) for old, new in pairs] == [True, False]


def test_dev_score_is_average_precision():
    beam = tiny.labelled_beam("a b c d e", ["x b c d e"], ["x b c d z"])
    logits = {(0, 1, "x"): (3.0,), (2, 3, "y"): (2.0,), (4, 5, "z"): (1.0,)}
    assert dev_score([beam], [Scores((0.0,), edits=logits)]) == pytest.approx((1 + 2 / 3) / 2)
    assert dev_score([beam], [Scores((0.0,))]) == 0


def test_training_refuses_a_vocabulary_that_cannot_spell_the_corpus(tmp_path):
    right = ["Сова бачить хліб"]
    beams = [tiny.labelled_beam("Сова бачить хліба", right, right, at) for at in range(3)]
    with pytest.raises(InputError, match="cannot spell"):
        train(tmp_path, beams, tiny.model("bert", alphabet=tiny.LATIN))


def test_training_refuses_candidates_without_gold(tmp_path):
    with pytest.raises(InputError, match="no gold"):
        train(tmp_path, [tiny.labelled_beam("The owl", ["The owls"])], tiny.model("bert"))


def test_a_folder_without_heads_is_refused(trained, tmp_path):
    shutil.copytree(trained, tmp_path / "copy", ignore=shutil.ignore_patterns(HEADS))
    with pytest.raises(InputError, match=HEADS):
        load(tmp_path / "copy")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_bf16_on_a_gpu_agrees_with_fp32(trained):
    test = tiny.beams(20, seed=2)
    exact, quick = (Verifier.load(trained, VerifierSettings(), p) for p in ("fp32", "bf16"))
    for one, other in zip(exact.score(test), quick.score(test), strict=True):
        assert one.candidates == pytest.approx(other.candidates, abs=0.5)
