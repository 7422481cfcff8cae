"""`trainer.compile`: a small network's step is bound by kernel launches, so it is recorded once and replayed."""

import logging
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map

from ltlearn.errors import UserError
from ltlearn.vision.methods.base import ImageMethod

log = logging.getLogger(__name__)
WARMUP_STEPS = 3  # for each shape of batch: compiling and cuDNN's search must be over before a recording
Step = Callable[[], Tensor]


class CudaGraphs:
    def __init__(self, device: torch.device) -> None:
        self.device, self.stream = device, torch.cuda.Stream(device)

    def warm_up(self, step: Step) -> Tensor:
        current = torch.cuda.current_stream(self.device)
        self.stream.wait_stream(current)
        with torch.cuda.stream(self.stream):
            loss = step()
        current.wait_stream(self.stream)
        return loss

    def record(self, step: Step) -> Step:
        """Recording computes nothing."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):
            loss = step()

        def replay() -> Tensor:
            graph.replay()
            return loss

        return replay


class WholeStep:
    """Forward pass, loss, backward pass and optimiser, with one recording for each shape of batch."""

    def __init__(self, module: ImageMethod, in_bf16: bool) -> None:
        self.module, self.in_bf16, self.loss_of = module, in_bf16, module.training_step
        self.warmed: Counter[Hashable] = Counter()
        self.recordings: dict[Hashable, tuple[Hashable, Any, Step]] = {}

    def __call__(self, batch: Any, batch_idx: int) -> Tensor:
        module, groups = self.module, self.module.trainer.optimizers[0].param_groups
        if not self.warmed:
            self.graphs, self.rates = CudaGraphs(module.device), [torch.zeros((), device=module.device) for _ in groups]
        for rate, group in zip(self.rates, groups, strict=True):
            rate.fill_(group["lr"])
        shapes, constants = tuple(each.shape for each in tree_leaves(batch)), module.step_constants()
        if self.warmed[shapes] < WARMUP_STEPS:
            self.warmed[shapes] += 1
            return self.graphs.warm_up(lambda: self._step(batch))
        if shapes not in self.recordings or self.recordings[shapes][0] != constants:
            held = tree_map(torch.clone, batch)
            self.recordings[shapes] = (constants, held, self.graphs.record(lambda: self._step(held)))
        _, inputs, replay = self.recordings[shapes]
        tree_map(Tensor.copy_, inputs, batch)
        return replay()

    def _step(self, batch: Any) -> Tensor:
        optimizer, device = self.module.trainer.optimizers[0], self.module.device.type
        optimizer.zero_grad()
        # Autocast's cache would keep rounded weights from before the recording.
        with torch.autocast(device, torch.bfloat16, self.in_bf16, cache_enabled=False):
            loss: Any = self.loss_of(batch, 0)
        with torch.autocast(device, enabled=False), ExitStack() as restoring:
            loss.backward()
            for rate, group in zip(self.rates, optimizer.param_groups, strict=True):
                restoring.callback(group.__setitem__, "lr", group["lr"])
                group["lr"] = rate  # a number would be recorded for good
            optimizer.step()
        return loss.detach()


def check_compilable(trainer: pl.Trainer) -> None:
    if trainer.strategy.root_device.type != "cuda" or trainer.world_size > 1 or trainer.precision == "16-mixed":
        raise UserError("trainer.compile needs a single CUDA device, in bf16-mixed or 32-true. Remove it.")
    if trainer.gradient_clip_val or trainer.accumulate_grad_batches > 1:
        raise UserError("trainer.compile cannot clip or accumulate gradients. Remove one of them.")


@contextmanager
def whole_steps(module: Any, trainer: pl.Trainer) -> Iterator[None]:
    """A subclass must state its own `step_constants`, since its step may read what its parent's does not."""
    if "step_constants" not in vars(type(module)) or not module.is_replayable:
        log.info("%s's step differs from one batch to the next, so it is not compiled.", type(module).__name__)
        yield
        return
    step = WholeStep(module, trainer.precision == "bf16-mixed")
    parts = [part for name, part in module.network.named_children() if name != "head"]
    with ExitStack() as stack:
        stack.callback(torch.compiler.reset)
        # Each part has a graph for whole and last batches, in training and in validation.
        stack.enter_context(torch._dynamo.config.patch(recompile_limit=8 * len(parts)))
        for part in parts:
            part.forward = _compiled(part)
            stack.callback(delattr, part, "forward")
        module.training_step, module.automatic_optimization = lambda batch, batch_idx: step(batch, batch_idx), False
        stack.callback(delattr, module, "training_step")
        stack.callback(setattr, module, "automatic_optimization", True)
        yield


def _compiled(part: nn.Module) -> Callable[[Tensor], Tensor]:
    forward = part.forward
    return torch.compile(lambda features: forward(features), dynamic=False)
