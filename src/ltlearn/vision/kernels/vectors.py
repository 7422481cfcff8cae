"""Sixteen float32 lanes as a Numba type, which LLVM maps to the registers of any CPU.

Offsets count floats from the start of a contiguous array, and nothing checks them.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_FLOATS, _INDEX, _WORD = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64), ir.IntType(32)
_FUSABLE = ("contract",)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("vector")


_VECTOR, _OFFSET = _Vector(), types.int64
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _define(function: Any, left: Any, generate: Any) -> None:
    """`function(left, vector)`, where `left` is a vector or a number."""
    type_callable(function)(lambda _: lambda a, b: _VECTOR if (a, b) == (left, _VECTOR) else None)

    @lower_builtin(function, left, _VECTOR)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = arguments
        return generate(builder, a if left == _VECTOR else _spread(builder, builder.fptrunc(a, ir.FloatType())), b)


def at_least(floor: float, vector: Any) -> Any:
    """Each lane or `floor`, whichever is larger. NaN stays. Only for compiled code."""
    raise NotImplementedError


_define(operator.add, _VECTOR, lambda builder, a, b: builder.fadd(a, b, flags=_FUSABLE))
_define(operator.sub, _VECTOR, lambda builder, a, b: builder.fsub(a, b, flags=_FUSABLE))
_define(operator.mul, types.float64, lambda builder, a, b: builder.fmul(a, b, flags=_FUSABLE))
_define(at_least, types.float64, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def line_loader(length: int) -> Any:
    """Make `load(source, at, step, first, last)`: `length` vectors, of which those outside [first, last) are zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arguments = _with_pointers(context, builder, signature, arguments)
        zeros = cgutils.global_constant(builder, "zero_vector", _FLOATS(None))
        line = [builder.load(place, align=4) for place in _places(builder, length, zeros, *arguments)]
        return context.make_tuple(builder, signature.return_type, line)

    @intrinsic
    def load(_, source, at, step, first, last):  # type: ignore[no-untyped-def]
        return types.UniTuple(_VECTOR, length)(source, *[_OFFSET] * 4), generate

    return load


@intrinsic
def store_line(_, target, at, step, last, line):  # type: ignore[no-untyped-def]
    """Store a tuple's vectors before position `last`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, at, step, last, line = _with_pointers(context, builder, signature, arguments)
        vectors, spare = cgutils.unpack_tuple(builder, line), cgutils.alloca_once(builder, _FLOATS)
        places = _places(builder, len(vectors), spare, target, at, step, _INDEX(0), last)
        for vector, place in zip(vectors, places, strict=True):
            builder.store(vector, place, align=4)

    return types.void(target, *[_OFFSET] * 3, line), generate


def float_tile(rows: int, adds: bool) -> Any:
    """Make `tile(out, out_at, out_step, a, a_at, row_step, a_step, b, b_at, b_step, depth, ahead)`, which sets
    or `adds`

        out[out_at + r * out_step + j] = sum over k < depth of
            a[a_at + r * row_step + k * a_step] * b[b_at + k * b_step + j]

    for r < rows and j < LANES. The sums stay in registers. Meanwhile it fetches `depth / 4` vectors of `b`
    from offset `ahead` on, unless that is None.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arguments = _with_pointers(context, builder, signature, arguments)
        out, out_at, out_step, a, a_at, row_step, a_step, b, b_at, b_step, depth, ahead = arguments
        targets = [_vector_at(builder, out, out_at, _INDEX(r), out_step) for r in range(rows)]
        sums = [
            cgutils.alloca_once_value(builder, builder.load(t, align=4) if adds else _FLOATS(None)) for t in targets
        ]
        with cgutils.for_range(builder, depth) as loop:
            column = builder.load(_vector_at(builder, b, b_at, loop.index, b_step), align=4)
            if signature.args[-1] != types.none:
                _fetch(builder, _vector_at(builder, b, ahead, loop.index, _INDEX(LANES // 4)))
            first = builder.add(a_at, builder.mul(loop.index, a_step))
            for r, total in enumerate(sums):
                factor = builder.load(builder.gep(a, [builder.add(first, builder.mul(_INDEX(r), row_step))]))
                product = builder.fmul(_spread(builder, factor), column, flags=_FUSABLE)
                builder.store(builder.fadd(builder.load(total), product, flags=_FUSABLE), total)
        for total, target in zip(sums, targets, strict=True):
            builder.store(builder.load(total), target, align=4)

    @intrinsic
    def tile(_, out, out_at, out_step, a, a_at, row_step, a_step, b, b_at, b_step, depth, ahead):  # type: ignore[no-untyped-def]
        return types.void(out, *[_OFFSET] * 2, a, *[_OFFSET] * 3, b, *[_OFFSET] * 3, ahead), generate

    return tile


@intrinsic
def prefetch(_, address):  # type: ignore[no-untyped-def]
    """Start to bring a cache line into the second-level cache. Any address is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _fetch(builder, builder.inttoptr(arguments[0], cgutils.voidptr_t))

    return types.void(types.int64), generate


def _fetch(builder: Any, pointer: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _WORD, _WORD, _WORD])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), _WORD(0), _WORD(2), _WORD(1)])


def _with_pointers(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def _spread(builder: Any, number: Any) -> Any:
    first_lane = builder.insert_element(_FLOATS(None), number, _WORD(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(_WORD, LANES)(None))


def _vector_at(builder: Any, pointer: Any, at: Any, position: Any, step: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [builder.add(at, builder.mul(position, step))]), _FLOATS.as_pointer())


def _places(builder: Any, length: int, spare: Any, pointer: Any, at: Any, step: Any, first: Any, last: Any) -> Any:
    """A line's addresses, with `spare` for those outside it, so that borders need no branch."""
    for position in map(_INDEX, range(length)):
        inside = builder.and_(builder.icmp_signed(">=", position, first), builder.icmp_signed("<", position, last))
        yield builder.select(inside, _vector_at(builder, pointer, at, position, step), spare)
