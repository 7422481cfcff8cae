"""The page of one run."""

from pathlib import Path

from ltlearn.errors import UserError
from ltlearn.evaluation.embedding import Embedding
from ltlearn.evaluation.report.classes import class_section, read_classes
from ltlearn.evaluation.report.images import image_sections
from ltlearn.evaluation.report.page import Section, Table, write_page
from ltlearn.evaluation.report.tables import table_sections
from ltlearn.evaluation.summary import summary_rows, title_of
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.settings import flatten

_HEADLINES = {
    "images": ("test/accuracy", "test/balanced_accuracy", "test/few", "test/macro_f1", "test/size"),
    "tables": ("test/aucprc", "test/precision", "test/recall", "test/size"),
}


def write_run_report(run: Run, file: Path, embedding: Embedding | None = None) -> None:
    folder, kind = RunFolder(run.path), run.config["kind"]
    try:
        classes = read_classes(folder)
        own = image_sections(folder, classes, embedding) if kind == "images" else table_sections(folder, run.metrics)
        sections = list(own)
        sections.insert(0 if kind == "images" else 1, class_section(classes, kind == "images" or len(classes) > 2))
    except (LookupError, ValueError, TypeError) as error:
        raise UserError(
            f"A CSV file in {run.path} is missing or changed ({error!r}). Restore it from a copy."
        ) from error
    header, rows = summary_rows(run.metrics)
    headlines = [(row[0].strip(), row[1]) for key, row in rows.items() if key in _HEADLINES[kind] and row[1] != "-"]
    record = run.record
    notes = folder.data_notes.read_text("utf-8") if folder.data_notes.is_file() else ""
    settings = flatten(run.config) | flatten({key: record.get(key) for key in ("commit", "versions", "hardware")})
    cells = [(key, str(value)) for key, value in settings.items() if value is not None]
    sections += [Section("About the data", notes)] * bool(notes)
    sections += [
        Section("All figures", parts=[Table(("", *header), list(rows.values()))]),
        Section("Settings", record["command"], [Table(("Key", "Value"), cells, 2, "Config, versions and hardware")]),
    ]
    write_page(file, title_of(run), f"Figures on the test split. Run: {run.path.name}", headlines, sections)
