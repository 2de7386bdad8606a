"""A group's win rate, with an interval that holds the luck of training as well as that of the cards."""

import math
from dataclasses import dataclass

import numpy as np

from marbles_envs.engine.structs import Array

from ..arena import MatchResult
from ..arena.intervals import Z, interval


def deal_scores(result: MatchResult) -> Array:
    return result.by_game()["score"].reshape(-1, result.rules.teams).mean(axis=1)


@dataclass(frozen=True)
class Strength:
    by_seed: list[float]
    of_cards: tuple[float, float]  # the 95% interval of their mean, were the seeds all that there are
    by_deal: Array | None = None  # the mean over seeds, if they played the shared deals

    @classmethod
    def on_shared_deals(cls, results: list[MatchResult]) -> "Strength":
        by_deal = np.mean([deal_scores(result) for result in results], axis=0)
        return cls([result.win_rate for result in results], interval(by_deal), by_deal)

    @classmethod
    def on_own_deals(cls, results: list[dict[str, float]]) -> "Strength":
        """From each run's `win_rate`, `low` and `high`."""
        by_seed = [result["win_rate"] for result in results]
        mean = float(np.mean(by_seed))
        below = math.hypot(*(result["win_rate"] - result["low"] for result in results)) / len(results)
        above = math.hypot(*(result["high"] - result["win_rate"] for result in results)) / len(results)
        return cls(by_seed, (mean - below, mean + above))

    @property
    def win_rate(self) -> float:
        return float(np.mean(self.by_seed))

    def interval(self) -> tuple[float, float]:
        of_seeds = _half_over_seeds([self.by_seed])
        low = self.win_rate - math.hypot(self.win_rate - self.of_cards[0], of_seeds)
        high = self.win_rate + math.hypot(self.of_cards[1] - self.win_rate, of_seeds)
        return max(0.0, low), min(1.0, high)

    def lead_over(self, other: "Strength") -> tuple[float, float, float] | None:
        """The lead and its 95% interval. Shared deals take out the luck that both had."""
        if self.by_deal is None or other.by_deal is None or len(self.by_deal) < 2:
            return None
        of_cards = Z * float((self.by_deal - other.by_deal).std(ddof=1)) / math.sqrt(len(self.by_deal))
        half = math.hypot(of_cards, _half_over_seeds([self.by_seed, other.by_seed]))
        lead = self.win_rate - other.win_rate
        return lead, max(-1.0, lead - half), min(1.0, lead + half)


def _half_over_seeds(samples: list[list[float]]) -> float:
    """Half the 95% interval of a sum or difference of their means, by Welch. One seed alone tells of no spread."""
    from scipy.special import stdtrit

    samples = [sample for sample in samples if len(sample) > 1]
    variances = [float(np.var(sample, ddof=1)) / len(sample) for sample in samples]
    if not sum(variances):
        return 0.0
    spread = sum(variance**2 / (len(sample) - 1) for variance, sample in zip(variances, samples, strict=True))
    return float(stdtrit(sum(variances) ** 2 / spread, 0.975)) * math.sqrt(sum(variances))
