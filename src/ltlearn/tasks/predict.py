"""`task=predict`: score new images or a new table with a saved run."""

import logging
from pathlib import Path
from typing import Any

from ltlearn.config import Request
from ltlearn.errors import UserError, check_flag
from ltlearn.runs.log import log_to_console
from ltlearn.tasks.kinds import check_applies, find_model, load_model
from ltlearn.tasks.outputs import check_output

log = logging.getLogger(__name__)


def main(request: Request) -> Path:
    config = request.config
    run, source, output = (Path(config[key]) for key in ("run", "input", "output"))
    kind = find_model(run)[1]
    check_applies(config, kind)
    if output.is_file() and source.exists() and output.samefile(source):
        raise UserError(f"output={output} is the input. Name a new file.")
    check_output(output, "predictions", lambda start: start.replace(b'"', b"").startswith(b"input,prediction,prob"))
    with log_to_console():
        counts = (_images if kind == "images" else _table)(config, run, output)
        tally = ", ".join(f"{count:,} {label!r}" for label, count in list(counts.items())[:10])
        log.info(f"Wrote {sum(counts.values()):,} predictions to {output}: {tally}{', ...' * (len(counts) > 10)}")
    return output


def _images(config: dict[str, Any], run: Path, output: Path) -> dict[str, int]:
    from ltlearn.vision.prediction import find_inputs, write_predictions

    source = config["input"]
    is_list = source.startswith("[") and source.endswith("]") and not Path(source).exists()
    files = find_inputs([each.strip(" '\"") for each in source[1:-1].split(",")] if is_list else [source])
    model = load_model(run, config["trust"]).to(config["device"])
    options = {key: config[key] for key in ("prior", "trained_prior", "precision")}
    skips = check_flag("skip_unreadable", config["skip_unreadable"])
    return write_predictions(model, files, output, config["top_k"], skips, **options)


def _table(config: dict[str, Any], run: Path, output: Path) -> dict[str, int]:
    from ltlearn.tabular.prediction import write_predictions
    from ltlearn.tabular.reading.cells import Notation

    notation = Notation(config["encoding"], config["decimal"], config["day_first"])
    return write_predictions(load_model(run, config["trust"]), Path(config["input"]), output, notation)
