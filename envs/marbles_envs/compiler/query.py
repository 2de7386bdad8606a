"""Asking whether a call's kernels are at hand, without compiling them."""

import threading
from collections.abc import Callable
from typing import Any

from numba.core import event


class _WouldCompile(BaseException):
    """Not an Exception, so that nothing on the way out takes it for a failure."""


class _Refusal(event.Listener):
    """numba tells every listener of every thread's compiling, and other threads must go on."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, event: Any) -> None:
        if threading.current_thread() is self._thread:
            raise _WouldCompile

    def on_end(self, event: Any) -> None:
        pass


def needs_compiling(call: Callable[[], object]) -> bool:
    """Make `call`, but give it up at the first kernel that is neither loaded nor in the cache."""
    try:
        with event.install_listener("numba:compile", _Refusal()):
            call()
    except _WouldCompile:
        return True
    return False
