"""A small bf16 matrix product held in AVX-512 registers, as Numba intrinsics.

Operands are uint32 arrays, each element a pair of bf16 values: one `vdpbf16ps` multiplies 16 such
pairs and adds to 16 float32 sums. LLVM does not choose that instruction from plain loops.
Offsets count elements from an array's start, and nothing checks them.
"""

from typing import Any

import llvmlite.binding
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
BLOCK = 8  # pairs that `copy_block` moves


class _BFloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


_BF16, _WORD, _INDEX = _BFloat(), ir.IntType(32), ir.IntType(64)
_SUMS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_WORD, LANES)
_PAIRS, _ROUNDED = ir.VectorType(_BF16, 2 * LANES), ir.VectorType(_BF16, LANES)


def _is_fastest_here() -> bool:
    if numba.config.CPU_NAME or numba.config.CPU_FEATURES is not None or not numba.config.ENABLE_AVX:
        return False  # Numba was told to compile for another CPU
    features = llvmlite.binding.get_host_cpu_features()
    # PyTorch's convolutions use AMX where there is one, which has several times this throughput.
    return bool(features.get("avx512bf16") and not features.get("amx-bf16"))


AVAILABLE = _is_fastest_here()


def product_tile(rows: int, vectors: int, row_step: int, window: int = 1) -> Any:
    """Make `tile(out, out_at, out_step, a, a_at, offsets, b, b_at, b_step)`, which computes

        out[out_at + r * out_step + j] = sum over k, and over t < window, of
            a[a_at + offsets[k] + (r + t) * row_step] . b[b_at + (k * window + t) * b_step + j]

    for r < rows and j < 16 * vectors. It adds to a float32 `out` and overwrites a bf16 one.
    A window lets one load from `a` serve several taps of a filter.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def call(name: str, result: Any, *operands: Any) -> Any:
            kind = ir.FunctionType(result, [operand.type for operand in operands])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.avx512bf16.{name}.512")
            return builder.call(function, operands)

        def vector_at(pointer: Any, vector: int, kind: Any) -> Any:
            return builder.bitcast(builder.gep(pointer, [_INDEX(LANES * vector)]), kind.as_pointer())

        out, a, b = (_pointer(context, builder, signature, arguments, at) for at in (0, 3, 6))
        out_step, b_step = arguments[2], arguments[8]
        offsets = context.make_array(signature.args[5])(context, builder, arguments[5])
        sums = [[cgutils.alloca_once_value(builder, _SUMS(None)) for _ in range(vectors)] for _ in range(rows)]

        with cgutils.for_range(builder, offsets.nitems) as loop:
            a_k = builder.gep(a, [builder.load(builder.gep(offsets.data, [loop.index]))])
            first_row = builder.mul(loop.index, _INDEX(window))
            b_k = [builder.gep(b, [builder.mul(builder.add(first_row, _INDEX(t)), b_step)]) for t in range(window)]
            taps = [[builder.load(vector_at(row, v, _PAIRS), align=4) for v in range(vectors)] for row in b_k]
            for position in range(rows + window - 1):
                pair = builder.load(builder.gep(a_k, [_INDEX(position * row_step)]))
                first_lane = builder.insert_element(_WORDS(None), pair, _WORD(0))
                spread = builder.bitcast(builder.shuffle_vector(first_lane, first_lane, _WORDS(None)), _PAIRS)
                for t in range(max(0, position - rows + 1), min(window, position + 1)):
                    for total, column in zip(sums[position - t], taps[t], strict=True):
                        builder.store(call("dpbf16ps", _SUMS, builder.load(total), column, spread), total)

        for r, row_sums in enumerate(sums):
            row = builder.gep(out, [builder.mul(_INDEX(r), out_step)])
            for v, total in enumerate(map(builder.load, row_sums)):
                if signature.args[0].dtype == types.float32:
                    target = vector_at(row, v, _SUMS)
                    builder.store(builder.fadd(total, builder.load(target, align=4)), target, align=4)
                else:
                    builder.store(call("cvtneps2bf16", _ROUNDED, total), vector_at(row, v, _ROUNDED), align=2)

    @intrinsic
    def tile(_, out, out_at, out_step, a, a_at, offsets, b, b_at, b_step):  # type: ignore[no-untyped-def]
        index = types.int64
        return types.void(out, index, index, a, index, offsets, b, index, index), generate

    return tile


@intrinsic
def copy_block(_, target, target_at, source, source_at):  # type: ignore[no-untyped-def]
    """Copy `BLOCK` pairs in one move."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block = ir.VectorType(_WORD, BLOCK).as_pointer()
        to, origin = (builder.bitcast(_pointer(context, builder, signature, arguments, at), block) for at in (0, 2))
        builder.store(builder.load(origin, align=4), to, align=4)

    return types.void(target, types.int64, source, types.int64), generate


@intrinsic
def round_to_bf16(_, value):  # type: ignore[no-untyped-def]
    """A float32's bf16 bits, by the CPU's own instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fptrunc(arguments[0], _BF16), ir.IntType(16))

    return types.uint16(types.float32), generate


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, at: int) -> Any:
    """The address in array argument `at` that the offset after it names."""
    array = context.make_array(signature.args[at])(context, builder, arguments[at])
    return builder.gep(array.data, [arguments[at + 1]])
