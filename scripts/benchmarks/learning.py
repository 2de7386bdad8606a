"""How fast PPO learns, and where its time goes. torch is imported only once a section here runs."""

import multiprocessing
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from marbles_training.arena import match

from .timing import Findings, Loop, Ratio, Sizes, rates

PEER = "MaskablePPO"
MARK = 0.55
JUDGING_GAP = 1.15  # a policy is judged each time that its training time has grown by this factor


def matrix_products(size: int = 1024) -> Loop:
    import torch

    left, right, product = torch.rand(3, size, size)

    def multiply() -> float:
        torch.mm(left, right, out=product)
        return 2 * size**3 / 1e9

    return multiply


def _update_flops(ours: Any) -> float:
    """The matrix arithmetic of an update per sample, in GFLOP, as torch counts it."""
    from torch.utils.flop_counter import FlopCounterMode

    rollouts = ours.collect()
    with FlopCounterMode(display=False) as counter:
        samples = ours.learner.update(rollouts, ours.iteration, 0)["samples"]
    return counter.get_total_flops() / samples / 1e9


def ppo(sizes: Sizes, found: Findings) -> None:
    """Samples a second against MaskablePPO, and where our time goes."""
    from .trainers import Ours, Peer

    ours = Ours(sizes)
    one_shard = Ours(sizes, shard_games=sizes.games)
    peer = Peer(sizes)
    for _ in range(sizes.warm_up // 50):  # until it plays much as a trained policy does
        ours.learn()
        one_shard.learn()
    laps: list[tuple[float, Counter[str]]] = []

    def learn() -> float:
        before = Counter(ours.learner.seconds)
        laps.append((ours.learn(), Counter(ours.learner.seconds) - before))
        return laps[-1][0]

    # The trainer times its phases by the wall clock, so all of this section does.
    loops = {"PPO, tock": learn, "PPO, tock, in one shard": one_shard.learn}
    rate = rates(loops | {PEER: peer.learn, "sgemm": matrix_products()}, sizes, time.perf_counter)
    found.ratios += [Ratio(name, PEER, "samples/s", rate[name], rate[PEER]) for name in loops]
    samples = sum(count for count, _ in laps[1:])
    seconds = sum((lap for _, lap in laps[1:]), Counter[str]())
    found.phases = {phase: taken / seconds.total() for phase, taken in seconds.items()}
    update = [_update_flops(ours) * samples / seconds["update"]]
    found.ratios.append(Ratio("PPO's update", "float32 matrix product", "GFLOP/s", update, [max(rate["sgemm"])]))


def _time_to_mark(name: str, sizes: Sizes) -> tuple[float, bool, str]:
    """CPU-seconds of training, whether they were enough, and the last match in words."""
    from .trainers import Ours, Peer

    match("expert", "expert", games=2)  # loads kernels, off the clock
    began = time.process_time()
    trainer = Peer(sizes) if name == PEER else Ours(sizes)
    seconds = time.process_time() - began
    limit = 60 * sizes.race_minutes
    due = 0.0
    seed = 0
    while True:
        began = time.process_time()
        trainer.learn(seconds)
        seconds += time.process_time() - began
        if seconds < min(due, limit):
            continue
        for _ in range(2):  # among many looks one may pass by luck, so a second match on other deals must agree
            seed += 1
            result = match(trainer.agent(), "expert", games=sizes.judging_games, seed=seed)
            passed = result.win_rate > MARK
            if not passed:
                break
        interval = f"95% interval {result.low:.1%} to {result.high:.1%}"
        words = f"After {seconds:.0f} s {name} won {result.win_rate:.1%} of {result.games:,} games ({interval})."
        print(words, file=sys.stderr)
        if passed or seconds >= limit:
            return seconds, passed, words
        due = seconds * JUDGING_GAP


def race(sizes: Sizes, found: Findings) -> None:
    """Training time to pass 55% against expert. MaskablePPO gets ten minutes."""
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        ours, peer = pool.map(_time_to_mark, ("our PPO", PEER), (sizes, sizes))
    found.notes.append(f"Against `expert`: {ours[2]} {peer[2]}")
    measure = f"training time to pass {MARK:.0%} against `expert`"
    if ours[1]:
        found.ratios.append(Ratio(measure, PEER, "s", [ours[0]], [peer[0]], upper_bound=not peer[1]))
    else:
        found.notes.append(f"Our PPO did not pass {MARK:.0%}.")
