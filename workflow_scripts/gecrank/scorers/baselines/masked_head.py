"""The masked-language-model head of a pretrained encoder."""

from torch import Tensor, nn
from torch.nn import functional

from gecrank.modeling import pretrained
from gecrank.modeling.encoder import Encoder
from gecrank.runtime.errors import InputError

# What each family's checkpoints call the dense layer, the norm and the owner of the bias.
NAMES = (
    ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions"),
    ("lm_head.dense", "lm_head.layer_norm", "lm_head"),
    ("generator_predictions.dense", "generator_predictions.LayerNorm", "generator_lm_head"),
)


class MaskedHead(nn.Module):
    """Its output matrix is the encoder's table of words."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        size, narrow = encoder.words.weight.shape
        self.dense, self.norm = (
            nn.Linear(encoder.width, narrow),
            nn.LayerNorm(narrow, encoder.norm.eps),
        )
        self.bias = nn.Parameter(encoder.words.weight.new_zeros(size))
        self._tied = (encoder.words,)  # in a tuple, so that it stays the encoder's alone

    def forward(self, states: Tensor) -> Tensor:
        states = self.norm(functional.gelu(self.dense(states)).float())
        return functional.linear(states, self._tied[0].weight, self.bias)

    def take_from(self, start: pretrained.Snapshot) -> None:
        if pretrained.read_config(start.folder).get("tie_word_embeddings") is False:
            raise InputError("has an untied output matrix, which is not supported", start.name)
        found = {
            name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias"): tensor
            for name, tensor in pretrained.read_weights(start.folder).items()
        }
        for dense, norm, output in NAMES:
            theirs = {"bias": f"{output}.bias"}
            for part in ("weight", "bias"):
                theirs |= {f"dense.{part}": f"{dense}.{part}", f"norm.{part}": f"{norm}.{part}"}
            if found.keys() >= set(theirs.values()):
                try:
                    self.load_state_dict({ours: found[name] for ours, name in theirs.items()})
                except RuntimeError:
                    raise InputError("its head does not fit its encoder", start.name) from None
                return
        raise InputError(
            "has no masked-language-model head; choose a model that does, such as"
            " google-bert/bert-base-cased",
            start.name,
        )
