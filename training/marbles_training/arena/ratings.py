"""Elo ratings from matches, by the Bradley-Terry model.

An agent of strength a that meets teams - 1 teams of strength b wins with chance a / (a + (teams - 1) * b). Its rating
is 400 * log10(a), and the ratings average 0.

An interval holds the values that fit the games nearly as well as the best fit does (profile likelihood). It is not
symmetric: 19 wins in 20 rule out a small lead far more firmly than a huge one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marbles_envs.engine.structs import Array

ELO = 400 / math.log(10)
OPEN_REACH = 1000  # Elo from the estimate to an open end: one that the games put further off, or nowhere
OPEN_NOTE = "Some intervals are one-sided: the games are too few, or too unequal, to show how wide a gap may be."
_MOST_STEPS = 200
_A_TRACE = 1e-4  # of a deal at par: it keeps the best fit finite, and is too little to pull at an interval's end


class Interval(NamedTuple):
    """An estimate in Elo and its 95% interval. An open end is no bound: the truth may lie any way beyond it."""

    value: float
    low: float
    high: float
    open_low: bool
    open_high: bool


@dataclass(frozen=True)
class _Matches:
    """The model's view of some matches. Strengths are logarithms, and may have leading axes."""

    design: Array  # [pairs, agents]: 1 for the first agent and -1 for the second
    rates: Array  # [pairs]: the first agent's mean score
    teams: int

    def _log_odds(self, strengths: Array) -> Array:
        return strengths @ self.design.T - math.log(self.teams - 1)

    def log_likelihood(self, strengths: Array) -> Array:
        """Of one game from each match."""
        log_odds = self._log_odds(strengths)
        return (self.rates * log_odds - np.logaddexp(0, log_odds)).sum(axis=-1)

    def slope_and_curvature(self, strengths: Array) -> tuple[Array, Array]:
        chances = 1 / (1 + np.exp(-self._log_odds(strengths)))
        variances = np.maximum(chances * (1 - chances), 1e-12)[..., None, :]  # a certain win would round to 0
        # Adding a constant makes the curvature invertible, and holds the strengths' sum at 0.
        return (self.rates - chances) @ self.design, (self.design.T * variances) @ self.design + 1

    def best_fit(self) -> Array:
        strengths = np.zeros(self.design.shape[1])
        for _ in range(_MOST_STEPS):
            slope, curvature = self.slope_and_curvature(strengths)
            step = np.linalg.solve(curvature, slope)
            strengths += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-7:
                break
        return strengths

    def highest(self, weights: Array, drops: Array, start: Array) -> Array:
        """For each row, the most that `weights @ strengths` can be with a log-likelihood `drops` below the best.

        Newton's steps find the best fit that keeps the sum as it is. Once near that, a step also moves the sum to where
        the likelihood's quadratic approximation meets the floor (Venzon and Moolgavkar). The search ends once the sum
        has risen far beyond OPEN_REACH.
        """
        floors = self.log_likelihood(self.best_fit()) - drops
        strengths = np.tile(start, (len(weights), 1))
        for _ in range(_MOST_STEPS):
            slope, curvature = self.slope_and_curvature(strengths)
            uphill, outward = np.linalg.solve(curvature, np.stack([slope, weights], axis=-1)).transpose(2, 0, 1)
            variances = np.vecdot(weights, outward)
            sideways = uphill - outward * (np.vecdot(weights, uphill) / variances)[:, None]
            room = 2 * (self.log_likelihood(strengths) - floors) + np.vecdot(slope, uphill)
            to_floor = uphill + outward * np.sqrt(np.maximum(room, 0) / variances)[:, None]
            near = np.vecdot(slope, sideways) < drops / 100
            step = np.where(near[:, None], to_floor, sideways)
            step[np.vecdot(weights, strengths - start) > 2 * OPEN_REACH / ELO] = 0
            sizes = np.ptp(step, axis=1, keepdims=True)
            strengths += step / np.maximum(1, sizes)
            if (sizes < 1e-4).all():
                break
        return np.vecdot(weights, strengths)


class Ratings:
    """`elo` is float[agents]. `scores` is [pairs, deals]: the first agent's, from 0 to 1, all on the same deals.

    For `elo`, each match gets one more deal, won outright with the chance of par, which keeps an unbeaten agent's
    rating finite.
    """

    def __init__(self, pairs: Sequence[tuple[int, int]], scores: Array, teams: int) -> None:
        self._pairs = np.array(pairs)
        self._scores = scores
        self._teams = teams
        self._who = np.eye(self._pairs.max() + 1)
        self.elo = ELO * self._with_added(1).best_fit()

    def _with_added(self, deals: float) -> _Matches:
        design = self._who[self._pairs[:, 0]] - self._who[self._pairs[:, 1]]
        rates = (self._scores.sum(axis=1) + deals / self._teams) / (self._scores.shape[1] + deals)
        return _Matches(design, rates, self._teams)

    def intervals(self, wanted: Sequence[tuple[int, int | None]]) -> list[Interval]:
        """For each (agent, None) its rating, and for each (agent, other) its lead over the other."""
        from scipy.special import stdtrit

        average = self._who.mean(axis=0)
        weights = np.array([self._who[one] - (average if other is None else self._who[other]) for one, other in wanted])
        values = weights @ self.elo
        weights = np.concatenate([-weights, weights])  # a low end is the high end of the opposite
        variances, model_variances = self._variances(weights)
        # The likelihood takes every game for independent. Scaling its drop by the true variance makes up for that.
        drops = stdtrit(self._scores.shape[1], 0.975) ** 2 / 2 * variances / model_variances
        closed = ~self._unbounded(weights)
        reach = np.full(len(weights), np.inf)
        ends = ELO * self._with_added(_A_TRACE).highest(weights[closed], drops[closed], self.elo / ELO)
        # The added deals pull a rating towards 0, in a large field even beyond an end, so it is given room.
        reach[closed] = np.maximum(ends - weights[closed] @ self.elo, ELO * np.sqrt(variances[closed]))
        open_ends = reach > OPEN_REACH
        below, above = np.minimum(reach, OPEN_REACH).reshape(2, -1)
        columns = (values, values - below, values + above, *open_ends.reshape(2, -1))
        return [Interval(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def _variances(self, weights: Array) -> tuple[Array, Array]:
        """Of `weights @ strengths`: as it is, and as the model expects it from one game of each match.

        The first is the sandwich estimate over deals, which assumes neither that the model fits nor that games on one
        deal are independent.
        """
        matches = self._with_added(1)
        par = 1 / self._teams
        directions = np.linalg.solve(matches.slope_and_curvature(self.elo / ELO)[1], weights.T).T
        influence = directions @ matches.design.T / (self._scores.shape[1] + 1)
        of_deals = influence @ (self._scores - matches.rates[:, None])
        of_added = par * (1 - matches.rates) ** 2 + (1 - par) * matches.rates**2
        return np.vecdot(of_deals, of_deals) + influence**2 @ of_added, np.vecdot(weights, directions)

    def _unbounded(self, weights: Array) -> Array:
        """Whether `weights @ strengths` rises with a group that lost nothing to the rest, and may be any better."""
        first, second = self._pairs.T
        lost_to = self._who.astype(bool)
        lost_to[first, second] |= (self._scores < 1).any(axis=1)
        lost_to[second, first] |= (self._scores > 0).any(axis=1)
        groups = np.linalg.matrix_power(lost_to, len(lost_to))  # each agent, all whom it lost to, and so on
        return (weights @ groups.T > 1e-9).any(axis=1)


def interval_words(low: float, high: float, open_low: bool, open_high: bool) -> str:
    if open_low and open_high:
        return "no bound either way"
    if open_low or open_high:
        return f"{round(high):+} or less" if open_low else f"{round(low):+} or more"
    return f"{round(low):+} to {round(high):+}"
