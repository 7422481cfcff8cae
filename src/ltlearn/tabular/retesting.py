"""A finished run's model, with its calibration and threshold, on new labelled rows."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ltlearn.errors import UserError
from ltlearn.evaluation.alerts import Outcomes
from ltlearn.runs import Metrics, Run, RunFolder
from ltlearn.runs.atomic import read_csv
from ltlearn.tabular.model import TableModel
from ltlearn.tabular.reading.cells import Notation
from ltlearn.tabular.reading.header import listed
from ltlearn.tabular.reading.text import category_keys

log = logging.getLogger(__name__)


class TableEvaluation:
    def __init__(self, run: Run, model: TableModel, config: Mapping[str, Any]) -> None:
        self.model, self.source = model, run
        target = config["dataset"]["target"] or run.config["dataset"].get("target")
        if target is None:
            raise UserError(f"Name the column of {config['input']} that holds the classes: dataset.target=...")
        notation = Notation(config["encoding"], config["decimal"], config["day_first"])
        raw = model.open(Path(config["input"]), notation)
        place = raw.require(str(target), "dataset.target")
        keys, scores = [], []
        for batch, probabilities in model.stream(raw, notation):
            keys += category_keys(batch.column(place)).to_pylist()
            scores.append(probabilities)
        label_of = {key: label for label, key in enumerate(category_keys(pa.array(model.class_names)).to_pylist())}
        if unknown := sorted(set(keys) - {None, *label_of}):
            raise UserError(
                f"{raw.origin} has {listed(unknown)} in {target!r}, not one of {listed(model.class_names)}."
            )
        labels = np.array([label_of.get(key, -1) for key in keys], int)
        if model.rare not in labels:
            raise UserError(f"{raw.origin} has no row of the class {model.class_names[model.rare]!r} to score.")
        if unlabelled := int((labels < 0).sum()):
            log.warning(f"{unlabelled:,} rows have no value in {target!r} and are left out.")
        probabilities = np.concatenate(scores)
        self.outcomes = Outcomes(probabilities, labels, model.decide(probabilities), model.rare).take(labels >= 0)
        self.data_digest = hashlib.sha256(probabilities.tobytes() + labels.tobytes()).hexdigest()

    def run(self, folder: RunFolder) -> Metrics:
        outcomes, names, settings = self.outcomes, self.model.class_names, self.source.config["evaluation"]
        counts = [int(row["train_count"]) for row in read_csv(RunFolder(self.source.path).per_class)]
        outcomes.write(folder, names, counts)
        return outcomes.metrics("test", settings["top_k"], settings["bootstrap"]) | {"threshold": self.model.threshold}
