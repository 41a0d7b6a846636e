"""BERT and its kin on packed sequences. Reads and writes Hugging Face's folders."""

import json
import re
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from gecrank.modeling import pretrained
from gecrank.modeling.devices import Compute
from gecrank.modeling.frozen import FrozenLinear
from gecrank.modeling.kernels import onednn_takes
from gecrank.modeling.packing import Packing
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError

# Each family's class in transformers. RoBERTa's kin count positions from past the padding id.
BERTS = {"bert": "BertModel", "electra": "ElectraModel"}
ROBERTAS = {
    "roberta": "RobertaModel",
    "xlm-roberta": "XLMRobertaModel",
    "camembert": "CamembertModel",
}
FAMILIES = BERTS | ROBERTAS

# A source's candidates stay in one batch, however many. Past this many budgets, it is split here.
MOST_BUDGETS = 2

# Our modules' names, and those in a Hugging Face checkpoint that each is made of.
NAMES = {
    "words": ["embeddings.word_embeddings"],
    "positions": ["embeddings.position_embeddings"],
    "segments": ["embeddings.token_type_embeddings"],
    "norm": ["embeddings.LayerNorm"],
    "widen": ["embeddings_project"],
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mix": ["attention.output.dense"],
    "mix_norm": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "down_norm": ["output.LayerNorm"],
}


class Layer(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.heads = config["num_attention_heads"]
        self.attention_dropout = config.get("attention_probs_dropout_prob", 0.1)
        self.dropout = nn.Dropout(config.get("hidden_dropout_prob", 0.1))
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mix_norm = nn.LayerNorm(width, config.get("layer_norm_eps", 1e-12))
        self.down_norm = nn.LayerNorm(width, self.mix_norm.eps)

    def forward(self, states: Tensor, packing: Packing, bias: Tensor | None) -> Tensor:
        projected = packing.pad(self.qkv(states)).unflatten(-1, (3, self.heads, -1))
        query, key, value = (each.transpose(1, 2) for each in projected.unbind(2))
        rate = self.attention_dropout if self.training else 0.0
        read = functional.scaled_dot_product_attention(query, key, value, bias, rate)
        mixed = self.mix(packing.pack(read.transpose(1, 2).flatten(2)))
        states = self.mix_norm(states + self.dropout(mixed))
        return self.down_norm(states + self.dropout(self.down(functional.gelu(self.up(states)))))


class Encoder(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.config, self.family = config, config["model_type"]
        self.width: int = config["hidden_size"]
        self.first_position = config.get("pad_token_id", 1) + 1 if self.family in ROBERTAS else 0
        self.window: int = config["max_position_embeddings"] - self.first_position
        narrow = config.get("embedding_size", self.width)
        self.words = _table(config["vocab_size"], narrow)
        self.positions = _table(config["max_position_embeddings"], narrow)
        self.segments = _table(config.get("type_vocab_size", 2), narrow)
        self.norm = nn.LayerNorm(narrow, config.get("layer_norm_eps", 1e-12))
        self.dropout = nn.Dropout(config.get("hidden_dropout_prob", 0.1))
        self.widen = nn.Identity() if narrow == self.width else nn.Linear(narrow, self.width)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config["num_hidden_layers"]))

    def forward(
        self,
        ids: Tensor,
        packing: Packing,
        *,
        segments: Tensor | None = None,
        positions: Tensor | None = None,
        visible: Tensor | None = None,
        added: Tensor | None = None,
    ) -> Tensor:
        """The last layer's states, [pieces, width], in fp32. Call it under `Compute.autocast`.

        `ids`, `segments` and `positions` are [pieces]. Positions count from 0 in every family
        and stay below `window`; a model with one segment ignores `segments`. `visible`,
        [rows, packing.width, packing.width], says which keys each query attends to; padding
        is hidden in any case. `added`, [pieces, words.embedding_dim], joins the embeddings.
        """
        positions = packing.positions if positions is None else positions
        states = self.words(ids) + self.positions(positions + self.first_position)
        if segments is None or self.segments.num_embeddings == 1:
            states = states + self.segments.weight[0]
        else:
            states = states + self.segments(segments)
        if added is not None:
            states = states + added
        states = self.widen(self.dropout(self.norm(states))).to(states.dtype)
        longest, budget = int(packing.lengths.max()), packing.compute.batch_tokens
        if visible is None and packing.rows * longest > MOST_BUDGETS * budget:
            return self._in_parts(states, packing, max(1, budget // longest))
        return self._through_layers(states, packing, visible)

    def _in_parts(self, states: Tensor, packing: Packing, rows: int) -> Tensor:
        """So many rows at a time. The backward pass computes each part again."""

        def read(part: Tensor, lengths: list[int]) -> Tensor:
            with packing.compute.autocast():  # which the backward pass is otherwise outside
                return self._through_layers(part, Packing(lengths, packing.compute), None)

        lengths = list(chunks(packing.lengths.tolist(), rows))
        parts = zip(states.split([sum(each) for each in lengths]), lengths, strict=True)
        return torch.cat([checkpoint(read, *part, use_reentrant=False) for part in parts])

    def _through_layers(self, states: Tensor, packing: Packing, visible: Tensor | None) -> Tensor:
        bias = _attention_bias(packing, visible, states)
        states = states.to(self.layers.get_parameter("0.mix_norm.weight").dtype)
        # Frozen in bf16, the layers need no casts; a GPU's autocast would widen every norm.
        is_narrow = states.is_cuda and states.dtype == torch.bfloat16
        with torch.autocast("cuda", enabled=False) if is_narrow else nullcontext():
            for layer in self.layers:
                states = layer(states, packing, bias)
        return states.float()

    def freeze(self, compute: Compute) -> Self:
        """Make it ready to score on `compute`. It can then be neither trained nor saved."""
        self.to(compute.device).eval().requires_grad_(False)
        self.layers.to(compute.dtype)
        # fp32 weights stay mapped from their file, which keeps start-up short.
        if compute.precision == "bf16" and not compute.is_gpu and onednn_takes(compute.dtype):
            for name, module in list(self.layers.named_modules()):
                if isinstance(module, nn.Linear):
                    self.layers.set_submodule(name, FrozenLinear(module, usual_rows=1024))
        return self

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = pretrained.read_config(folder)
        _require_supported(config, folder)
        found = {_plain(name): each for name, each in pretrained.read_weights(folder).items()}
        with pretrained.fitting_weights(folder):
            with torch.device("meta"):
                encoder = cls(config)
            weights = {
                ours: _joined([found[name] for name in theirs])
                for ours, theirs in encoder.hub_names()
            }
            encoder.load_state_dict(weights, assign=True)
        return encoder.eval()

    def save(self, folder: Path) -> None:
        """Write the config and weights, which transformers' AutoModel can read too."""
        ours = self.state_dict()
        weights: dict[str, Tensor] = {}
        for name, theirs in self.hub_names():
            weights |= dict(zip(theirs, ours[name].chunk(len(theirs)), strict=True))
        pretrained.write_tensors(folder / pretrained.WEIGHTS, weights)
        config = self.config | {"architectures": [FAMILIES[self.family]], "dtype": "float32"}
        (folder / pretrained.CONFIG).write_text(json.dumps(config, indent=1))

    def hub_names(self) -> Iterator[tuple[str, list[str]]]:
        """Each tensor's name, and those of its parts in a Hugging Face checkpoint."""
        for name in self.state_dict():
            *layer, module, kind = name.split(".")
            prefix = f"encoder.layer.{layer[1]}." if layer else ""
            yield name, [f"{prefix}{part}.{kind}" for part in NAMES[module]]


def _table(size: int, width: int) -> nn.Embedding:
    # Drawing the usual random values, even on the meta device, would import torch's compiler.
    return nn.Embedding.from_pretrained(torch.empty(size, width), freeze=False)


def _joined(parts: list[Tensor]) -> Tensor:
    return (parts[0] if len(parts) == 1 else torch.cat(parts)).float()


def _plain(name: str) -> str:
    """A tensor's name without its task's prefix, and with today's words for a norm's parts."""
    name = re.sub(r"^(bert|electra|roberta)\.", "", name)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def _require_supported(config: dict[str, Any], folder: Path) -> None:
    if (family := config.get("model_type")) not in FAMILIES:
        raise InputError(f"is a {family} model; the encoder may be {', '.join(FAMILIES)}", folder)
    for key, usual in {"hidden_act": "gelu", "position_embedding_type": "absolute"}.items():
        if config.get(key, usual) != usual:
            raise InputError(f"has {key} {config[key]!r}; only {usual!r} is supported", folder)


def _attention_bias(packing: Packing, visible: Tensor | None, states: Tensor) -> Tensor | None:
    """What every layer adds to its attention logits, made once."""
    if visible is None and packing.is_full:
        return None
    allowed = packing.is_real[:, None, :]
    if visible is not None:
        # Padding sees all: a query that sees nothing can turn fused gradients into NaN.
        allowed = allowed & (visible | ~packing.is_real[:, :, None])
    kind = states.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else states.dtype
    return torch.where(allowed[:, None], 0.0, -1e9).to(dtype)
