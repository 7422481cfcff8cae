"""The batches of an epoch. Methods see the same ones whether the images are in memory or in files."""

import logging
import time
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Generator, Tensor

from ltlearn.errors import UserError
from ltlearn.vision.data.augment import Augmentation
from ltlearn.vision.data.feeds import Feed, Look
from ltlearn.vision.data.samplers import SamplerFactory
from ltlearn.vision.seeding import derive_seed, generator, rank_seed

log = logging.getLogger(__name__)

EVALUATION_BATCH = 64  # small enough for a CPU's cache
_LINE_SECONDS = 10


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


@dataclass
class OrderedBatches:
    """Every image once, in order and unaugmented."""

    feed: Feed
    labels: Tensor

    def __len__(self) -> int:
        return -(-len(self.labels) // EVALUATION_BATCH)

    def __iter__(self) -> Iterator[Batch]:
        batches = torch.arange(len(self.labels), device=self.labels.device).split(EVALUATION_BATCH)[: len(self)]
        for indices, (images,) in zip(batches, self.feed(batches, [Look(None, Generator())]), strict=True):
            yield Batch(images, self.labels[indices])

    def with_progress(self, pass_name: str) -> Iterator[Batch]:
        """For a pass that may take minutes."""
        done, shown_at = 0, time.monotonic()
        for batch in self:
            yield batch
            done += len(batch.labels)
            if time.monotonic() - shown_at > _LINE_SECONDS:
                log.info(f"{pass_name}: {done:,} of {len(self.labels):,} images")
                shown_at = time.monotonic()


@dataclass
class TrainBatches:
    """An epoch's batches, which depend only on the seed and on what `next_epoch` returns."""

    feed: Feed
    labels: Tensor
    augment: Augmentation | None
    batch_size: int
    drop_last: bool
    seed: int
    next_epoch: Callable[[], int]
    samplers: Callable[[int], Sequence[Stream]]
    pseudo_from: int | None = None  # if set, batches mark the images from this position on
    rank: int = 0  # of `ranks` processes, which each take an equal part of every batch
    ranks: int = 1

    def __len__(self) -> int:
        whole, rest = divmod(len(self.labels), self.batch_size)
        return whole + bool(rest and not self.drop_last)

    def __iter__(self) -> Iterator[Any]:
        # A generator, so the epoch is read at the first batch: by then a resumed Trainer knows it.
        epoch = self.next_epoch()
        streams = list(self.samplers(epoch))
        seeds = [derive_seed(self.seed, "stream", index) for index in range(len(streams))]
        # A sampler and its views form a group, whose images are fetched once.
        groups: dict[int, dict[int, Look]] = {}
        for index, (stream, seed) in enumerate(zip(streams, seeds, strict=True)):
            owner, augment = (0, stream.augment or self.augment) if isinstance(stream, View) else (index, self.augment)
            groups.setdefault(owner, {})[index] = Look(augment, generator(rank_seed(seed, self.rank), "augment", epoch))
        steps = [self._steps(streams[owner], seeds[owner], epoch, looks) for owner, looks in groups.items()]
        for parts in zip(*steps, strict=True):
            batches = ChainMap(*parts)
            yield batches[0] if len(streams) == 1 else tuple(batches[index] for index in range(len(streams)))

    def _steps(self, stream: Stream, seed: int, epoch: int, looks: dict[int, Look]) -> Iterator[dict[int, Any]]:
        if isinstance(stream, View):
            raise UserError("A module's first sampler cannot be a View: it has no images to show again.")
        sampler = stream(self.labels, seed)
        sampler.set_epoch(epoch)
        order = sampler.indices().to(self.labels.device)
        order = torch.cat([order, order[: -len(order) % self.ranks]])  # so that the last batch too can be shared
        batches = [whole.chunk(self.ranks)[self.rank] for whole in order.split(self.batch_size)[: len(self)]]
        for indices, views in zip(batches, self.feed(batches, list(looks.values())), strict=True):
            yield {index: self._batch(images, indices) for index, images in zip(looks, views, strict=True)}

    def _batch(self, images: Tensor, indices: Tensor) -> Batch | MarkedBatch:
        batch = Batch(images, self.labels[indices])
        return batch if self.pseudo_from is None else MarkedBatch(*batch, indices >= self.pseudo_from)
