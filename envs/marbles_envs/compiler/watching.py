"""Hearing when numba compiles, for a clock that must not count that time."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock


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
