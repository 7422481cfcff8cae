"""A skewed folder of small pictures whose colour tells their class, and short runs on it."""

from pathlib import Path

import numpy as np
from PIL import Image

import ltlearn

COLOURS = {"red": (200, 40, 40), "grün": (40, 200, 40), "=blue <b>": (40, 40, 200)}
COUNTS = {"red": 30, "grün": 12, "=blue <b>": 5}
SMALL = ("model=resnet32", "model.depth=8", "recipe.batch_size=8", "recipe.lr=0.05", "trainer.max_epochs=5")


def picture(name, seed, size=None):
    random = np.random.default_rng([seed, *COLOURS[name]])
    width, height = size or random.integers(20, 70, 2)
    return Image.fromarray((COLOURS[name] + random.normal(0, 25, (height, width, 3))).clip(0, 255).astype(np.uint8))


def write_photos(root="photos", counts=COUNTS, start=0):
    """Gives each file's class."""
    files = {}
    for name, count in counts.items():
        Path(root, name).mkdir(parents=True, exist_ok=True)
        for number in range(start, start + count):
            picture(name, number).save(file := Path(root, name, f"{number}.png"))
            files[str(file)] = name
    return files


def train(*overrides, root="photos", experiment="balanced_softmax"):
    small = () if any(each.startswith("model=") for each in overrides) else SMALL
    return ltlearn.run(f"experiment={experiment}", "dataset=images", f"dataset.root={root}", *small, *overrides)
