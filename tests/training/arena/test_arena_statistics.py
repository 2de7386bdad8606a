import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

from marbles_training.arena.intervals import interval
from marbles_training.arena.luck import without_luck
from marbles_training.arena.ratings import ELO, OPEN_REACH, Ratings
from marbles_training.arena.sequential import BETTER, NOT_BETTER, UNDECIDED, SequentialTest


def deal_scores(random, rate, deals, teams=2, alike=0.0):
    """With chance `alike`, all of a deal's games go the same way."""
    together = random.random(deals) < alike
    return np.where(together, random.random(deals) < rate, random.binomial(teams, rate, deals) / teams)


@pytest.mark.parametrize("deals", [1, 2, 3, 5, 10, 30, 100])
def test_the_interval_covers_at_every_size_and_rate(deals):
    """Exactly, by summing over every count of deals lost twice, split and won twice."""
    counts = np.array([(deals - s - w, s, w) for s in range(deals + 1) for w in range(deals + 1 - s)])
    low, high = np.array([interval(np.repeat([0, 0.5, 1], row)) for row in counts]).T
    covered = []
    for rate in np.linspace(0.005, 0.995, 23):
        for share in (0.001, 0.3, 0.5, 0.7, 0.999):  # of the most splits that the rate allows
            split = share * 2 * min(rate, 1 - rate)
            chances = stats.multinomial.pmf(counts, deals, [1 - rate - split / 2, split, rate - split / 2])
            covered.append(chances[(low <= rate) & (rate <= high)].sum())
    assert min(covered) > 0.93
    assert np.mean(covered) > 0.95


def test_the_interval_is_narrower_where_a_deal_decides_the_game():
    independent, paired = np.repeat([0, 0.5, 1], [250, 500, 250]), np.repeat([0, 0.5, 1], [50, 900, 50])
    assert np.ptp(interval(independent)) == pytest.approx(2 * 1.96 * math.sqrt(0.25 / 2000), rel=0.01)
    assert np.ptp(interval(paired)) == pytest.approx(2 * 1.96 * math.sqrt(0.025 / 1000), rel=0.03)


@pytest.mark.parametrize(("teams", "alike"), [(2, 0.0), (2, 1.0), (4, 0.0)])
def test_the_sequential_test_keeps_its_error_rates(teams, alike):
    random, par, margin, runs = np.random.default_rng(0), 1 / teams, 0.08, 600
    for rate, wrong, allowed in ((par, BETTER, 0.05), (par + margin, NOT_BETTER, 0.1)):
        verdicts, covered = [], 0
        for run in range(runs):
            test, scores = SequentialTest(par, margin, 0.05, 0.1), deal_scores(random, rate, 3000, teams, alike)
            taken = test.add(scores.tolist())
            verdicts.append(test.verdict)
            if run < 100:
                low, high = test.interval(scores[:taken])
                covered += low <= rate <= high
        assert UNDECIDED not in verdicts
        assert 0 < verdicts.count(wrong) <= stats.binom.ppf(0.99, runs, allowed)
        assert covered >= 90


def test_the_sequential_test_stops_soon_when_the_difference_is_plain():
    random = np.random.default_rng(0)
    for rate, verdict in ((0.8, BETTER), (0.2, NOT_BETTER)):
        tests = [SequentialTest(0.5, 0.02, 0.05, 0.05) for _ in range(50)]
        assert np.mean([test.add(deal_scores(random, rate, 1000)) for test in tests]) < 40
        assert {test.verdict for test in tests} == {verdict}


@pytest.mark.parametrize("teams", [2, 4])
def test_ratings_recover_known_strengths(teams):
    random, truth = np.random.default_rng(0), np.array([-250, -40, 0, 90, 200])
    pairs = [(a, b) for a in range(5) for b in range(5) if a < b or (teams > 2 and a > b)]
    rates = np.array([1 / (1 + (teams - 1) * 10 ** ((truth[b] - truth[a]) / 400)) for a, b in pairs])
    found = []
    for _ in range(300):
        shared = random.random((200, teams))  # a deal's luck carries over to other matches
        luck = np.where(random.random((len(pairs), 200, teams)) < 0.6, shared, random.random((len(pairs), 200, teams)))
        ratings = Ratings(pairs, (luck < rates[:, None, None]).mean(axis=2), teams)
        found.append(ratings.intervals([*((agent, None) for agent in range(5)), (3, 2)]))
    elo, low, high, _, _ = np.array(found).transpose(2, 0, 1)
    wanted = np.append(truth, 90)
    assert np.abs(elo.mean(axis=0) - wanted).max() < 4
    assert 0.93 < np.mean((low <= wanted) & (wanted <= high)) < 0.97


@pytest.mark.parametrize(
    ("field", "teams", "games"), [("lopsided", 2, 20), ("lopsided", 4, 40), ("a ladder", 2, 60), ("even", 2, 40)]
)
def test_elo_intervals_cover_in_every_field_at_few_games(field, teams, games):
    checks = runpy.run_path(str(Path(__file__).parents[3] / "scripts/arena_checks.py"))
    covered, _, one_sided = checks["simulated_tournaments"](checks["FIELDS"][field], teams, games // teams, 150).T
    assert covered.mean() >= 0.93
    assert covered[one_sided == 0].mean() >= 0.93


def test_a_lead_ends_where_the_likelihood_has_dropped_by_its_due():
    """Two agents, 96 deals won outright and 4 lost: the likelihood is a binomial's."""
    (lead,) = Ratings([(0, 1)], np.repeat([[1.0, 0.0]], [96, 4], axis=1), 2).intervals([(0, 1)])
    drop = stats.t.ppf(0.975, 100) ** 2 / 2 * 100 / 101

    def excess(elo):
        return stats.binom.logpmf(96, 100, 1 / (1 + 10 ** (-elo / 400))) - stats.binom.logpmf(96, 100, 0.96) + drop

    assert lead.low == pytest.approx(optimize.brentq(excess, 0, 550), abs=1)
    assert lead.high == pytest.approx(optimize.brentq(excess, 555, 2000), abs=1)


def test_an_unbeaten_agent_has_a_finite_rating_and_no_upper_bound():
    leads = [Ratings([(0, 1)], np.ones((1, deals)), 2).intervals([(0, 1)])[0] for deals in (1, 50, 500_000)]
    assert [lead.value for lead in leads] == pytest.approx(ELO * np.log([3, 101, 1_000_001]))
    assert all(lead.open_high and lead.high == lead.value + OPEN_REACH for lead in leads)
    assert leads[0].low < 0 < 400 < leads[1].low < leads[2].low
    assert not leads[1].open_low


def test_an_agent_that_never_won_leaves_the_leads_among_the_others_bounded():
    scores = np.array([[1, 0.5, 0.5, 0] * 10, [1] * 40, [1] * 40])
    top, last, lead = Ratings([(0, 1), (0, 2), (1, 2)], scores, 2).intervals([(0, None), (2, None), (0, 1)])
    assert (top.open_low, top.open_high, last.open_low, last.open_high) == (False, True, True, False)
    assert -100 < lead.low < 0 < lead.high < 100


def test_fitting_the_weights_of_luck_adds_no_bias():
    """Skewed luck and a score that is not linear in it: weights fitted on the deal itself are biased here."""
    random, ours, naive = np.random.default_rng(0), [], []
    for _ in range(1500):
        luck = random.exponential(0.2, (10, 1, 1)) - 0.2
        scores = 10 * luck[..., 0] ** 2  # with a mean of 0.4
        ours.append(without_luck(scores, luck).mean())
        naive.append(np.polyfit(luck.ravel(), scores.ravel(), 1)[1])
    assert stats.ttest_1samp(ours, 0.4).pvalue > 0.01
    assert stats.ttest_1samp(naive, 0.4).pvalue < 1e-9


def test_a_few_leads_that_agree_get_the_interval_of_as_few_scores():
    low, high = interval(np.full(5, 0.5))
    assert interval(np.zeros(5), lowest=-1) == pytest.approx((2 * low - 1, 2 * high - 1))
    assert high - low > 0.4
