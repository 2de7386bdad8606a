"""Hearing when numba compiles: to ask whether a call's kernels are at hand, or to keep that time off a clock."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock


class _WouldCompile(BaseException):
    """Not an Exception, so that nothing on the way out takes it for a failure."""


class _Listener(event.Listener):
    def __init__(self, tell: Callable[[bool], object]) -> None:
        self._tell = tell

    def on_start(self, event: Any) -> None:
        self._tell(True)

    def on_end(self, event: Any) -> None:
        self._tell(global_compiler_lock.is_locked())  # it is taken again for each function within a kernel


def watching_compiler(tell: Callable[[bool], object]) -> AbstractContextManager[Any]:
    """Within this block, `tell(True)` is called as a thread loads or compiles, and `tell(False)` when it has done."""
    return event.install_listener("numba:compiler_lock", _Listener(tell))


def needs_compiling(call: Callable[[], object]) -> bool:
    """Make `call`, but give it up at the first kernel that is neither loaded nor in the cache."""
    caller = threading.current_thread()

    def refuse(_: bool) -> None:
        if threading.current_thread() is caller:  # numba tells of every thread's compiling, and the others must go on
            raise _WouldCompile

    try:
        with event.install_listener("numba:compile", _Listener(refuse)):
            call()
    except _WouldCompile:
        return True
    return False
