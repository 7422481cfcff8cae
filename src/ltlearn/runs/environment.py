"""The versions and hardware that stand beside a figure."""

import importlib.metadata
import os
import platform
import shutil
import subprocess
import sys
from functools import cache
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
    "timm": "timm",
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
        "commit": _commit(),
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


@cache
def _commit() -> str | None:
    """Of the checkout that ltlearn runs from, if it does, with a mark if its files have been changed."""
    checkout = Path(__file__).parents[3]
    if not ((checkout / ".git").exists() and (checkout / "src/ltlearn").is_dir() and shutil.which("git")):
        return None
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--exclude=*"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


def _cpu_info() -> dict[str, str]:
    source = Path("/proc/cpuinfo")
    lines = source.read_text().splitlines() if source.exists() else []
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
