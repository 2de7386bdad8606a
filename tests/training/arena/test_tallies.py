"""Intervals for means over turns, and for a percentile."""

import numpy as np
import pytest
from scipy.stats import nbinom

from marbles_training.arena.intervals import Tally, interval, percentile


def test_a_share_of_independent_values_has_the_interval_of_a_match():
    scores = np.array([0, 0.5, 1, 1, 1, 0.5])
    assert (Tally.of(scores[:2]) + Tally.of(scores[2:])).share() == pytest.approx((scores.mean(), *interval(scores)))


@pytest.mark.parametrize("games", [5, 40])
def test_a_mean_over_turns_is_covered_though_games_differ_and_losses_are_skewed(games):
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        owners = np.repeat(np.arange(games), random.integers(20, 60, games))
        losses = random.gamma(4, 1 / 4, games)[owners] * random.gamma(0.3, 0.01 / 0.3, len(owners))
        _, low, high = Tally.of(losses, owners).mean(0.05)
        covered += low <= 0.01 <= high
    assert covered >= 0.92 * 400


@pytest.mark.parametrize("games", [10, 300])
def test_a_percentile_is_covered(games):
    random, truth = np.random.default_rng(0), nbinom.ppf(0.95, 10, 0.05)
    found = [percentile(np.bincount(random.negative_binomial(10, 0.05, games)), 0.95, 4000) for _ in range(400)]
    assert sum(low <= truth <= high for _, low, high in found) >= 0.93 * 400


def test_a_percentile_and_its_ends_are_values_in_order():
    assert percentile(np.bincount(np.arange(1, 101)), 0.5, 4000) == (50, 40, 61)  # as in tables for the median of 100
