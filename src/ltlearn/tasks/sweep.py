"""`-m`: Hydra's launcher runs the jobs. One that fails does not cost the others, and the rest are ranked."""

import shutil
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from ltlearn.config import Request
from ltlearn.errors import UserError
from ltlearn.runs import RunFolder
from ltlearn.tasks import perform

# A job may run on another machine, so it reports through a file that it removes when it has finished.
_UNFINISHED = ".unfinished"


def sweep(folder: Path, launch: Callable[[], None]) -> None:
    from ltlearn.tasks.report import rank

    if RunFolder(folder).record.exists():
        raise UserError(f"{folder} holds a single run. Choose another output_dir for the sweep.")
    shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)
    launch()
    if any(folder.glob("*/metrics.json")):
        rank(folder, None, RunFolder(folder).report)
    if failed := sorted(folder.glob(f"{_UNFINISHED}/*")):
        remedy = f"\nWith output_dir={folder}, the same command goes on with the unfinished ones."
        raise UserError(
            f"{len(failed)} of the jobs failed. The first is {failed[0].name}: {failed[0].read_text('utf-8')}"
            + remedy * any(folder.glob("*/run.json"))
        )
    (folder / _UNFINISHED).rmdir()


def run_job(folder: Path, request: Callable[[], Request]) -> None:
    mark = folder.parent / _UNFINISHED / folder.name
    mark.parent.mkdir(exist_ok=True)
    mark.write_text("It was killed.", "utf-8")
    try:
        perform(request())
    except Exception as error:
        is_expected = isinstance(error, UserError | OSError)
        # Among the jobs' output: the sweep ends with the error.
        print(
            f"{folder.name} failed: {error}" if is_expected else traceback.format_exc(),
            file=sys.stdout if is_expected else sys.stderr,
        )
        mark.write_text(str(error).partition("\n")[0] if is_expected else repr(error), "utf-8", "backslashreplace")
    else:
        mark.unlink()
