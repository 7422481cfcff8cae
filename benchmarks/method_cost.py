"""What each method costs beside plain cross-entropy.

    python benchmarks/method_cost.py [experiment ...]

Each trains ResNet-32 for ten epochs on 512 random 32x32 images of 100 classes, so that a method with stages
spends its usual share in each. An image counts once an epoch, however many views or partners it has. Optional
stages, such as SupCon's re-balancing, are not included.
"""

import logging
import statistics
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytorch_lightning as pl
import torch

from ltlearn.config import compose
from ltlearn.runs.atomic import write_json
from ltlearn.runs.environment import describe_environment
from ltlearn.vision import LongTailedDataModule
from ltlearn.vision.data.source import Source, Split
from ltlearn.vision.hardware import reuse_freed_memory
from ltlearn.vision.model import NETWORK_PARTS, build_network
from ltlearn.vision.stages.assembly import build_method
from ltlearn.vision.stages.training import trainer_options

EXPERIMENTS = (
    *("mixup", "manifold_mixup", "manifold_mixup_two_samplers", "meta_weight_net"),
    *("oltr", "range_loss", "ftl", "supcon", "bcl"),
)
EPOCHS, CLASSES, IMAGES = 10, 100, 512
RESULT = Path(__file__).parents[1] / "results" / "method_cost.json"


class RandomImages(LongTailedDataModule):
    mean, std = (0.5,) * 3, (0.25,) * 3

    def load_source(self):
        pixels = np.random.default_rng(0).integers(256, size=(IMAGES, 32, 32, 3), dtype=np.uint8)
        split = Split(pixels, np.arange(IMAGES) % CLASSES)
        return Source(split, split, [str(label) for label in range(CLASSES)])

    @property
    def indices(self):
        return {"train": np.arange(IMAGES), "val": np.arange(0)}


def images_per_second(experiment, epochs=EPOCHS, **limits):
    config = compose([f"experiment={experiment}", "dataset=cifar100_lt", f"trainer.max_epochs={epochs}"]).config
    data = RandomImages()
    module = build_method(config, build_network({name: config[name] for name in NETWORK_PARTS}, CLASSES, 3), data)
    times = []
    clock = pl.callbacks.LambdaCallback(
        on_train_start=lambda *_: times.append(time.perf_counter()),
        on_train_end=lambda *_: times.append(time.perf_counter()),
    )
    silent = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False)
    options = {key: value for key, value in trainer_options(config["trainer"]).items() if key != "compile"}
    pl.Trainer(**options, **silent, **limits, callbacks=[clock]).fit(module, data)
    return epochs * IMAGES / (times[1] - times[0])


def main(experiments):
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    reuse_freed_memory()
    speeds = {}
    # Cross-entropy runs first and last, which shows how steady the machine was.
    for experiment in ("ce", *experiments, "ce"):
        images_per_second(experiment, epochs=2, limit_train_batches=1)  # to warm up
        speeds.setdefault(experiment, []).append(images_per_second(experiment))
    baseline = statistics.mean(speeds["ce"])
    methods = {
        name: {"images_per_second": [round(each) for each in runs], "cost": round(baseline / statistics.mean(runs), 2)}
        for name, runs in speeds.items()
    }
    for name, figures in methods.items():
        print(f"{name:30} {figures['images_per_second']} images/s, {figures['cost']} times the cost of ce")
    if experiments is EXPERIMENTS:
        write_json(RESULT, {"methods": methods, "threads": torch.get_num_threads(), **describe_environment()})


if __name__ == "__main__":
    main(sys.argv[1:] or EXPERIMENTS)
