"""A test that may look at the result after every deal, and still keeps its error rates.

Two gamblers each start with 1. One bets on every deal that A scores above par; the other, that A scores below par plus
the margin. If a gambler is wrong, Ville's inequality gives its fortune a chance of at most e of ever reaching 1 / e.
That holds for scores from 0 to 1 of any distribution, and for any stakes that are set from earlier deals alone.
"""

import math
from collections.abc import Iterable

import numpy as np

from marbles_envs.engine.structs import Array
from marbles_envs.util import typed

BETTER, NOT_BETTER, UNDECIDED = "better", "not better by the margin", "undecided"
_MOST_STAKE = 0.9  # below 1, so that no deal can ruin a gambler
_PRIOR_DEALS = 4


class SequentialTest:
    """Says "better" of an A at or below `par` with chance at most `alpha`, and "not better by the margin" of an A at
    or above `par + margin` with chance at most `beta`."""

    def __init__(self, par: float, margin: float, alpha: float, beta: float) -> None:
        self.par = par
        self.margin = typed.number(margin, "margin", 0.001, 0.4)
        self.alpha = typed.number(alpha, "alpha", 1e-9, 0.4)
        self.beta = typed.number(beta, "beta", 1e-9, 0.4)
        self.verdict = UNDECIDED
        self.stakes: list[float] = []
        self._sum = self._squares = self._log_up = self._log_down = 0.0  # the sums are of score - par

    def _stake(self) -> float:
        """Kelly's stake for an edge of the margin, or for a larger one once the deals show it."""
        count = len(self.stakes) + _PRIOR_DEALS
        lead = self._sum / count
        variance = (self._squares + _PRIOR_DEALS * self.par**2 * (1 - self.par)) / count - lead**2
        edge = max(self.margin, max(lead, self.margin - lead) - 2 * math.sqrt(variance / count))
        return min(_MOST_STAKE, edge / (variance + edge**2))

    def add(self, scores: Iterable[float]) -> int:
        """Take deals' scores until there is a verdict. Returns how many were taken."""
        before = len(self.stakes)
        for score in scores:
            if self.verdict != UNDECIDED:
                break
            stake = self._stake()
            lead = score - self.par
            self.stakes.append(stake)
            self._sum += lead
            self._squares += lead**2
            self._log_up += math.log1p(stake * lead)
            self._log_down += math.log1p(stake * (self.margin - lead))
            if self._log_up >= -math.log(self.alpha):
                self.verdict = BETTER
            elif self._log_down >= -math.log(self.beta):
                self.verdict = NOT_BETTER
        return len(self.stakes) - before

    def interval(self, scores: Array) -> tuple[float, float]:
        """95%, wherever the test stopped: the rates against which the same stakes would not have made 40 from 1."""
        stakes = np.array(self.stakes)
        mean = float(scores.mean())
        return min(_lowest_rate(scores, stakes), mean), max(1 - _lowest_rate(1 - scores, stakes), mean)


def _lowest_rate(scores: Array, stakes: Array) -> float:
    low, high = 0.0, 1.0
    for _ in range(30):
        rate = (low + high) / 2
        low, high = (rate, high) if np.log1p(stakes * (scores - rate)).sum() >= math.log(40) else (low, rate)
    return low
