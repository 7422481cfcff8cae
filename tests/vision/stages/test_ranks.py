"""Training with two real processes, over gloo."""

import json
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUICK, command_line

import ltlearn
from ltlearn import UserError
from ltlearn.runs import Run
from ltlearn.vision import DigitsLT

TINY = ("model.depth=8", "model.width=4", "trainer.max_epochs=2", "recipe.batch_size=64", "recipe.drop_last=false")
SMALL_SPLIT = ("dataset.max_per_class=30", "dataset.imbalance_ratio=6")
POOL = ("unlabeled=left_out", "unlabeled.size=1", "rebalance.epochs=1")
# Every module, and every stage.
RUNS = {
    "ce": ("experiment=ce", "dataset.max_per_class=56", "dataset.imbalance_ratio=56"),
    "balanced": ("experiment=ce", "sampler=class_aware"),
    "stages": ("experiment=ldam_drw", "pretrain=moco", *POOL, "rebalance=lws", "dataset.val_per_class=5", *SMALL_SPLIT),
    "bbn": ("experiment=bbn", "pretrain=rotation", "rebalance=ncm", *SMALL_SPLIT),
    "supcon": ("experiment=supcon", "rebalance.epochs=1", *SMALL_SPLIT),
    "pretrained": ("experiment=pretrained", "model=resnet32", *SMALL_SPLIT),
} | {
    name: (f"experiment={name}", *SMALL_SPLIT)
    for name in ("manifold_mixup_two_samplers", "meta_weight_net", "oltr", "ftl", "range_loss", "bcl")
}


def test_two_nodes_on_loopback_train_every_method_and_stage():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = ("--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}")
    script, runs = Path(__file__).with_name("on_each_rank.py"), {name: TINY + each for name, each in RUNS.items()}
    torchrun = (sys.executable, "-m", "torch.distributed.run", *meeting)
    nodes = [subprocess.Popen([*torchrun, f"--node-rank={rank}", script, json.dumps(runs)]) for rank in (0, 1)]
    try:
        assert [node.wait(400) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()

    first, second = (json.loads(Path(f"rank{rank}.json").read_bytes()) for rank in (0, 1))
    assert first["writes"] and not second["writes"]
    test = DigitsLT().source.test
    for name in RUNS:
        ours, theirs = first["runs"][name], second["runs"][name]
        assert ours["weights"] and ours["weights"] == theirs["weights"] and ours["labels"] != theirs["labels"], name
        alone = np.mean(ltlearn.load(f"runs/{name}").predict(test.pixels) == test.labels.astype(str))
        assert Run.open(f"runs/{name}").metrics["test/accuracy"] == alone, name

    def seen(name):
        return np.bincount(first["runs"][name]["labels"] + second["runs"][name]["labels"])

    counts = DigitsLT(56, max_per_class=56).class_counts
    assert max(first["runs"]["ce"]["sizes"]) == 32 and 0 <= (seen("ce") - 2 * np.array(counts)).sum() <= 2
    assert (seen("ce") >= 2 * np.array(counts)).all() and np.ptp(seen("balanced")) <= 8


def test_a_sweep_starts_the_processes_of_each_job_itself():
    result = command_line("trainer.devices=2", "recipe.lr=1e30,0.03", *QUICK, "trainer.accelerator=cpu", "-m")
    assert result.returncode == 1 and "1 of the jobs failed" in result.stderr and "NaN" in result.stderr
    (metrics,) = Path("outputs").glob("*/*/metrics.json")
    assert json.loads(metrics.read_bytes())["test/accuracy"] > 0.2 and result.stdout.count("Run folder:") == 1


def test_ranks_augment_the_same_image_differently():
    loader = DigitsLT(batch_size=32).train_dataloader()
    loader.feed.pixels[:] = loader.feed.pixels[0]
    first, second = (next(iter(replace(loader, rank=rank, ranks=2, next_epoch=lambda: 0))) for rank in (0, 1))
    assert len(first.images) == 16 and not torch.equal(first.images, second.images)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [(["trainer.devices=3"], "64 cannot be shared by 3"), (["trainer.num_nodes=2"], "torchrun or srun")],
)
def test_what_cannot_be_shared_is_refused(overrides, message):
    with pytest.raises(UserError, match=message):
        ltlearn.run(*QUICK, "trainer.accelerator=cpu", *overrides)
