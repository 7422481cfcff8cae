"""Starting one process for each device. Lightning would repeat this process's own arguments, which may be those of a
sweep, a study or a notebook."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack

from ltlearn.errors import UserError

_MARK = "LTLEARN_CHILD"


def started_by_ltlearn() -> bool:
    return _MARK in os.environ


def run_on_each_device(command: str, count: int, quiet: bool) -> None:
    """When one process fails, the others are stopped."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": probe.getsockname()[1], "WORLD_SIZE": count}
    shared = {"OMP_NUM_THREADS": max(1, (os.cpu_count() or 1) // count), **os.environ, **meeting}
    with ExitStack() as stack:
        errors, processes = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(count)], []
        for rank, file in enumerate(errors):
            environment = {name: str(value) for name, value in (shared | {"RANK": rank, "LOCAL_RANK": rank}).items()}
            environment[_MARK] = "1"
            output = subprocess.DEVNULL if quiet or rank else None
            arguments = [sys.executable, *shlex.split(command)[1:]]
            processes.append(process := subprocess.Popen(arguments, env=environment, stdout=output, stderr=file))
            stack.callback(process.wait)
            stack.callback(process.kill)
        if threading.current_thread() is threading.main_thread():  # so that SIGTERM stops the processes too
            before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
            stack.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
        while (statuses := [process.poll() for process in processes]) != [0] * count and not any(statuses):
            time.sleep(0.05)
        for rank, status in enumerate(statuses):
            if status:
                errors[rank].seek(0)
                _fail(rank, status, errors[rank].read().strip())


def _fail(rank: int, status: int, errors: str) -> None:
    if status == 128 + signal.SIGTERM:
        raise SystemExit(status)
    _, is_explained, message = f"\n{errors}".rpartition("\nError: ")
    raise UserError(message if is_explained else f"Process {rank} ended with status {status}.\n{errors}")
