"""A table run from its config to its metrics."""

import logging
import time
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ltlearn.building import build, call, factory
from ltlearn.errors import UserError, check_choice, check_flag, check_integer
from ltlearn.evaluation.alerts import Outcomes, published_figures
from ltlearn.evaluation.classification import ClassTally
from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.atomic import write_csv
from ltlearn.runs.loggers import Logger
from ltlearn.tabular import importance
from ltlearn.tabular.audit import occurs_in, revealing_columns
from ltlearn.tabular.calibration import Calibration
from ltlearn.tabular.methods import fit_method
from ltlearn.tabular.model import Fitted, TableModel
from ltlearn.tabular.reading.header import listed
from ltlearn.tabular.splitting import Trial, plan_split
from ltlearn.tabular.table import Table
from ltlearn.tabular.thresholds import ThresholdRule

log = logging.getLogger(__name__)
_SPLIT_KEYS = ("test_fraction", "val_fraction", "split_seed")


class TableJob:
    has_validation = True

    def __init__(self, config: Mapping[str, Any]) -> None:
        evaluation, dataset = config["evaluation"], config["dataset"]
        self.seed, self.n_jobs = config["seed"], config["n_jobs"]
        if self.n_jobs != -1:
            check_integer("n_jobs", self.n_jobs, at_least=1)
        self.follows_paper = check_choice("evaluation.protocol", evaluation["protocol"], ("honest", "paper")) == "paper"
        self.resamples = check_integer("evaluation.bootstrap", evaluation["bootstrap"])
        self.top_k = (
            evaluation["top_k"] if evaluation["top_k"] is None else check_integer("top_k", evaluation["top_k"], 1)
        )
        self.rule = call("threshold", ThresholdRule, **config["threshold"])
        self.learner = build("learner", config["learner"])
        if not is_classifier(self.learner):
            raise UserError(f"learner must be a scikit-learn classifier, not {config['learner']['_target_']}.")
        self.make_method = factory("method", config["method"], {"n_jobs": self.n_jobs})
        self.is_single_model = not hasattr(call("method", self.make_method, estimator=self.learner), "estimator")
        self.is_single_model |= self.make_method(estimator=self.learner) is self.learner

        split = {key: dataset[key] for key in _SPLIT_KEYS}
        check_integer("dataset.split_seed", split["split_seed"])
        self.table = self._load(dataset, split)
        self.plan = plan_split(self.table, **split)
        if self.rule.requirements and len(self.table.classes) > 2:
            raise UserError(f"threshold.{self.rule.requirements[0]} needs two classes, and the target has more.")
        counts = self.table.class_counts
        self.rare = len(counts) - 1 - int(counts[::-1].argmin())  # of equal classes, 1 rather than 0
        self.data_digest = self.table.digest()
        # Nested cross-validation asks for the same model and scores more than once.
        self._fitted, self._scores = cache(self._fit), cache(self._score)

    def run(self, folder: RunFolder, loggers: list[Logger]) -> Metrics:
        plan, table = self.plan, self.table
        training = plan.rows(plan.saved.fit)
        metrics: Metrics = {"train/size": len(training), "train/features": table.values.shape[1]}
        self._describe()
        revealing = revealing_columns(table, training)
        if revealing:
            log.warning(
                f"Column {listed(revealing)} gives the target away by itself. If it is not known when you predict, "
                "the figures below are too good: list it in dataset.ignore_columns."
            )
        del training

        started = time.perf_counter()
        model, tested = self._model(plan.saved), [self._model(trial) for trial in plan.tested]
        metrics |= {"train/seconds": time.perf_counter() - started, "threshold": model.threshold}
        model.save(folder.model)
        self._explain(model, folder)

        scores, labels = self._validation(plan.saved)
        calibrated = model.calibration(scores)
        validation = Outcomes(calibrated, labels, model.decide(calibrated), self.rare).metrics("val", self.top_k)
        for logger in loggers:
            logger.log("fit", 1, metrics | validation)
        metrics |= {"train/revealing_columns": len(revealing)} | validation
        return metrics | self._test(tested, folder)

    def _load(self, dataset: Mapping[str, Any], split: Mapping[str, Any]) -> Table:
        drops_copies = check_flag("dataset.drop_duplicates", dataset["drop_duplicates"]) and not self.follows_paper
        own = {key: value for key, value in dataset.items() if key not in ("name", "drop_duplicates", *_SPLIT_KEYS)}
        load = factory("dataset", own, split)
        try:
            table = load()
        except TypeError as error:
            raise UserError(f"dataset: {error}") from error
        if drops_copies:
            size, table = len(table), table.without_copies()
            log.info(f"Dropped {size - len(table):,} exact copies among {size:,} rows.")
        return table

    def _describe(self) -> None:
        table = self.table
        share = table.class_counts[self.rare] / len(table)
        log.info(
            f"{len(table):,} rows in {len(table.classes)} classes; the rarest, {table.classes[self.rare]!r}, has "
            f"{table.class_counts[self.rare]:,} ({share:.2%}). Split: {self.plan.description}."
        )
        by_kind = {"ID (carried through, not learnt from)": list(table.id_columns)}
        for column in table.columns:
            by_kind.setdefault(column.kind.capitalize(), []).append(column.name)
        for kind, names in by_kind.items():
            if names:
                log.info("%s: %s", kind, listed(names, 6 if kind == "Number" else 20))
        if self.follows_paper:
            log.warning("The paper's protocol keeps copies and tunes thresholds on the test rows, which flatters.")

    def _fit(self, parts: frozenset[int]) -> Fitted:
        return fit_method(self.make_method, self.learner, self.table, self.plan.rows(parts), self.seed)

    def _score(self, fit: frozenset[int], part: int) -> np.ndarray:
        fitted = self._fitted(fit)
        return fitted.uncalibrated(self.table.matrix(fitted.schema, self.plan.rows(part)), self.n_jobs)

    def _validation(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        parts = sorted(trial.validate)
        scores = np.concatenate([self._scores(trial.fit - {part}, part) for part in parts])
        return scores, np.concatenate([self.table.labels[self.plan.rows(part)] for part in parts])

    def _model(self, trial: Trial) -> TableModel:
        scores, labels = self._validation(trial)
        calibration = Calibration.fit(scores, labels)
        probabilities, count = calibration(scores), len(self.table.classes)
        thresholds = np.zeros(count)
        for label in [self.rare] if count == 2 else range(count):
            thresholds[label] = self.rule.choose(probabilities[:, label], labels == label)
        return TableModel(self._fitted(trial.fit), calibration, thresholds, self.table.classes, self.rare)

    def _explain(self, model: TableModel, folder: RunFolder) -> None:
        table, trial = self.table, self.plan.saved
        if bins := model.fitted.hardness_bins:
            write_csv(folder.hardness_bins, [entry | {"class": table.classes[entry["class"]]} for entry in bins])
        if len(table.columns) > importance.MAX_COLUMNS:
            return
        part = min(trial.validate)
        fitted, rows = self._fitted(trial.fit - {part}), self.plan.rows(part)
        rows = importance.balanced_sample(rows, table.labels[rows], len(table.columns))
        falls = importance.column_importance(
            lambda matrix: model.calibration(fitted.uncalibrated(matrix, self.n_jobs)),
            table.matrix(fitted.schema, rows),
            table.labels[rows],
            table.columns,
        )
        write_csv(folder.feature_importance, [{"column": name, "importance": fall} for name, fall in falls.items()])

    def _test(self, models: list[TableModel], folder: RunFolder) -> Metrics:
        plan, table, pieces = self.plan, self.table, []
        for trial, model in zip(plan.tested, models, strict=True):
            assert trial.test is not None
            rows, scores = plan.rows(trial.test), self._scores(trial.fit, trial.test)
            probabilities = model.calibration(scores)
            is_seen = occurs_in(table, rows, plan.rows(trial.fit | trial.validate))
            pieces.append((rows, scores[:, self.rare], probabilities, model.decide(probabilities), is_seen))
        rows, raw, probabilities, predicted, is_seen = (np.concatenate(piece) for piece in zip(*pieces, strict=True))
        groups = None if table.groups is None else table.groups[rows]
        outcomes = Outcomes(probabilities, table.labels[rows], predicted, self.rare, groups)

        metrics = outcomes.metrics("test", self.top_k, self.resamples) | {"test/seen_in_training": int(is_seen.sum())}
        if is_seen.any():
            metrics |= outcomes.take(~is_seen).metrics("test_unseen", self.top_k, self.resamples)
        if self.follows_paper and len(table.classes) == 2:
            figures = published_figures(raw > 0.5 if self.is_single_model else raw, outcomes.labels == self.rare)
            metrics |= {f"selected_on_test/{name}": value for name, value in figures.items()}
        count = len(table.classes)
        tallies = (outcomes.labels, predicted, predicted[predicted == outcomes.labels])
        support, flagged, correct = (np.bincount(labels, minlength=count) for labels in tallies)
        train_counts = np.bincount(table.labels[plan.rows(plan.saved.fit)]).tolist()
        per_class = ClassTally(support, flagged, correct, np.zeros(0)).per_class(table.classes, train_counts)
        write_csv(folder.per_class, per_class)
        write_csv(folder.precision_recall, outcomes.precision_recall())
        return metrics
