"""The fastest safe settings for this machine."""

import ctypes
import platform
from functools import cache

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def fastest_precision(device: torch.device) -> str:
    """bf16 only where it is native: emulated, it is slower than float32."""
    if device.type == "cuda":
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    features = torch.cpu.get_capabilities()
    native = device.type == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
    return "bf16-mixed" if native else "32-true"


def reuse_freed_memory() -> None:
    """glibc hands large freed blocks back to the system, so every step would fault its activations in anew."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)  # the highest that glibc takes
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
