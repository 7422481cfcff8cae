"""Finding a public data set under a root, downloading it if need be, and decoding it once."""

import hashlib
import json
import logging
import os
import pickle
import tarfile
import zlib
from pathlib import Path

import numpy as np
import platformdirs
import safetensors
import safetensors.numpy

from ltlearn.download import DownloadError, download
from ltlearn.errors import UserError
from ltlearn.runs.atomic import PARTIAL, write_bytes
from ltlearn.vision.data.catalog import Copy, PublicData
from ltlearn.vision.data.copies import SPLITS, find_class_folders, find_parquet
from ltlearn.vision.data.source import Source, Split

log = logging.getLogger(__name__)
CACHE_VERSION = 1
DAMAGE = (OSError, ValueError, LookupError, EOFError, pickle.UnpicklingError, tarfile.TarError, zlib.error)


def default_root(data: PublicData) -> Path:
    return Path(os.environ.get("LTLEARN_DATA") or platformdirs.user_cache_dir("ltlearn")) / data.folder


def load_source(data: PublicData, root: Path, cache_dir: Path | None = None, may_download: bool = True) -> Source:
    """The cache lives outside `root`, which may be read-only."""
    copy = _find(data, root) or _download(data, root, may_download)
    cache = (cache_dir or Path(platformdirs.user_cache_dir("ltlearn")) / "decoded") / _cache_name(data, copy)
    source = _read_cache(cache)
    if source is None:
        log.info("Decoding %s from %s; later runs reuse the result.", data.title, root)
        source = _decode(data, copy)
        _write_cache(cache, source)
    if (sizes := (len(source.train.labels), len(source.test.labels))) != data.sizes:
        log.warning(
            "%s has %d training and %d test images; the official %s has %d and %d.",
            root,
            *sizes,
            data.title,
            *data.sizes,
        )
    return source


def _find(data: PublicData, root: Path) -> Copy | None:
    return data.find_official(root, data) or find_class_folders(root, data) or find_parquet(root, data)


def _download(data: PublicData, root: Path, may_download: bool) -> Copy:
    targets = {url.rpartition("/")[2]: (url, checksum) for url, checksum in data.downloads}
    others = [file for file in root.glob("[!.]*") if file.name not in targets and file.suffix != PARTIAL]
    if root.is_file() or others:
        problem = "what is there is in no known layout"
    elif not may_download:
        problem = "downloading is off"
    else:
        try:
            for name, (url, checksum) in targets.items():
                if not (root / name).exists():
                    download(url, root / name, checksum)
            problem = "its download is in no known layout"
        except DownloadError as error:
            problem = str(error)
        if copy := _find(data, root):
            return copy
    raise UserError(
        f"{data.title} is not in {root}, and {problem}.\nPut {', '.join(targets)} there (or train/ and test/ "
        "class folders, or Hugging Face Parquet files), or point dataset.root at a copy."
    )


def _decode(data: PublicData, copy: Copy) -> Source:
    where = os.path.commonpath(copy.files) if copy.files else data.folder
    try:
        source = copy.read()
    except DAMAGE as error:
        if isinstance(error, UserError):
            raise
        reason = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise UserError(f"{where} is damaged or is not {data.title} ({reason}). Fetch it again.") from error
    for name, (pixels, labels) in zip(SPLITS, (source.train, source.test), strict=True):
        fits = pixels.dtype == np.uint8 and pixels.shape == (len(labels), *data.shape)
        if not (fits and len(labels) and labels.min() >= 0 and labels.max() < data.num_classes):
            raise UserError(f"The {name} split in {where} is empty or does not have the form of {data.title}.")
    return source


def _cache_name(data: PublicData, copy: Copy) -> str:
    states = [(str(file.absolute()), (info := file.stat()).st_size, info.st_mtime_ns) for file in copy.files]
    return f"{data.folder}-{hashlib.sha256(repr((CACHE_VERSION, states)).encode()).hexdigest()[:20]}.safetensors"


def _read_cache(cache: Path) -> Source | None:
    try:
        with safetensors.safe_open(cache, "numpy") as file:
            train, test = (Split(*(file.get_tensor(f"{name}.{field}") for field in Split._fields)) for name in SPLITS)
            return Source(train, test, json.loads(file.metadata()["class_names"]))
    except OSError, safetensors.SafetensorError:
        return None


def _write_cache(cache: Path, source: Source) -> None:
    arrays = {
        f"{name}.{field}": np.ascontiguousarray(array)
        for name in SPLITS
        for field, array in getattr(source, name)._asdict().items()
    }
    try:
        write_bytes(cache, safetensors.numpy.save(arrays, {"class_names": json.dumps(source.class_names)}))
    except OSError as error:
        log.warning("Cannot cache the decoded images (%s); set dataset.cache_dir to a writable folder.", error)
