"""Which rows train, which calibrate and set the threshold, and which test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ltlearn.errors import UserError, check_integer, check_number
from ltlearn.tabular.reading.header import listed
from ltlearn.tabular.table import Table

FOLDS = 4
# With fewer rows of the rarest class than these, a held-out part gives way to cross-validation.
FEWEST_FOR_VALIDATION, FEWEST_FOR_TEST = 40, 20


@dataclass(frozen=True)
class Trial:
    """A model is fitted on the parts `fit`. Each of the parts `validate` is scored by a model fitted without it."""

    fit: frozenset[int]
    validate: frozenset[int]
    test: int | None


HELD_OUT = Trial(frozenset({0}), frozenset({1}), 2)


@dataclass(frozen=True)
class Plan:
    parts: np.ndarray  # each row's part
    saved: Trial
    tested: Sequence[Trial]
    description: str

    def rows(self, parts: frozenset[int] | int) -> np.ndarray:
        is_wanted = np.zeros(FOLDS + 1, bool)
        is_wanted[list(parts) if isinstance(parts, frozenset) else parts] = True
        return np.flatnonzero(is_wanted[self.parts])


def plan_split(table: Table, test_fraction: float = 0.2, val_fraction: float = 0.2, split_seed: int = 0) -> Plan:
    """Stratified, by group if the table has groups, or in order if it has times."""
    way = check_split(test_fraction, val_fraction, split_seed, table.times is not None, table.groups is not None)
    way, rng = way or "stratified", np.random.default_rng(split_seed)
    _check_classes(table)
    if table.given_parts is not None:
        return Plan(table.given_parts, HELD_OUT, [HELD_OUT], "three separate draws")
    place = _shuffled_places(table.labels, table.groups, rng) if table.times is None else _time_places(table.times)
    rarest, folds = table.class_counts.min(), frozenset(range(FOLDS))

    if rarest * test_fraction < FEWEST_FOR_TEST and table.times is None:
        tested = [Trial(folds - {fold}, folds - {fold}, fold) for fold in range(FOLDS)]
        description = f"{way}, with nested {FOLDS}-fold cross-validation because the rarest class is small"
        return _checked(Plan(_folds(place), Trial(folds, folds, None), tested, description), table)

    parts = np.digitize(place, [1 - test_fraction - val_fraction, 1 - test_fraction]).astype(np.int8)
    if np.bincount(table.labels[parts == 1], minlength=len(table.classes)).min() >= FEWEST_FOR_VALIDATION:
        return _checked(Plan(parts, HELD_OUT, [HELD_OUT], way), table)

    rest = parts < 2
    groups = None if table.groups is None else table.groups[rest]
    parts[~rest], parts[rest] = FOLDS, _folds(_shuffled_places(table.labels[rest], groups, rng))
    trial = Trial(folds, folds, FOLDS)
    description = f"{way}, with {FOLDS}-fold cross-validation in place of a validation part"
    return _checked(Plan(parts, trial, [trial], description), table)


def check_split(test_fraction: float, val_fraction: float, seed: int, by_time: bool, by_group: bool) -> str | None:
    """Gives what the split goes by, if anything."""
    check_number("dataset.test_fraction", test_fraction, 0.01, 0.5)
    check_number("dataset.val_fraction", val_fraction, 0.01, 0.4)
    check_integer("dataset.split_seed", seed)
    if by_time and by_group:
        raise UserError("A table is split by dataset.time_column or by dataset.group_column. Remove one of them.")
    return "by time" if by_time else "by group" if by_group else None


def _folds(place: np.ndarray) -> np.ndarray:
    return (place * FOLDS).astype(np.int8)


def _time_places(times: np.ndarray) -> np.ndarray:
    """In (0, 1). Rows of one moment share a place, so they never straddle two parts."""
    _, moment, counts = np.unique(times, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(times))[moment]


def _shuffled_places(labels: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """In (0, 1), with each class spread evenly. A group goes where its rarest class puts it."""
    places, is_placed = np.zeros(len(labels), np.float32), np.zeros(len(labels), bool)
    for label in np.argsort(np.bincount(labels), kind="stable"):
        rows = np.flatnonzero((labels == label) & ~is_placed)
        if groups is None:
            rng.shuffle(rows)
            places[rows] = (np.arange(len(rows)) + 0.5) / max(len(rows), 1)
        elif len(rows):
            of_group, rank = np.full(groups.max() + 1, np.nan), rng.permutation(groups.max() + 1)
            of_group[groups[rows]] = _time_places(rank[groups[rows]])
            placed_now = ~np.isnan(of_group[groups])
            places[placed_now] = of_group[groups[placed_now]]
            is_placed |= placed_now
    return np.minimum(places, np.nextafter(np.float32(1), np.float32(0)))


def _check_classes(table: Table) -> None:
    if len(table.classes) < 2:
        raise UserError(f"The target has only one class, {listed(table.classes)}. A classifier needs two or more.")
    counts = table.class_counts
    if counts.min() < FOLDS:
        small = [name for name, count in zip(table.classes, counts, strict=True) if count < FOLDS]
        raise UserError(
            f"Each class needs at least {FOLDS} rows to train and test on, and these have fewer: {listed(small, 6)}. "
            "Add rows, merge or remove those classes, or check dataset.target."
        )


def _checked(plan: Plan, table: Table) -> Plan:
    """Every fit, every validation and the test must see every class."""
    count = len(table.classes)
    tally = np.bincount(plan.parts.astype(np.int32) * count + table.labels, minlength=(FOLDS + 1) * count)
    needs = {frozenset(trial.test for trial in plan.tested if trial.test is not None): "test"}
    for trial in plan.tested:
        needs |= {trial.validate: "validation"} | {trial.fit - {part}: "training" for part in trial.validate}
    for parts, use in needs.items():
        if not (present := tally.reshape(-1, count)[list(parts)].sum(0)).all():
            setting, place = ("time_column", "periods") if table.times is not None else ("group_column", "groups")
            raise UserError(
                f"Class {table.classes[int(present.argmin())]!r} occurs in too few {place}: none of its rows is "
                f"left for {use}. Add such rows, or remove dataset.{setting}."
            )
    return plan
