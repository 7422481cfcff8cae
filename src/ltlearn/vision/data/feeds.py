"""From the positions of a batch's images to a network's input, wherever the images are kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from typing import NamedTuple, Protocol

import numpy as np
import torch
from PIL import ImageOps
from torch import Generator, Tensor

from ltlearn.vision.data.augment import Augmentation
from ltlearn.vision.data.decoding import EVALUATION_RESERVE, as_array, decode_boxes
from ltlearn.vision.data.preprocessing import Box, Preprocessing
from ltlearn.vision.data.resized_crop import ResizedCrop
from ltlearn.vision.data.workers import ordered_map


class Look(NamedTuple):
    """One way to show a batch's images."""

    augment: Augmentation | None
    random: Generator

    def apply(self, pixels: Tensor) -> Tensor:
        return self.augment(pixels, self.random) if self.augment else pixels


class Feed(Protocol):
    def __call__(self, batches: Sequence[Tensor], looks: Sequence[Look]) -> Iterator[list[Tensor]]:
        """For each batch of positions, one input per look."""


@dataclass(frozen=True)
class InMemory:
    """uint8 images that stay on the training device. No workers, no per-image Python.

    An augmentation that states `bytes_at_once` gets several batches in one call.
    """

    pixels: Tensor
    preprocessing: Preprocessing

    def __call__(self, batches: Sequence[Tensor], looks: Sequence[Look]) -> Iterator[list[Tensor]]:
        wanted = max(getattr(look.augment, "bytes_at_once", 0) for look in looks)
        together = max(1, wanted // (self.pixels[:1].numel() * len(batches[0]))) if batches else 1
        for start in range(0, len(batches), together):
            group = list(batches[start : start + together])
            pixels, sizes = self.pixels.index_select(0, torch.cat(group)), [len(indices) for indices in group]
            for views in zip(*(look.apply(pixels).split(sizes) for look in looks), strict=True):
                yield [self.preprocessing.normalize(view) for view in views]


@dataclass(frozen=True)
class Features:
    """The features of a frozen backbone, computed once. They are not augmented."""

    features: Tensor

    def __call__(self, batches: Sequence[Tensor], looks: Sequence[Look]) -> Iterator[list[Tensor]]:
        return ([self.features[indices]] * len(looks) for indices in batches)


@dataclass(frozen=True)
class Streamed:
    """Files that workers decode and crop. They reach the device as uint8, where their colours are changed."""

    files: np.ndarray
    preprocessing: Preprocessing
    device: torch.device
    workers: int | None = None

    def __call__(self, batches: Sequence[Tensor], looks: Sequence[Look]) -> Iterator[list[Tensor]]:
        plans, upcoming = tee([_Plan.draw(look, len(indices)) for look in looks] for indices in batches)
        jobs = (
            (file, row, plan)
            for indices, plan in zip(batches, upcoming, strict=True)
            for row, file in enumerate(self.files[indices.cpu().numpy()])
        )
        decoded = ordered_map(lambda job: self._crops(*job), jobs, self.workers, 2 * max(map(len, batches), default=0))
        for indices, plan in zip(batches, plans, strict=True):
            crops = zip(*islice(decoded, len(indices)), strict=True)
            yield [
                self.preprocessing.normalize(each.finish(torch.from_numpy(np.stack(pixels)).to(self.device)))
                for each, pixels in zip(plan, crops, strict=True)
            ]

    def _crops(self, file: str, row: int, plans: Sequence[_Plan]) -> list[np.ndarray]:
        def boxes(width: int, height: int) -> list[Box]:
            return [plan.box(row, width, height) or self.preprocessing.centre_box(width, height) for plan in plans]

        reserve = 1 if all(plan.crop for plan in plans) else EVALUATION_RESERVE
        crops = zip(decode_boxes(file, self.preprocessing, boxes, reserve), plans, strict=True)
        return [as_array(ImageOps.mirror(crop) if plan.flips[row] else crop) for crop, plan in crops]


class _Plan(NamedTuple):
    """One look's random choices for one batch. They are made in order, so the workers' timing changes nothing."""

    look: Look
    crop: ResizedCrop | None
    luck: np.ndarray
    flips: list[bool]

    @classmethod
    def draw(cls, look: Look, count: int) -> _Plan:
        random = Generator().manual_seed(int(torch.randint(2**62, (), generator=look.random)))
        look = look._replace(random=random)
        if not isinstance(crop := look.augment, ResizedCrop):
            return cls(look, None, np.empty(0), [False] * count)
        return cls(look, crop, crop.luck(count, random), crop.flips(count, random).tolist())

    def box(self, row: int, width: int, height: int) -> Box | None:
        if self.crop is None:
            return None
        return tuple(self.crop.place(self.luck[row : row + 1], np.array([width / height]))[0].tolist())

    def finish(self, pixels: Tensor) -> Tensor:
        return self.crop.recolour(pixels, self.look.random) if self.crop else self.look.apply(pixels)
