"""The sections of an image run."""

import io
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

import numpy as np

from ltlearn.evaluation.classification import CALIBRATION_BINS
from ltlearn.evaluation.embedding import MAX_NAMED, Embedding, plot_embedding
from ltlearn.evaluation.report.charts import Axis, Chart
from ltlearn.evaluation.report.classes import ClassResult
from ltlearn.evaluation.report.page import Matrix, Meter, Picture, Section, Table
from ltlearn.runs import RunFolder
from ltlearn.runs.atomic import read_csv

_MAX_MATRIX, _PAIRS = 20, 12
_CURVES = {
    "train/loss": "training loss",
    "val/balanced_accuracy": "balanced accuracy on validation",
    "selected_on_test/accuracy": "test accuracy",
    "train/lr": "learning rate",
}
Rows = Sequence[Mapping[str, str]]


def image_sections(folder: RunFolder, classes: Sequence[ClassResult], embedding: Embedding | None) -> Iterator[Section]:
    if rows := read_csv(folder.test_predictions):
        yield _confusions(rows, classes)
        yield from _mistakes(rows, folder)
        yield _calibration(rows)
    if embedding:
        yield _embedding(embedding, [each.name for each in classes])
    if history := read_csv(folder.history):
        yield _curves(history)
    if guesses := read_csv(folder.pseudo_labels):
        cells = [[row["class"], row["labeled"], row["pseudo_labeled"], row["precision"][:5] or "-"] for row in guesses]
        table = Table(("Class", "Labelled", "Pseudo-labelled", "Precision"), cells, folded="By class")
        yield Section("Pseudo-labels", "What the teacher made of the unlabelled pool.", [table])


def _confusions(rows: Rows, classes: Sequence[ClassResult]) -> Section:
    pairs = Counter((int(row["label"]), int(row["predicted_label"])) for row in rows)
    wrong = [(true, guess, count) for (true, guess), count in pairs.most_common() if true != guess]
    if not wrong:
        return Section("Confusions", "Every test image is classified correctly.")
    mistakes = sum(count for *_, count in wrong)
    to_larger = sum(count for true, guess, count in wrong if classes[guess].train > classes[true].train)
    note = f"{mistakes:,} of {len(rows):,} test images are wrong, "
    note += f"{to_larger / mistakes:.0%} of them in favour of a larger class."
    if len(classes) <= _MAX_MATRIX:
        order = sorted(range(len(classes)), key=lambda label: -classes[label].train)
        counts = [[pairs[true, guess] for guess in order] for true in order]
        return Section("Confusions", note, [Matrix([classes[label].name for label in order], counts)])
    cells: list[Sequence[str | Meter]] = [
        (classes[true].name, classes[guess].name, f"{count:,}", Meter(f"{share:.0%}", share))
        for true, guess, count in wrong[:_PAIRS]
        if (share := count / classes[true].test)
    ]
    return Section("Confusions", note, [Table(("True class", "Taken for", "Images", "Of the class"), cells, 2)])


def _mistakes(rows: Rows, folder: RunFolder) -> Iterator[Section]:
    files = [file for file in folder.mistakes.glob("*.webp") if file.stem.isdecimal() and not file.is_symlink()]
    pictures = []
    for file in sorted(files, key=lambda file: -float(rows[int(file.stem)]["probability"])):
        row = rows[int(file.stem)]
        origin = f"test image {row['input']}" if row["input"].isdecimal() else PurePath(row["input"]).name
        lines = (row["class"], f"taken for {row['prediction']} ({float(row['probability']):.0%})", origin)
        pictures.append(Picture(file.read_bytes(), "webp", lines))
    if pictures:
        yield Section(
            "Worst mistakes", "The most confident ones, a few from each class. Look for wrong labels.", pictures
        )


def _calibration(rows: Rows) -> Section:
    confidence = np.array([float(row["probability"]) for row in rows])
    hits = np.array([row["label"] == row["predicted_label"] for row in rows])
    bins = (np.ceil(confidence * CALIBRATION_BINS).astype(int) - 1).clip(0, CALIBRATION_BINS - 1)
    used, sizes = np.unique(bins, return_counts=True)
    stated, right = (np.bincount(bins, values)[used] / sizes for values in (confidence, hits))
    tooltips = [f"{size:,} images, {share:.1%} right" for size, share in zip(sizes, right, strict=True)]
    across = Axis("probability of the prediction")
    reliability = Chart("Reliability", across, Axis("share right")).line([0, 1], [0, 1], "guide", "ideal")
    reliability.line(stated, right).dots(stated, right, tooltips=tooltips)
    spread = Chart("Confidence", across, Axis("share of test images"))
    spread.bars((used + 0.05) / CALIBRATION_BINS, 0.9 / CALIBRATION_BINS, sizes / len(rows), tooltips=tooltips)
    note = f"The model gives its predictions {confidence.mean():.1%} on average, and {hits.mean():.1%} are right."
    return Section("Calibration", note, [reliability, spread])


def _curves(history: Rows) -> Section:
    charts = []
    for stage in dict.fromkeys(row["stage"] for row in history):
        for key, label in _CURVES.items():
            points = [(int(row["epoch"]), float(row[key])) for row in history if row["stage"] == stage and row.get(key)]
            if points:
                epochs, values = zip(*points, strict=True)
                chart = Chart(f"{stage}: {label}", Axis.around("epoch", epochs, whole=True), Axis.around("", values))
                charts.append(chart.line(epochs, values))
    return Section("Training", "One set of curves for each stage.", charts)


def _embedding(embedding: Embedding, class_names: Sequence[str]) -> Section:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, content = Figure((10, 4.8), layout="constrained"), io.BytesIO()
    for axes, split in zip(figure.subplots(1, 2), ("train", "test"), strict=True):
        plot_embedding(axes, embedding, split, ["".join(filter(str.isprintable, name)) for name in class_names])
    # The browser draws the text, with fonts for scripts that Matplotlib's own lacks.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(content, format="svg")
    colours = "" if len(class_names) <= MAX_NAMED else " Colours run from the largest class (violet) to the smallest."
    note = f"t-SNE of {len(embedding.labels):,} images' features, both splits in one map.{colours}"
    return Section("Features", note, [Picture(content.getvalue(), "svg+xml")])
