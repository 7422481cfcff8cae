"""Predicting image files into a CSV file."""

import csv
import glob
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ltlearn.errors import UserError, check_integer
from ltlearn.runs.atomic import atomic_path, spreadsheet_safe
from ltlearn.vision.data.finding import image_files, listed, looks_like_image, natural_key, printable
from ltlearn.vision.model import ImageModel

log = logging.getLogger(__name__)


def find_inputs(sources: Sequence[str]) -> list[str]:
    """Each source is a file, a folder, or a pattern such as `new/*.jpg`."""
    files: list[str] = []
    others: list[str] = []
    for source in sources:
        exists = Path(source).exists()
        paths = [source] if exists else sorted(glob.glob(source, recursive=True), key=natural_key)  # noqa: PTH207
        if not paths:
            raise UserError(f"{source} does not exist. Name an image file, a folder or a pattern such as 'new/*.jpg'.")
        for path in paths:
            if Path(path).is_dir():
                files += image_files(Path(path), others.append)
            else:
                (files if exists or looks_like_image(path) else others).append(path)
    if not files:
        raise UserError(f"There are no images in {listed(sources)}.")
    if others:
        log.info("Not images, so not predicted: %s.", listed(others))
    return list(dict.fromkeys(files))


def write_predictions(
    model: ImageModel, files: Sequence[str], output: Path, top_k: int = 1, skip_unreadable: bool = False, **options: Any
) -> dict[str, int]:
    """Gives the number of images predicted as each class. `output` appears only once it is whole."""
    ranks = min(check_integer("top_k", top_k, 1), len(model.class_names))
    header = [name + f"_{rank + 1}" * (rank > 0) for rank in range(ranks) for name in ("prediction", "probability")]
    counts: Counter[str] = Counter()
    unreadable: dict[int, str] = {}
    with (
        atomic_path(output) as temporary,
        temporary.open("w", newline="", encoding="utf-8") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(["input", *header])
        tops = (logits.softmax(1).topk(ranks) for logits in model.logits(files, unreadable=unreadable, **options))
        rows = (row for top in tops for row in zip(top.indices.tolist(), top.values.tolist(), strict=True))
        for position, (path, (labels, probabilities)) in enumerate(zip(files, rows, strict=True)):
            cells = [""] * len(header)
            if position not in unreadable:
                counts[model.class_names[labels[0]]] += 1
                cells[::2] = (spreadsheet_safe(model.class_names[label]) for label in labels)
                cells[1::2] = (f"{probability:.6g}" for probability in probabilities)
            writer.writerow([spreadsheet_safe(printable(path)), *cells])
        if unreadable:
            named = listed([unreadable[position] for position in sorted(unreadable)], 100)
            problem = f"Cannot read {len(unreadable):,} of {len(files):,} images: {named}."
            if not skip_unreadable:
                raise UserError(f"{problem}\nReplace or remove them, or leave their rows empty: skip_unreadable=true.")
            log.warning("%s Their rows are empty.", problem)
    return dict(counts.most_common())
