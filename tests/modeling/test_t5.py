import json
import shutil

import numpy as np
import pytest
import torch

from gecrank.modeling import pretrained
from gecrank.modeling.batching import pad
from gecrank.modeling.devices import Compute
from gecrank.modeling.packing import Packing
from gecrank.modeling.t5 import Pieces
from gecrank.modeling.t5_files import load_t5, save_t5
from gecrank.runtime.errors import InputError
from tests import tiny

CPU = Compute(torch.device("cpu"), "fp32")
SOURCES = [[5, 9, 7, 1], [11, 1], [8, 8, 20, 31, 6, 1]]
TARGETS = [[0, 5, 9], [0, 12, 13, 14, 1], [0]]


def logits(model, sources, targets, causal):
    by_source, by_row = (Packing([len(row) for row in rows], CPU) for rows in (sources, targets))
    with torch.no_grad(), CPU.autocast():
        memory = model.remember(CPU.put(np.concatenate(sources)), by_source)
        ids = CPU.put(np.concatenate(targets))
        return model.logits(model.decode(ids, Pieces(by_row, by_row), memory, causal=causal))


def their_logits(folder):
    theirs = pretrained.load_model(folder, "AutoModelForSeq2SeqLM")
    sources, targets = (torch.from_numpy(pad(rows, -1)) for rows in (SOURCES, TARGETS))
    found = theirs(sources.clamp(min=0), sources >= 0, targets.clamp(min=0), use_cache=False)
    return found.logits[targets >= 0]


@pytest.mark.parametrize("kind", tiny.T5S)
def test_the_causal_decoder_is_hugging_faces(kind):
    ours = logits(load_t5(tiny.model(kind)), SOURCES, TARGETS, causal=True)
    torch.testing.assert_close(ours, their_logits(tiny.model(kind)), atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", tiny.T5S)
def test_folders_pass_to_transformers_and_back(kind, tmp_path):
    model = load_t5(tiny.model(kind))
    expected = logits(model, SOURCES, TARGETS, causal=True)
    save_t5(model, tmp_path)
    torch.testing.assert_close(their_logits(tmp_path), expected, atol=1e-4, rtol=0)
    pretrained.load_model(tmp_path, "AutoModelForSeq2SeqLM").save_pretrained(tmp_path / "theirs")
    again = load_t5(tmp_path / "theirs")
    assert (again.head is None) == (kind == "t5")
    torch.testing.assert_close(logits(again, SOURCES, TARGETS, causal=True), expected)


def test_mt5_is_read_as_transformers_reads_it(tmp_path):
    transformers = pretrained.quiet_transformers()
    sizes = {"vocab_size": 40, "d_model": 16, "d_kv": 4, "d_ff": 24, "num_heads": 2}
    config = transformers.MT5Config(**sizes, num_layers=1, num_decoder_layers=2)
    transformers.MT5ForConditionalGeneration(config).save_pretrained(tmp_path)
    ours = logits(load_t5(tmp_path), SOURCES, TARGETS, causal=True)
    torch.testing.assert_close(ours, their_logits(tmp_path), atol=1e-4, rtol=0)


@pytest.mark.parametrize("causal", [True, False])
def test_later_pieces_change_earlier_logits_unless_causal(causal):
    model = load_t5(tiny.model("t5-v1.1"))
    one, other = (logits(model, SOURCES[:1], [[0, 5, 9, last]], causal) for last in (7, 30))
    assert torch.allclose(one[:3], other[:3], atol=1e-5) == causal


def test_distances_to_the_right_have_biases_of_their_own():
    bias = load_t5(tiny.model("t5")).decoder.position_bias(9, causal=False)[0]
    assert len(set(bias[4].tolist())) == 9


@pytest.mark.parametrize("causal", [True, False])
def test_position_buckets_are_hugging_faces_at_every_distance(causal):
    theirs = pretrained.load_model(tiny.model("t5"), "AutoModelForSeq2SeqLM")
    attention = theirs.decoder.block[0].layer[0].SelfAttention
    attention.is_decoder = causal
    ours = load_t5(tiny.model("t5")).decoder.position_bias(200, causal)
    seen = torch.ones(200, 200).tril().bool() | (not causal)
    assert torch.equal(ours[:, seen], attention.compute_bias(200, 200)[0][:, seen])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "bart"}, "is a bart model"),
        ({"feed_forward_proj": "tanh"}, "feed_forward_proj 'tanh'"),
        ({"num_layers": 3}, "lacks 'encoder.block.2"),
        ({"d_ff": 7}, "do not fit config.json"),
    ],
)
def test_a_folder_that_is_no_t5_is_refused(change, cause, tmp_path):
    folder = shutil.copytree(tiny.model("t5"), tmp_path / "model")
    (folder / "config.json").write_text(json.dumps(pretrained.read_config(folder) | change))
    with pytest.raises(InputError, match=cause):
        load_t5(folder)
