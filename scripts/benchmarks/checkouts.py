"""This checkout against another, each in a process of its own, taking turns."""

import functools
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from . import jobs
from .timing import Findings, Ratio, Sizes, rates

HERE = Path(__file__).parents[2]
FOLDERS = ("envs", "agents", "training", "app")


def environment_of(checkout: str | Path) -> dict[str, str]:
    """The variables under which Python imports a checkout's packages."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(checkout, name).resolve()) for name in FOLDERS)}


def against(sizes: Sizes, found: Findings) -> None:
    """BatchEnv, a master's decision, td and PPO, against the checkout of --against."""
    if sizes.against is None:
        return
    seconds = 0.0

    def ask(worker: subprocess.Popen[str], job: str) -> float:
        nonlocal seconds
        print(job, file=worker.stdin, flush=True)
        if not (answer := worker.stdout.readline()):
            raise SystemExit(f"{job} failed, for the reason above.")
        work, taken = map(float, answer.split())
        seconds += taken
        return work

    command = [sys.executable, "-P", jobs.__file__, json.dumps(vars(sizes))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(subprocess.Popen(command, env=environment_of(checkout), **pipes))
            for name, checkout in (("ours", HERE), ("theirs", sizes.against))
        }
        for job, (unit, _) in jobs.JOBS.items():
            loops = {name: functools.partial(ask, worker, job) for name, worker in workers.items()}
            found.ratios.append(Ratio(job, "the other checkout", unit, **rates(loops, sizes, lambda: seconds)))
