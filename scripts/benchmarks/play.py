"""How fast games are played: against peers, in each game, and on two threads."""

import functools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import marbles_envs
from marbles_envs import BatchEnv
from marbles_envs.engine import kernels
from marbles_envs.games import game_seeds, take_structs
from marbles_envs.util.threads import usable_cores

from .peers import CONNECT_FOUR, MAEDN, PEERS, aec_game
from .timing import Findings, Loop, Ratio, Sizes, rates

GAMES = ("tock", "jokers")
DECISIONS = "decisions/s"


@functools.cache
def _at_all_stages(rules: str, sizes: Sizes) -> np.ndarray:
    batch = BatchEnv(rules, sizes.games)
    for _ in range(sizes.warm_up):
        batch.step(batch.random_actions())
    return batch._games.state


def steady_batch(rules: str, sizes: Sizes, times: int = 1, threads: int = 1, history: int = 0) -> BatchEnv:
    """A batch in the steady state of random play. A larger one repeats the positions, each with luck of its own."""
    batch = BatchEnv(rules, sizes.games * times, threads=threads, history=history)
    games = batch._games
    games.state[:] = take_structs(_at_all_stages(rules, sizes), games.everyone % sizes.games)
    kernels.seed_games(games.state, games.everyone, game_seeds(1, len(games)))
    games.refresh()
    return batch


def _decisions(batch: BatchEnv) -> Loop:
    return lambda: len(batch.step(batch.random_actions()).to_move)


def peers(sizes: Sizes, found: Findings) -> None:
    """BatchEnv and the AEC loop against other libraries."""
    others = {}
    absent = []
    for name, make in PEERS.items():
        try:
            others[name] = make()
        except ImportError as error:
            if name in (MAEDN, CONNECT_FOUR):
                raise SystemExit(f"{name} is needed ({error}). Run: pip install -e '.[peers]'") from None
            absent.append(name)
    if absent:
        found.notes.append(f"Not installed, so not measured: {', '.join(absent)}.")
    loops = {f"`BatchEnv`, {rules}": _decisions(steady_batch(rules, sizes)) for rules in GAMES}
    loops |= {f"AEC loop, {rules}": aec_game(marbles_envs.env(rules)) for rules in GAMES}
    rate = rates(loops | others, sizes)
    pairs = [
        *((ours, MAEDN) for ours in loops),
        ("AEC loop, tock", CONNECT_FOUR),
        *(("`BatchEnv`, tock", name) for name in others if name != MAEDN),
    ]
    found.ratios += [Ratio(ours, peer, DECISIONS, rate[ours], rate[peer]) for ours, peer in pairs]


def family(sizes: Sizes, found: Findings) -> None:
    """BatchEnv in the other games, and with a history."""
    loops = {rules: _decisions(steady_batch(rules, sizes)) for rules in ("keezen", "dog", "french-tock")}
    loops["tock with `history=16`"] = _decisions(steady_batch("tock", sizes, history=16))
    rate = rates(loops | {"tock": _decisions(steady_batch("tock", sizes))}, sizes)
    found.ratios += [Ratio(f"`BatchEnv`, {name}", "tock", DECISIONS, rate[name], rate["tock"]) for name in loops]


def _check_identical(one: BatchEnv, two: BatchEnv, steps: int) -> None:
    for number in range(steps):
        first, second = (batch.step(batch.random_actions()) for batch in (one, two))
        for name in ("observation", "action_mask", "to_move", "reward", "terminated", "truncated"):
            if not np.array_equal(getattr(first, name), getattr(second, name)):
                raise SystemExit(f"Two threads changed the games: {name} differs at step {number}")
    if not np.array_equal(one.state(), two.state()):
        raise SystemExit("Two threads changed the games: the hands differ")


def _side_by_side(first: BatchEnv, second: BatchEnv, seconds: float) -> Loop:
    """Two threads that never wait for each other: the most that two can give on this machine."""

    def play(batch: BatchEnv) -> float:
        step = _decisions(batch)
        end = time.perf_counter() + seconds
        decisions = 0.0
        while not decisions or time.perf_counter() < end:
            decisions += step()
        return decisions

    def both() -> float:
        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(play, (first, second)))

    return both


def threads(sizes: Sizes, found: Findings) -> None:
    """Two threads against one."""
    if usable_cores() < 2:
        found.notes.append("There is one core, so threads were not measured.")
        return
    steps = sizes.warm_up // 20
    for times in (1, 10):
        one, two = (steady_batch("tock", sizes, times, count) for count in (1, 2))
        _check_identical(one, two, steps)
        apart = _side_by_side(one, steady_batch("tock", sizes, times), sizes.seconds / 4)
        rate = rates({"one": _decisions(one), "two": _decisions(two), "apart": apart}, sizes, time.perf_counter)
        games = f"{one.num_envs:,} games"
        found.ratios += [
            Ratio(f"two threads, {games}", "one thread", DECISIONS, rate["two"], rate["one"]),
            Ratio(f"two threads with a batch each, {games}", "one thread", DECISIONS, rate["apart"], rate["one"]),
        ]
    found.notes.append(f"One thread and two gave identical games over {steps} steps at both sizes.")
