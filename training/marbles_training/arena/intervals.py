"""The 95% interval of a win rate, and of any other mean over games."""

import math
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from marbles_envs.engine.structs import Array

Z = 1.959964
_ADDED = Z**2 / 2


def interval(values: Array, lowest: float = 0.0) -> tuple[float, float]:
    """For the mean of independent values from `lowest` to 1, such as a score or a lead for each deal.

    This is Agresti and Coull's interval with the values' own variance. About two values at each end are added, so that
    a few deals which happen to agree never give a narrow interval.
    """
    from scipy.special import stdtrit

    span = 1 - lowest
    scores = (values - lowest) / span
    count = len(scores) + 2 * _ADDED
    centre = (float(scores.sum()) + _ADDED) / count
    squares = float(((scores - centre) ** 2).sum()) + _ADDED * (centre**2 + (1 - centre) ** 2)
    half = float(stdtrit(count - 1, 0.975)) * math.sqrt(squares) / count
    mean = float(scores.mean())
    low, high = max(0.0, min(centre - half, mean, 1.0)), min(1.0, max(centre + half, mean, 0.0))
    return lowest + span * low, lowest + span * high


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    def as_json(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Tally:
    """Sums over values of 0 or more that come in independent groups, as turns come in games. `+` joins two."""

    largest: float = 0.0
    groups: int = 0
    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    squared_counts: float = 0.0  # this and the next two are of each group's own count and total
    products: float = 0.0
    squared_totals: float = 0.0

    @classmethod
    def of(cls, values: Array, groups: Array | None = None) -> "Tally":
        """`groups` has a number for each value's group. Without it, each value is a group."""
        values = np.asarray(values, float)
        owners = np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1]
        counts, totals = np.bincount(owners), np.bincount(owners, values)
        sums = values.sum(), values @ values, counts @ counts, counts @ totals, totals @ totals
        return cls(float(values.max(initial=0)), len(counts), len(values), *map(float, sums))

    def __add__(self, other: "Tally") -> "Tally":
        sums = [own + added for own, added in zip(astuple(self)[1:], astuple(other)[1:], strict=True)]
        return Tally(max(self.largest, other.largest), *sums)

    def mean(self, plausible: float = 1.0) -> Estimate:
        """As in `interval`, about two values are added at each end: at 0, and at the largest seen or `plausible`.

        The variance is that among the groups, but never less than if all the values were independent.
        """
        from scipy.special import stdtrit

        top = max(self.largest, plausible)
        count = self.count + 2 * _ADDED
        centre = (self.total + _ADDED * top) / count
        among_groups = self.squared_totals - 2 * centre * self.products + centre**2 * self.squared_counts
        if self.groups > 1:  # the centre has used up one of them, which counts for much where they are few
            among_groups *= (1 - 1 / self.count) / (1 - 1 / self.groups)
        among_values = self.squares - 2 * centre * self.total + centre**2 * self.count
        squares = max(among_groups, among_values) + _ADDED * (centre**2 + (top - centre) ** 2)
        half = float(stdtrit(self.groups + 2 * _ADDED - 1, 0.975)) * math.sqrt(squares) / count
        mean = self.total / self.count
        return Estimate(mean, max(0.0, min(centre - half, mean)), max(centre + half, mean))

    def share(self) -> Estimate:
        """The mean of values from 0 to 1. With one in each group, its interval is that of `interval`."""
        mean = self.mean()
        return mean._replace(high=min(mean.high, 1.0))


def percentile(counts: Array, share: float, most: int) -> Estimate:
    """Of independent whole numbers up to `most`, of which `counts[n]` were n. The interval is by their order alone."""
    from scipy.special import bdtr

    total = int(counts.sum())
    below = bdtr(np.arange(total + 1), total, share)  # the chance that at most so many fall under the true percentile
    ranks = math.ceil(share * total), np.searchsorted(below, 0.025), np.searchsorted(below, 0.975) + 1
    value, low, high = (most if rank > total else int(np.searchsorted(np.cumsum(counts), rank)) for rank in ranks)
    return Estimate(value, min(low, value - 1), max(high, value + 1))  # ties must not leave it without width
