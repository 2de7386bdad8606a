"""Sharing the rows of a batch among threads. Kernels release the GIL, so plain threads run them side by side."""

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

MAX_THREADS = 256
_FEWEST_ROWS = 128  # below this, waking a thread costs more than it saves
T = TypeVar("T")
_scratch = threading.local()


def scratch(struct: np.dtype[Any], count: int = 1) -> np.ndarray[Any, Any]:
    """An array of `count` structs for a kernel's work that is too large for the stack, with whatever was left in them.

    It is this thread's own, so ask for it in the call of the kernel and never keep it.
    """
    arrays, key = vars(_scratch), f"{id(struct)} {count}"
    if key not in arrays:
        arrays[key] = np.zeros(count, struct)  # which keeps the type alive, and so its id
    return arrays[key]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process id, since a forked child inherits no threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="marbles")


def in_threads(work: Callable[[slice], T], rows: int, threads: int) -> list[T]:
    """Call `work` on consecutive slices that cover `rows`, and return its results in that order.

    However this ends, Ctrl-C included, no thread is in `work` afterwards or will enter it.
    """
    shares = min(threads, rows // _FEWEST_ROWS)
    if shares <= 1:
        return [work(slice(0, rows))]
    first, *others = (slice(rows * share // shares, rows * (share + 1) // shares) for share in range(shares))
    gates = [threading.Lock() for _ in others]
    stopped = False

    def gated(gate: threading.Lock, part: slice) -> Any:
        with gate:
            return None if stopped else work(part)

    try:
        pool = _pool(os.getpid())
        futures = [pool.submit(gated, gate, part) for gate, part in zip(gates, others, strict=True)]
        return [work(first), *(future.result() for future in futures)]
    finally:
        stopped = True
        _wait_for(gates)


def _wait_for(gates: list[threading.Lock]) -> None:
    try:
        for gate in gates:
            with gate:
                pass
    except BaseException:  # Ctrl-C once more
        _wait_for(gates)
        raise


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
