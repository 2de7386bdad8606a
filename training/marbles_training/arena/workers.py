"""Where batches are played: here, or in processes, which can use every core and can be stopped in mid-move.

The processes are loky's, which never import the caller's script and take no notice of its start method.
"""

import ctypes
import itertools
import math
import multiprocessing
import os
import re
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeAlias

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.threads import MAX_THREADS, usable_cores

from .batches import Batch, Played, play_batch
from .clock import NOTE, Clock

WORTH_PROCESSES = 8.0  # seconds of work left; starting a process that needs torch takes a few
_USUAL_MOST = 8  # processes, unless more are asked for: each may hold its own torch
_AHEAD = 3  # batches, per process, that are being played or wait for an earlier one
_POLL_SECONDS = 0.05
_PAUSE_SECONDS = 0.3  # a poll that takes so long was held up
_WORKER_ENVIRONMENT = {"PYTHONSAFEPATH": "1"}  # no file in the working folder hides a library as a worker starts

Outcomes: TypeAlias = Generator[tuple[Batch, Played], None, None]


def worker_count(threads: object) -> int:
    return min(usable_cores(), _USUAL_MOST) if threads is None else typed.whole(threads, "threads", 1, MAX_THREADS)


def play_batches(batches: Iterable[Batch], workers: int, limit: float = math.inf) -> Outcomes:
    """Each batch with its outcome, in order. `limit` is the seconds for a move. Close the generator to stop early."""
    waiting = deque(batches)
    movable = can_start_processes() and all(member.portable for batch in waiting for member in batch.everyone)
    if not (movable and limit < math.inf):  # only in a process can every agent be stopped
        yield from _here(waiting, limit, shareable=movable and workers > 1)
    if waiting:
        yield from _in_processes(waiting, min(workers, len(waiting)), limit)


def can_start_processes() -> bool:
    """A pool's worker may have no children, a frozen program has no Python to start, and loky needs a console."""
    has_console = sys.stdout is not None and sys.stderr is not None
    return has_console and not multiprocessing.current_process().daemon and not getattr(sys, "frozen", False)


def _here(waiting: deque[Batch], limit: float, shareable: bool) -> Outcomes:
    """Play batches off `waiting`, until none is left or the rest are worth sharing."""
    games_left = sum(batch.games for batch in waiting)
    slow = any(batch.slow for batch in waiting)
    seconds = 0.0
    games_timed = 0
    warm = False  # the first batch also loads the kernels, so only a long one says how long the rest will take
    while waiting:
        worth_sharing = slow or seconds * games_left > WORTH_PROCESSES * games_timed
        if shareable and worth_sharing and len(waiting) > 1:
            return
        batch = waiting.popleft()
        clock = Clock(limit)
        began = time.perf_counter()
        with _naming_the_interrupted([clock]):
            played = _in_thread(batch, clock) if clock.limited else play_batch(batch, clock)
        took = time.perf_counter() - began
        games_left -= batch.games
        if warm or took > WORTH_PROCESSES / 4:
            seconds += took
            games_timed += batch.games
        warm = True
        yield batch, played


def _in_thread(batch: Batch, clock: Clock) -> Played:
    """So that this thread is free to give up on an agent that cannot be sent to a process."""
    future: Future[Played] = Future()

    def play() -> None:
        try:
            future.set_result(play_batch(batch, clock))
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=play, name="marbles-match", daemon=True)
    thread.start()
    try:
        return _awaited(future, batch, [clock])
    finally:
        if not future.done():  # it ends at its next line of Python
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_GivenUp))
        thread.join(10 * _POLL_SECONDS)


class _GivenUp(BaseException):
    """Raised in a thread whose batch nobody waits for."""


def process_pool(workers: int) -> Any:
    """A loky executor whose workers leave Ctrl-C to this process, and end when it does."""
    import loky

    return loky.ProcessPoolExecutor(workers, initializer=_begin, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT)


def _in_processes(waiting: deque[Batch], workers: int, limit: float) -> Outcomes:
    with ExitStack() as stack:
        path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)), "notes")
        notes = np.memmap(path, NOTE, "w+", shape=_AHEAD * workers)
        clocks = [Clock(limit, _note(notes, slot)) for slot in range(len(notes))]
        pool = process_pool(workers)
        stack.callback(pool.shutdown, kill_workers=True)
        stack.enter_context(_naming_the_interrupted(clocks))
        slots = itertools.cycle(range(len(notes)))
        sent: deque[tuple[Batch, Future[Played]]] = deque()
        try:
            while waiting or sent:
                while waiting and len(sent) < len(notes):
                    batch = waiting.popleft()
                    sent.append((batch, pool.submit(_play_in_worker, batch, limit, path, next(slots))))
                batch, future = sent.popleft()
                yield batch, _awaited(future, batch, clocks)
        except BrokenExecutor as error:
            raise InputError(_why_broken(error, clocks)) from error


def _note(notes: Array, slot: int) -> Array:
    return np.asarray(notes[slot : slot + 1])


def _awaited(future: Future[Played], batch: Batch, clocks: Sequence[Clock]) -> Played:
    """Watch the clocks meanwhile. If this process was held up, as by Ctrl-Z, then so were the agents."""
    idle = time.monotonic() - time.process_time()
    while not wait([future], _POLL_SECONDS).done:
        before, idle = idle, time.monotonic() - time.process_time()
        for clock in clocks:
            if idle - before > _PAUSE_SECONDS:
                clock.excuse(idle - before)
            else:
                clock.check(batch.rules)
    return future.result()


def _asked(clocks: Sequence[Clock]) -> str:
    names = sorted({name for clock in clocks if (name := clock.asked())})
    return " and ".join(f"agent {name}" for name in names)


@contextmanager
def _naming_the_interrupted(clocks: Sequence[Clock]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if asked := _asked(clocks):
            interrupt.add_note(f"Stopped while waiting for {asked}. --move-seconds sets a limit on a move.")
        raise


def _why_broken(error: BrokenExecutor, clocks: Sequence[Clock]) -> str:
    """loky gives the traceback of what a worker could not read as the cause, and else exit codes in its message."""
    if error.__cause__:
        cause = str(error.__cause__).strip("\"'\n").splitlines()[-1]
        return f"a worker process could not start: {cause}. With one thread and no limit on moves, none is needed"
    codes = re.search(r"\{(.+)\}", str(error))
    how = f" with {codes[1]}" if codes else ""
    during = f" while waiting for {asked}" if (asked := _asked(clocks)) else ""
    memory = " That is how a system stops a process when memory runs out: try fewer threads." * ("SIGKILL" in how)
    return f"a worker process died{how}{during}.{memory} Anything that it printed is above"


def _begin(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    sys.stdout = sys.stderr  # what an agent prints is no part of the result


def _leave_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(4 * _POLL_SECONDS)
    os._exit(1)


def _play_in_worker(batch: Batch, limit: float, path: str, slot: int) -> Played:
    note = _note(np.memmap(path, NOTE, "r+"), slot)
    try:
        return play_batch(batch, Clock(limit, note))
    finally:
        note["moves"] = 0  # an agent that has raised is not also out of time
