"""Files of each format version still open. Their text is the demo's, and model-written."""

from pathlib import Path

import pytest

import gecrank
from gecrank.formats.candidates import read_beams
from gecrank.formats.corpus import read_corpus
from gecrank.formats.results import read_results
from gecrank.formats.text import read_sentences
from gecrank.formats.version import FORMAT_VERSION
from gecrank.pipeline.layers import model_settings
from gecrank.pipeline.model import ModelManifest
from gecrank.pipeline.stored import StoredScores


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request):
    return Path(__file__).parent / "stored" / str(request.param)


def test_a_system_corrects_as_it_did(stored, cli, tmp_path):
    cli(
        "rerank",
        stored / "labelled.parquet",
        "--system",
        stored / "system",
        "--out",
        tmp_path / "o",
    )
    assert read_sentences(tmp_path / "o") == read_sentences(stored / "output.txt")


def test_candidates_agree_with_their_corpus_and_scores(stored):
    beams = list(read_beams(stored / "labelled.parquet"))
    corpus = list(read_corpus(stored / "corpus.parquet"))
    assert [(b.source, b.annotations) for b in beams] == [(s.source, s.annotations) for s in corpus]
    scores = StoredScores([stored / "scores.parquet"]).take(beams)
    assert len(beams) == 120
    for beam, scored in zip(beams, scores, strict=True):
        assert len(scored.candidates) == len(beam.candidates)
        assert set(scored.edits) == {edit.key for each in beam.candidates for edit in each.edits}


def test_metrics_agree_with_the_output(stored):
    rows = {
        (r["system"], r["split"], r["metric"]): r for r in read_results(stored / "metrics.parquet")
    }
    score = gecrank.evaluate("m2", stored / "output.txt", gold=stored / "corpus.parquet")
    assert rows["consensus", "demo-test", "m2"]["value"] == pytest.approx(score.f)


def test_the_settings_of_every_kind_of_scorer_are_understood(stored):
    manifests = list(map(ModelManifest.read, (stored / "scorers").iterdir()))
    assert len(manifests) == 10
    for manifest in manifests:
        settings = model_settings(manifest.kind, manifest.settings, where=manifest.kind)
        assert manifest.settings.keys() <= settings.model_dump().keys()
