"""Shu et al., "Meta-Weight-Net: Learning an Explicit Mapping for Sample Weighting" (NeurIPS 2019)."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, jvp
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from ltlearn.errors import check_choice, check_integer, check_number
from ltlearn.runs import Metrics
from ltlearn.runs.atomic import atomic_path, write_csv
from ltlearn.vision.data.batches import Batch
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.samplers import EpochSampler, SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.base import per_sample_losses
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.recipe import Recipe


class MetaSetSampler(EpochSampler):
    """A uniform class, then one of its first `per_class` training images. They also stay in the training set."""

    def __init__(self, labels: Tensor | np.ndarray | Sequence[int], seed: int = 0, per_class: int = 10) -> None:
        super().__init__(labels, seed)
        self.per_class = check_integer("per_class", per_class, 1)

    def draw(self, random: torch.Generator) -> Tensor:
        classes = self.labels.argsort(stable=True).split(self.labels.bincount().tolist())
        chosen = torch.cat([members[: self.per_class] for members in classes])
        chances = 1 / self.labels[chosen].bincount()[self.labels[chosen]].double()
        return chosen[torch.multinomial(chances, len(self), replacement=True, generator=random)]


class WeightNet(nn.Module):
    """(B,) losses to (B,) weights that sum to 1."""

    def __init__(self, hidden: int = 100) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(1, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def log_weights(self, losses: Tensor) -> Tensor:
        with torch.autocast(losses.device.type, enabled=False):
            return functional.logsigmoid(self.layers(losses.detach()[:, None])[:, 0])

    def forward(self, losses: Tensor) -> Tensor:
        return self.log_weights(losses).softmax(0)  # still defined when every sigmoid underflows


class MetaWeightNetModule(ImageMethod):
    """Weights each image by a function of its loss, learned so that a step helps a batch from `sampler` most."""

    def __init__(
        self,
        network: nn.Module,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        sampler: SamplerFactory = MetaSetSampler,
        meta_lr: float = 1e-5,
        hidden: int = 100,
        meta_optimizer: str | None = "sgd",
    ) -> None:
        super().__init__(network, recipe)
        self.automatic_optimization = False
        self.loss = loss or CrossEntropyLoss()
        self.sampler = sampler
        self.meta_lr = check_number("meta_lr", meta_lr)
        # Run folders from before this setting have none, and hold Adam's state.
        self.meta_optimizer = check_choice("meta_optimizer", meta_optimizer or "adam", ("sgd", "adam"))
        self.weight_net = WeightNet(check_integer("hidden", hidden, 1))

    def samplers(self, epoch: int) -> Sequence[SamplerFactory]:
        return [ShuffleSampler, self.sampler]

    def configure_optimizers(self) -> Any:
        sgd = partial(torch.optim.SGD, momentum=0.9, nesterov=True, weight_decay=5e-4)
        make: Any = sgd if self.meta_optimizer == "sgd" else torch.optim.Adam
        return self.recipe.optimizer(self.network), make(self.weight_net.parameters(), self.meta_lr)

    def training_step(self, batch: Sequence[Batch], batch_idx: int) -> Tensor:
        (images, labels), meta_batch = self.several(batch, 2)
        optimizer, meta_optimizer = self.optimizers()  # type: ignore[attr-defined]
        seed = int(torch.randint(2**62, ()))
        with _same_dropout(seed, self.device):
            losses = per_sample_losses(self.loss, self(images), labels)
        rate = optimizer.param_groups[0]["lr"]
        self._descend(meta_optimizer, self.meta_objective(Batch(images, labels), losses, meta_batch, rate, seed))
        loss = (self.weight_net(losses).detach() * losses).sum()
        self._descend(optimizer, loss)
        return loss.detach()

    def meta_objective(self, batch: Batch, losses: Tensor, meta_batch: Batch, rate: float, seed: int = 0) -> Tensor:
        """A number with the same gradient in the weight net as the meta loss after one SGD step on `batch`.

        That step is -rate * sum(w_i * grad(loss_i)), so the meta loss changes with w_i by -rate times the slope
        of loss_i along the meta loss's gradient. One forward-mode pass gives all the slopes exactly, where
        differentiating through the step would need second derivatives of every layer.
        """
        weights = self.weight_net(losses)
        now = {name: value for name, value in self.network.named_parameters() if value.requires_grad}
        step = _gradient((weights.detach() * losses).sum(), now, retain_graph=True)
        ahead = {name: value.detach().add(step[name], alpha=-rate).requires_grad_() for name, value in now.items()}
        meta_images, meta_labels = meta_batch
        direction = _gradient(functional.cross_entropy(self._logits(ahead, meta_images), meta_labels), ahead)

        def losses_at(parameters: dict[str, Tensor]) -> Tensor:
            return per_sample_losses(self.loss, self._logits(parameters, batch.images), batch.labels)

        with _same_dropout(seed, self.device), _forward_mode(self.device):
            slopes = jvp(losses_at, ({name: value.detach() for name, value in now.items()},), (direction,))[1]
        return -rate * (weights * slopes).sum()

    def _logits(self, parameters: dict[str, Tensor], images: Tensor) -> Tensor:
        """With other parameters, and without moving the batch-norm statistics."""
        buffers = {name: value.clone() for name, value in self.network.named_buffers()}
        return functional_call(self.network, (parameters, buffers), (images,))

    def _descend(self, optimizer: Any, loss: Tensor) -> None:
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()

    def finish(self, data: LongTailedDataModule, folder: Path) -> Metrics:
        """Writes the learned weight against the loss, up to three times the loss of a uniform guess."""
        from matplotlib.figure import Figure

        losses = torch.linspace(0, 3 * math.log(data.num_classes), 101)
        with torch.no_grad():
            weights = self.weight_net.log_weights(losses.to(self.device)).exp().tolist()
        rows = [{"loss": loss, "weight": weight} for loss, weight in zip(losses.tolist(), weights, strict=True)]
        write_csv(folder / "learned_weights.csv", rows)
        figure = Figure(figsize=(5, 3.2), layout="constrained")
        axes = figure.add_subplot(xlabel="Loss of the image", ylabel="Learned weight")
        axes.plot(losses.tolist(), weights)
        axes.set_ylim(bottom=0)
        with atomic_path(folder / "learned_weights.png") as file:
            figure.savefig(file, format="png", dpi=150)
        return {}


def _gradient(loss: Tensor, parameters: Mapping[str, Tensor], retain_graph: bool = False) -> dict[str, Tensor]:
    gradients = torch.autograd.grad(loss, list(parameters.values()), retain_graph=retain_graph, materialize_grads=True)
    return dict(zip(parameters, gradients, strict=True))


@contextmanager
def _forward_mode(device: torch.device) -> Iterator[None]:
    """PyTorch's forward mode mixes up batch norm's types under autocast, and lacks fused attention."""
    full_precision = torch.autocast(device.type, enabled=False)
    with torch.no_grad(), full_precision, sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*torch.jit.script", FutureWarning)  # about its own use of it
        yield


@contextmanager
def _same_dropout(seed: int, device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device], device_type=device.type):
        torch.manual_seed(seed)
        yield
