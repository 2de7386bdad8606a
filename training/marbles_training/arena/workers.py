"""Sharing batches among processes, which also lets an agent written in plain Python use every core."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable
from multiprocessing.connection import wait
from typing import Any

from tqdm import tqdm

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.threads import MAX_THREADS, usable_cores

from .batches import Batch, Played, play_batch

WORTH_PROCESSES = 8.0  # seconds of work left; starting a process that needs torch takes a few
_USUAL_MOST = 8  # processes, unless more are asked for: each may hold its own torch
_AHEAD = 4  # finished batches, per process, that may wait for an earlier one


def worker_count(threads: object) -> int:
    return min(usable_cores(), _USUAL_MOST) if threads is None else typed.whole(threads, "threads", 1, MAX_THREADS)


def progress_bar(games: int, shown: bool, done: int = 0) -> Any:
    """On stderr, once the games have taken a while. A log file gets a line now and then."""
    interval = 0.2 if shown and sys.stderr.isatty() else 10
    return tqdm(total=games, initial=done, unit=" games", disable=not shown, delay=2, mininterval=interval, smoothing=0)


def play_batches(batches: Iterable[Batch], workers: int) -> Generator[tuple[Batch, Played], None, None]:
    """Each batch with its outcome, in order. Close the generator to stop early."""
    waiting, seconds, games = deque(batches), 0.0, 0
    games_left = sum(batch.games for batch in waiting)
    shared = workers > 1 and all(batch.spelled for batch in waiting)
    slow = any(batch.slow for batch in waiting)
    warm = False  # the first batch also loads the kernels, so only a long one says how long the rest will take
    while waiting:
        if shared and len(waiting) > 1 and (slow or seconds * games_left > WORTH_PROCESSES * games):
            yield from _in_processes(list(waiting), min(workers, len(waiting)))
            return
        batch, began = waiting.popleft(), time.perf_counter()
        played = play_batch(batch)
        took, games_left = time.perf_counter() - began, games_left - batch.games
        if warm or took > WORTH_PROCESSES / 4:
            seconds, games = seconds + took, games + batch.games
        warm = True
        yield batch, played


def _in_processes(batches: list[Batch], workers: int) -> Generator[tuple[Batch, Played], None, None]:
    context = multiprocessing.get_context("spawn")
    processes, idle = [], []
    busy: dict[Any, int] = {}
    finished: dict[int, Played | Exception] = {}
    sent = 0
    try:
        for _ in range(workers):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,))
            process.start()
            theirs.close()
            processes.append(process)
            idle.append(ours)
        for index, batch in enumerate(batches):
            while index not in finished:
                while idle and sent < min(len(batches), index + _AHEAD * workers):
                    connection = idle.pop()
                    connection.send(batches[sent])
                    busy[connection], sent = sent, sent + 1
                ready: list[Any] = wait(list(busy))
                for connection in ready:
                    finished[busy.pop(connection)] = connection.recv()
                    idle.append(connection)
            outcome = finished.pop(index)
            if isinstance(outcome, Exception):
                raise outcome
            yield batch, outcome
    except (EOFError, ConnectionError):
        raise InputError(
            "a worker process died. An agent may have crashed it or used up the memory: try one thread. "
            'In a script, call the arena under `if __name__ == "__main__":`'
        ) from None
    finally:
        for process in processes:
            process.kill()
            process.join()


def _serve(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    sys.stdout = sys.stderr  # what an agent prints is no part of the result
    while True:
        try:
            batch = connection.recv()
        except EOFError:
            return
        try:
            connection.send(play_batch(batch))
        except InputError as error:
            connection.send(error)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
