"""Batches cut from uint8 images that stay on the training device. No workers, no per-image Python."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Generator, Tensor

from ltlearn.vision.data.augment import Augmentation
from ltlearn.vision.data.samplers import SamplerFactory
from ltlearn.vision.seeding import derive_seed, generator

EVALUATION_BATCH = 64  # small enough for a CPU's cache


class Batch(NamedTuple):
    images: Tensor  # normalised float32 (B, C, H, W), channels-last
    labels: Tensor


class MarkedBatch(NamedTuple):
    """For a module that treats pseudo-labelled images differently."""

    images: Tensor
    labels: Tensor
    is_pseudo: Tensor


@dataclass(frozen=True)
class View:
    """In a module's `samplers`: the first sampler's images again, augmented anew, by default in the same way."""

    augment: Augmentation | None = None


Stream = SamplerFactory | View


@dataclass(frozen=True)
class Preprocessing:
    size: Sequence[int]  # height, width
    mean: Sequence[float]
    std: Sequence[float]

    @property
    def channels(self) -> int:
        return len(self.mean)

    def normalize(self, pixels: Tensor) -> Tensor:
        """uint8 (N, H, W, C) to a network's input."""
        rows = pixels.float().flatten(2)  # whole rows vectorise; three channels do not
        mean, std = (255 * rows.new_tensor(values).repeat(pixels.shape[2]) for values in (self.mean, self.std))
        return rows.sub_(mean).div_(std).view(pixels.shape).permute(0, 3, 1, 2)


@dataclass
class OrderedBatches:
    """Every image once, in order and unaugmented."""

    pixels: Tensor
    labels: Tensor
    preprocessing: Preprocessing

    def __len__(self) -> int:
        return -(-len(self.labels) // EVALUATION_BATCH)

    def __iter__(self) -> Iterator[Batch]:
        for pixels, labels in zip(
            self.pixels.split(EVALUATION_BATCH), self.labels.split(EVALUATION_BATCH), strict=True
        ):
            yield Batch(self.preprocessing.normalize(pixels), labels)


@dataclass
class TrainBatches:
    """An epoch's batches, which depend only on the seed and on what `next_epoch` returns."""

    pixels: Tensor
    labels: Tensor
    preprocessing: Preprocessing
    augment: Augmentation | None
    batch_size: int
    drop_last: bool
    seed: int
    next_epoch: Callable[[], int]
    samplers: Callable[[int], Sequence[Stream]]
    pseudo_from: int | None = None  # if set, batches mark the images from this position on

    def __len__(self) -> int:
        whole, rest = divmod(len(self.labels), self.batch_size)
        return whole + bool(rest and not self.drop_last)

    def __iter__(self) -> Iterator[Any]:
        # A generator, so the epoch is read at the first batch: by then a resumed Trainer knows it.
        epoch = self.next_epoch()
        orders: list[Tensor] = []
        streams = []
        for index, stream in enumerate(self.samplers(epoch)):
            seed = derive_seed(self.seed, "stream", index)
            if isinstance(stream, View):
                order, augment = orders[0], stream.augment or self.augment
            else:
                sampler = stream(self.labels, seed)
                sampler.set_epoch(epoch)
                order, augment = sampler.indices(), self.augment
            orders.append(order)
            streams.append(self._batches(order, augment, generator(seed, "augment", epoch)))
        yield from streams[0] if len(streams) == 1 else zip(*streams, strict=True)

    def _batches(self, order: Tensor, augment: Augmentation | None, random: Generator) -> Iterator[Batch | MarkedBatch]:
        for indices in order.to(self.labels.device).split(self.batch_size)[: len(self)]:
            pixels = self.pixels.index_select(0, indices)
            pixels = augment(pixels, random) if augment else pixels
            batch = Batch(self.preprocessing.normalize(pixels), self.labels[indices])
            yield batch if self.pseudo_from is None else MarkedBatch(*batch, indices >= self.pseudo_from)
