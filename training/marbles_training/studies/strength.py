"""A group's win rate, with an interval that holds the luck of training as well as that of the cards."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from marbles_envs.engine.structs import Array

from ..arena import MatchResult
from ..arena.intervals import interval


@dataclass(frozen=True)
class Strength:
    by_seed: list[float]
    of_cards: tuple[float, float]  # the 95% interval of their mean, were the seeds all that there are
    by_deal: Array | None = None  # the mean over seeds, if they played the shared deals
    games: int | None = None  # that each seed played of those
    cut_off: int | None = None  # of all seeds together; None if a stored result does not say

    @classmethod
    def on_shared_deals(cls, results: list[MatchResult]) -> "Strength":
        by_deal = np.mean([result.deal_scores() for result in results], axis=0)
        cut_off = sum(result.cut_off for result in results)
        return cls([result.win_rate for result in results], interval(by_deal), by_deal, results[0].games, cut_off)

    @classmethod
    def on_own_deals(cls, results: list[dict[str, Any]]) -> "Strength":
        """From each run's `win_rate`, `low`, `high` and `cut_off`."""
        by_seed = [result["win_rate"] for result in results]
        mean = float(np.mean(by_seed))
        below = math.hypot(*(result["win_rate"] - result["low"] for result in results)) / len(results)
        above = math.hypot(*(result["high"] - result["win_rate"] for result in results)) / len(results)
        cut_off = [result["cut_off"] for result in results]
        return cls(by_seed, (mean - below, mean + above), cut_off=None if None in cut_off else sum(cut_off))

    @property
    def win_rate(self) -> float:
        return float(np.mean(self.by_seed))

    def interval(self) -> tuple[float, float]:
        low, high = _widened(self.win_rate, self.of_cards, [self.by_seed])
        return max(0.0, low), min(1.0, high)

    def lead_over(self, other: "Strength") -> tuple[float, float, float] | None:
        """The lead and its 95% interval. Shared deals take out the luck that both had."""
        if self.by_deal is None or other.by_deal is None:
            return None
        lead = self.win_rate - other.win_rate
        low, high = _widened(lead, interval(self.by_deal - other.by_deal, lowest=-1), [self.by_seed, other.by_seed])
        return lead, max(-1.0, low), min(1.0, high)


def _widened(mean: float, of_cards: tuple[float, float], by_seed: list[list[float]]) -> tuple[float, float]:
    of_seeds = _half_over_seeds(by_seed)
    return mean - math.hypot(mean - of_cards[0], of_seeds), mean + math.hypot(of_cards[1] - mean, of_seeds)


def _half_over_seeds(samples: list[list[float]]) -> float:
    """Half the 95% interval of a sum or difference of their means, by Welch. One seed alone tells of no spread."""
    from scipy.special import stdtrit

    samples = [sample for sample in samples if len(sample) > 1]
    variances = [float(np.var(sample, ddof=1)) / len(sample) for sample in samples]
    if not sum(variances):
        return 0.0
    spread = sum(variance**2 / (len(sample) - 1) for variance, sample in zip(variances, samples, strict=True))
    return float(stdtrit(sum(variances) ** 2 / spread, 0.975)) * math.sqrt(sum(variances))
