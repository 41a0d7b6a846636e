"""Beam search in torch, in fp32: for GPUs, for models in training, and for rarer families.

CTranslate2's wheels look for CUDA 12's cuBLAS, which torch's CUDA 13 builds do not bring.
"""

from collections.abc import Sequence
from pathlib import Path

import torch

from gecrank.generation.codec import Codec
from gecrank.generation.fusion import FusedNetwork
from gecrank.generation.fusion_codec import FusedCodec
from gecrank.generation.network import Network, log_probs
from gecrank.generation.search import Found, by_limit, even_batches
from gecrank.generation.t5_network import T5Network
from gecrank.generation.transformers_network import TransformersNetwork
from gecrank.modeling import t5_files
from gecrank.modeling.devices import Compute
from gecrank.modeling.vocabulary import Pieces

CPU_HYPOTHESES = 320
CPU_BYTES = 2**30
GPU_HYPOTHESES = 8192
GPU_MEMORY_SHARE = 0.25  # of what is free, since several jobs may share a GPU


def load_network(folder: Path, codec: Codec, drop_net: float = 0) -> Network:
    if isinstance(codec, FusedCodec):
        return FusedNetwork(folder, codec, drop_net)
    if codec.family in t5_files.FAMILIES and not codec.forced:
        return T5Network(folder, codec)
    return TransformersNetwork(folder, codec)


class TorchSearch:
    """The network must be in eval mode."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self._network, self._compute = network, Compute(device, "fp32")
        network.model.to(device)

    def search(self, sources: Sequence[Pieces], k: int) -> Found:
        for limit, indices in by_limit(sources, self._network.codec.positions):
            for batch in even_batches(indices, self._batch_hypotheses(k, limit) // k):
                some = [sources[index] for index in batch]
                with torch.no_grad(), self._compute.autocast():
                    found = self._network.search(some, k, limit, self._compute)
                yield from zip(batch, found, strict=True)

    def log_probs(self, sources: Sequence[Pieces], targets: Sequence[Pieces]) -> list[float]:
        with torch.no_grad(), self._compute.autocast():
            return log_probs(self._network, sources, targets, self._compute)

    def _batch_hypotheses(self, k: int, limit: int) -> int:
        most, room = CPU_HYPOTHESES, float(CPU_BYTES)
        if self._compute.is_gpu:
            torch.cuda.empty_cache()  # the blocks of the last length limit are of no use now
            free = torch.cuda.mem_get_info(self._compute.device)[0]
            most, room = GPU_HYPOTHESES, free * GPU_MEMORY_SHARE
        return min(most, int(room / (4 * self._network.floats(k, limit))))
