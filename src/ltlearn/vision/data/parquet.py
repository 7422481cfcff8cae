"""Images in Parquet files, as the Hugging Face Hub keeps them."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ltlearn.errors import UserError
from ltlearn.runs.atomic import write_json
from ltlearn.vision.data.finding import as_text, listed
from ltlearn.vision.data.label_files import LABEL_NAMES, PATH_NAMES, find_column
from ltlearn.vision.data.listing import Listing, split_named

log = logging.getLogger(__name__)
_SHARD = re.compile(r"-\d+-of-(\d+)")
_BATCH_ROWS = 64


def split_of(file: Path) -> str | None:
    return split_named(file.stem) or split_named(file.parent.name)


def check_shards(shards: Sequence[Path]) -> None:
    if len(folders := sorted({str(file.parent) for file in shards})) > 1:
        raise UserError(f"There are Parquet files in both {folders[0]} and {folders[1]}. Name one as the root.")
    if (match := _SHARD.search(shards[0].name)) and int(match[1]) != len(shards):
        raise UserError(f"{shards[0]} is one of {int(match[1])} files, but {len(shards)} are there.")


class Shard:
    """`class_names` are those that integer labels stand for, if the file states them."""

    def __init__(self, path: Path, image_column: str | None = None, label_column: str | None = None) -> None:
        import pyarrow.parquet

        self.file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**20)
        schema = self.file.schema_arrow
        image = find_column(schema.names, image_column, ("img", "image", *PATH_NAMES), path)
        label = find_column(schema.names, label_column, LABEL_NAMES, path)
        if image is None or label is None:
            raise UserError(
                f"{path} needs columns named `image` and `label`, and has {listed(schema.names, 12)}. "
                "With dataset=images, set dataset.path_column and dataset.label_column."
            )
        self.columns = [schema.names[image], schema.names[label]]
        features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        self.class_names: list[str] | None = features.get(self.columns[1], {}).get("names")

    def rows(self) -> Iterator[tuple[bytes | str | None, Any]]:
        """Each row's image, as its bytes or its path, and its label: None if it has none."""
        for batch in self.file.iter_batches(_BATCH_ROWS, columns=self.columns, use_threads=False):
            for image, label in zip(*(batch[name].to_pylist() for name in self.columns), strict=True):
                if self.class_names and isinstance(label, int):
                    label = self.class_names[label] if 0 <= label < len(self.class_names) else None
                yield (image.get("bytes") or image.get("path")) if isinstance(image, dict) else image, label


def unpack_parquet(
    listing: Listing, files: Sequence[Path], cache_dir: Path, image_column: str | None, label_column: str | None
) -> None:
    """Parquet has no quick access to single rows, so each image is copied once, still compressed, to the cache."""
    by_split: dict[str, list[Path]] = {}
    for file in files:
        if (split := split_of(file)) or not any(map(split_of, files)):
            by_split.setdefault(split or "train", []).append(file)
        else:
            listing.notes.append(f"{file} is not named train, val or test, so it is not used.")
    for split, shards in by_split.items():
        if len(files) > 1:
            check_shards(shards)
        for shard in shards:
            rows = _unpacked(shard, cache_dir, image_column, label_column)
            unlabeled = [row for row, (_, label) in enumerate(rows) if not label]
            if unlabeled and len(unlabeled) < len(rows):
                raise UserError(f"Row {listed(unlabeled)} of {shard} has no label. Complete or remove it.")
            if unlabeled:
                listing.notes.append(f"{shard} gives no labels, so it is not used.")
            for image, label in () if unlabeled else rows:
                listing.add(image, label, split if len(files) > 1 else "train")


def _unpacked(path: Path, cache_dir: Path, image_column: str | None, label_column: str | None) -> list[tuple[str, str]]:
    import pyarrow as pa

    state = (str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns, image_column, label_column)
    folder = cache_dir / "unpacked" / hashlib.sha256(repr(state).encode()).hexdigest()[:20] / path.name
    index = folder / "rows.json"  # written last: it marks the folder as whole
    if not index.exists():
        log.info("Unpacking %s; later runs reuse the result.", path)
        folder.mkdir(parents=True, exist_ok=True)
        rows = []
        try:
            for row, (image, label) in enumerate(Shard(path, image_column, label_column).rows()):
                if isinstance(label, list | dict):
                    raise UserError(f"Row {row} of {path} has several labels. ltlearn learns one class per image.")
                if not isinstance(image, str):
                    (folder / f"row-{row}").write_bytes(image if isinstance(image, bytes) else b"")
                file = str(path.resolve().parent / image) if isinstance(image, str) else f"row-{row}"
                rows.append((file, "" if label is None or label != label else as_text(str(label)).strip()))
        except pa.ArrowException as error:
            raise UserError(f"{path} is damaged or is not Parquet ({str(error).splitlines()[0]}).") from error
        write_json(index, rows)
    return [(str(folder / file), label) for file, label in json.loads(index.read_bytes())]
