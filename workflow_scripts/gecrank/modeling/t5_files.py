"""Reads and writes T5 as Hugging Face's folders, without importing transformers."""

import json
from pathlib import Path

import torch

from gecrank.modeling import pretrained
from gecrank.modeling.t5 import T5
from gecrank.modeling.t5_layers import ACTIVATIONS
from gecrank.runtime.errors import InputError

FAMILIES = ("t5", "mt5")
# What transformers assumes where a config is silent.
DEFAULTS = {
    "relative_attention_num_buckets": 32,
    "relative_attention_max_distance": 128,
    "dropout_rate": 0.1,
    "layer_norm_epsilon": 1e-6,
    "feed_forward_proj": "relu",
    "decoder_start_token_id": 0,
}
EMBEDDINGS = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
HEAD = "lm_head.weight"


def load_t5(folder: Path, dropout: float | None = None) -> T5:
    """The model in fp32 and eval mode; `dropout` takes the place of the folder's own rate."""
    config = DEFAULTS | pretrained.read_config(folder)
    if (family := config.get("model_type")) not in FAMILIES:
        raise InputError(f"is a {family} model, where a T5 or mT5 is needed", folder)
    if (kind := config["feed_forward_proj"]) not in ACTIVATIONS:
        raise InputError(f"has feed_forward_proj {kind!r}, which is not supported", folder)
    # Only v1.0 scales its output, and older configs tell it by its tied head.
    is_original = family == "t5" and config.get("tie_word_embeddings") is not False
    config.setdefault("scale_decoder_outputs", is_original)
    config["num_decoder_layers"] = config.get("num_decoder_layers") or config.get("num_layers")
    if dropout is not None:
        config["dropout_rate"] = dropout
    found = pretrained.read_weights(folder)
    with pretrained.fitting_weights(folder):
        words = found[next((name for name in (*EMBEDDINGS, HEAD) if name in found), EMBEDDINGS[0])]
        found[EMBEDDINGS[0]] = words
        with torch.device("meta"):
            model = T5(config, is_tied=HEAD not in found or torch.equal(found[HEAD], words))
        weights = {name: found[their_name(name, model)].float() for name in model.state_dict()}
        model.load_state_dict(weights, assign=True)
    return model.eval()


def save_t5(model: T5, folder: Path) -> None:
    """Write the config and weights, which transformers can read too."""
    weights = {their_name(name, model): each for name, each in model.state_dict().items()}
    pretrained.write_tensors(folder / pretrained.WEIGHTS, weights)
    config = model.config | {"dtype": "float32"}
    (folder / pretrained.CONFIG).write_text(json.dumps(config, indent=1))


def their_name(name: str, model: T5) -> str:
    """What a Hugging Face checkpoint calls the parameter `name`."""
    match name.split("."):
        case ["words"]:
            return EMBEDDINGS[0]
        case [stack, "distances"]:
            return f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        case [stack, "norm", "weight"]:
            return f"{stack}.final_layer_norm.weight"
        case [stack, kind, depth, part, "weight"]:
            place, module = {
                "own": (0, "SelfAttention"),
                "cross": (1, "EncDecAttention"),
                "feed": (1 if stack == "encoder" else 2, "DenseReluDense"),
            }[kind]
            is_gated = model.config["feed_forward_proj"].startswith("gated")
            matrices = {"up": "wi_0" if is_gated else "wi", "factor": "wi_1", "down": "wo"}
            inner = "layer_norm" if part == "norm" else f"{module}.{matrices.get(part, part)}"
            return f"{stack}.block.{depth}.layer.{place}.{inner}.weight"
    return HEAD
