import shutil
import subprocess
import sys

import pytest

from gecrank.formats.candidates import read_beams
from gecrank.formats.corpus import write_corpus
from gecrank.formats.records import Sentence
from gecrank.generation import engines
from gecrank.generation.codec import Codec
from gecrank.generation.generator import Generator
from gecrank.generation.search import Hypothesis
from gecrank.generation.settings import Framing
from gecrank.modeling.history import read_history
from gecrank.runtime.errors import InputError
from tests import tiny
from tests.generation import correctors

DEV = correctors.sentences(20, seed=5)
SOURCES = [sentence.source for sentence in DEV]
on_the_cpu = pytest.mark.skipif(engines.has_gpu(), reason="a GPU decodes with torch")


@pytest.mark.parametrize(
    ("family", "framing"),
    [("t5", {}), ("t5", {"reverse": True, "prefix": "today"}), ("bart", {})],
    ids=["t5", "right-to-left", "bart"],
)
def test_a_trained_generator_corrects(family, framing):
    beams = Generator.load(correctors.trained(family, **framing)).generate(SOURCES, 3)
    assert correctors.accuracy(DEV, SOURCES) < 0.5
    assert correctors.accuracy(DEV, [beam[0].text for beam in beams]) >= 0.9
    for beam in beams:
        assert 1 <= len({each.text for each in beam}) == len(beam) <= 3
        scores = [each.log_prob / each.length for each in beam]
        assert [each.score for each in beam] == scores == sorted(scores, reverse=True)


def test_framing_shapes_what_the_model_reads_and_writes():
    codec = Codec(tiny.model("t5"), Framing(prefix="today ", reverse=True))
    today, the, owl = (codec.tokenizer.token_to_id(f"▁{word}") for word in ("today", "The", "owl"))
    assert codec.source("The owl") == (today, the, owl, 1)
    assert codec.target("The owl") == (owl, the, 1)
    assert codec.text((owl, the, 1)) == "The owl"


def test_dev_is_decoded_during_training_and_long_pairs_are_left_out():
    seen = []

    def dev_score(dev, texts):
        seen.append((dev, len(texts)))
        return 0.5

    corpus = [*DEV, Sentence("owl " * 200, ("owl",)), Sentence("owl", ("fox", "cat", "fox"))]
    folder = correctors.train("t5", corpus, 2, dev=DEV[:3], dev_score=dev_score)
    (history,) = read_history(folder)
    assert seen == [(DEV[:3], 3)]
    assert (history.dev_scores, history.examples) == ([0.5], len(DEV) + 2)


class Copier:
    """A search that writes its source back, and then whatever `variants` make of that."""

    def __init__(self, codec, *variants):
        self.codec, self.variants = codec, [lambda text: text, *variants]

    def search(self, sources, k):
        for index, source in enumerate(sources):
            assert len(source) <= self.codec.window + 1
            texts = [variant(self.codec.text(source)) for variant in self.variants]
            yield index, [Hypothesis(self.codec.target(t), -1.0 - n) for n, t in enumerate(texts)]


def copied(source, *variants, **options):
    codec = Codec(tiny.model("t5"), Framing())
    return Generator(codec, Copier(codec, *variants)).generate([source], **options)[0]


@pytest.mark.parametrize("word", ["猫", "a→b", "</s>", "<extra_id_0>", "<unk>", "😀", "w" * 3000])
def test_what_the_model_cannot_read_survives(word):
    beam = copied(f"The owl see the {word} .", lambda text: text.replace("see", "sees"))
    assert [each.text for each in beam] == [f"The owl {v} the {word} ." for v in ("see", "sees")]


def test_spacing_is_the_sources_unless_kept():
    def respace(text):
        return text.replace("-", " - ")

    assert [each[:2] for each in copied("an owl-cat", respace)] == [("an owl-cat", -1.0)]
    assert copied("an owl-cat", respace, keep_spacing=True)[1].text == "an owl - cat"


def test_running_text_from_a_ready_model_is_tokenised():
    generator = Generator.load(correctors.random_model("t5"), language="de")
    generator.search = Copier(generator.codec, lambda text: "Ja, die E-Mail kam.")
    (beam,) = generator.generate(["Ja die E-Mail komt ."])
    assert beam[1].text == "Ja , die E-Mail kam ."


def test_a_long_source_is_corrected_to_its_end():
    source = "The owl sees water . " * 120 + "The fox see the snow ."
    first, second = copied(source, lambda text: text.replace("fox see", "fox sees"))
    assert len(source.split()) == 606
    assert (first.text, second.text) == (source, source.replace("fox see", "fox sees"))
    assert (first.log_prob, second.log_prob, first.length) == (-5.0, -6.0, 606 + 5)


def test_a_model_that_never_stops_leaves_the_source_whole():
    generator = Generator.load(correctors.random_model("t5"))
    codec = generator.codec
    ((_, hypotheses),) = generator.search.search([codec.source(SOURCES[0])], 2)
    assert all(codec.end not in each.pieces for each in hypotheses)
    ((candidate,),) = generator.generate(SOURCES[:1], 2)
    assert candidate.text == SOURCES[0]
    assert candidate.log_prob < 0


def test_one_string_is_not_taken_for_a_list():
    with pytest.raises(InputError, match="list of sources"):
        Generator.load(correctors.trained()).generate("The owl")


@pytest.fixture
def generate(cli, tmp_path):
    def run(source, *options):
        out = tmp_path / "out.parquet"
        outcome = cli("generate", source, "--model", correctors.trained(), "--out", out, *options)
        assert outcome.status == 0, outcome
        return list(read_beams(out))

    return run


def texts(beams):
    return [(b.sentence_id, b.source, [each.text for each in b.candidates]) for b in beams]


def test_shards_and_kinds_of_source_give_the_same_lists(generate, tmp_path):
    sources = [*SOURCES[:4], "", SOURCES[0]]
    text, m2, table = (tmp_path / f"source.{kind}" for kind in ("txt", "m2", "parquet"))
    text.write_bytes(("\ufeff" + " \r\n".join(sources)).encode())
    m2.write_text("".join(f"S {source}\n\n" for source in sources))
    write_corpus(table, map(Sentence, sources))
    whole = texts(generate(text))
    assert [each[:2] for each in whole] == list(enumerate(sources))
    assert whole[4][2] == [""]
    assert texts(generate(m2)) == whole
    shards = [generate(table, "--shard", f"{part}/7") for part in range(7)]
    assert [] in shards
    assert texts(beam for shard in shards for beam in shard) == whole


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-k", 0], "k must be from 1 to 100"),
        (["--threads", 0], "threads must be"),
        (["--shard", "2/2"], "I from 0 to N-1"),
    ],
)
def test_bad_options_are_refused(cli, tmp_path, options, cause):
    source, out = tmp_path / "source.txt", tmp_path / "out.parquet"
    source.write_text("owl\n")
    outcome = cli("generate", source, "--model", correctors.trained(), "--out", out, *options)
    assert cause in outcome.refusal()
    assert not out.exists()


def test_bad_models_are_refused_and_good_ones_are_not_overwritten(cli, tmp_path):
    source, model = tmp_path / "source.txt", tmp_path / "model"
    source.write_text("owl\n")
    shutil.copytree(correctors.trained(), model)

    def refusal(folder, out=tmp_path / "out.parquet"):
        return cli("generate", source, "--model", folder, "--out", out).refusal()

    assert "not a sequence-to-sequence model" in refusal(tiny.model("bert"))
    assert "no such model folder" in refusal(tmp_path / "absent")
    assert "would overwrite" in refusal(model, model / "model.safetensors")
    (model / "model.safetensors").write_bytes(b"damaged")
    assert str(model) in refusal(model)


def test_new_weights_are_never_served_by_an_old_conversion(tmp_path):
    model, other = tmp_path / "model", correctors.trained("t5", updates=25)
    shutil.copytree(correctors.trained(), model)
    before = Generator.load(model).generate(SOURCES[:2])
    shutil.copy(other / "model.safetensors", model)
    after = Generator.load(model).generate(SOURCES[:2])
    assert after == Generator.load(other).generate(SOURCES[:2]) != before


@on_the_cpu
def test_decoding_a_trained_model_imports_no_heavy_library(tmp_path):
    (tmp_path / "source.txt").write_text("owl\n")
    script = (
        "import sys; from gecrank.cli.main import main; assert main(sys.argv[1:]) == 0;"
        "print(*{'torch', 'transformers', 'spacy'} & set(sys.modules))"
    )
    arguments = ["generate", "source.txt", "--model", correctors.trained(), "--out", "out.parquet"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.strip() == b""
