import numpy as np
import pytest
from scipy import stats

from marbles_agents.agent import ValuedAgent
from marbles_envs import load_rules
from marbles_envs.games import Games
from marbles_envs.layout import layout_for
from marbles_envs.rules import GAMES
from marbles_training.arena import luck, match
from marbles_training.arena.batches import batches, play_batch
from marbles_training.arena.sides import Loaded, read_side


class Superstitious(ValuedAgent):
    """A baseline that is badly wrong: it believes in low cards, and in nothing else."""

    def choose(self, observations, masks):
        return masks.argmax(axis=1)

    def win_chances(self, observations):
        own = np.minimum(layout_for(self.rules).fields(observations)["hand"][:, :5].sum(axis=1) / 4, 1)
        return np.column_stack([own, *[(1 - own) / (self.rules.teams - 1)] * (self.rules.teams - 1)])

    def action_chances(self, observations):
        raise NotImplementedError


@pytest.mark.parametrize(
    "rules",
    [
        {"preset": "tock", "marbles": 1},
        {"preset": "jokers", "players": 3, "teams": 3, "marbles": 2, "forget_draw": 0.02, "max_turns": 130},
    ],
)
def test_luck_has_a_mean_of_zero_however_poor_the_baseline(rules):
    rules = load_rules(rules)
    sides = read_side("greedy", rules), read_side("random", rules)
    work = batches(rules, *sides, 0, 500, baseline=Loaded(Superstitious("superstitious", rules)))
    terms = np.concatenate([play_batch(batch).luck for batch in work])
    assert terms.std() > 0.1
    for seat_or_mean in (terms[:, 0], terms.mean(axis=1)):
        assert stats.ttest_1samp(seat_or_mean, 0).pvalue.min() > 0.001


def test_another_shuffle_leaves_the_cards_of_the_last_one_on_top():
    games = Games.new(load_rules("jokers"), range(20))
    size, before = games.state["stock_size"][0], games.state["stock"].copy()
    luck._shuffle_again(games, games.everyone, np.random.default_rng(0))
    after = games.state["stock"]
    assert np.array_equal(after[:, size - 3 :], before[:, size - 3 :])
    assert np.array_equal(np.sort(after[:, :size]), np.sort(before[:, :size]))
    assert (after[:, size - 4] != before[:, size - 4]).any()


@pytest.mark.parametrize("rules", ["tock", "jokers"])
def test_the_baseline_changes_no_game_and_halves_the_variance(rules):
    plain = match("greedy", "greedy+random", {"preset": rules, "marbles": 2}, 300)
    result = match("greedy", "greedy+random", {"preset": rules, "marbles": 2}, 300, luck="expert")
    assert np.array_equal(result.by_game()["turns"], plain.by_game()["turns"])
    assert (result.win_rate, result.low, result.high) == (plain.win_rate, plain.low, plain.high)
    result = match("expert", "greedy", {"preset": rules, "marbles": 2}, 300, luck="expert")
    games = result.by_game()
    assert 2 * games["adjusted_score"].reshape(-1, 2).mean(axis=1).var() < games["score"].var() / 2
    assert result.low < result.adjusted_win_rate < result.high
    assert result.adjusted_high - result.adjusted_low < result.high - result.low


@pytest.mark.parametrize("rules", GAMES)
def test_the_default_baseline_serves_every_game(rules):
    assert match("greedy", "random", {"preset": rules, "max_turns": 12}, 2, luck=True).baseline == "master"


def test_a_single_deal_has_an_adjusted_estimate():
    result = match("expert", "greedy", {"preset": "tock", "max_turns": 3}, 2, luck="expert")
    assert (result.adjusted_low, result.adjusted_high) == (0, 1)
    assert np.isfinite(result.adjusted_win_rate)
