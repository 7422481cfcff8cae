"""Fetching a publisher's file."""

import hashlib
import http.client
import logging
import urllib.request
from pathlib import Path

from ltlearn.runs.atomic import atomic_path

log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 10


class DownloadError(OSError):
    pass


def download(url: str, target: Path, checksum: str | None, algorithm: str = "md5") -> None:
    """`target` appears only once it is whole and has the published checksum, if there is one."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            log.info("Downloading %s to %s", url, target.parent)
            with atomic_path(target) as temporary, temporary.open("wb") as file:
                while chunk := response.read(2**20):
                    digest.update(chunk)
                    file.write(chunk)
                if (digest.hexdigest() != checksum) if checksum else response.length:
                    raise OSError("the file is incomplete or not the published one")
    except (OSError, http.client.HTTPException) as error:
        raise DownloadError(f"downloading {url} failed ({getattr(error, 'reason', error)})") from error
