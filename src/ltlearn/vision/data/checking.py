"""Decoding every image once before training: to name the unreadable ones, and to find copies."""

import hashlib
import io
import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ltlearn.runs.atomic import write_bytes
from ltlearn.vision.data.decoding import UnreadableImage, opened, upright
from ltlearn.vision.data.workers import ordered_map

log = logging.getLogger(__name__)
_VERSION = 1
_LEAST_SIDE = 400  # JPEGs of twice this size are compared after a reduced decoding
_LINE_SECONDS = 10


def fingerprints(
    files: Sequence[str], root: Path, cache_dir: Path, workers: int | None
) -> tuple[np.ndarray, dict[int, str]]:
    """A number for each file that is equal for equal pixels, and what is wrong with the files that have none.

    Only files that are new or changed since the last call are decoded.
    """
    cache = cache_dir / "checked" / f"{_hash(os.fsencode(root.resolve())):016x}.npy"
    known: dict[int, int] = {}
    with suppress(OSError, ValueError, EOFError):
        known = dict(np.load(cache).tolist())
    states = [_state(file) for file in files]
    unknown = [position for position, state in enumerate(states) if state not in known]
    problems, shown_at = {}, time.monotonic()
    try:
        for done, result in enumerate(ordered_map(_fingerprint, (files[position] for position in unknown), workers)):
            if isinstance(result, str):
                problems[unknown[done]] = result
            else:
                known[states[unknown[done]]] = result
            if time.monotonic() - shown_at > _LINE_SECONDS:
                log.info(f"Checked {done:,} of {len(unknown):,} images; later runs reuse the result.")
                shown_at = time.monotonic()
    finally:
        if len(unknown) > len(problems):
            _save(cache, [(state, known[state]) for state in states if state in known])
    return np.array([known.get(state, 0) for state in states], np.uint64), problems


def _hash(*contents: bytes) -> int:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    return int.from_bytes(digest.digest()[:8])


def _state(file: str) -> int:
    try:
        info = Path(file).stat()
    except OSError, ValueError:
        return 0
    return _hash(repr((_VERSION, file, info.st_size, info.st_mtime_ns, info.st_ctime_ns)).encode())


def _fingerprint(file: str) -> int | str:
    try:
        with opened(file) as picture:
            picture.draft(None, (_LEAST_SIDE, _LEAST_SIDE))
            pixels = upright(picture, 3)
            return _hash(repr(pixels.size).encode(), pixels.tobytes())
    except UnreadableImage as error:
        return error.summary


def _save(cache: Path, pairs: list[tuple[int, int]]) -> None:
    content = io.BytesIO()
    np.save(content, np.array(pairs, np.uint64))
    try:
        write_bytes(cache, content.getvalue())
    except OSError as error:
        log.warning("Cannot cache the check of the images (%s); set dataset.cache_dir to a writable folder.", error)
