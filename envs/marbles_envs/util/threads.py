"""Sharing the rows of a batch among threads. Kernels release the GIL, so plain threads run them side by side."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MAX_THREADS = 256
_FEWEST_ROWS = 128  # below this, waking a thread costs more than it saves
T = TypeVar("T")


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process id, since a forked child inherits no threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="marbles")


def in_threads(work: Callable[[slice], T], rows: int, threads: int) -> list[T]:
    """Call `work` on consecutive slices that cover `rows`, and return its results in that order."""
    shares = max(1, min(threads, rows // _FEWEST_ROWS))
    first, *others = (slice(rows * share // shares, rows * (share + 1) // shares) for share in range(shares))
    futures = [_pool(os.getpid()).submit(work, part) for part in others]
    return [work(first), *(future.result() for future in futures)]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
