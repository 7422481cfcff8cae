"""Kill a run of four stages at random moments, and compare its end with that of an undisturbed one.

    python tests/faults.py 30

Each case is a new run, killed once and resumed. The runs are forked from this process, which spares their imports.
"""

import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

import torch
from helpers import same_weights, untimed

import ltlearn
import ltlearn.vision.stages.job
from ltlearn.runs import Run

RUN = (
    *("experiment=ldam_drw", "pretrain=rotation", "unlabeled=left_out", "unlabeled.size=1", "rebalance=crt"),
    *("rebalance.epochs=3", "model.depth=8", "model.width=4", "trainer.max_epochs=3", "recipe.batch_size=128"),
    "trainer.accelerator=cpu",
)


def start(folder, dying_write=None):
    """`dying_write` counts the files written, and dies halfway through that one."""
    if child := os.fork():
        return child
    try:
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
        written, write = [], Path.write_bytes

        def write_or_die(path, content):
            written.append(path)
            if len(written) == dying_write:
                write(path, content[: len(content) // 2])
                os.kill(os.getpid(), signal.SIGKILL)
            return write(path, content)

        Path.write_bytes = write_or_die
        ltlearn.run(*RUN, f"output_dir={folder}")
        folder.with_suffix(".writes").write_text(str(len(written)))
        os._exit(0)
    except BaseException as error:
        print(repr(error), file=sys.stderr, flush=True)
        os._exit(1)


def status(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def wait_for_start(folder):
    deadline = time.monotonic() + 120
    while not (folder / "run.json").exists():
        assert time.monotonic() < deadline, "the run did not start"
        time.sleep(0.005)
    return time.monotonic()


def finished_epochs(folder):
    return {file: file.stat().st_mtime_ns for file in folder.glob("checkpoints/*/epoch-*")}


def main(cases, root):
    torch.set_num_threads(1)
    child = start(whole := root / "whole")
    started = wait_for_start(whole)
    assert status(child) == 0
    seconds, writes = time.monotonic() - started, int(whole.with_suffix(".writes").read_text())
    for case in range(cases):
        chance, folder = random.Random(case), root / str(case)
        if case % 2:
            assert status(start(folder, chance.randint(1, writes))) == -signal.SIGKILL
        else:
            child = start(folder)
            wait_for_start(folder)
            time.sleep(chance.uniform(0, 0.8 * seconds))
            os.kill(child, signal.SIGKILL)
            status(child)
        before = finished_epochs(folder)
        reached = max(before, key=before.get).relative_to(folder) if before else "no checkpoint"
        assert status(start(folder)) == 0
        assert all(finished_epochs(folder).get(file, at) == at for file, at in before.items()), "an epoch was lost"
        assert same_weights(folder, whole) and untimed(Run.open(folder).metrics) == untimed(Run.open(whole).metrics)
        assert (folder / "report.html").exists()
        print(f"{case}: killed {'in a write' if case % 2 else 'by the clock'} after {reached}; the same", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        main(int(sys.argv[1]), Path(root))
