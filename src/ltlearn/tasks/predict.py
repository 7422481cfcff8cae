"""`task=predict`: score a new file with a saved run."""

import logging
from pathlib import Path

from ltlearn.config import Request
from ltlearn.errors import UserError
from ltlearn.runs.log import log_to_console
from ltlearn.tasks.kinds import find_model, load_model

log = logging.getLogger(__name__)


def main(request: Request) -> Path:
    config = request.config
    run, source, output = (Path(config[key]) for key in ("run", "input", "output"))
    if find_model(run)[1] != "tables":
        raise UserError(f"task=predict scores tables. For images, call ltlearn.load({str(run)!r}).predict(files).")
    _check_output(output, source)
    from ltlearn.tabular.prediction import write_predictions
    from ltlearn.tabular.reading.cells import Notation

    notation = Notation(config["encoding"], config["decimal"], config["day_first"])
    with log_to_console():
        counts = write_predictions(load_model(run, config["trust"]), source, output, notation)
        tally = ", ".join(f"{count:,} {label!r}" for label, count in list(counts.items())[:10])
        log.info(f"Wrote {sum(counts.values()):,} predictions to {output}: {tally}{', ...' * (len(counts) > 10)}")
    return output


def _check_output(output: Path, source: Path) -> None:
    """Earlier predictions are replaced, and nothing else."""
    if not output.exists():
        return
    if not output.is_file() or (source.exists() and output.samefile(source)):
        raise UserError(f"output={output} is {'the input' if output.is_file() else 'not a file'}. Name a new file.")
    with output.open("rb") as file:
        start = file.read(64).replace(b'"', b"")
    if start and not start.startswith(b"input,prediction,probability"):
        raise UserError(f"{output} exists and holds no predictions, so it would be lost. Name another output.")
