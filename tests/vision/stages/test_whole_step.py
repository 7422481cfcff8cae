"""There may be no GPU, so a CUDA graph is imitated: the recorded operators run again on the recorded tensors."""

from functools import partial

import pytest
import torch
from helpers import run_until
from safetensors.torch import load_file
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import ltlearn
from ltlearn import UserError
from ltlearn.vision import LossReweightModule
from ltlearn.vision.stages import training, whole_step

RUN = (
    "dataset=digits_lt",
    "model.depth=8",
    "recipe.batch_size=64",
    "trainer.max_epochs=5",
    "trainer.precision=32-true",
)
COMPILE = torch.compile


class Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operator.tags)
        if operator is torch.ops.aten.index.Tensor:  # whose shape varies only with a mask
            waits = any(index is not None and index.dtype == torch.bool for index in arguments[1])
        assert not waits, f"{operator} would make the host wait for the device"
        result = operator(*arguments, **options or {})
        if operator.namespace == "aten" and not operator.is_view:
            self.calls.append((partial(operator, *arguments, **options or {}), tree_leaves(result)))
        return result

    @torch.no_grad()
    def replay(self):
        with torch.autocast("cpu", enabled=False):
            for call, results in self.calls:
                for held, fresh in zip(results, tree_leaves(call()), strict=True):
                    if isinstance(held, torch.Tensor):
                        held.data.copy_(fresh)


@pytest.fixture
def replays(monkeypatch):
    """Gives the number of times that each recording was replayed."""
    counts = []

    class TapedGraphs:
        def __init__(self, device):
            pass

        def warm_up(self, step):
            return step()

        def record(self, step):
            with Tape() as tape:  # unlike CUDA's, this recording computes, and stands for the first replay
                loss = step()
            counts.append(0)

            def replay(number=len(counts) - 1):  # noqa: B008
                counts[number] += 1
                if counts[number] > 1:
                    tape.replay()
                return loss

            return replay

    monkeypatch.setattr(whole_step, "CudaGraphs", TapedGraphs)
    monkeypatch.setattr(training, "check_compilable", lambda trainer: None)
    monkeypatch.setattr(torch, "compile", lambda function, **_: function)
    return counts


def distance(first, second):
    ours, theirs = (load_file(run.path / "model/weights.safetensors") for run in (first, second))
    return max(float((ours[name] - theirs[name]).abs().max()) for name in ours)


@pytest.mark.parametrize(
    "method",
    [
        "experiment=ldam_drw",
        "experiment=bbn",
        "experiment=cb_focal",
        "experiment=semisup unlabeled.omega=0.5",
        "experiment=ce pretrain=rotation",
        "experiment=ce model=experts method=experts",
    ],
)
def test_replaying_the_step_trains_the_same_weights(method, replays):
    replayed = ltlearn.run(*RUN, *method.split(), "trainer.compile=true")
    assert sum(replays) > 25 and len(replays) <= 8
    assert distance(replayed, ltlearn.run(*RUN, *method.split())) < 1e-3


def test_a_constant_that_is_not_stated_would_show(replays, monkeypatch):
    monkeypatch.setattr(LossReweightModule, "step_constants", lambda self: None)
    words = (*RUN, "experiment=ce_drw", "recipe.gamma=1")
    assert distance(ltlearn.run(*words, "trainer.compile=true"), ltlearn.run(*words)) > 1e-2


def test_a_compiled_run_resumes_with_or_without_compiling(replays):
    run_until(3, *RUN, "experiment=ce", "trainer.compile=true")
    run_until(4, *RUN, "experiment=ce")
    resumed = ltlearn.run(*RUN, "experiment=ce", "trainer.compile=true", "output_dir=stopped")
    assert distance(resumed, ltlearn.run(*RUN, "experiment=ce")) < 1e-3


@pytest.mark.parametrize("method", ["experiment=mixup", "experiment=bbn method.adaptor=beta", "experiment=range_loss"])
def test_a_step_that_varies_takes_the_plain_path(method, replays):
    run = ltlearn.run(*RUN, *method.split(), "trainer.max_epochs=1", "trainer.compile=true")
    assert not replays and "is not compiled" in (run.path / "run.log").read_text("utf-8")


def test_the_backbone_compiles_as_whole_graphs(replays, monkeypatch):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph.forward

    monkeypatch.setattr(torch, "compile", partial(COMPILE, backend=backend, fullgraph=True))
    monkeypatch.setattr(whole_step, "WARMUP_STEPS", 1000)
    words = (*RUN, "experiment=bbn", "trainer.max_epochs=2")
    assert distance(ltlearn.run(*words, "trainer.compile=true"), ltlearn.run(*words)) < 1e-3
    assert 2 <= len(graphs) <= 3, "the trunk and the branches, once each however many epochs there are"


def test_a_cpu_is_refused():
    with pytest.raises(UserError, match="single CUDA device"):
        ltlearn.run(*RUN, "trainer.accelerator=cpu", "trainer.compile=true")
