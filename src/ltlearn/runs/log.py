"""The package's log, on the console and in the run folder. Each handler lasts for one run."""

import logging
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stdout is looked up each time: the progress bar and notebooks replace it.
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stdout, flush=True)


def log_to_console() -> AbstractContextManager[None]:
    return _attached(_Console(logging.INFO))


def log_to_file(file: Path) -> AbstractContextManager[None]:
    handler = logging.FileHandler(file, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    return _attached(handler)


@contextmanager
def _attached(handler: logging.Handler) -> Iterator[None]:
    logger = logging.getLogger("ltlearn")
    level, propagate = logger.level, logger.propagate
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
        logger.setLevel(level)
        logger.propagate = propagate
