"""Compiling with numba: `kernel` for what Python calls, `inner` and `inline` for the rest.

State lives in numpy structured arrays. A struct reaches a compiled function as a bare pointer, so calls cost no
reference counting and nothing is ever allocated on the heap. An index is never negative, and is checked only under
NUMBA_BOUNDSCHECK=1. No setting of numba's is changed: it is the user's too.

Every kernel must run in a thread with 512 KB of stack. So only small structs are made with `intrinsics.on_stack`, and
a large one, such as a full list of moves, is an argument of the kernel, for which Python passes `util.threads.scratch`.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.registry import CPUDispatcher

from ..util.errors import InputError
from .cache import KernelCache
from .pipeline import HelperCompiler, KernelCompiler
from .progress import PROGRESS

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "debug": False}


class _Kernel(CPUDispatcher):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=_OPTIONS | {"nogil": True}, pipeline_class=KernelCompiler)
        self._cache = KernelCache(function)

    def compile(self, signature: Any) -> Any:
        try:
            return super().compile(signature)
        except Exception as error:
            switches = sorted(name for name in os.environ if name.startswith("NUMBA_") and name not in _HARMLESS)
            if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
                problem = "NUMBA_DISABLE_JIT is set, and the games have only compiled code"
                raise InputError(f"{problem}. Run once without it: what is compiled then is kept") from error
            if switches:
                error.add_note(f"Compiling failed with {', '.join(switches)} set. Try it without.")
            raise
        finally:
            PROGRESS.end()


_HARMLESS = ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")


class _Helper(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], forceinline: bool) -> None:
        options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": forceinline}
        super().__init__(function, targetoptions=options, pipeline_class=HelperCompiler)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Left alone, numba compiles a function anew for every constant and integer width that it is called with."""
        return super().get_call_template(tuple(map(_widened, args)), kws)


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind != types.uint64 else kind


def kernel(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL.

    Each kernel pays for optimising all that it calls, so have few, and always call one with the same types.
    """
    return cast(F, _Kernel(function))


def inner(function: F) -> F:
    """Compile a function that only compiled code may call."""
    return cast(F, _Helper(function, forceinline=False))


def inline(function: F) -> F:
    """Like `inner`, for a short function on a hot path."""
    return cast(F, _Helper(function, forceinline=True))
