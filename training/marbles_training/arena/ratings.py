"""Elo ratings from matches, by the Bradley-Terry model.

An agent of strength a that meets teams - 1 teams of strength b wins with chance a / (a + (teams - 1) * b). Its rating
is 400 * log10(a), and the ratings average 0.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marbles_envs.engine.structs import Array

ELO = 400 / math.log(10)


@dataclass(frozen=True)
class Ratings:
    elo: Array  # [agents]
    covariance: Array  # [agents, agents]
    deals: int

    def interval(self, agent: int, over: int | None = None) -> tuple[float, float, float]:
        """An agent's rating, or its lead over another, and the ends of the 95% interval."""
        from scipy.special import stdtrit

        weights = np.zeros(len(self.elo))
        weights[agent] = 1
        if over is not None:
            weights[over] = -1
        value = float(weights @ self.elo)
        half = float(stdtrit(self.deals, 0.975)) * math.sqrt(weights @ self.covariance @ weights)
        return value, value - half, value + half


def fit_ratings(pairs: Sequence[tuple[int, int]], scores: Array, teams: int) -> Ratings:
    """`scores` is [pairs, deals]: the first agent's score from 0 to 1. Every pair played the same deals.

    Each match gets one more deal, won outright with the chance of par, which keeps an unbeaten agent's rating finite.
    The covariance is the sandwich estimate over deals, which assumes neither that the model fits nor that games on one
    deal are independent.
    """
    deals, par, who = scores.shape[1], 1 / teams, np.eye(np.max(pairs) + 1)
    design = np.array([who[first] - who[second] for first, second in pairs])
    rates = (scores.sum(axis=1) + par) / (deals + 1)
    strengths = np.zeros(len(who))
    for _ in range(200):
        chances = 1 / (1 + (teams - 1) * np.exp(-design @ strengths))
        # Adding a constant makes the curvature invertible, and holds the strengths' sum at 0.
        curvature = (design.T * chances * (1 - chances)) @ design + 1
        step = np.linalg.solve(curvature, design.T @ (rates - chances))
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    influence = np.linalg.solve(curvature, design.T) * ELO / (deals + 1)
    of_deals = influence @ (scores - rates[:, None])
    of_added = par * (1 - rates) ** 2 + (1 - par) * rates**2
    return Ratings(ELO * strengths, of_deals @ of_deals.T + (influence * of_added) @ influence.T, deals)
