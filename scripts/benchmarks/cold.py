"""How long a new user waits, before any kernel has been compiled."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .checkouts import HERE, environment_of
from .timing import Findings, Sizes

_FIRST_STEP = """
import marbles_envs
env = marbles_envs.env("tock")
env.reset(seed=0)
env.step(int(env.last()[0]["action_mask"].argmax()))
"""
_TINY_RUN = ["--samples", "600", "--games", "32", "--rating-games", "4", "--out", "run"]
JOBS = {  # as arguments of python
    "the first step of `env()`": ["-c", _FIRST_STEP],
    "a tiny `marbles train`": ["-m", "marbles_app", "train", *_TINY_RUN],
    "the same by td": ["-m", "marbles_app", "train", "--algorithm", "td", *_TINY_RUN],
}


def _children_cpu_seconds() -> float:
    """Of the processes that have ended, with those that they waited for. Windows does not count it, and gives 0."""
    times = os.times()
    return times.children_user + times.children_system


def _from_an_empty_cache(arguments: list[str], checkout: str | Path) -> tuple[float, float]:
    """(CPU seconds, wall seconds) of one process."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as folder:
        environment = environment_of(checkout) | {"MARBLES_CACHE": cache}
        cpu_before = _children_cpu_seconds()
        wall_before = time.perf_counter()
        job = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
        if job.returncode:
            raise SystemExit(f"A job failed from an empty cache:\n{job.stderr}")
        return _children_cpu_seconds() - cpu_before, time.perf_counter() - wall_before


def cold(sizes: Sizes, found: Findings) -> None:
    """The first step of an environment and a tiny training run, each from an empty kernel cache."""
    checkouts = {"": HERE} | ({", the other checkout": sizes.against} if sizes.against else {})
    for (name, arguments), (whose, checkout) in itertools.product(JOBS.items(), checkouts.items()):
        cpu, wall = zip(*(_from_an_empty_cache(arguments, checkout) for _ in range(sizes.repeats)), strict=True)
        found.cold[name + whose] = {"cpu": list(cpu), "wall": list(wall)}
