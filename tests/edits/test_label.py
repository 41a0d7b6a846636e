import pytest

from gecrank.edits.apply import apply_edits, with_references
from gecrank.edits.label import label_beams, token_labels
from gecrank.formats.candidates import read_beams, write_beams
from gecrank.formats.corpus import write_corpus
from gecrank.formats.m2 import read_m2
from gecrank.formats.records import Annotation, Beam, Candidate, Edit, Sentence
from gecrank.formats.text import read_sentences, write_lines


def beams_of(sources, *columns):
    return [
        Beam(number, source, tuple(map(Candidate, texts)))
        for number, (source, *texts) in enumerate(zip(sources, *columns, strict=True))
    ]


@pytest.fixture
def ferry(cases):
    folder = cases / "missing-annotator"
    sources, texts = (read_sentences(folder / name) for name in ("source.txt", "hyp.txt"))
    return beams_of(sources, texts), folder / "gold.m2"


@pytest.fixture
def label(cli, tmp_path):
    """Runs the command; returns its beams, or its one line of refusal."""

    def run(beams, *options):
        write_beams(tmp_path / "in.parquet", beams)
        out = tmp_path / "out.parquet"
        out.unlink(missing_ok=True)
        outcome = cli("label", tmp_path / "in.parquet", *options, "--out", out)
        assert out.exists() == (outcome.status == 0)
        return outcome.refusal() if outcome.status else list(read_beams(out))

    return run


def test_token_labels_follow_the_paper():
    edits = (Edit(1, 2, "x"), Edit(9, 10, ""), Edit(12, 12, "."))
    labels = token_labels("w " * 12, edits)
    assert (len(labels), [at for at, label in enumerate(labels) if not label]) == (13, [1, 9, 12])
    assert token_labels("a b c", (Edit(0, 2, "x"),)) == (0, 0, 1, 1)
    assert token_labels("", (Edit(0, 0, "x"),)) == (0,)


def test_every_field_is_filled():
    beam = Beam(0, "She go home", (Candidate("She goes home", -1.0), Candidate("She go home .")))
    (found,) = label_beams([beam], [Sentence(beam.source, ("She goes home .", "She go home"))])
    verb, stop = Edit(1, 2, "goes", "R:VERB:SVA"), Edit(3, 3, ".", "M:PUNCT")
    assert found.reference_edits == ((verb, stop), ())
    assert found.annotations == (Annotation(0, (verb, stop)), Annotation(1, ()))
    assert found.source_labels == ((1, 0, 1, 0), (1, 1, 1, 1))
    assert found.candidates == (
        Candidate("She goes home", -1.0, edits=(verb,), labels=((1, 1, 1, 0), (1, 0, 1, 1))),
        Candidate("She go home .", edits=(stop,), labels=((1, 0, 1, 1, 1), (1, 1, 1, 0, 1))),
    )


def test_without_gold_only_edits_remain(ferry, label):
    beams, gold = ferry
    found = label(label(beams, "--gold", gold))
    assert found[0].candidates[0].edits == (Edit(2, 3, "leaves", "R:VERB:SVA"),)
    assert [(beam[3:], beam.candidates[0].labels) for beam in found] == [(((),) * 4, ())] * 3


def test_an_absent_annotator_gives_no_labels(ferry, label, tmp_path):
    beams, gold = ferry
    found = label(beams, "--gold", gold)
    assert [[each.annotator for each in beam.annotations] for beam in found] == [[0, 1], [1], [0]]
    assert found[1].references == ("The team is ready .",)
    assert found[1].source_labels == found[1].candidates[0].labels == ((1, 1, 0, 1, 1, 1),)
    assert found[2].source_labels == ((1,) * 6,)
    # Nor does the source that stands in for one in a corpus's columns.
    write_corpus(tmp_path / "corpus.parquet", with_references(read_m2(gold)))
    padded = label(beams, "--gold", tmp_path / "corpus.parquet")
    assert padded[:2] == found[:2]
    assert set(padded[2].source_labels) == set(found[2].source_labels)


def test_references_of_their_own_are_kept_beside_annotations():
    gold = Sentence("a b", ("a c", "a d", "a b"), (Annotation(7, (Edit(1, 2, "c", "X"),)),))
    (found,) = label_beams(beams_of(["a b"], ["a c"]), [gold], "de")
    assert found.gold == gold
    assert found.candidates[0].labels == ((1, 1, 1), (1, 0, 1), (1, 0, 1))


def test_adjacent_edits_are_all_labelled(cases, label):
    folder = cases / "label-adjacent-edits"
    sources = read_sentences(folder / "source.txt")
    (beam,) = label(beams_of(sources, sources), "--ref", folder / "ref0.txt")
    (labels,) = beam.source_labels
    assert labels[:3] + labels[5:] == (1, 1, 0, 1, 1, 1, 1)
    assert 0 in labels[3:5]
    assert [apply_edits(beam.source, beam.reference_edits[0])] == read_sentences(
        folder / "ref0.txt"
    )


def test_labels_cover_a_very_long_sentence(cases, label):
    folder = cases / "very-long-sentence"
    beams = beams_of(*(read_sentences(folder / name) for name in ("source.txt", "hyp.txt")))
    (beam,) = label(beams, "--gold", folder / "gold.m2")
    assert beam.source_labels == ((1,) * 604 + (0, 1, 1),)
    assert beam.candidates[0].labels == ((1,) * 607,)


def test_a_sample_needs_partial(ferry, label):
    beams, gold = ferry
    whole = label(beams, "--gold", gold)
    assert label(beams[::2], "--gold", gold, "--partial") == whole[::2]
    assert label(beams[1:2], "--gold", gold, "--partial") == whole[1:2]
    assert "sentence 1 is 'The ferry" in (line := label(beams[1:], "--gold", gold))
    assert "--partial" in line
    assert "has 3 sentences, but the candidates have 2" in label(beams[:2], "--gold", gold)
    assert "needs --gold" in label(beams, "--partial")


def test_gold_for_other_sentences_is_refused(ferry, label):
    beams, gold = ferry
    more = [*beams, beams[0]._replace(sentence_id=3), beams[0]._replace(sentence_id=4)]
    assert f"{gold}: has 3 sentences, but the candidates have 5" in label(more, "--gold", gold)
    assert "sentence_id 3" in label(more, "--gold", gold, "--partial")
    beams[1] = beams[1]._replace(source="The team are set .")
    assert label(beams, "--gold", gold).endswith(
        "sentence 2 is 'The team are ready .' here, but 'The team are set .' in the candidates"
    )


def test_ids_out_of_order_are_refused(ferry):
    beams, gold = ferry
    with pytest.raises(ValueError, match="out of order"):
        list(label_beams(beams[::-1], read_m2(gold), partial=True))


def test_reference_files_must_fit(cases, label, tmp_path):
    folder = cases / "line-count-mismatch"
    sources = read_sentences(folder / "source.txt")
    beams, short, full = beams_of(sources, sources), folder / "hyp.txt", folder / "ref0.txt"
    assert f"{short}: has 2 sentences, but the candidates have 3" in label(beams, "--ref", short)
    assert f"{short} has 2 sentences, but {full} has 3" in label(beams, "--ref", full, short)
    write_lines(tmp_path / "blank.txt", [*read_sentences(full), "", ""])
    assert label(beams, "--ref", tmp_path / "blank.txt") == label(beams, "--ref", full)


def test_untokenised_references_are_refused(cases, label):
    folder = cases / "untokenised-hypothesis"
    sources = read_sentences(folder / "source.txt")
    beams = beams_of(sources, sources)
    assert "not tokenised" in label(beams, "--ref", folder / "hyp.txt")
    assert len(label(beams, "--ref", folder / "hyp.txt", "--as-is")) == len(beams)


def test_a_corpus_without_gold_is_refused(ferry, label, tmp_path):
    beams, _ = ferry
    write_corpus(tmp_path / "corpus.parquet", [Sentence(beam.source) for beam in beams])
    assert "no gold" in label(beams, "--gold", tmp_path / "corpus.parquet")
