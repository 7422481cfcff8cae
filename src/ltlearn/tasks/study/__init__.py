"""`task=study`: train a grid of runs, and set their results beside the published ones."""

import tempfile
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from ltlearn.config import Request, Variants
from ltlearn.config.arguments import key_of
from ltlearn.errors import UserError, check_choice, check_flag, check_integer
from ltlearn.evaluation.study_table import StudyTable
from ltlearn.runs import Run, RunFolder
from ltlearn.tasks.kinds import StagedJob, prepare_job
from ltlearn.tasks.study.figures import FIGURES
from ltlearn.tasks.study.grid import Cell, Grid
from ltlearn.tasks.study.schedule import Task, at_once, in_turn


def main(request: Request) -> Path:
    study, folder = request.config["study"], Path(request.config["output_dir"])
    dry_run = check_flag("study.dry_run", study["dry_run"])
    count = check_integer("study.at_once", study["at_once"], 1)
    figure = study["figure"] and FIGURES[check_choice("study.figure", study["figure"], FIGURES)]
    runs = _Runs(Grid(study, request.passed_on), folder / "runs", request.config_dir)
    table = StudyTable(study, list(runs.grid.rows), list(runs.grid.columns))
    table.check_folder(folder)
    unfinished = runs.unfinished()
    seconds = study["seconds_per_run"] * len(unfinished) if study["seconds_per_run"] else runs.rehearse(unfinished)
    print(f"{study['title']}: {len(unfinished)} runs to train, about {timedelta(seconds=round(seconds))}.", flush=True)

    failures = [] if dry_run else runs.train(unfinished, count)
    for cell in runs.grid.cells(only_chosen=False):
        if runs.folder(cell).is_finished:
            table.add(cell.row, cell.column, cell.overrides, Run.open(runs.folder(cell).path))
    table.write(folder)
    if figure and table.runs:
        figure(table, folder / "figure.png")
    table.print()
    print(f"Study folder: {folder}")
    if failures:
        raise UserError(f"{len(failures)} of the runs failed. The first: {failures[0]}")
    return folder


class _Runs:
    def __init__(self, grid: Grid, root: Path, config_dir: Path | None) -> None:
        self.grid, self.root, self.variants = grid, root, Variants(config_dir)
        self.stages: dict[str, list[str]] = {}  # of each run, as far as the rehearsal found them left to train

    def folder(self, cell: Cell) -> RunFolder:
        return RunFolder(self.root / cell.folder_name)

    def unfinished(self) -> list[Cell]:
        """Bases come before the cells that need them. A finished run must still be what the study asks for."""
        cells: dict[str, Cell] = {}
        for cell in self.grid.cells():
            for each in [*(self.grid.base(name, cell.seed) for name in cell.bases), cell]:
                cells.setdefault(each.folder_name, each)
        for cell in cells.values():
            self.folder(cell).check_config(self._request(cell).config)
        return [cell for cell in cells.values() if not self.folder(cell).is_finished]

    def rehearse(self, cells: list[Cell]) -> float:
        """Refuse what cannot work, and estimate the seconds. An untrained model stands in for an unfinished base."""
        stages: dict[str, float] = {}
        speeds: dict[Any, float] = {}
        bases = {self.grid.base(name, cell.seed).folder_name for cell in cells for name in cell.bases}
        self.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as stand_ins:
            for cell in cells:
                config = self._request(cell, Path(stand_ins)).config
                try:
                    job = prepare_job(config)
                    if not isinstance(job, StagedJob):
                        raise UserError("runs on tables are not timed beforehand. Set study.seconds_per_run.")
                    if cell.folder_name in bases:
                        job.save_untrained(Path(stand_ins, cell.folder_name))
                    stages |= (own := job.estimate(speeds))
                    self.stages[cell.folder_name] = list(own)
                except UserError as error:
                    raise UserError(f"{cell.label}: {error}") from error
        return sum(stages.values())

    def train(self, cells: list[Cell], count: int) -> list[str]:
        """Gives the failures."""
        self.root.mkdir(parents=True, exist_ok=True)
        tasks, failures = list(map(self._task, cells)), []
        for number, (task, seconds, error) in enumerate(in_turn(tasks) if count == 1 else at_once(tasks, count), 1):
            print(
                f"[{number}/{len(cells)}] {task.label}: {f'failed: {error}' if error else f'{seconds:.1f} s'}",
                flush=True,
            )
            failures += [f"{task.label}: {error}"] if error else []
        return failures

    def _task(self, cell: Cell) -> Task:
        stages = self.stages.get(cell.folder_name, [])
        bases = [self.grid.base(name, cell.seed).folder_name for name in cell.bases]
        return Task(
            f"{cell.label}, seed {cell.seed}",
            partial(self._request, cell),
            [cell.folder_name, *stages],
            [*bases, *stages],
        )

    def _request(self, cell: Cell, stand_ins: Path | None = None) -> Request:
        bases = {name: self.folder(self.grid.base(name, cell.seed)) for name in cell.bases}
        paths = {
            name: stand_ins / base.path.name if stand_ins and not base.is_finished else base.path
            for name, base in bases.items()
        }
        values = {"seed": cell.seed, "output_dir": self.folder(cell).path}
        if "reuse" not in map(key_of, cell.overrides):
            values["reuse"] = self.root
        try:
            return self.variants.request(cell.words(paths), values)
        except UserError as error:
            raise UserError(f"{cell.label}: {error}") from error
