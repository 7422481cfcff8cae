"""Scoring a file into a CSV, a batch at a time."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ltlearn.runs.atomic import atomic_path, spreadsheet_safe
from ltlearn.tabular.model import TableModel
from ltlearn.tabular.reading.cells import Notation

OWN_COLUMNS = ("input", "prediction", "probability")


def write_predictions(model: TableModel, source: Path, output: Path, notation: Notation) -> dict[str, int]:
    """Gives the number of rows predicted as each class. `output` appears only once it is whole."""
    raw = model.open(source, notation)
    ids = {name: place for name in model.fitted.schema.id_columns if (place := raw.find(name)) is not None}
    id_names = [spreadsheet_safe(f"{name} (input)" if name.lower() in OWN_COLUMNS else name) for name in ids]
    types = [pa.int64(), pa.string(), pa.float64(), *[pa.string()] * len(ids)]
    schema = pa.schema(zip([*OWN_COLUMNS, *id_names], types, strict=True))
    labels = pa.array(map(spreadsheet_safe, model.class_names), pa.string())
    counts = np.zeros(len(labels), int)
    with atomic_path(output) as temporary, pyarrow.csv.CSVWriter(str(temporary), schema) as writer:
        for batch, probabilities in model.stream(raw, notation):
            predicted, rows = model.decide(probabilities), np.arange(len(batch))
            shown = probabilities[rows, model.rare if len(labels) == 2 else predicted]
            carried = [_inert(batch.column(place).cast(pa.string())) for place in ids.values()]
            writer.write(pa.record_batch([rows + counts.sum() + 1, labels.take(predicted), shown, *carried], schema))
            counts += np.bincount(predicted, minlength=len(labels))
    return dict(zip(model.class_names, counts.tolist(), strict=True))


def _inert(text: pa.Array) -> pa.Array:
    is_suspect = pc.match_substring_regex(text, r"^\W").fill_null(False)
    safe = pa.array(map(spreadsheet_safe, text.filter(is_suspect).to_pylist()), pa.string())
    return pc.replace_with_mask(text, is_suspect, safe)
