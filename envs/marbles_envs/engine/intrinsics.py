"""What kernels need and numba lacks: structs on the stack, copying them, and prefetching."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def on_stack(dtype: np.dtype[Any]) -> Any:
    """A compiled function that gives an uninitialised struct, which lives until its caller returns."""
    struct = numba.from_dtype(dtype)

    @intrinsic
    def new(typing_context: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            slot = cgutils.alloca_once(builder, cgutils.int8_t, size=dtype.itemsize)
            slot.align = 32
            return builder.bitcast(slot, context.get_value_type(struct))

        return struct(), build

    return new


def _copy(typing_context: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)
        return context.get_dummy_value()

    return (types.none(target, source), build) if target == source else None


def _prefetch(typing_context: Any, struct: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [args[1]])
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, into every cache, as data
        return context.get_dummy_value()

    return types.none(struct, types.intp), build


copy: Any = intrinsic(_copy)  # copy(target, source), for two structs of one type
prefetch: Any = intrinsic(_prefetch)  # prefetch(struct, byte offset): a hint, with no effect on any result
