"""The 3x3, stride-1 convolution in training, by the kernel for its precision."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ltlearn.vision.kernels import direct, fits_winograd, is_plain, winograd
from ltlearn.vision.kernels.arrays import SHARES_THREADS, laid_out_like

KERNELS = {torch.bfloat16: direct, torch.float32: winograd}
_MAX_TRAINED_CHANNELS = 256  # transforming wider filters at each step costs more than it saves


def supports(conv: nn.Conv2d, x: Tensor) -> bool:
    if not (SHARES_THREADS and is_plain(conv) and conv.bias is None and conv.in_channels == x.shape[1]):
        return False
    if x.dtype == torch.bfloat16:
        return direct.fits(conv, x)
    return not torch.is_autocast_enabled("cpu") and fits_winograd(conv, _MAX_TRAINED_CHANNELS)


class Conv3x3(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return KERNELS[x.dtype].convolve(x, weight, adjoint=False)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        x, weight = ctx.saved_tensors
        kernel, grad = KERNELS[x.dtype], laid_out_like(grad, x)
        grad_weight = kernel.correlate(x, grad) if ctx.needs_input_grad[1] else None
        # The input's gradient comes last, so that it is still in cache for the layer below.
        return kernel.convolve(grad, weight, adjoint=True) if ctx.needs_input_grad[0] else None, grad_weight
