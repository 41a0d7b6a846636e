"""Every search finds what transformers' own finds, with the model's true probabilities."""

from functools import cache

import pytest
import torch

from gecrank.generation import beam_search, torch_search
from gecrank.generation.codec import Codec
from gecrank.generation.search import length_limit
from gecrank.generation.settings import Framing
from gecrank.generation.torch_search import TorchSearch, load_network
from gecrank.modeling import pretrained
from tests.generation import correctors

TEXTS = [
    *(sentence.source for sentence in correctors.sentences(6, seed=7)),
    "water",
    "The cat and the dog and the fox and the owl and the boy and the girl want an snow today .",
]
CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
)


def half_trained(family):
    """Unsure enough that hypotheses end at many lengths, and that some never do."""
    return correctors.trained(family, updates=25)


@cache
def plain_model(family):
    return pretrained.load_model(half_trained(family), "AutoModelForSeq2SeqLM")


@cache
def plain_search(family, text, k):
    codec = Codec(half_trained(family), Framing())
    source = pretrained.load_tokenizer(half_trained(family))(text).input_ids
    assert tuple(source) == codec.source(text)
    rows = plain_model(family).generate(
        torch.tensor([source]),
        num_beams=k,
        num_return_sequences=k,
        early_stopping=k > 1,
        max_new_tokens=length_limit(source, codec.positions),
    )
    rows = [row for row in rows[:, 1:].tolist() if codec.end in row]
    return [tuple(row[: row.index(codec.end) + 1]) for row in rows]


def plain_log_prob(family, codec, source, target):
    with torch.no_grad():
        logits = plain_model(family)(
            torch.tensor([source]), decoder_input_ids=torch.tensor([(codec.start, *target[:-1])])
        ).logits[0]
    return logits.log_softmax(1)[range(len(target)), target][len(codec.forced) :].sum().item()


def check(family, engine, k):
    folder = half_trained(family)
    codec = Codec(folder, Framing())
    if engine == "ctranslate2":
        pytest.importorskip("ctranslate2")
        from gecrank.generation.ctranslate import CTranslateSearch

        search = CTranslateSearch(folder, codec, threads=2)
    else:
        search = TorchSearch(load_network(folder, codec), torch.device(engine))
    sources = [codec.source(text) for text in TEXTS]
    found = dict(search.search(sources, k))
    compared = 0
    for index, (text, source) in enumerate(zip(TEXTS, sources, strict=True)):
        ended = [each for each in found[index] if each.pieces[-1] == codec.end]
        assert [each.pieces for each in ended] == plain_search(family, text, k)
        for pieces, log_prob in ended[:2]:
            expected = plain_log_prob(family, codec, source, pieces)
            assert log_prob == pytest.approx(expected, abs=1e-3)
        compared += len(ended)
    assert compared >= k * len(TEXTS) / 2

    targets = [codec.target(text) for text in TEXTS]
    expected = [plain_log_prob(family, codec, *pair) for pair in zip(sources, targets, strict=True)]
    assert search.log_probs(sources, targets) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("k", [1, 5])
@pytest.mark.parametrize("engine", ["ctranslate2", "cpu", CUDA])
@pytest.mark.parametrize("family", ["t5", "t5-v1.1", "mt5", "bart"])
def test_a_search_agrees_with_transformers(family, engine, k):
    check(family, engine, k)


def test_a_family_that_is_not_converted_is_searched_too():
    check("mbart", "cpu", 3)


def test_ended_sources_may_linger_in_the_batch_as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(beam_search, "CHECK_STEPS", {"cpu": 4})
    monkeypatch.setattr(beam_search, "WORTH_SHRINKING", 0.5)
    check("t5", "cpu", 5)


def test_batches_of_one_find_the_same(monkeypatch):
    monkeypatch.setattr(torch_search, "CPU_BYTES", 1)
    check("t5", "cpu", 5)


@pytest.mark.parametrize(("pieces", "limit"), [(1, 40), (16, 40), (17, 64), (128, 208)])
def test_the_length_limit_leaves_room(pieces, limit):
    assert length_limit((5,) * pieces) == limit
