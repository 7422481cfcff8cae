"""`task=export`: an image run's model as an ONNX file."""

import logging
from pathlib import Path

from ltlearn.config import Request
from ltlearn.errors import UserError
from ltlearn.runs.log import log_to_console
from ltlearn.tasks.kinds import find_model, load_model
from ltlearn.tasks.outputs import check_output

log = logging.getLogger(__name__)


def main(request: Request) -> Path:
    config = request.config
    run, output = Path(config["run"]), Path(config["output"])
    if find_model(run)[1] != "images":
        raise UserError(f"Only image models can be exported. Deploy {run}/model with task=predict or ltlearn.load.")
    from ltlearn.vision.export import description_of, export_onnx

    description = description_of(output)
    check_output(
        description, "description of a model", lambda start: b'"format_version"' in start and b'"labels"' in start
    )
    check_output(output, "model that ltlearn exported", lambda start: description.exists())
    model = load_model(run, config["trust"])
    difference = export_onnx(model, output, prior=config["prior"], trained_prior=config["trained_prior"])
    with log_to_console():
        log.info(f"Wrote {output}, and its labels and preprocessing to {description}.")
        log.info(f"ONNX Runtime's probabilities are within {difference:.1e} of PyTorch's.")
    return output
