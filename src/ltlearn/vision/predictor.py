"""A trained network made fast: batch norm folded, batches that fit the cache, and bf16 where it is safe."""

import copy
import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import torch
from torch import Tensor, nn

from ltlearn.vision.data.preprocessing import Preprocessing
from ltlearn.vision.networks.folding import folded
from ltlearn.vision.stages.hardware import fastest_precision, reuse_freed_memory

# Below either, a job gains too little from bf16 to give up the last digits for it.
MIN_IMAGES, MIN_PIXELS = 256, 2**21
_BATCH_PIXELS, _MAX_BATCH = 2**19, 64
_PROBED_IMAGES, _CONTENDERS, _SAFETY = 16, 5, 3


class Predictor:
    def __init__(self, network: nn.Module, preprocessing: Preprocessing) -> None:
        reuse_freed_memory()
        self.preprocessing = preprocessing
        self.device = next(network.parameters()).device
        self.exact = folded(network, preprocessing.normalize(noise(preprocessing, 1).to(self.device)))
        pixels = math.prod(preprocessing.size)
        self.batch_size = min(_MAX_BATCH, -(-_BATCH_PIXELS // pixels)) if self.device.type == "cpu" else 256
        self.least_for_bf16 = max(MIN_IMAGES, MIN_PIXELS // pixels)

    def logits(self, batches: Iterable[Tensor], shift: Tensor, bf16: bool) -> Iterator[Tensor]:
        """For uint8 (N, H, W, C) batches. `bf16` applies only where it is native.

        The first images go through both precisions to measure the rounding error. Any later image whose two best
        classes lie within a few such errors of each other is redone in float32, so that its class stays the same.
        """
        shift, error, probed = shift.to(self.device), 0.0, 0
        bf16 = bf16 and fastest_precision(self.device) == "bf16-mixed"
        for pixels in batches:
            with torch.no_grad():
                images = self.preprocessing.normalize(pixels.to(self.device))
                if bf16 and probed >= _PROBED_IMAGES:
                    logits = self._rounded(images) + shift
                    best = logits.topk(2).values
                    if (close := ~(best[:, 0] - best[:, 1] > _SAFETY * error)).any():
                        logits[close] = self.exact(images[close]) + shift
                else:
                    logits = self.exact(images) + shift
                    if bf16:
                        contenders = logits.topk(min(_CONTENDERS, len(shift))).indices
                        errors = (self._rounded(images) + shift - logits).gather(1, contenders)
                        error = max(error, float((errors.amax(1) - errors.amin(1)).nan_to_num(math.inf).max()))
                        probed += len(images)
            yield logits.cpu()

    def _rounded(self, images: Tensor) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16):
            return self._bf16(images).float()

    @cached_property
    def _bf16(self) -> nn.Module:
        """Autocast would round the convolutions' weights anew for each batch."""
        network = copy.deepcopy(self.exact)
        for module in network.modules():
            if type(module) is nn.Conv2d:
                module.bfloat16()
        return network


def noise(preprocessing: Preprocessing, count: int) -> Tensor:
    shape = (count, *preprocessing.size, preprocessing.channels)
    return torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
