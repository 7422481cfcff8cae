"""The versions and hardware that stand beside a figure."""

import importlib.metadata
import os
import platform
import sys
from pathlib import Path
from typing import Any

# Import name: distribution name. Only those that the run has loaded are recorded.
_PACKAGES = {
    "ltlearn": "ltlearn",
    "hydra": "hydra-core",
    "duckdb": "duckdb",
    "imblearn": "imbalanced-learn",
    "lightgbm": "lightgbm",
    "numba": "numba",
    "numpy": "numpy",
    "pyarrow": "pyarrow",
    "pytorch_lightning": "pytorch-lightning",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "torchmetrics": "torchmetrics",
    "torchvision": "torchvision",
}
_CPU_FEATURES = ("avx2", "avx512f", "avx512_bf16", "amx_bf16", "bf16")


def describe_environment() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    versions |= {name: importlib.metadata.version(name) for key, name in _PACKAGES.items() if key in sys.modules}
    cpu = _cpu_info()
    flags = cpu.get("flags", cpu.get("Features", "")).split()
    torch = sys.modules.get("torch")
    return {
        "versions": versions,
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": cpu.get("model name", platform.processor()),
            "cpu_features": [feature for feature in _CPU_FEATURES if feature in flags],
            "cores": os.cpu_count(),
            "torch_threads": torch.get_num_threads() if torch else None,
            "gpus": [torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count())] if torch else [],
        },
    }


def _cpu_info() -> dict[str, str]:
    source = Path("/proc/cpuinfo")
    lines = source.read_text().splitlines() if source.exists() else []
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
