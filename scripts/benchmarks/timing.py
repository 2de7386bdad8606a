"""Timing rivals in turn, so that whatever else the machine does falls on all of them alike."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Loop = Callable[[], float]  # does a little work, and says how much


@dataclass(frozen=True)
class Sizes:
    repeats: int = 5
    seconds: float = 0.4  # of one repeat of one loop
    games: int = 1024
    warm_up: int = 2000  # steps, after which a batch's games are at all stages
    samples: int = 150_000  # of a run of PPO
    peer_batch: int = 4096
    against: str | None = None  # another checkout


@dataclass(frozen=True)
class Ratio:
    """Our figure over another, repeat by repeat."""

    measure: str
    against: str
    unit: str
    ours: Sequence[float]
    theirs: Sequence[float]

    def summary(self) -> dict[str, Any]:
        ratios = [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]
        return vars(self) | {"ratio": statistics.median(ratios), "lowest": min(ratios), "highest": max(ratios)}


@dataclass
class Findings:
    ratios: list[Ratio] = field(default_factory=list)
    cold: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # each job's CPU and wall seconds
    notes: list[str] = field(default_factory=list)


def _rate(loop: Loop, seconds: float, clock: Callable[[], float]) -> float:
    began = clock()
    work = 0.0
    while (taken := clock() - began) <= seconds or not work:
        work += loop()
    return work / taken


def rates(
    loops: Mapping[str, Loop], sizes: Sizes, clock: Callable[[], float] = time.process_time
) -> dict[str, list[float]]:
    """Each loop's work a second in each repeat. A first call, which may compile or fill caches, is not timed."""
    for loop in loops.values():
        loop()
    found: dict[str, list[float]] = {name: [] for name in loops}
    for repeat in range(sizes.repeats):
        for name in reversed(found) if repeat % 2 else found:
            found[name].append(_rate(loops[name], sizes.seconds, clock))
    return found
