"""What a table job asks of its rows, and the answers for a table in memory."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import numpy as np

from ltlearn.tabular import importance
from ltlearn.tabular.audit import occurs_in, revealing_columns
from ltlearn.tabular.methods import fit_method
from ltlearn.tabular.model import Fitted
from ltlearn.tabular.splitting import Plan, Trial, plan_split
from ltlearn.tabular.table import Table


class Source(Protocol):
    """Rows that are split into the parts of a plan. The table and what follows `opened` exist only while it is."""

    table: Table  # the columns and classes; it may hold only a sample of the rows
    plan: Plan

    def check_method(self, method: Any) -> None: ...

    def digest(self) -> str: ...

    def opened(self) -> AbstractContextManager[Any]: ...

    def class_counts(self, parts: frozenset[int] | None = None) -> np.ndarray: ...

    def revealing_columns(self) -> list[str]: ...

    def fit(self, make_method: Any, learner: Any, parts: frozenset[int], seed: int) -> Fitted: ...

    def scores(self, fitted: Fitted, part: int, n_jobs: int) -> np.ndarray: ...

    def labels(self, part: int) -> np.ndarray: ...

    def groups(self, part: int) -> np.ndarray | None: ...

    def is_seen(self, trial: Trial) -> np.ndarray:
        """For each of the trial's test rows, whether its training or validation rows have the same features."""

    def balanced_sample(self, fitted: Fitted, part: int) -> tuple[np.ndarray, np.ndarray]:
        """A matrix and its labels."""


class InMemory:
    def __init__(self, table: Table, split: Mapping[str, Any]) -> None:
        self.table, self.plan = table, plan_split(table, **split)

    def check_method(self, method: Any) -> None:
        """Every method works."""

    def digest(self) -> str:
        return self.table.digest()

    def opened(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def class_counts(self, parts: frozenset[int] | None = None) -> np.ndarray:
        return self.table.class_counts if parts is None else np.bincount(self.table.labels[self.plan.rows(parts)])

    def revealing_columns(self) -> list[str]:
        return revealing_columns(self.table, self.plan.rows(self.plan.saved.fit), self.table.class_counts.argmin())

    def fit(self, make_method: Any, learner: Any, parts: frozenset[int], seed: int) -> Fitted:
        return fit_method(make_method, learner, self.table, self.plan.rows(parts), seed)

    def scores(self, fitted: Fitted, part: int, n_jobs: int) -> np.ndarray:
        return fitted.uncalibrated(self.table.matrix(fitted.schema, self.plan.rows(part)), n_jobs)

    def labels(self, part: int) -> np.ndarray:
        return self.table.labels[self.plan.rows(part)]

    def groups(self, part: int) -> np.ndarray | None:
        return None if self.table.groups is None else self.table.groups[self.plan.rows(part)]

    def is_seen(self, trial: Trial) -> np.ndarray:
        assert trial.test is not None
        hashes = self.table.row_hashes
        return occurs_in(hashes[self.plan.rows(trial.test)], hashes[self.plan.rows(trial.fit | trial.validate)])

    def balanced_sample(self, fitted: Fitted, part: int) -> tuple[np.ndarray, np.ndarray]:
        rows = importance.balanced_sample(self.plan.rows(part), self.labels(part), len(self.table.columns))
        return self.table.matrix(fitted.schema, rows), self.table.labels[rows]
