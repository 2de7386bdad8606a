"""One thread at a time in each object that owns games. Kernels release the GIL and check no bounds."""

import _thread
import concurrent.futures.thread  # noqa: F401 (see the last lines)
import copy
import os
import threading
import time
import weakref
from typing import Any

import numpy as np

FORK_WAIT_SECONDS = 10.0
_locks: dict["weakref.ref[Lock]", None] = {}  # oldest first, so an owner's lock comes before those of its parts
_fork = threading.local()


class Lock(_thread.RLock):  # type: ignore[misc]
    """A re-entrant lock that a fork waits for, so that the child never inherits half a move."""

    def __init__(self) -> None:
        # A WeakSet would run Python as each lock dies, and a Ctrl-C that landed there would be lost.
        _locks[weakref.ref(self, _locks.pop)] = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Lock, ()


class _Abandoned(Lock):  # type: ignore[misc]
    """In a forked child, a lock whose holder was left behind in the parent."""

    def __enter__(self, *_: Any, **__: Any) -> bool:
        raise RuntimeError("another thread was using this game when the process forked. Make a new one here")


class Locked:
    """An object whose methods hold `lock`. A copy or a pickle shows it between two calls, and has a lock of its own."""

    lock: Lock

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:  # the caller walks what we return after the lock is gone
            return {name: _snapshot(value) for name, value in vars(self).copy().items()}


def _snapshot(value: Any) -> Any:
    return copy.copy(value) if isinstance(value, Locked | np.ndarray | list | dict) else value


def _living_locks() -> list[Lock]:
    return [lock for reference in list(_locks) if (lock := reference()) is not None]


def _hold_all() -> None:
    _fork.held = []
    deadline = time.monotonic() + FORK_WAIT_SECONDS  # a holder may be waiting for an agent that never answers
    for lock in _living_locks():
        if lock.acquire(timeout=max(0, deadline - time.monotonic())):
            _fork.held.append(lock)


def _release_all() -> None:
    for lock in vars(_fork).pop("held", ()):
        lock.release()


def _settle_in_child() -> None:
    for lock in _living_locks():
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock.__class__ = _Abandoned
    _release_all()


# The hook registered last runs first. Ours must run before that of the thread pools, which stops all new work: a
# threaded step that we waited for could then never end.
if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_settle_in_child)
