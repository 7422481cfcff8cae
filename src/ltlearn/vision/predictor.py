"""A trained network made fast: batch norm folded, batches that fit the cache, and quicker arithmetic."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ltlearn.vision.data.preprocessing import Preprocessing
from ltlearn.vision.data.workers import ordered_map
from ltlearn.vision.hardware import fastest_precision, reuse_freed_memory
from ltlearn.vision.networks.folding import folded
from ltlearn.vision.networks.operators import quick_operators
from ltlearn.vision.networks.prepared import for_bf16, for_float32, has_quick_float32

# Below either, a job gains too little to pay for preparing the weights.
MIN_IMAGES, MIN_PIXELS = 256, 2**21
_BATCH_PIXELS, _MAX_BATCH, _GPU_BATCH = 2**18, 128, 256
_THREADED_PIXELS = 64 * 64  # smaller images decode faster than a thread can be handed them
_PROBED_IMAGES, _CONTENDERS = 16, 5
_SAFETY = 3.5  # standard deviations of the rounding error

Decode = Callable[[Any], np.ndarray]  # one input to its uint8 (H, W, C) pixels


class Predictor:
    def __init__(self, network: nn.Module, preprocessing: Preprocessing) -> None:
        reuse_freed_memory()
        self.preprocessing, self.pixels = preprocessing, math.prod(preprocessing.size)
        self.device = next(network.parameters()).device
        self.exact = folded(network, preprocessing.normalize(noise(preprocessing, 1).to(self.device)))
        self.is_cpu = self.device.type == "cpu"
        self.batch_size = min(_MAX_BATCH, -(-_BATCH_PIXELS // self.pixels)) if self.is_cpu else _GPU_BATCH

    def logits(self, inputs: Iterator[Any], decode: Decode, shift: Tensor, may_round: bool) -> Iterator[Tensor]:
        """A batch at a time. A large job uses bf16, if it `may_round` and that is quicker."""
        least = max(MIN_IMAGES, MIN_PIXELS // self.pixels)
        first, shift, error = list(islice(inputs, least)), shift.to(self.device), None
        is_large, inputs = len(first) == least, chain(first, inputs)
        network = self._float32 if is_large and self.is_cpu else self.exact
        if is_large and may_round and self._gains_from_bf16():
            images = self._normalized(map(decode, islice(inputs, _PROBED_IMAGES)))
            exact = self._unrounded(network, images)
            error = _Error.between(self._rounded(images), exact)
            if error.close_calls(exact + shift).float().mean() > 0.5:  # float32 alone is quicker
                error = None
            yield (exact + shift).cpu()

        def predict(pixels: Iterable[np.ndarray]) -> Tensor:
            return self._predict(network, self._normalized(pixels), shift, error).cpu()

        if is_large and self.is_cpu:
            yield from _on_each_core(lambda batch: predict(map(decode, batch)), self._batches(inputs))
        else:
            workers = None if len(first) > 1 and self.pixels > _THREADED_PIXELS else 0
            yield from map(predict, self._batches(ordered_map(decode, inputs, workers)))

    def _gains_from_bf16(self) -> bool:
        return fastest_precision(self.device) == "bf16-mixed" and not (self.is_cpu and has_quick_float32(self.exact))

    def _predict(self, network: nn.Module, images: Tensor, shift: Tensor, error: _Error | None) -> Tensor:
        """An image whose two best classes lie within the rounding error is redone in float32, to keep its class."""
        if error is None:
            return self._unrounded(network, images) + shift
        logits = self._rounded(images) + shift - error.bias
        if (close := error.close_calls(logits)).any():
            logits[close] = self._unrounded(network, images[close]) + shift
        return logits

    def _batches(self, items: Iterator[Any]) -> Iterator[list[Any]]:
        return iter(lambda: list(islice(items, self.batch_size)), [])

    def _normalized(self, pixels: Iterable[np.ndarray]) -> Tensor:
        return self.preprocessing.normalize(torch.from_numpy(np.stack(list(pixels))).to(self.device))

    def _unrounded(self, network: nn.Module, images: Tensor) -> Tensor:
        with torch.no_grad(), quick_operators(self.device):
            return network(images)

    def _rounded(self, images: Tensor) -> Tensor:
        network = self._bf16
        with torch.no_grad(), quick_operators(self.device), torch.autocast(self.device.type, torch.bfloat16):
            return network(images).float()

    @cached_property
    def _float32(self) -> nn.Module:
        return for_float32(self.exact)

    @cached_property
    def _bf16(self) -> nn.Module:
        return for_bf16(self.exact)


class _Error(NamedTuple):
    bias: Tensor  # of each logit. Rounded weights move all images alike, which can be undone
    spread: float  # of the difference between two of an image's best classes, after that

    @classmethod
    def between(cls, rounded: Tensor, exact: Tensor) -> _Error:
        errors = (rounded - exact).nan_to_num(0, 0, 0)
        contenders = exact.topk(min(_CONTENDERS, exact.shape[1])).indices
        rest = (errors - errors.mean(0)).gather(1, contenders)
        # The last factor allows for the bias being an estimate from the same few images.
        return cls(errors.mean(0), math.sqrt(2 * rest.var(1).mean() * (len(exact) + 1) / (len(exact) - 1)))

    def close_calls(self, logits: Tensor) -> Tensor:
        best = logits.topk(2).values
        return ~(best[:, 0] - best[:, 1] > _SAFETY * self.spread)


def _on_each_core(predict: Callable[[Any], Tensor], batches: Iterator[Any]) -> Iterator[Tensor]:
    """Each core decodes and predicts batches of its own, so that none waits for another after every layer."""
    threads = torch.get_num_threads()

    def alone(batch: Any) -> Tensor:
        if torch.get_num_threads() > 1:
            torch.set_num_threads(1)  # for this thread, and as the default of new ones
        return predict(batch)

    try:
        yield from ordered_map(alone, batches, threads, ahead=2 * threads)
    finally:
        torch.set_num_threads(threads)


def noise(preprocessing: Preprocessing, count: int) -> Tensor:
    shape = (count, *preprocessing.size, preprocessing.channels)
    return torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
