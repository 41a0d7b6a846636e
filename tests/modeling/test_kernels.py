import os
import subprocess
import sys

import pytest
import torch
from torch.nn import functional

from gecrank.modeling import devices, kernels
from gecrank.modeling.devices import Compute
from tests import tiny

CPU = torch.device("cpu")


def with_gradients(function, *inputs):
    inputs = [each.detach().requires_grad_() for each in inputs]
    output = function(*inputs)
    weights = torch.linspace(-1, 1, output.numel()).view(output.shape)
    return output, *torch.autograd.grad((output * weights).sum(), inputs)


@pytest.mark.parametrize("shape", [(16,), (5, 16), (3, 5, 16)])
@pytest.mark.parametrize("has_bias", [True, False])
def test_linear_equals_torchs(monkeypatch, shape, has_bias):
    monkeypatch.setattr(kernels, "MIN_ONEDNN_PRODUCTS", 1)
    torch.manual_seed(0)
    inputs = [torch.randn(shape), torch.randn(7, 32)[:, ::2], torch.randn(14)[::2]][: 2 + has_bias]
    torch.testing.assert_close(
        with_gradients(lambda *each: kernels.linear(*each).relu_(), *inputs),
        with_gradients(lambda *each: functional.linear(*each).relu_(), *inputs),
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dropout_keeps_the_mean_and_follows_the_seed(dtype):
    ones = torch.ones(999, 1001, dtype=dtype)
    torch.manual_seed(0)
    first, second = kernels.dropout(ones, 0.1), kernels.dropout(ones, 0.1)
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert first.double().mean() == pytest.approx(1, abs=0.001)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.001)
    torch.manual_seed(0)
    with Compute(CPU, "fp32").autocast():
        assert torch.equal(torch.nn.Dropout(0.1)(ones), first)
        assert torch.equal(torch.nn.Dropout(0.1).eval()(ones), ones)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"is_causal": True},
        {"attn_mask": torch.tensor([[True, True, False, True, False]])},
        {"attn_mask": torch.linspace(-2, 2, 25).view(5, 5), "scale": 1.0},
    ],
)
def test_attention_equals_torchs(options):
    torch.manual_seed(0)
    inputs = torch.randn(3, 2, 4, 5, 8)
    # A rate this low drops nothing, but takes the path that has dropout.
    torch.testing.assert_close(
        with_gradients(lambda *each: kernels.attention(*each, dropout_p=1e-9, **options), *inputs),
        with_gradients(lambda *e: functional.scaled_dot_product_attention(*e, **options), *inputs),
    )


def test_bf16_is_used_only_where_the_hardware_has_it(monkeypatch):
    monkeypatch.setattr(devices, "has_bf16", lambda device: False)
    assert {devices.for_training(name).precision for name in ("auto", "bf16")} == {"fp32"}
    monkeypatch.setattr(devices, "has_bf16", lambda device: True)
    assert [devices.for_training(name).precision for name in ("auto", "fp32")] == ["bf16", "fp32"]
    assert devices.for_scoring().precision == "fp32"
    assert devices.for_scoring("bf16").precision == "bf16"


def test_a_processor_whose_onednn_lacks_bf16_still_scores():
    script = """
import sys, torch
from pathlib import Path
from gecrank.modeling import devices, encoder, t5_files
compute = devices.Compute(torch.device("cpu"), "bf16")
assert not devices.has_bf16(compute.device)
encoder.Encoder.load(Path(sys.argv[1])).freeze(compute)
model = t5_files.load_t5(Path(sys.argv[2])).freeze(compute)
with torch.no_grad(), compute.autocast():
    assert model.logits(torch.ones(1000, 32)).isfinite().all()
"""
    command = [sys.executable, "-c", script, tiny.model("bert"), tiny.model("t5")]
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_environment_bounds_a_pass_of_scoring_but_not_of_training(monkeypatch):
    monkeypatch.setenv("GECRANK_SCORE_TOKENS", "20")
    assert devices.for_scoring().batches([10, 10, 10]) == [[0, 1], [2]]
    assert devices.for_training().batches([10, 10, 10]) == [[0, 1, 2]]
