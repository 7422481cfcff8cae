"""Testing a saved model, and the files from which its report is drawn."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.atomic import write_bytes, write_csv
from ltlearn.vision.data.batches import OrderedBatches
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.decoding import opened, upright
from ltlearn.vision.data.finding import printable
from ltlearn.vision.data.streamed import StreamedDataModule
from ltlearn.vision.scoring import TallyMetric, inference

MISTAKES, MISTAKES_PER_CLASS, PICTURE_SIDE = 24, 4, 192


def record_data(data: LongTailedDataModule, folder: RunFolder) -> None:
    if data.notes:
        write_bytes(folder.data_notes, printable("\n".join(data.notes)).encode() + b"\n")
    if isinstance(data, StreamedDataModule):
        content = io.BytesIO()
        np.save(content, data.fingerprints_of(data.train_split))
        write_bytes(folder.fingerprints, content.getvalue())


def record_test(
    network: nn.Module,
    batches: OrderedBatches,
    images: np.ndarray,
    class_names: Sequence[str],
    train_counts: Sequence[int],
    folder: RunFolder,
    shift: Tensor | float = 0.0,
) -> Metrics:
    """`images` are the pixels or the files that `batches` come from."""
    columns = []
    with inference(network) as device:
        metric = TallyMetric(len(class_names)).to(device)
        for inputs, truth in batches.with_progress("test"):
            logits = network(inputs.to(device)) + torch.as_tensor(shift, device=device)
            metric.update(logits, truth.to(device))
            columns.append([each.cpu() for each in (truth, *logits.float().softmax(1).max(1))])
    labels, confidence, predicted = (torch.cat(column).tolist() for column in zip(*columns, strict=True))
    rows = [
        {
            "input": printable(images[row]) if images.ndim == 1 else row,
            "class": class_names[labels[row]],
            "prediction": class_names[predicted[row]],
            "probability": round(confidence[row], 6),
            "label": labels[row],
            "predicted_label": predicted[row],
        }
        for row in range(len(labels))
    ]
    write_csv(folder.test_predictions, rows)
    for row in _worst(labels, predicted, confidence):
        write_bytes(folder.mistakes / f"{row}.webp", _picture(images[row]))
    tally = metric.tally()
    write_csv(folder.per_class, tally.per_class(class_names, train_counts))
    return tally.metrics("test", train_counts)


def _worst(labels: list[int], predicted: list[int], confidence: list[float]) -> list[int]:
    """The most confident mistakes, but not many of one class."""
    per_class = max(MISTAKES_PER_CLASS, MISTAKES // len(set(labels)))
    shown: Counter[int] = Counter()

    def candidates() -> Iterator[int]:
        for row in np.argsort(-np.array(confidence), kind="stable").tolist():
            if labels[row] != predicted[row] and shown[labels[row]] < per_class:
                shown[labels[row]] += 1
                yield row

    return list(candidates())[:MISTAKES]


def _picture(image: np.ndarray | str) -> bytes:
    content = io.BytesIO()
    if isinstance(image, np.ndarray):
        Image.fromarray(image[..., 0] if image.shape[2] == 1 else image).save(content, "webp", lossless=True, method=0)
    else:
        with opened(image) as picture:
            picture.draft(None, (PICTURE_SIDE, PICTURE_SIDE))
            small = upright(picture, 3)
            small.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
            small.save(content, "webp", quality=80, exif=b"", xmp=b"")  # without the place where it was taken
    return content.getvalue()
