"""A folder of runs, ranked: the mean and spread over seeds of each setting."""

import json
import os
import re
import shlex
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as ConsoleTable
from rich.text import Text

from ltlearn.errors import UserError
from ltlearn.evaluation.report.page import Meter, Section, Table, write_page
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.atomic import write_bytes, write_csv
from ltlearn.runs.settings import essentials, is_free

RANKING_SUFFIXES = (".md", ".csv", ".tex")
# The first of each kind ranks by default. Images are shown in percent.
_COLUMNS = {
    "images": {
        "test/balanced_accuracy": "Balanced accuracy",
        "test/accuracy": "Accuracy",
        "test/many": "Many",
        "test/medium": "Medium",
        "test/few": "Few",
        "test/ece": "ECE",
    },
    "tables": {"test/aucprc": "AUCPRC", "test/f1": "F1", "test/gmean": "G-mean", "test/mcc": "MCC"},
}
_LOWER_IS_BETTER = ("ece", "brier", "seconds", "parameters")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {each: f"\\{each}" for each in "&%$#_{}"}


@dataclass
class Entry:
    """The runs that differ only in their seed. A seed that was run twice counts once."""

    runs: dict[int, Run] = field(default_factory=dict)
    name: str = ""

    @property
    def first(self) -> Run:
        return next(iter(self.runs.values()))

    def figures(self, key: str) -> tuple[float | None, float | None]:
        """The mean and the sample standard deviation."""
        values = [value for run in self.runs.values() if (value := run.metrics.get(key)) is not None]
        return statistics.fmean(values) if values else None, statistics.stdev(values) if len(values) > 1 else None

    def words(self) -> list[str]:
        """What the user typed for it, but for the seed, the data and paths."""
        typed = {word.partition("=")[0].lstrip("+"): word for word in shlex.split(self.first.record["command"])}
        skipped = ("seed", "experiment", "dataset", "task")
        return [
            word for key, word in typed.items() if "=" in word and key.split(".")[0] not in skipped and not is_free(key)
        ]


class Ranking:
    """Only runs on the same data are ranked against each other."""

    def __init__(self, folder: Path, metric: str | None = None) -> None:
        self.folder, self.metric, self.unfinished = folder, metric, 0
        by_data: dict[str, dict[str, Entry]] = {}
        for run in self._runs():
            data = essentials({"dataset": run.config["dataset"]}) | {"dataset.root": run.config["dataset"].get("root")}
            settings = json.dumps(essentials(run.config | {"seed": None}), sort_keys=True)
            entries = by_data.setdefault(json.dumps(data, sort_keys=True), {})
            entries.setdefault(settings, Entry()).runs[run.config["seed"]] = run
        if not by_data:
            raise UserError(f"{folder} holds no finished run. Name a run folder, or a folder of runs.")
        titles = _data_titles(list(map(json.loads, by_data)))
        self.groups = {
            title: self._ranked([*each.values()]) for title, each in zip(titles, by_data.values(), strict=True)
        }

    def write(self, page: Path) -> None:
        sections, markdown, latex, records = [], [], [], []
        for title, entries in self.groups.items():
            header, *rows = lines = self._lines(entries)
            caption, means = self._caption(entries), [each.figures(self._key(entries))[0] or 0 for each in entries]
            cells: list[Sequence[str | Meter]] = [
                (*row[:3], Meter(row[3], mean / max(1, *means)), *row[4:])
                for row, mean in zip(rows, means, strict=True)
            ]
            sections.append(Section(title, caption, [Table(header, cells, text_columns=2)]))
            markdown.append(_markdown(lines, f"{title}. {caption}"))
            latex.append(_latex(lines, f"{title}. {caption}"))
            for rank, entry in enumerate(entries, 1):
                record = {"Rank": rank, "data": title, "setting": entry.name, "seeds": len(entry.runs)}
                for key in [*self._columns(entries), "train/seconds"]:
                    record |= dict(zip((f"{key} mean", f"{key} std"), entry.figures(key), strict=True))
                records.append(record)
        count = sum(len(entry.runs) for entries in self.groups.values() for entry in entries)
        subtitle = f"{count:,} finished runs" + f"; {self.unfinished:,} unfinished are left out" * bool(self.unfinished)
        subtitle += ". A setting that is picked for its test figure will do somewhat worse on new data."
        write_page(page, f"Ranking of {self.folder.resolve().name}", subtitle, [], sections)
        write_bytes(page.with_suffix(".md"), "\n".join(markdown).encode(errors="backslashreplace"))
        write_bytes(page.with_suffix(".tex"), "\n".join(latex).encode(errors="backslashreplace"))
        write_csv(page.with_suffix(".csv"), records)

    def print(self) -> None:
        for title, entries in self.groups.items():
            header, *rows = (line[:5] for line in self._lines(entries))
            table = ConsoleTable(box=box.SIMPLE_HEAD, title=Text(title), caption=Text(self._caption(entries)))
            for place, name in enumerate(header):
                table.add_column(Text(name), justify="left" if place == 1 else "right", overflow="fold")
            for row in rows:
                table.add_row(*map(Text, row))
            Console().print(table)
        if self.unfinished:
            print(f"Unfinished runs, left out: {self.unfinished:,}")

    def _runs(self) -> Iterator[Run]:
        for parent, below, _ in os.walk(self.folder):
            below.sort()
            if (folder := RunFolder(Path(parent))).record.exists():
                below.clear()
                self.unfinished += not folder.is_finished
                if folder.is_finished and (run := Run.open(parent)).config["task"] == "train":
                    yield run

    def _key(self, entries: Sequence[Entry]) -> str:
        return self.metric or next(iter(_COLUMNS[entries[0].first.config["kind"]]))

    def _columns(self, entries: Sequence[Entry]) -> dict[str, str]:
        usual, key = _COLUMNS[entries[0].first.config["kind"]], self._key(entries)
        return {key: usual.get(key, key)} | usual

    def _ranked(self, entries: list[Entry]) -> list[Entry]:
        key = self._key(entries)
        if all(entry.figures(key)[0] is None for entry in entries):
            raise UserError(f"No run has a figure for {key}. They have {', '.join(entries[0].first.metrics)}.")
        shared = set.intersection(*(set(entry.words()) for entry in entries))
        for entry in entries:
            entry.name = " ".join(
                [str(entry.first.config["experiment"]), *(w for w in entry.words() if w not in shared)]
            )
        names = [entry.name for entry in entries]
        for entry in entries:  # the config files may have changed between the runs
            entry.name += f" ({entry.first.path.name})" * (names.count(entry.name) > 1)
        sign = 1 if lower_is_better(key) else -1
        return sorted(entries, key=lambda entry: (entry.figures(key)[0] is None, sign * (entry.figures(key)[0] or 0)))

    def _lines(self, entries: Sequence[Entry]) -> list[list[str]]:
        columns, is_images = self._columns(entries), entries[0].first.config["kind"] == "images"

        def text(entry: Entry, key: str) -> str:
            is_rate = not key.endswith(("seconds", "parameters", "size", "epochs", "epoch"))
            factor, decimals = (1, 1) if not is_rate else (100, 2) if is_images else (1, 3)
            return " ± ".join(f"{factor * each:.{decimals}f}" for each in entry.figures(key) if each is not None) or "-"

        rows = [
            [str(rank), entry.name, str(len(entry.runs)), *(text(entry, key) for key in [*columns, "train/seconds"])]
            for rank, entry in enumerate(entries, 1)
        ]
        return [["Rank", "Setting", "Seeds", *columns.values(), "Seconds"], *rows]

    def _caption(self, entries: Sequence[Entry]) -> str:
        unit = " Rates in percent." * (entries[0].first.config["kind"] == "images")
        return f"By {self._key(entries)}: mean ± standard deviation over seeds.{unit}"


def lower_is_better(key: str) -> bool:
    return key.rpartition("/")[2] in _LOWER_IS_BETTER


def _data_titles(datasets: Sequence[dict[str, object]]) -> list[str]:
    """Each data set's name, and the keys in which it differs from others of that name."""
    titles = []
    for data in datasets:
        alike = [other for other in datasets if other.get("dataset.name") == data.get("dataset.name")]
        keys = sorted({key for other in alike for key in other.keys() | data.keys() if other.get(key) != data.get(key)})
        changes = [f"{key.removeprefix('dataset.')}={data.get(key)}" for key in keys]
        titles.append(" ".join([str(data.get("dataset.name", "your data")), *changes]))
    return titles


def _markdown(lines: Sequence[Sequence[str]], caption: str) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]&~$]", r"\\\g<0>", " ".join(text.split()))

    rows = [f"| {' | '.join(map(plain, line))} |" for line in lines]
    rows.insert(1, "| ---: | --- |" + " ---: |" * (len(lines[0]) - 2))
    return "\n".join([*rows, "", plain(caption), ""])


def _latex(lines: Sequence[Sequence[str]], caption: str) -> str:
    def plain(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX))

    header, *rows = (" & ".join(map(plain, line)) + r" \\" for line in lines)
    tabular = [rf"\begin{{tabular}}{{rl{'r' * (len(lines[0]) - 2)}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    ending = [r"\end{tabular}", rf"\caption{{{plain(caption)}}}", r"\end{table}", ""]
    return "\n".join([r"\begin{table}", r"\centering", *tabular, *ending])
