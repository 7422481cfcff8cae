"""A study's results beside the published ones: on the console, as Markdown, and run by run as CSV."""

import shlex
import statistics
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ltlearn.errors import UserError, check_choice
from ltlearn.runs import Run
from ltlearn.runs.atomic import write_bytes, write_csv
from ltlearn.runs.settings import is_free

# A unit's name, offset, factor and decimals.
UNITS = {"percent": ("%", 0, 100, 2), "error": ("error, %", 100, -100, 2), "fraction": ("", 0, 1, 3)}
_OUTPUTS = ("results.csv", "table.md", "figure.png")


class StudyTable:
    def __init__(self, study: Mapping[str, Any], rows: Sequence[str], columns: Sequence[str]) -> None:
        self.title, self.source, self.rows, self.columns = study["title"], study["source"], rows, columns
        self.unit, self._offset, self._factor, self._decimals = UNITS[check_choice("study.unit", study["unit"], UNITS)]
        self.metrics = study["metrics"] if isinstance(study["metrics"], list) else [study["metrics"]]
        self.runs: dict[tuple[str, str], list[Run]] = {}
        self._overrides: dict[tuple[str, str], Sequence[str]] = {}
        self._published: dict[tuple[str, str, str], float | None] = {}
        for row, node in (study["published"] or {}).items():
            for metric, values in (node if isinstance(node, Mapping) else {self.metrics[0]: node}).items():
                values = values if isinstance(values, list) else [values]
                if str(row) not in rows or len(values) != len(columns):
                    raise UserError(f"study.published: {row!r} must be a row, with one figure or null for each column.")
                self._published |= {
                    (str(row), each, metric): value for each, value in zip(columns, values, strict=True)
                }

    def check_folder(self, folder: Path) -> None:
        if not (folder / "runs").is_dir() and (taken := [name for name in _OUTPUTS if (folder / name).exists()]):
            raise UserError(
                f"{folder} is not a study's folder, and its {taken[0]} would be lost. Choose another output_dir."
            )

    def add(self, row: str, column: str, overrides: Sequence[str], run: Run) -> None:
        if not any(metric in run.metrics for metric in self.metrics):
            raise UserError(f"study.metrics: {run.path / 'metrics.json'} has no {self.metrics[0]}.")
        self.runs.setdefault((row, column), []).append(run)
        self._overrides[row, column] = overrides

    def values(self, row: str, column: str, metric: str | None = None) -> list[float]:
        """One for each seed, in the study's unit."""
        measured = (run.metrics.get(metric or self.metrics[0]) for run in self.runs.get((row, column), []))
        return [self._offset + self._factor * value for value in measured if value is not None]

    def published(self, row: str, column: str, metric: str | None = None) -> float | None:
        return self._published.get((row, column, metric or self.metrics[0]))

    def write(self, folder: Path) -> None:
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        header, *body = [[text.replace("|", r"\|") for text in line] for line in self._lines()]
        rule = ["---"] + ["---:"] * (len(header) - 1)
        table = "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *body])
        write_bytes(folder / "table.md", f"# {self.title}\n\n{table}\n\n{self.caption()}\n".encode())
        write_csv(
            folder / "results.csv", [self._record(*cell, run) for cell, runs in self.runs.items() for run in runs]
        )

    def print(self) -> None:
        header, *body = self._lines()
        table = Table(box=box.SIMPLE_HEAD, title=Text(self.title))
        for index, heading in enumerate(header):
            table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
        for line in body:
            table.add_row(*map(Text, line))
        Console().print(table, Text(self.caption()))

    def caption(self) -> str:
        runs = [run for cell in self.runs.values() for run in cell]
        parts = [f"{', '.join(self.metrics)}{f' ({self.unit})' if self.unit else ''}."]
        if epochs := sorted({run.metrics["train/epochs"] or 0 for run in runs if "train/epochs" in run.metrics}):
            parts.append(f"Epochs of the main stage: {', '.join(map(str, epochs))}.")
        if seeds := sorted({run.config["seed"] for run in runs}):
            spread = ": mean ± standard deviation" * (len(seeds) > 1)
            parts.append(f"Seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}{spread}.")
        return " ".join(parts + [f"In brackets: {self.source}."] * bool(self._published))

    def _lines(self) -> list[list[str]]:
        """Several metrics stand side by side where there is one column, and else below each other."""
        if len(self.columns) == 1:
            body = [[row, *(self._text(row, self.columns[0], each) for each in self.metrics)] for row in self.rows]
            return [[self.columns[0], *self.metrics], *body]
        return [["", *self.columns]] + [
            [
                f"{row}, {metric}" if len(self.metrics) > 1 else row,
                *(self._text(row, each, metric) for each in self.columns),
            ]
            for row in self.rows
            for metric in self.metrics
            if any(self._text(row, each, metric) != "-" for each in self.columns)
        ]

    def _text(self, row: str, column: str, metric: str) -> str:
        values, published = self.values(row, column, metric), self.published(row, column, metric)
        text = "-" if (row, column) in self.runs else "not run"
        if values:
            text = f"{statistics.fmean(values):.{self._decimals}f}"
            text += f" ± {statistics.stdev(values):.{self._decimals}f}" if len(values) > 1 else ""
            text += f", n={len(values)}" if len(values) < max(map(len, self.runs.values())) else ""
        return text if published is None else f"{text} ({published:.{self._decimals}f})"

    def _record(self, row: str, column: str, run: Run) -> dict[str, Any]:
        starts = [run.record, *run.record.get("resumed", [])]
        machines = [start["hardware"] for start in starts]
        words = [word for word in self._overrides[row, column] if "=@" in word or not is_free(word.partition("=")[0])]
        values = {name: run.metrics.get(name) for name in [*self.metrics, "train/epochs", "train/seconds"]}
        return {
            "row": row,
            "column": column,
            "overrides": shlex.join(words),
            "seed": run.config["seed"],
            **{name: value if value is None else round(value, 5) for name, value in values.items()},
            "commit": _in_turn(start.get("commit") for start in starts),
            "hardware": _in_turn(", ".join(machine["gpus"] or [machine["cpu"]]) for machine in machines),
            "threads": _in_turn(machine["torch_threads"] for machine in machines),
        }


def _in_turn(values: Iterable[Any]) -> str:
    return " then ".join(str(value) for value, _ in groupby(values) if value is not None)
