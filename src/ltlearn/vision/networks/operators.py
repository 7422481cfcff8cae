"""oneDNN's matrix products for inference on a CPU. PyTorch's own go through MKL, which is half as fast on AMD."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_MIN_PRODUCTS = 2**22  # smaller layers, such as heads, gain nothing
_MIN_TOKENS = 128  # attention in small windows is quicker in one call


def quick_operators(device: torch.device) -> AbstractContextManager[Any]:
    """It holds for the calling thread. With AMX, PyTorch's choices are left alone."""
    features = torch.cpu.get_capabilities()
    helps = device.type == "cpu" and features.get("avx512_f") and not features.get("amx_bf16")
    return _QuickOperators() if helps and torch.backends.mkldnn.is_available() else nullcontext()


class _QuickOperators(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], _: Any, given: Sequence[Any] = (), named: Mapping[str, Any] | None = None
    ) -> Any:
        if function in _REPLACEMENTS and not torch.is_grad_enabled():
            function = _REPLACEMENTS[function]
        return function(*given, **(named or {}))


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    is_float32 = input.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not is_float32 or min(input.ndim, weight.ndim) < 2 or input.numel() * len(weight) < _MIN_PRODUCTS:
        return functional.linear(input, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(input.contiguous(), weight.contiguous(), bias, "none", [], "")


def _attention(query: Tensor, key: Tensor, value: Tensor, *given: Any, **named: Any) -> Tensor:
    """Scores in bf16 would lose digits. Centring the keys makes them small, and changes no softmax."""
    is_plain = not given and all(each is None or (not torch.is_tensor(each) and not each) for each in named.values())
    is_bf16 = query.dtype == key.dtype == value.dtype == torch.bfloat16
    if not (is_plain and is_bf16 and query.ndim == 4 and query.shape == key.shape and key.shape[2] >= _MIN_TOKENS):
        return functional.scaled_dot_product_attention(query, key, value, *given, **named)
    query, key = query * query.shape[3] ** -0.5, key - key.mean(2, keepdim=True)
    # An image at a time, so that its scores stay in the cache.
    return torch.stack([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(query, key, value, strict=True)])


_REPLACEMENTS: dict[Callable[..., Any], Callable[..., Tensor]] = {
    functional.linear: _linear,
    functional.scaled_dot_product_attention: _attention,
}
