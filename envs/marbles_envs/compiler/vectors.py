"""Vector instructions for kernels. A vector of any length is one value, which LLVM spreads over the CPU's registers.

Nothing here names an instruction set. `load` and `store` count elements from an array's start.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

from .intrinsics import address_of

_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"{element}x{lanes}")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), kind.lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector_type: Any) -> Any:
    address = address_of(context, builder, array_type, array, index, vector_type.lanes)
    return builder.bitcast(address, context.get_value_type(vector_type).as_pointer())


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _spread(builder: Any, scalar: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, 1), None), scalar, _INDEX(0))
    return _shuffled(builder, one, [0] * lanes)


def loading(lanes: int) -> Any:
    """`load(array, index)`, which gives that many elements."""

    def load(typing_context: Any, array: Any, index: Any) -> Any:
        kind = Vector(array.dtype, lanes)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, array, args[0], args[1], kind), align=1)

        return kind(array, types.intp), build

    return intrinsic(load)


def _store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], vector), align=1)
        return context.get_dummy_value()

    return (types.none(array, types.intp, vector), build) if array.dtype == vector.element else None


def filling(dtype: Any, lanes: int) -> Any:
    """`fill(number)`, which gives a vector with that number in every lane."""
    element = from_dtype(np.dtype(dtype))

    def fill(typing_context: Any, number: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _spread(builder, args[0], lanes)

        return Vector(element, lanes)(element), build

    return intrinsic(fill)


def _lanewise(operation: Callable[[Any, bool, Any, Any], Any]) -> Any:
    """A function of a vector, and of another like it or a number."""

    def apply(typing_context: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            other = args[1] if second == first else _spread(builder, args[1], first.lanes)
            return operation(builder, isinstance(first.element, types.Float), args[0], other)

        return first(first, second if second == first else first.element), build

    return intrinsic(apply)


def _above(builder: Any, floats: bool, first: Any, second: Any) -> Any:
    return (builder.fcmp_ordered if floats else builder.icmp_signed)(">", first, second)


def _multiply_add(typing_context: Any, vector: Any, number: Any, total: Any) -> Any:
    """Fused where the CPU can, so the last bit differs among CPUs: for learning, and not for play."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(args[0], _spread(builder, args[1], vector.lanes), flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    return vector(vector, vector.element, vector), build


def _where_positive(typing_context: Any, test: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        positive = _above(builder, isinstance(test.element, types.Float), args[0], args[0].type(None))
        return builder.select(positive, args[1], args[1].type(None))

    return vector(test, vector), build


def _bits(context: Any, builder: Any, flags: Any) -> Any:
    bits = builder.bitcast(flags, ir.IntType(flags.type.count))
    return builder.zext(bits, ir.IntType(64)) if flags.type.count < 64 else bits


def _differing(typing_context: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _bits(context, builder, builder.icmp_signed("!=", *args))

    return types.int64(first, first), build


def _positive(typing_context: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = isinstance(vector.element, types.Float)
        return _bits(context, builder, _above(builder, floats, args[0], args[0].type(None)))

    return types.int64(vector), build


def _bytes_of(typing_context: Any, number: Any) -> Any:
    kind = Vector(types.int8, 8)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(kind))

    return kind(types.int64), build


def _as_integer(typing_context: Any, vector: Any) -> Any:
    return types.int64(vector), lambda context, builder, signature, args: builder.bitcast(args[0], ir.IntType(64))


def _reversed(typing_context: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffled(builder, args[0], list(range(vector.lanes))[::-1])

    return vector(vector), build


def _total(typing_context: Any, vector: Any) -> Any:
    """By halves, so that floats round alike on every CPU."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, lanes = args[0], vector.lanes
        while lanes := lanes // 2:
            value = builder.fadd(*(_shuffled(builder, value, list(range(n, n + lanes))) for n in (0, lanes)))
        return builder.extract_element(value, _INDEX(0))

    return vector.element(vector), build


def converting(dtype: Any) -> Any:
    """`convert(vector)`. A float goes to the nearest whole number, which must fit; an integer wraps round."""

    def convert(typing_context: Any, vector: Any) -> Any:
        kind = Vector(from_dtype(np.dtype(dtype)), vector.lanes)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value, wanted = args[0], context.get_value_type(kind)
            if isinstance(kind.element, types.Float):
                return builder.sitofp(value, wanted)
            if isinstance(vector.element, types.Float):
                name, shape = f"llvm.rint.v{vector.lanes}f32", ir.FunctionType(value.type, [value.type])
                rounded = builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)
                value = builder.fptosi(rounded, ir.VectorType(_INDEX, vector.lanes))
            return (builder.sext if wanted.element.width > value.type.element.width else builder.trunc)(value, wanted)

        return kind(vector), build

    return intrinsic(convert)


def _positive_pairs(typing_context: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = builder.bitcast(args[0], ir.VectorType(_INDEX, vector.lanes // 2))
        return _bits(context, builder, _above(builder, False, pairs, pairs.type(None)))

    return types.int64(vector), build


def _pair_products(typing_context: Any, weights: Any, array: Any, index: Any) -> Any:
    """weights[2i] * array[index] + weights[2i + 1] * array[index + 1], from 16 bits to 32. On x86, one instruction."""
    kind = Vector(types.int32, weights.lanes // 2)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(address_of(context, builder, array, args[1], args[2], 2), _INDEX.as_pointer())
        pairs = builder.bitcast(_spread(builder, builder.load(address, align=1), kind.lanes), args[0].type)
        wide = ir.VectorType(_INDEX, weights.lanes)
        products = builder.mul(builder.sext(args[0], wide), builder.sext(pairs, wide))
        return builder.add(*(_shuffled(builder, products, list(range(n, weights.lanes, 2))) for n in (0, 1)))

    return kind(weights, array, types.intp), build


store: Any = intrinsic(_store)  # store(array, index, vector)
add = _lanewise(lambda builder, floats, a, b: builder.fadd(a, b) if floats else builder.add(a, b))
subtract = _lanewise(lambda builder, floats, a, b: builder.fsub(a, b) if floats else builder.sub(a, b))
multiply = _lanewise(lambda builder, floats, a, b: builder.fmul(a, b) if floats else builder.mul(a, b))
divide = _lanewise(lambda builder, floats, a, b: builder.fdiv(a, b) if floats else builder.sdiv(a, b))
larger = _lanewise(lambda builder, floats, a, b: builder.select(_above(builder, floats, a, b), a, b))
smaller = _lanewise(lambda builder, floats, a, b: builder.select(_above(builder, floats, b, a), a, b))
multiply_add: Any = intrinsic(_multiply_add)  # multiply_add(vector, number, total)
where_positive: Any = intrinsic(_where_positive)  # where_positive(test, vector): 0 in the other lanes
differing: Any = intrinsic(_differing)  # the lanes in which two vectors differ, as the bits of an integer
positive: Any = intrinsic(_positive)  # the lanes above 0, likewise
positive_pairs: Any = intrinsic(_positive_pairs)  # of int16s, none negative: the pairs that are not both 0
bytes_of: Any = intrinsic(_bytes_of)  # an integer as eight int8s, the lowest first
as_integer: Any = intrinsic(_as_integer)  # and back
backwards: Any = intrinsic(_reversed)
total: Any = intrinsic(_total)
pair_products: Any = intrinsic(_pair_products)
