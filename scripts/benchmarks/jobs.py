"""Work that any release can do, since it uses only public names.

As a program it reads a job's name from each line, and answers with the work that one go did and its CPU seconds.
"""

import functools
import json
import sys
import tempfile
import time
from collections.abc import Callable

import marbles_agents
from marbles_envs import BatchEnv
from marbles_training import train

Loop = Callable[[], float]


def stepping(sizes: dict[str, int]) -> Loop:
    batch = BatchEnv("tock", sizes["games"])
    for _ in range(sizes["warm_up"]):
        batch.step(batch.random_actions())
    return lambda: sum(len(batch.step(batch.random_actions()).to_move) for _ in range(50))


def deciding(agent: str, together: bool, sizes: dict[str, int]) -> Loop:
    """On positions with a choice from the games of `expert`, which are the same in every release."""
    batch, expert, timed = BatchEnv("tock", sizes["games"]), marbles_agents.load("expert"), marbles_agents.load(agent)
    step = batch.reset()
    for _ in range(sizes["warm_up"] // 4):
        step = batch.step(expert.act_batch(step.observation, step.action_mask))
    several = step.action_mask.sum(axis=1) > 1
    views, masks = step.observation[several], step.action_mask[several]
    if together:
        return lambda: len(timed.act_batch(views, masks))
    return lambda: len([timed.act({"observation": o, "action_mask": m}) for o, m in zip(views, masks, strict=True)])


def training(algorithm: str, times: int, sizes: dict[str, int]) -> Loop:
    """A whole run of the default recipe on one thread, with next to no rating."""

    def run() -> float:
        settings = {"samples": times * sizes["samples"], "games": sizes["games"], "ratings": 1, "rating_games": 2}
        with tempfile.TemporaryDirectory() as folder:
            return train(settings, folder, algorithm=algorithm, threads=1).samples

    return run


JOBS: dict[str, tuple[str, Callable[[dict[str, int]], Loop]]] = {  # each with its unit
    "`BatchEnv`": ("decisions/s", stepping),
    "`master-1`, in a batch": ("decisions/s", functools.partial(deciding, "master-1", True)),
    "`master-1`, one at a time": ("decisions/s", functools.partial(deciding, "master-1", False)),
    "`master`, in a batch": ("decisions/s", functools.partial(deciding, "master", True)),
    "td": ("samples/s", functools.partial(training, "td", 4)),
    "PPO": ("samples/s", functools.partial(training, "ppo", 1)),
}


def main() -> None:
    loop_of = functools.cache(lambda name: JOBS[name][1](json.loads(sys.argv[1])))
    for line in sys.stdin:
        loop = loop_of(line.strip())
        began = time.process_time()
        print(loop(), time.process_time() - began, flush=True)


if __name__ == "__main__":
    main()
