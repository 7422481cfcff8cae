"""A finished run's model on its own data again, or on new labelled images."""

import hashlib
import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.building import build
from ltlearn.errors import UserError
from ltlearn.runs import Metrics, Run, RunFolder
from ltlearn.runs.atomic import read_csv
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.finding import listed
from ltlearn.vision.data.own_images import OwnImages, label_by_name
from ltlearn.vision.data.source import Split
from ltlearn.vision.model import ImageModel, check_trusted
from ltlearn.vision.results import record_test
from ltlearn.vision.stages.assembly import dataset_spec

log = logging.getLogger(__name__)
_OF_NEW_IMAGES = ("image_dir", "path_column", "label_column", "skip_unreadable")


def data_of(run: Run, model: ImageModel, moved: Mapping[str, Any], trust: Collection[str] = ()) -> LongTailedDataModule:
    """The data that `run` was trained on. `moved` replaces keys of its `dataset`, such as `root`."""
    spec = dataset_spec(run.config)
    spec |= {key: value for key, value in moved.items() if value is not None and key in spec}
    check_trusted(spec, "ltlearn.vision.data", set(trust))
    data = build("dataset", spec)
    data.model_input = model.preprocessing
    try:
        digest = data.digest()
    except UserError as error:
        raise UserError(f"{str(error).splitlines()[0]}\nIf the run's data has moved, set dataset.root.") from error
    if model.training and digest != model.training.data_digest:
        raise UserError(
            f"{spec.get('root')} no longer holds the images that {run.path} was split from. "
            "Set dataset.root to those, or name new labelled images with task=evaluate input=."
        )
    return data


class ImageEvaluation:
    def __init__(self, run: Run, model: ImageModel, config: Mapping[str, Any]) -> None:
        self.model = model.to(config["device"])
        self.shift = model.prior_shift(config["prior"], config["trained_prior"])
        self.counts = [int(row["train_count"]) for row in read_csv(RunFolder(run.path).per_class)]
        if config["input"] is None:
            self.data = data_of(run, model, config["dataset"], config["trust"])
            self.split, self.data_digest = self.data.source.test, self.data.digest()
        else:
            options = {key: value for key in _OF_NEW_IMAGES if (value := config["dataset"][key]) is not None}
            self.data = OwnImages(config["input"], model_input=model.preprocessing, **options)
            self.split, self.data_digest = self._new_images(self.data, RunFolder(run.path).fingerprints)

    def run(self, folder: RunFolder) -> Metrics:
        network, batches = self.model.network, self.data.in_order(self.split)
        return record_test(network, batches, self.split.pixels, self.model.class_names, self.counts, folder, self.shift)

    def _new_images(self, data: OwnImages, seen: Path) -> tuple[Split, str]:
        files, names, splits, prints = data.readable_images()
        chosen = splits == next(split for split in ("test", "val", "train") if split in splits)
        if not chosen.all():
            data.notes.append(f"Only the {splits[chosen][0]} split of {data.root} is scored.")
        if seen.exists() and (copies := chosen & np.isin(prints, np.load(seen))).any():
            data.notes.append(f"Left out, since the model was trained on them: {listed(files[copies].tolist())}.")
            chosen &= ~copies
        for note in data.notes:
            log.info("%s", note)
        if not chosen.any():
            raise UserError(f"The model was trained on every image in {data.root}. Name others.")
        labels = label_by_name(names[chosen], self.model.class_names, files[chosen], "is unknown to the model")
        return Split(files[chosen], labels), hashlib.sha256(prints[chosen].tobytes() + labels.tobytes()).hexdigest()
