"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_mb: float


def run(*arguments):
    """A Python process, from its start to its end."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, arguments))}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Finished(output, time.perf_counter() - started, peak)
