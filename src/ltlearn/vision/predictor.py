"""A trained network made fast: batch norm folded, batches that fit the cache, and bf16 where it is safe."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import torch
from torch import Tensor, nn

from ltlearn.vision.data.preprocessing import Preprocessing
from ltlearn.vision.networks.folding import folded
from ltlearn.vision.stages.hardware import fastest_precision, reuse_freed_memory

# Below either, a job gains too little from bf16 to give up the last digits for it.
MIN_IMAGES, MIN_PIXELS = 256, 2**21
_BATCH_PIXELS, _MAX_BATCH = 2**19, 256
_PROBED_IMAGES, _CONTENDERS = 16, 5
_SAFETY = 1.25  # times the largest error seen, which makes about four standard deviations


class Predictor:
    def __init__(self, network: nn.Module, preprocessing: Preprocessing) -> None:
        reuse_freed_memory()
        self.preprocessing = preprocessing
        self.device = next(network.parameters()).device
        self.exact = folded(network, preprocessing.normalize(noise(preprocessing, 1).to(self.device)))
        pixels = math.prod(preprocessing.size)
        self.step = min(_MAX_BATCH, -(-_BATCH_PIXELS // pixels)) if self.device.type == "cpu" else 256
        self.batch_size = 4 * self.step  # so that close calls are redone several at a time
        self.probed = max(_PROBED_IMAGES, self.step // 4)
        self.least_for_bf16 = max(MIN_IMAGES, MIN_PIXELS // pixels)

    def logits(self, batches: Iterable[Tensor], shift: Tensor, bf16: bool) -> Iterator[Tensor]:
        """For uint8 (N, H, W, C) batches. `bf16` applies only where it is native.

        The first images go through both precisions to measure the rounding error. Any later image whose two best
        classes lie within that error of each other is redone in float32, so that its class stays the same.
        """
        shift, error, saved = shift.to(self.device), None, _PROBED_IMAGES / 2
        bf16 = bf16 and fastest_precision(self.device) == "bf16-mixed"
        for pixels in batches:
            pixels = pixels.to(self.device)
            if bf16 and saved > 0:
                logits = self._through(self._rounded, pixels) + shift
                if error is None:
                    error = _largest_error(logits, self._through(self.exact, pixels[: self.probed]) + shift)
                best = logits.topk(2).values
                if (close := ~(best[:, 0] - best[:, 1] > _SAFETY * error)).any():
                    logits[close] = self._through(self.exact, pixels[close]) + shift
                saved += len(pixels) / 2 - int(close.sum())  # with many close calls, float32 alone is quicker
            else:
                logits = self._through(self.exact, pixels) + shift
            yield logits.cpu()

    @torch.no_grad()
    def _through(self, network: Callable[[Tensor], Tensor], pixels: Tensor) -> Tensor:
        return torch.cat([network(self.preprocessing.normalize(part)) for part in pixels.split(self.step)])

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


def _largest_error(rounded: Tensor, exact: Tensor) -> float:
    """Of a difference between two of an image's best classes."""
    errors = (rounded[: len(exact)] - exact).gather(1, exact.topk(min(_CONTENDERS, exact.shape[1])).indices)
    return float((errors.amax(1) - errors.amin(1)).nan_to_num(math.inf).max())


def noise(preprocessing: Preprocessing, count: int) -> Tensor:
    shape = (count, *preprocessing.size, preprocessing.channels)
    return torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
