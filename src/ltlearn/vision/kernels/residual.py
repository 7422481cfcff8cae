"""A whole basic block in three passes each way.

Only the batch's statistics force a new pass, so all else is done to an image while it is in cache, and the
activation between the two convolutions is computed again instead of stored.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from ltlearn.vision.kernels import residual_bf16, residual_float32
from ltlearn.vision.kernels.arrays import as_rows, laid_out_like, thread_count
from ltlearn.vision.kernels.batch_norm import activate_batch, gradients, mask_batch, normalization
from ltlearn.vision.kernels.conv3x3 import KERNELS

_PASSES = {torch.bfloat16: residual_bf16, torch.float32: residual_float32}
_NO_TERMS = np.empty((0, 0), np.float32)


class Residual(torch.autograd.Function):
    """`relu(norm2(conv2(relu(norm1(conv1(x))))) + x)`. `weights` are each unit's filters, scale and bias."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, norms: Any, *weights: Tensor) -> Tensor:
        first, second, out = (torch.empty_like(x) for _ in range(3))
        rows, channels, parts = as_rows(x), x.shape[1], thread_count()
        source, ctx.terms = rows, [_NO_TERMS]
        centre = np.zeros(rows.shape[2], np.float32)  # without a bias, a convolution's mean is near its spread
        kernel, passes = KERNELS[x.dtype], _PASSES[x.dtype]
        for norm, (filters, scale, bias), target in zip(
            norms, (weights[:3], weights[3:]), map(as_rows, (first, second)), strict=True
        ):
            sums = passes.forward(
                source, ctx.terms[-1], kernel.pack(filters, adjoint=False), centre, target, channels, parts
            )
            ctx.terms.append(normalization(sums, centre, rows.size, scale, bias, norm))
            source = target
        activate_batch(source, rows, ctx.terms[2], as_rows(out))
        ctx.save_for_backward(x, first, second, out, weights[0], weights[3])
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        *tensors, first_filters, second_filters = ctx.saved_tensors
        x, first, second, out = map(as_rows, tensors)
        grad_x, channels, parts = torch.empty_like(tensors[0]), len(first_filters), thread_count()
        kernel, passes = KERNELS[grad_x.dtype], _PASSES[grad_x.dtype]
        outer, inner = as_rows(torch.empty_like(grad_x)), as_rows(grad_x)

        sums = mask_batch(as_rows(laid_out_like(grad, grad_x)), out, second, ctx.terms[2], outer, parts)
        slopes, *second_norm = gradients(sums, ctx.terms[2], x.size, channels)
        packed = kernel.pack(second_filters, adjoint=True)
        second_sums, sums = passes.backward(
            outer, second, slopes, packed, first, ctx.terms[1], outer, inner, channels, parts
        )
        slopes, *first_norm = gradients(sums, ctx.terms[1], x.size, channels)
        packed = kernel.pack(first_filters, adjoint=True)
        first_sums, _ = passes.backward(inner, first, slopes, packed, x, _NO_TERMS, outer, inner, channels, parts)
        first_grad, second_grad = (kernel.filter_gradient(sums, channels) for sums in (first_sums, second_sums))
        return grad_x, None, first_grad, *first_norm, second_grad, *second_norm
