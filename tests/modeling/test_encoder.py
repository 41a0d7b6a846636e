import json
import shutil

import numpy as np
import pytest
import torch

from gecrank.modeling import devices, pretrained
from gecrank.modeling.batching import pad
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.packing import Packing
from gecrank.runtime.errors import InputError
from tests import tiny

ROWS = [[5, 6, 7, 8, 9, 10], [11, 12], [13, 14, 15]]
# The reference runs on the CPU, and a GPU's kernels round otherwise.
CLOSE = {"atol": 1e-4, "rtol": 0} if torch.cuda.is_available() else {}


def ours(encoder, compute, **options):
    with compute.autocast():
        packing = Packing(list(map(len, ROWS)), compute)
        return encoder.to(compute.device)(
            compute.put(np.concatenate(ROWS)), packing, **options
        ).cpu()


def theirs(folder):
    model, ids = pretrained.load_model(folder, "AutoModel"), torch.from_numpy(pad(ROWS, 1))
    return model(ids, attention_mask=(ids != 1).long()).last_hidden_state[ids != 1]


@pytest.mark.parametrize("kind", tiny.ENCODERS)
def test_it_equals_hugging_faces_and_saves_what_that_reads(kind, tmp_path):
    encoder, expected = Encoder.load(tiny.model(kind)), theirs(tiny.model(kind))
    assert encoder.window == 512
    torch.testing.assert_close(ours(encoder, devices.for_scoring("fp32")), expected, **CLOSE)
    encoder.save(tmp_path)
    assert torch.equal(theirs(tmp_path), expected)
    compute = devices.for_scoring("bf16")
    found = ours(Encoder.load(tmp_path).freeze(compute), compute)
    torch.testing.assert_close(found, expected, atol=0.08, rtol=0)


@pytest.mark.parametrize("kind", ["electra", "roberta"])
def test_positions_masks_and_added_embeddings_equal_hugging_faces(kind):
    torch.manual_seed(0)
    compute, encoder = devices.for_scoring("fp32"), Encoder.load(tiny.model(kind))
    model = pretrained.load_model(tiny.model(kind), "AutoModel", attn_implementation="eager")
    ids = torch.from_numpy(pad(ROWS, 1))
    is_real, positions, segments = ids != 1, torch.randint(512, ids.shape), ids % 2
    added = torch.randn(*ids.shape, encoder.words.embedding_dim)
    visible = ((torch.rand(3, 6, 6) < 0.5) | torch.eye(6).bool()) & is_real[:, :, None]
    expected = model(
        inputs_embeds=model.embeddings.word_embeddings(ids) + added,
        position_ids=positions + 2 * (kind == "roberta"),
        token_type_ids=segments * (kind != "roberta"),
        attention_mask=torch.where(visible & is_real[:, None], 0, -1e9)[:, None],
    ).last_hidden_state
    spare = Packing([6], compute).width - 6
    options = {"positions": positions, "segments": segments, "added": added}
    options = {name: value[is_real] for name, value in options.items()}
    options["visible"] = torch.nn.functional.pad(visible, (0, spare, 0, spare))
    found = ours(encoder, compute, **{name: v.to(compute.device) for name, v in options.items()})
    torch.testing.assert_close(found, expected[is_real], **CLOSE)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_an_oversized_batch_is_read_in_parts_with_the_same_gradients(monkeypatch, precision):
    compute = devices.for_training(precision)
    encoder, sizes = Encoder.load(tiny.model("bert")), []
    encoder.layers[0].register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))

    def states_and_gradients():
        states = ours(encoder, compute)
        gradients = torch.autograd.grad(states[:, 0].square().sum(), list(encoder.parameters()))
        return torch.cat([states.flatten(), *(each.flatten().cpu() for each in gradients)])

    whole = states_and_gradients()
    monkeypatch.setattr(devices.Compute, "batch_tokens", 6)
    parted = states_and_gradients()
    assert sizes[:4] == [11, 6, 2, 3]
    assert (parted - whole).norm() < (1e-4 if precision == "fp32" else 0.03) * whole.norm()


def test_parts_are_computed_again_with_the_dropout_that_they_had(monkeypatch):
    encoder, seen = Encoder.load(tiny.model("bert")).train(), []
    encoder.layers[1].register_forward_pre_hook(lambda _, given: seen.append(given[0].detach()))
    monkeypatch.setattr(devices.Compute, "batch_tokens", 6)
    ours(encoder, devices.for_training()).square().sum().backward()
    first, again = (sorted(each, key=len) for each in (seen[:3], seen[3:]))
    torch.testing.assert_close(again, first)


def test_an_older_folder_loads(tmp_path):
    """Pickled weights with the first names of a norm's parts, as some publishers still ship."""
    folder = shutil.copytree(tiny.model("bert"), tmp_path / "old")
    weights = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): each.clone()
        for name, each in pretrained.read_weights(folder).items()
    }
    (folder / "model.safetensors").unlink()
    torch.save(weights, folder / "pytorch_model.bin")
    loaded = Encoder.load(pretrained.resolve(folder).folder)
    torch.testing.assert_close(loaded.state_dict(), Encoder.load(tiny.model("bert")).state_dict())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "t5"}, "is a t5 model"),
        ({"hidden_act": "relu"}, "hidden_act 'relu'"),
        ({"num_hidden_layers": 3}, "lacks 'encoder.layer.2"),
        ({"intermediate_size": 7}, "do not fit"),
    ],
)
def test_a_model_that_it_would_compute_wrongly_is_refused(tmp_path, change, cause):
    folder = shutil.copytree(tiny.model("bert"), tmp_path / "model")
    (folder / "config.json").write_text(json.dumps(pretrained.read_config(folder) | change))
    with pytest.raises(InputError, match=cause):
        Encoder.load(folder)
