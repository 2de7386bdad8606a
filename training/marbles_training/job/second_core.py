"""From an empty cache, a second process compiles some of a run's kernels into it while this one does the rest.

It can only save time: whatever it does not deliver, this process compiles when it gets there.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, redirect_stderr

from marbles_agents import load
from marbles_envs import BatchEnv, Rules
from marbles_envs.compiler.cache import cache_folder
from marbles_envs.compiler.query import needs_compiling

from ..arena.workers import can_start_processes, process_pool

_PATIENCE_SECONDS = 120


@contextmanager
def compiling_elsewhere(calls: list[Callable[[], object]], rules: Rules) -> Iterator[None]:
    """A second process makes `calls` while the block runs, and is waited for after it. None starts if all is cached."""
    if not (can_start_processes() and any(map(needs_compiling, calls)) and cache_folder()):
        yield
        return
    pool = process_pool(1)
    try:
        futures = [pool.submit(_silently, call) for call in calls]
        yield
        games = BatchEnv(rules, 1)  # every run needs the engine and expert, if only to be rated
        step = games.reset()
        games.step(load("expert", rules).act_batch(step.observation, step.action_mask))
        wait(futures, _PATIENCE_SECONDS)
    finally:
        pool.shutdown(kill_workers=True)


def _silently(call: Callable[[], object]) -> None:
    with redirect_stderr(None):
        call()
