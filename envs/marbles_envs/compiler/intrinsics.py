"""What kernels need and numba lacks: structs on the stack and in bytes, copying, prefetching, comparing."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic


def address_of(context: Any, builder: Any, array_type: Any, array: Any, index: Any, elements: int) -> Any:
    """Where some elements begin, counted from an array's start. Under NUMBA_BOUNDSCHECK=1 they must all lie in it."""
    view = context.make_array(array_type)(context, builder, array)
    for end in (0, elements - 1) if context.enable_boundscheck else ():
        cgutils.do_boundscheck(context, builder, builder.add(index, index.type(end)), view.nitems)
    return builder.gep(view.data, [index], inbounds=True)


def on_stack(dtype: np.dtype[Any], size: int | None = None) -> Any:
    """A compiled function that gives an uninitialised struct, or its first `size` bytes, until its caller returns."""
    struct = numba.from_dtype(dtype)

    @intrinsic
    def new(typing_context: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            slot = cgutils.alloca_once(builder, cgutils.int8_t, size=size or dtype.itemsize)
            slot.align = 32
            return builder.bitcast(slot, context.get_value_type(struct))

        return struct(), build

    return new


def in_rows(dtype: np.dtype[Any]) -> Any:
    """A compiled function that takes a row of uint8[rows, bytes] as the beginning of a struct."""
    struct = numba.from_dtype(dtype)

    @intrinsic
    def in_row(typing_context: Any, rows: Any, row: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            stride = builder.extract_value(context.make_array(rows)(context, builder, args[0]).strides, 0)
            address = address_of(context, builder, rows, args[0], builder.mul(args[1], stride), 1)
            return builder.bitcast(address, context.get_value_type(struct))

        return (struct(rows, types.intp), build) if rows.dtype == types.uint8 else None

    return in_row


def indexer(field: str, shape: tuple[int, ...]) -> Any:
    """A compiled `index(struct, i, j, ...)`: the struct's int64 `field`, plus a place in an array of this shape."""

    @intrinsic
    def index(typing_context: Any, struct: Any, *places: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            flat = cgutils.intp_t(0)
            for place, kind, size in zip(cgutils.unpack_tuple(builder, args[1]), places, shape, strict=True):
                place = context.cast(builder, place, kind, types.intp)
                if context.enable_boundscheck:
                    cgutils.do_boundscheck(context, builder, place, place.type(size))
                flat = builder.add(builder.mul(flat, flat.type(size)), place)
            first = builder.load(cgutils.get_record_member(builder, args[0], struct.offset(field), flat.type))
            return builder.add(first, flat)

        return types.intp(struct, types.StarArgTuple(places)), build

    return index


def _count_bits(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


def _bits_of(typing_context: Any, number: Any) -> Any:
    return types.int64(types.float64), lambda context, builder, _, args: builder.bitcast(args[0], ir.IntType(64))


def _float_of(typing_context: Any, bits: Any) -> Any:
    return types.float64(types.int64), lambda context, builder, _, args: builder.bitcast(args[0], ir.DoubleType())


def _matching(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(cgutils.int8_t, 32)
        address = address_of(context, builder, array, args[0], args[1], kind.count)
        found = builder.load(builder.bitcast(address, kind.as_pointer()), align=1)
        one = builder.insert_element(kind(None), args[2], cgutils.int32_t(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, 32)(None))
        bits = builder.bitcast(builder.icmp_signed("==", found, wanted), cgutils.int32_t)
        return builder.zext(bits, ir.IntType(64))

    return types.int64(array, types.intp, types.int8), build


def _overlapping(typing_context: Any, array: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(cgutils.int32_t, 16)
        data = context.make_array(array)(context, builder, args[0]).data
        one = builder.insert_element(kind(None), args[1], cgutils.int32_t(0))
        found = builder.load(builder.bitcast(data, kind.as_pointer()), align=1)
        shared = builder.and_(found, builder.shuffle_vector(one, one, kind(None)))
        lanes = builder.bitcast(builder.icmp_signed("!=", shared, kind(None)), ir.IntType(16))
        return builder.zext(lanes, ir.IntType(64))

    return types.int64(array, types.int32), build


def _copy(typing_context: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)
        return context.get_dummy_value()

    return (types.none(target, source), build) if target == source else None


def _zero(typing_context: Any, struct: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.memset(builder, args[0], cgutils.intp_t(struct.size), 0)
        return context.get_dummy_value()

    return types.none(struct), build


def _as_rows(typing_context: Any, array: Any, rows: Any, columns: Any) -> Any:
    kind = types.Array(array.dtype, 2, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flat, table = context.make_array(array)(context, builder, args[0]), context.make_array(kind)(context, builder)
        sizes = {"shape": list(args[1:]), "strides": [builder.mul(args[2], flat.itemsize), flat.itemsize]}
        context.populate_array(table, data=flat.data, itemsize=flat.itemsize, meminfo=None, **sizes)
        return table._getvalue()

    return kind(array, types.intp, types.intp), build


def _prefetch(typing_context: Any, struct: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [args[1]])
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, into every cache, as data
        return context.get_dummy_value()

    return types.none(struct, types.intp), build


copy: Any = intrinsic(_copy)  # copy(target, source), for two structs of one type
zero: Any = intrinsic(_zero)  # zero(struct): every byte of it
as_rows: Any = intrinsic(_as_rows)  # as_rows(array, rows, columns): the memory from its start on, in two dimensions
matching: Any = intrinsic(_matching)  # matching(int8s, index, value): which of 32 from there are equal, as bits
overlapping: Any = intrinsic(_overlapping)  # overlapping(int32s, bits): which of the first 16 have one of the bits
count_bits: Any = intrinsic(_count_bits)
bits_of: Any = intrinsic(_bits_of)  # the 64 bits of a float, as an integer
float_of: Any = intrinsic(_float_of)  # and back
trailing_zeros: Any = numbers.trailing_zeros
prefetch: Any = intrinsic(_prefetch)  # prefetch(struct, byte offset): a hint, with no effect on any result
