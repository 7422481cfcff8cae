"""Runs in processes of their own: one for each device, or several runs at once."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from ltlearn.errors import UserError

POLL_SECONDS = 0.05
_MARK = "LTLEARN_CHILD"


def started_by_ltlearn() -> bool:
    return _MARK in os.environ


class Child:
    """One of `count` that share the cores. It is killed when `stack` closes."""

    def __init__(self, stack: ExitStack, command: str, count: int, quiet: bool, variables: Mapping[str, Any]) -> None:
        wanted = {
            "OMP_NUM_THREADS": max(1, (os.process_cpu_count() or 1) // count),
            **os.environ,
            **variables,
            _MARK: 1,
        }
        environment = {name: str(value) for name, value in wanted.items()}
        self._errors = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        arguments, output = [sys.executable, *shlex.split(command)[1:]], subprocess.DEVNULL if quiet else None
        self.process = subprocess.Popen(arguments, env=environment, stdout=output, stderr=self._errors)
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)

    def check(self, name: str) -> None:
        """Raise what it ended with."""
        if (status := self.process.poll()) == 128 + signal.SIGTERM:
            raise SystemExit(status)
        if status:
            self._errors.seek(0)
            errors = self._errors.read().strip()
            _, is_explained, message = f"\n{errors}".rpartition("\nError: ")
            raise UserError(message if is_explained else f"{name} ended with status {status}.\n{errors}")


@contextmanager
def children() -> Iterator[ExitStack]:
    """A stack that also closes on SIGTERM."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
            stack.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
        yield stack


def run_on_each_device(command: str, count: int, quiet: bool) -> None:
    """Lightning would repeat this process's own arguments, which may be those of a sweep, a study or a notebook.

    When one process fails, the others are stopped.
    """
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": probe.getsockname()[1], "WORLD_SIZE": count}
    with children() as stack:
        ranks = [
            Child(stack, command, count, quiet or rank > 0, meeting | {"RANK": rank, "LOCAL_RANK": rank})
            for rank in range(count)
        ]
        while any(child.process.poll() != 0 for child in ranks):
            for rank, child in enumerate(ranks):
                child.check(f"Process {rank}")
            time.sleep(POLL_SECONDS)
