"""One image to uint8 pixels."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ltlearn.errors import UserError


def decode(
    image: str | Path | bytes | Image.Image, channels: int, resize_to: Sequence[int] | None = None, name: str = ""
) -> np.ndarray:
    """(H, W, channels) pixels, upright. `resize_to` is a height and width to scale and centre-crop to."""
    try:
        if isinstance(image, Image.Image):
            return _pixels(image, channels, resize_to)
        with Image.open(io.BytesIO(image) if isinstance(image, bytes) else image) as opened:
            return _pixels(opened, channels, resize_to)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        reason = "not an image" if isinstance(error, Image.UnidentifiedImageError) else error
        raise UserError(f"Cannot read {name or str(image)} ({reason}). Replace or remove it.") from error


def _pixels(image: Image.Image, channels: int, resize_to: Sequence[int] | None) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # `convert` would clip it at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("L" if channels == 1 else "RGB")
    if resize_to and (image.height, image.width) != tuple(resize_to):
        image = ImageOps.fit(image, (resize_to[1], resize_to[0]))
    return np.asarray(image).reshape(image.height, image.width, channels)
