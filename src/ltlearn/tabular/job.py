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
from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.atomic import write_csv
from ltlearn.runs.loggers import Logger
from ltlearn.tabular import importance
from ltlearn.tabular.calibration import Calibration
from ltlearn.tabular.model import Fitted, TableModel
from ltlearn.tabular.reading.header import listed
from ltlearn.tabular.source import InMemory, Source
from ltlearn.tabular.splitting import Trial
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
        method = call("method", self.make_method, estimator=self.learner)
        self.is_single_model = method is self.learner or not hasattr(method, "estimator")

        self.source = self._load(dataset)
        self.source.check_method(method)
        self.plan, self.data_digest = self.source.plan, self.source.digest()
        if isinstance(self.source, InMemory):
            self._check_rule()
        # Nested cross-validation asks for the same model and scores more than once.
        self._fitted, self._scores = cache(self._fit), cache(self._score)

    def run(self, folder: RunFolder, loggers: list[Logger]) -> Metrics:
        with self.source.opened():
            self._check_rule()
            self.table, counts = self.source.table, self.source.class_counts()
            self.rare = len(counts) - 1 - int(counts[::-1].argmin())  # of equal classes, 1 rather than 0
            self._describe(counts)
            return self._run(folder, loggers)

    def _run(self, folder: RunFolder, loggers: list[Logger]) -> Metrics:
        plan, train_counts = self.plan, self.source.class_counts(self.plan.saved.fit)
        metrics: Metrics = {"train/size": int(train_counts.sum()), "train/features": self.table.values.shape[1]}
        if revealing := self.source.revealing_columns():
            log.warning(
                f"Column {listed(revealing)} gives the target away by itself. If it is not known when you predict, "
                "the figures below are too good: list it in dataset.ignore_columns."
            )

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
        return metrics | self._test(tested, train_counts, folder)

    def _load(self, dataset: Mapping[str, Any]) -> Source:
        split = {key: dataset[key] for key in _SPLIT_KEYS}
        check_integer("dataset.split_seed", split["split_seed"])
        drops_copies = check_flag("dataset.drop_duplicates", dataset["drop_duplicates"]) and not self.follows_paper
        own = {key: value for key, value in dataset.items() if key not in ("name", "drop_duplicates", *_SPLIT_KEYS)}
        load = factory("dataset", own, split)
        try:
            loaded = load()
        except TypeError as error:
            raise UserError(f"dataset: {error}") from error
        if not isinstance(loaded, Table):
            if drops_copies:
                raise UserError("dataset.drop_duplicates needs a table that fits in memory: dataset=table.")
            return loaded
        if drops_copies:
            size, loaded = len(loaded), loaded.without_copies()
            log.info(f"Dropped {size - len(loaded):,} exact copies among {size:,} rows.")
        return InMemory(loaded, split)

    def _check_rule(self) -> None:
        if self.rule.requirements and len(self.source.table.classes) > 2:
            raise UserError(f"threshold.{self.rule.requirements[0]} needs two classes, and the target has more.")

    def _describe(self, counts: np.ndarray) -> None:
        table = self.table
        log.info(
            f"{counts.sum():,} rows in {len(counts)} classes; the rarest, {table.classes[self.rare]!r}, has "
            f"{counts[self.rare]:,} ({counts[self.rare] / counts.sum():.2%}). Split: {self.plan.description}."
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
        return self.source.fit(self.make_method, self.learner, parts, self.seed)

    def _score(self, fit: frozenset[int], part: int) -> np.ndarray:
        return self.source.scores(self._fitted(fit), part, self.n_jobs)

    def _validation(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        parts = sorted(trial.validate)
        scores = np.concatenate([self._scores(trial.fit - {part}, part) for part in parts])
        return scores, np.concatenate([self.source.labels(part) for part in parts])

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
        fitted = self._fitted(trial.fit - {part})
        falls = importance.column_importance(
            lambda matrix: model.calibration(fitted.uncalibrated(matrix, self.n_jobs)),
            *self.source.balanced_sample(fitted, part),
            table.columns,
        )
        write_csv(folder.feature_importance, [{"column": name, "importance": fall} for name, fall in falls.items()])

    def _test(self, models: list[TableModel], train_counts: np.ndarray, folder: RunFolder) -> Metrics:
        source, table, pieces = self.source, self.table, []
        for trial, model in zip(self.plan.tested, models, strict=True):
            assert trial.test is not None
            scores = self._scores(trial.fit, trial.test)
            probabilities = model.calibration(scores)
            decided = (scores[:, self.rare], probabilities, model.decide(probabilities))
            pieces.append((*decided, source.labels(trial.test), source.is_seen(trial), source.groups(trial.test)))
        *fields, groups = zip(*pieces, strict=True)
        raw, probabilities, predicted, labels, is_seen = map(np.concatenate, fields)
        in_groups = None if groups[0] is None else np.concatenate(groups)
        outcomes = Outcomes(probabilities, labels, predicted, self.rare, in_groups)

        metrics = outcomes.metrics("test", self.top_k, self.resamples) | {"test/seen_in_training": int(is_seen.sum())}
        if is_seen.any():
            metrics |= outcomes.take(~is_seen).metrics("test_unseen", self.top_k, self.resamples)
        if self.follows_paper and len(table.classes) == 2:
            figures = published_figures(raw > 0.5 if self.is_single_model else raw, outcomes.labels == self.rare)
            metrics |= {f"selected_on_test/{name}": value for name, value in figures.items()}
        outcomes.write(folder, table.classes, train_counts.tolist())
        return metrics
