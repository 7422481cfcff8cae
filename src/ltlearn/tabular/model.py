"""The saved model: from a new table to calibrated probabilities and the user's own labels."""

import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import safetensors

from ltlearn.errors import UserError
from ltlearn.runs import read_model_card, write_model_card
from ltlearn.tabular.calibration import Calibration
from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.reading.cells import Notation
from ltlearn.tabular.reading.files import open_file, open_frame
from ltlearn.tabular.reading.header import RawTable
from ltlearn.tabular.schema import Column, Schema
from ltlearn.tabular.scoring import storage
from ltlearn.tabular.scoring.scorers import Scorer, as_probabilities, score_in_chunks
from ltlearn.tabular.thresholds import decide

TABLE_FORMAT = 2


@dataclass(frozen=True)
class Fitted:
    """All that is learnt from the training rows."""

    schema: Schema
    preparation: Preparation | None
    scorer: Scorer
    hardness_bins: Sequence[dict[str, Any]] = ()  # of a Self-paced Ensemble; not saved

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return self.scorer.scores(self.preparation.transform(rows) if self.preparation else rows)

    def uncalibrated(self, matrix: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return as_probabilities(score_in_chunks(self, matrix, n_jobs))


@dataclass(frozen=True)
class TableModel:
    """Its inputs are a file's path, a DataFrame, or whatever `pandas.DataFrame` takes. Columns are found by name.

    `encoding`, `decimal` and `day_first` may be passed beside them where a file is ambiguous.
    """

    fitted: Fitted
    calibration: Calibration
    thresholds: np.ndarray  # one for each class
    class_names: Sequence[str]
    rare: int

    @property
    def threshold(self) -> float | None:
        """Of a two-class model: the rare class is predicted from this probability on."""
        return float(self.thresholds[self.rare]) if len(self.class_names) == 2 else None

    def predict_proba(self, inputs: Any, **notation: Any) -> np.ndarray:
        """(rows, classes), in the order of `class_names`."""
        given = Notation(**notation)
        batches = [probabilities for _, probabilities in self.stream(self.open(inputs, given), given)]
        return np.concatenate([np.empty((0, len(self.class_names))), *batches])

    def predict(self, inputs: Any, **notation: Any) -> np.ndarray:
        """Each row's label, as text in the training file's spelling."""
        return np.array(self.class_names)[self.decide(self.predict_proba(inputs, **notation))]

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return decide(probabilities, self.thresholds, self.rare)

    def open(self, inputs: Any, given: Notation) -> RawTable:
        if isinstance(inputs, str | Path):
            names = [column.name for column in self.fitted.schema.columns]
            return open_file(Path(inputs).expanduser(), names, given.encoding)
        if isinstance(inputs, dict) and all(np.ndim(value) == 0 for value in inputs.values()):
            inputs = [inputs]
        return open_frame(inputs.to_pandas() if hasattr(inputs, "to_pandas") else pd.DataFrame(inputs))

    def stream(self, raw: RawTable, given: Notation) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
        """Each batch with its probabilities."""
        for batch, matrix in self.fitted.schema.encode(raw, given):
            yield batch, self.calibration(self.fitted.uncalibrated(matrix, n_jobs=-1))

    def save(self, folder: Path) -> None:
        card = {
            "table_format": TABLE_FORMAT,
            "class_names": list(self.class_names),
            "rare": self.rare,
            "thresholds": self.thresholds.tolist(),
            "calibration": asdict(self.calibration) | {"shifts": self.calibration.shifts.tolist()},
            **asdict(self.fitted.schema),
            **storage.save(folder, {"preparation": self.fitted.preparation, "scorer": self.fitted.scorer}),
        }
        write_model_card(folder, "tables", card)

    @classmethod
    def load(cls, folder: Path, trust: Collection[str] = ()) -> Self:
        card = read_model_card(folder, ["tables"])
        try:
            if card["table_format"] > TABLE_FORMAT:
                raise UserError(f"The model in {folder} is newer than this ltlearn. Upgrade ltlearn.")
            columns = [Column(**column) for column in card["columns"]]
            schema = Schema(columns, card["id_columns"], Notation(**card["notation"]))
            described = {name: card[name] for name in ("preparation", "scorer")}
            parts = storage.load(folder, described, [trust] if isinstance(trust, str) else trust)
            calibration = Calibration(**card["calibration"] | {"shifts": np.array(card["calibration"]["shifts"])})
            thresholds = np.array(card["thresholds"], float)
            return cls(Fitted(schema, **parts), calibration, thresholds, card["class_names"], card["rare"])
        except UserError:
            raise
        except (LookupError, TypeError, ValueError, OSError, zipfile.BadZipFile, safetensors.SafetensorError) as error:
            raise UserError(f"The model in {folder} is damaged ({error}). Restore it from a copy.") from error
