"""`unlabeled=`: a teacher labels a pool, and the main stage trains a new model on both."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.errors import UserError, check_integer, check_number
from ltlearn.runs import Metrics, find_model_folder
from ltlearn.runs.atomic import write_csv
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.source import UNLABELED, Split
from ltlearn.vision.model import ImageModel
from ltlearn.vision.pseudo_labels import pseudo_label
from ltlearn.vision.ranks import is_first
from ltlearn.vision.stages.base import Handover
from ltlearn.vision.stages.fit import Fit
from ltlearn.vision.stages.pool import Pool
from ltlearn.vision.stages.workshop import Tensors, Workshop

log = logging.getLogger(__name__)
# A method, and its form that weighs pseudo-labelled images.
WITH_OMEGA = {
    f"ltlearn.vision.{name}": "ltlearn.vision.SemiSupModule" for name in ("LossReweightModule", "SemiSupModule")
}


class PseudoLabel:
    """The teacher is the finished run `teacher`, or else this experiment trained without the pool."""

    def __init__(
        self, teacher: str | None = None, omega: float = 1.0, threshold: float = 0.0, batch_factor: int = 2, **pool: Any
    ) -> None:
        self.teacher = teacher
        self.omega = check_number("omega", omega)
        self.threshold = check_number("threshold", threshold, 0, 1)
        self.batch_factor = check_integer("batch_factor", batch_factor, 1)
        self.choice = Pool(**pool)
        self._pool: Split | None = None

    def run(self, given: Handover, workshop: Workshop) -> Handover:
        data = given.data
        pool = self._pool = self._pool or self.choice.images(data)
        hidden, pool = pool.labels, pool._replace(labels=np.zeros_like(pool.labels))
        teacher = self._teacher(given, workshop)
        given = given if self.teacher is None else given.using("teacher", teacher)
        given = replace(given, inputs={**given.inputs, "pool": data.variant(pool).digest()})

        def label() -> tuple[Tensors, Metrics]:
            log.info(f"Labelling {len(hidden):,} images.")
            labels, confidence = pseudo_label(teacher.to(workshop.device), data.in_order(pool))
            return {"labels": labels, "confidence": confidence}, {}

        if guesses := workshop.compute("pseudo_label", given.settings("rebalance", "unlabeled"), label):
            kept = np.flatnonzero(guesses["confidence"].numpy() >= self.threshold)
            if not len(kept):
                raise UserError(
                    f"unlabeled.threshold is above the teacher's top confidence, {guesses['confidence'].max():.3f}. "
                    f"Lower it, in a new output_dir; reuse={workshop.folder.path} keeps the teacher."
                )
            pool = pool._replace(labels=guesses["labels"].numpy()).take(kept)
            rows, metrics = _tally(data, pool.labels, hidden[kept])
            workshop.metrics |= {"unlabeled/size": len(hidden), **metrics}
            if is_first():
                write_csv(workshop.folder.pseudo_labels, rows)
        config = {**given.config, "method": self._student_method(given.config["method"])}
        return replace(given, config=config, data=data.variant(pool, batch_size=self.batch_factor * data.batch_size))

    def _teacher(self, given: Handover, workshop: Workshop) -> Any:
        if self.teacher is None:
            alone = replace(given, config={**given.config, "unlabeled": None})
            return Fit("teacher").run(alone, workshop).network
        model = ImageModel.load(find_model_folder(Path(self.teacher)))
        shapes = [
            np.hstack([each.size, each.mean, each.std]) for each in (model.preprocessing, given.data.preprocessing)
        ]
        if list(model.class_names) != given.data.class_names or not np.array_equal(shapes[0], shapes[1]):
            raise UserError(
                f"The teacher {self.teacher} knows other classes or takes other images than this data set has."
            )
        return model.network

    def _student_method(self, method: dict[str, Any]) -> dict[str, Any]:
        if method["_target_"] in WITH_OMEGA:
            return {**method, "_target_": WITH_OMEGA[method["_target_"]], "omega": self.omega}
        if self.omega != 1:
            name = method["_target_"].rpartition(".")[2]
            raise UserError(f"{name} weighs all images alike, so unlabeled.omega must stay 1 with this experiment.")
        return method


def _tally(data: LongTailedDataModule, labels: np.ndarray, truth: np.ndarray) -> tuple[list[dict[str, Any]], Metrics]:
    known = truth != UNLABELED
    counts, judged, right = (
        np.bincount(each, minlength=data.num_classes).tolist()
        for each in (labels, labels[known], labels[labels == truth])
    )
    rows = [
        {
            "class": name,
            "labeled": data.class_counts[label],
            "pseudo_labeled": counts[label],
            "precision": right[label] / judged[label] if judged[label] and known.all() else None,
        }
        for label, name in enumerate(data.class_names)
    ]
    accuracy = sum(right) / len(labels) if known.all() else None
    shown = "" if accuracy is None else f", {accuracy:.1%} of them right"
    log.info(f"{len(labels):,} pseudo-labels, from {max(counts):,} down to {min(counts):,} a class{shown}.")
    return rows, {"unlabeled/kept": len(labels), "unlabeled/accuracy": accuracy}
