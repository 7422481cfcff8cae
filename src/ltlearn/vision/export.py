"""A saved model as ONNX, with its labels and preprocessing beside it."""

import importlib.util
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ltlearn.errors import UserError
from ltlearn.runs.atomic import atomic_path, write_json
from ltlearn.vision.model import ImageModel
from ltlearn.vision.predictor import noise

TOLERANCE = 1e-3  # of a probability
_PACKAGES = ("onnx", "onnxruntime", "onnxscript")


class _Deployed(nn.Module):
    shift: Tensor

    def __init__(self, network: nn.Module, shift: Tensor) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("shift", shift)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.network(images) + self.shift
        return logits, logits.softmax(1)


def description_of(output: Path) -> Path:
    return output.with_name(f"{output.name}.json")


def export_onnx(model: ImageModel, output: Path, **priors: Any) -> float:
    """Gives the largest difference of a probability between ONNX Runtime and PyTorch. A file that differs by more
    than `TOLERANCE` is not kept."""
    if not all(map(importlib.util.find_spec, _PACKAGES)):
        raise UserError(f"Exporting needs the onnx extra: pip install {' '.join(_PACKAGES)}")
    import onnxruntime

    deployed = _Deployed(model.network, model.prior_shift(**priors)).eval()
    images = model.preprocessing.normalize(noise(model.preprocessing, 3)).contiguous()
    images *= torch.tensor([1.0, 0.3, 0.05])[:, None, None, None]  # noise alone may saturate the probabilities
    description = describe(model)
    program = _program(deployed, images[:2])
    program.model.metadata_props["ltlearn"] = json.dumps(description)
    with atomic_path(output) as temporary:
        temporary.write_bytes(program.model_proto.SerializeToString())
        session = onnxruntime.InferenceSession(temporary, providers=["CPUExecutionProvider"])
        with torch.no_grad():
            expected = deployed(images)[1].numpy()
        # Neither is the batch size that was traced.
        found = [session.run(["probabilities"], {"images": images[:count].numpy()})[0] for count in (1, 3)]
        difference = float(np.max([np.abs(each - expected[: len(each)]).max() for each in found]))
        if not difference <= TOLERANCE:
            raise UserError(
                f"ONNX Runtime's probabilities differ by {difference:.2g} for this model, so it is not kept."
            )
        write_json(description_of(output), description)
    return difference


def describe(model: ImageModel) -> dict[str, Any]:
    wanted = model.preprocessing
    return {
        "format_version": 1,
        "labels": list(model.class_names),
        "input": {"name": "images", "dtype": "float32", "shape": ["batch", wanted.channels, *wanted.size]},
        "outputs": ["logits", "probabilities"],
        "preprocessing": {
            "steps": [
                "turn upright by the EXIF orientation, and lay transparent parts on white",
                "convert to `mode`",
                "scale with antialiasing to the smallest size that covers `resize`, keeping the shape",
                "crop `crop` from the centre",
                "divide by 255, subtract `mean` and divide by `std`",
            ],
            "mode": "L" if wanted.channels == 1 else "RGB",
            "resize": list(wanted.scaled_size),
            "interpolation": wanted.interpolation,
            "crop": list(wanted.size),
            "mean": list(wanted.mean),
            "std": list(wanted.std),
        },
    }


def _program(deployed: nn.Module, example: Tensor) -> Any:
    exporter = logging.getLogger("torch.onnx")
    level = exporter.level
    exporter.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.onnx.export(
                deployed,
                (example,),
                input_names=["images"],
                output_names=["logits", "probabilities"],
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().splitlines()[0][:200]
        raise UserError(f"PyTorch cannot export this network to ONNX ({reason}).") from error
    finally:
        exporter.setLevel(level)
