"""One image to uint8 pixels: upright, opaque, 8-bit, and decoded no larger than needed."""

import functools
import importlib.util
import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from ltlearn.errors import UserError
from ltlearn.vision.data.preprocessing import Box, Preprocessing

Encoded = str | Path | bytes | Image.Image
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF", "JPEG2000", "HEIF", "TGA")
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations
# Evaluation decodes at least twice the pixels that it keeps each way, so that a full decode gives the same.
EVALUATION_RESERVE = 2


class UnreadableImage(UserError):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"Cannot read {name} ({reason}). Replace or remove it.")
        self.summary = f"{name} ({reason})"


def decode(image: Encoded, channels: int, name: str = "") -> np.ndarray:
    """(H, W, channels) pixels at the image's own size."""
    with opened(image, name) as picture:
        return as_array(upright(picture, channels))


def decode_for(image: Encoded, preprocessing: Preprocessing, name: str = "") -> np.ndarray:
    """The pixels that a network is evaluated on."""
    centre = preprocessing.centre_box
    return as_array(decode_boxes(image, preprocessing, lambda *size: [centre(*size)], EVALUATION_RESERVE, name)[0])


def decode_boxes(
    image: Encoded,
    preprocessing: Preprocessing,
    choose: Callable[[int, int], Sequence[Box]],
    reserve: float = 1,
    name: str = "",
) -> list[Image.Image]:
    """The boxes that `choose(width, height)` gives, each at the network's size, from one decoding."""
    height, width = preprocessing.size
    method = Image.Resampling[preprocessing.interpolation.upper()]
    with opened(image, name) as picture:
        boxes = None
        is_reducible = isinstance(picture, JpegImageFile) and min(picture.size) >= 2 * min(width, height)
        if is_reducible and picture is not image:  # the caller's own image stays as it is
            order = -1 if _orientation(picture) in _QUARTER_TURNS else 1
            boxes = choose(*picture.size[::order])
            across, down = (min(box[side] for box in boxes) / reserve for side in (2, 3))
            needed = (math.ceil(width / across), math.ceil(height / down))[::order]
            picture.draft(None, (needed[0], needed[1]))
        picture = upright(picture, preprocessing.channels)
        boxes = boxes or choose(*picture.size)
        return [picture.resize((width, height), method, _corners(box, *picture.size)) for box in boxes]


@contextmanager
def opened(image: Encoded, name: str = "") -> Iterator[Image.Image]:
    """Whatever goes wrong inside is blamed on the image: Pillow's readers raise errors of many types."""
    try:
        source = io.BytesIO(image) if isinstance(image, bytes) else image
        with nullcontext(source) if isinstance(source, Image.Image) else Image.open(source, formats=_formats()) as file:
            yield file
    except MemoryError:
        raise
    except Exception as error:
        raise UnreadableImage(name or str(image), _reason(error, name or str(image))) from error


def upright(image: Image.Image, channels: int) -> Image.Image:
    """As a viewer shows it on a white page, in grey or RGB."""
    image.load()
    if _orientation(image) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":  # `convert` would clip 16 bits at 255, and make 0 to 1 black
        levels = np.nan_to_num(np.asarray(image, np.float32))
        is_8_bit = not image.mode.startswith("I;16") and 1 < levels.max() <= 255
        scale = 255 if image.mode == "F" and levels.max() <= 1 else 1 if is_8_bit else 1 / 257
        image = Image.fromarray(np.rint(levels * scale).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if channels == 1 else "RGB"
    return image if image.mode == mode else image.convert(mode)


def is_image(path: str) -> bool:
    """By its content, for a file whose name does not tell."""
    try:
        with opened(path) as picture:
            return picture.format != "TGA"  # it has no signature
    except UnreadableImage:
        return False


@functools.cache
def _formats() -> list[str]:
    if importlib.util.find_spec("pillow_heif"):
        importlib.import_module("pillow_heif").register_heif_opener()
    Image.init()
    return [name for name in _FORMATS if name in Image.OPEN]


def _orientation(image: Image.Image) -> int:
    """Asking for EXIF that is not there takes as long as decoding a small image."""
    may_have_one = image.format not in ("JPEG", "PNG") or any("exif" in key or "xmp" in key for key in image.info)
    return image.getexif().get(ExifTags.Base.Orientation, 1) if may_have_one else 1


def _reason(error: Exception, name: str) -> str:
    if not isinstance(error, Image.UnidentifiedImageError):
        return getattr(error, "strerror", None) or str(error).rstrip(".") or type(error).__name__
    needs_plugin = name.lower().endswith((".heic", ".heif")) and "HEIF" not in _formats()
    return "HEIC needs `pip install pillow-heif`" if needs_plugin else "not an image"


def _corners(box: Box, width: int, height: int) -> tuple[float, float, float, float]:
    left, top, across, down = box
    return left * width, top * height, min(left + across, 1) * width, min(top + down, 1) * height


def as_array(image: Image.Image) -> np.ndarray:
    return np.asarray(image).reshape(image.height, image.width, -1)
