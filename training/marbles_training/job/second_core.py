"""From an empty cache, a second process compiles some of a run's kernels into it while this one does the rest.

It can only save time: whatever it does not deliver, this process compiles when it gets there.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE

from marbles_envs import BatchEnv, Rules
from marbles_envs.compiler.cache import cache_folder
from marbles_envs.compiler.query import needs_compiling
from marbles_envs.util.progress import progress_bar

_PATIENCE_SECONDS = 120
# Not multiprocessing, which would run the user's main module again. The pickles are our own, through a private pipe.
_PROGRAM = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import {__name__} as it; it.serve()"


@contextmanager
def compiling_elsewhere(calls: list[Callable[[], object]], rules: Rules, progress: bool) -> Iterator[None]:
    """A second process makes `calls` while the block runs, and is waited for after it. None starts if all is cached."""
    child = _start(calls)
    if child is None:
        yield
        return
    with child:
        try:
            yield
            _compile_engine(rules)
            _wait_for(child, progress)
        finally:
            child.kill()


def _start(calls: list[Callable[[], object]]) -> "subprocess.Popen[bytes] | None":
    has_python = sys.executable and not getattr(sys, "frozen", False)
    if not (has_python and any(map(needs_compiling, calls)) and cache_folder()):
        return None
    try:
        command = [sys.executable, "-P", "-c", _PROGRAM]
        # In a session of its own, since a run outlasts the terminal's first Ctrl-C.
        child = subprocess.Popen(command, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
    except OSError:
        return None
    assert child.stdin
    with suppress(OSError):  # it has died already
        child.stdin.write(pickle.dumps(list(map(str, sys.path))) + pickle.dumps(calls))
    return child


def _compile_engine(rules: Rules) -> None:
    """Every run needs it, if only to be rated."""
    games = BatchEnv(rules, 1)
    games.reset()
    games.step(games.random_actions())


def _wait_for(child: "subprocess.Popen[bytes]", progress: bool) -> None:
    if child.poll() is not None:
        return
    with progress_bar(None, progress, bar_format="  the kernels on the second core: {elapsed}", leave=False) as bar:
        for _ in range(_PATIENCE_SECONDS):
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
                return
            bar.update()


def serve() -> None:
    """The second process."""
    calls = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for call in calls:
        call()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # nothing more is sent, so this returns when the parent has gone, however it went
    os._exit(1)
