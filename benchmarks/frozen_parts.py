"""What each part of `experiment=pretrained_quick` gives, on validation images of CIFAR-100-LT (400 down to 4).

A study would send every image through the backbone again for each row. Here they pass once, in the fastest precision.
"""

import argparse
import logging
import warnings
from pathlib import Path

import pytorch_lightning as pl
import torch

from ltlearn.building import build
from ltlearn.config import compose
from ltlearn.runs.atomic import write_csv
from ltlearn.runs.environment import describe_environment
from ltlearn.vision.hardware import fastest_precision
from ltlearn.vision.model import NETWORK_PARTS, build_network
from ltlearn.vision.networks.prepared import for_bf16
from ltlearn.vision.scoring import score
from ltlearn.vision.stages.assembly import build_data, build_method

COMMON = "experiment=pretrained_quick dataset=cifar100_lt dataset.max_per_class=400 dataset.val_per_class=50"
ROWS = {
    "As it is": "",
    "No whitening": "network=classifier",
    "No logit adjustment": "loss=ce",
    "Class means, untrained": "recipe.lr=0",
    "Class means, untrained and not whitened": "recipe.lr=0 network=classifier",
}
METRICS = ("val/accuracy", "val/many", "val/medium", "val/few")


def remembering(backbone):
    """A backbone that computes each batch once, and shares what it knows with its copies."""
    in_bf16, known = fastest_precision(torch.device("cpu")) == "bf16-mixed", {}
    frozen = for_bf16(backbone.eval()) if in_bf16 else backbone.eval()

    class Remembering(torch.nn.Module):
        num_features = backbone.num_features

        def forward(self, images):
            if (key := hash(images.numpy().tobytes())) not in known:
                with torch.autocast("cpu", enabled=in_bf16):
                    known[key] = frozen(images).float()
            return known[key]

    return Remembering()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="a CSV file for the results")
    options, rows, commit = parser.parse_args(), [], describe_environment()["commit"]
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    configs = {name: compose(f"{COMMON} {words}".split()).config for name, words in ROWS.items()}
    data, backbone = build_data(configs["As it is"]), remembering(build("model", configs["As it is"]["model"]))
    for name, config in configs.items():
        network = build_network({part: config[part] for part in NETWORK_PARTS}, data.num_classes, 3, backbone)
        trainer = pl.Trainer(accelerator="cpu", max_epochs=config["trainer"]["max_epochs"], barebones=True)
        trainer.limit_val_batches = 0
        trainer.fit(build_method(config, network, data), data)
        metrics = score(network, data.val_dataloader(), data.num_classes).metrics("val", data.class_counts)
        figures = {key: round(metrics[key], 4) for key in METRICS}
        rows.append({"row": name, "overrides": f"{COMMON} {ROWS[name]}".strip(), **figures, "commit": commit})
        print(name, figures, flush=True)
    if options.output:
        write_csv(options.output, rows)


if __name__ == "__main__":
    main()
