"""How kernels are compiled and cached, and what they need that numba lacks: stack records, copies and prefetching.

State lives in numpy structured arrays. A record reaches a compiled function as a bare pointer, so calls cost no
reference counting and nothing is ever allocated on the heap.
"""

import functools
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba.core import cgutils, event, types
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@functools.cache
def _cache_folder(sources: Path) -> str | None:
    """A writable folder named after the sources, since numba alone misses a change in a called function's file."""
    engine = Path(__file__).parents[1] / "engine"
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted({*engine.rglob("*.py"), *sources.glob("*.py"), engine.parent / "rules/cards.py"}):
        digest.update(path.read_bytes())
    chosen = os.environ.get("MARBLES_CACHE") or os.environ.get("NUMBA_CACHE_DIR")
    # The last resort is the install folder and never the shared temporary one: a cache holds code that we run.
    for root in (chosen, platformdirs.user_cache_dir("marbles-rl"), sources / "__pycache__"):
        if root:
            folder = Path(root, digest.hexdigest()[:16])
            try:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
            except OSError:
                continue
            return str(folder)
    return None


class _Notice(event.Listener):
    """Says once that compiling has begun. Loading from the cache raises no event."""

    said = False

    def on_start(self, event: Any) -> None:
        function = event.data["dispatcher"].py_func
        if not self.said and function.__module__.startswith("marbles_"):
            self.said = True
            kept = _cache_folder(Path(function.__code__.co_filename).parent)
            after = "This happens once." if kept else "Set MARBLES_CACHE to a writable folder to do it only once."
            print(f"Compiling the game's kernels for this machine: a minute or two. {after}", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def _compile(function: F, **options: Any) -> Any:
    folder = _cache_folder(Path(function.__code__.co_filename).parent)
    users_folder = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = folder  # type: ignore[attr-defined]
    try:
        return numba.njit(cache=folder is not None, **_OPTIONS, **options)(function)
    finally:
        numba.config.CACHE_DIR = users_folder  # type: ignore[attr-defined]


def kernel(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL."""
    return cast(F, _compile(function, nogil=True))


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind != types.uint64 else kind


def _compile_inner(function: F, **options: Any) -> F:
    dispatcher = _compile(function, no_cpython_wrapper=True, **options)
    template = dispatcher.get_call_template
    # Left alone, numba compiles a function anew for every constant and integer width that it is called with.
    dispatcher.get_call_template = lambda args, keywords: template(tuple(map(_widened, args)), keywords)
    return cast(F, dispatcher)


def inner(function: F) -> F:
    """Compile a function that only kernels may call."""
    return _compile_inner(function)


def inline(function: F) -> F:
    """Like `inner`, for a short function on a hot path."""
    return _compile_inner(function, forceinline=True)


def on_stack(dtype: np.dtype[Any]) -> Any:
    """A compiled function that gives an uninitialised record, which lives until its caller returns."""
    record = numba.from_dtype(dtype)

    @intrinsic
    def new(typing_context: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            slot = cgutils.alloca_once(builder, cgutils.int8_t, size=dtype.itemsize)
            slot.align = 32
            return builder.bitcast(slot, context.get_value_type(record))

        return record(), build

    return new


def _copy(typing_context: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)
        return context.get_dummy_value()

    return (types.none(target, source), build) if target == source else None


def _prefetch(typing_context: Any, record: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [args[1]])
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, into every cache, as data
        return context.get_dummy_value()

    return types.none(record, types.intp), build


copy: Any = intrinsic(_copy)  # copy(target, source), for two records of one type
prefetch: Any = intrinsic(_prefetch)  # prefetch(record, byte offset): a hint, with no effect on any result
