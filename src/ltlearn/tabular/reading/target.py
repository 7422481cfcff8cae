"""The target column: its classes, under the spelling that the user wrote most often."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ltlearn.errors import UserError
from ltlearn.tabular.reading.text import category_keys, means_missing

MAX_CLASSES = 1_000
UNLABELLED = -1


class TargetReader:
    """With `renames`, only the labels named there are kept, each under its new name."""

    def __init__(self, name: str, renames: Mapping[str, str] | None = None) -> None:
        self.name, self.renames = name, renames
        self._numbers: dict[str, int] = {}
        self._spellings: list[Counter[str]] = []
        self._chunks: list[np.ndarray] = []

    def add(self, cells: pa.Array) -> np.ndarray:
        """Tells which of the rows have a label."""
        encoded = cells.cast(pa.string()).dictionary_encode()
        positions = encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()
        spellings = encoded.dictionary.to_pylist()
        if self.renames is not None:
            spellings = [self.renames.get(spelling) for spelling in spellings]
        keys, counts = category_keys(pa.array(spellings, pa.string())).to_pylist(), np.bincount(positions).tolist()
        numbers = [self._count(*entry) for entry in zip(keys, spellings, counts, strict=False)]
        labels = np.array([*numbers, UNLABELLED], np.int16)[positions]
        self._chunks.append(labels[labels != UNLABELLED])
        return labels != UNLABELLED

    def finish(self) -> tuple[np.ndarray, list[str]]:
        """Labels and classes. Beside yes and no alone, `NA` and its like are no third class but a missing label."""
        keys = sorted(self._numbers)
        is_marker = means_missing(pa.array(keys, pa.string())).to_pylist()
        if [key for key, marker in zip(keys, is_marker, strict=True) if not marker] == ["0", "1"]:
            keys = ["0", "1"]
        labels = np.full(len(self._numbers), UNLABELLED, np.int16)
        labels[[self._numbers[key] for key in keys]] = range(len(keys))
        classes = [self._spellings[self._numbers[key]].most_common(1)[0][0] for key in keys]
        return labels[np.concatenate(self._chunks)], classes

    def _count(self, key: str | None, spelling: str, count: int) -> int:
        if key is None:
            return UNLABELLED
        if key not in self._numbers:
            if len(self._numbers) == MAX_CLASSES:
                raise UserError(
                    f"The target {self.name!r} has more than {MAX_CLASSES:,} values, which is the limit. "
                    "Set dataset.target to a column of classes."
                )
            self._numbers[key] = len(self._spellings)
            self._spellings.append(Counter())
        self._spellings[self._numbers[key]][spelling] += count
        return self._numbers[key]
