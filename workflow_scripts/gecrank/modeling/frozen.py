"""A linear layer that only scores, on the CPU."""

import torch
from torch import Tensor, nn


class FrozenLinear(nn.Module):
    """Holds its weight in oneDNN's own layout, and applies `activation` within the product."""

    def __init__(
        self,
        linear: nn.Linear,
        activation: nn.ReLU | nn.GELU | None = None,
        usual_rows: int | None = None,
    ) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), usual_rows)
        self._bias = None if linear.bias is None else linear.bias.detach()
        self._activation = {nn.ReLU: "relu", nn.GELU: "gelu", type(None): "none"}[type(activation)]
        self._variant = activation.approximate if isinstance(activation, nn.GELU) else ""

    def forward(self, states: Tensor) -> Tensor:
        states = states.to(self._weight.dtype)
        return torch.ops.mkldnn._linear_pointwise(
            states, self._weight, self._bias, self._activation, [], self._variant
        )
