"""`review`, of players whose level or whose mistakes are known."""

import functools

import numpy as np
import pytest

from marbles_envs import InputError, load_rules
from marbles_envs.position.turns import legal_parts
from marbles_envs.record import Record, read_records
from marbles_training import match, review


@pytest.fixture(scope="module")
def games_of(tmp_path_factory):
    @functools.cache
    def play(agent, rules="tock", games=2):
        path = tmp_path_factory.mktemp("records") / "games.jsonl"
        match(f"{agent}+expert", "expert", rules, games, records=path)
        return path

    return play


@pytest.mark.parametrize(("level", "rules"), [(2, "dog"), (4, "jokers"), (6, "tock")])
def test_twenty_games_name_the_level_to_within_one(games_of, level, rules):
    result = review(games_of(f"level:{level}", rules, 20), f"level:{level}", budget=8)
    assert abs(result.level - level) <= 1
    assert result.level_low <= level <= result.level_high


def test_the_losses_by_card_and_by_kind_add_up_and_the_cores_change_nothing(games_of):
    path = games_of("random", "french-tock")
    result = review(path, "Random", budget=8)
    own = [turn for record in read_records(path) for turn in record.turns if record.agents[turn.seat] == "random"]
    assert (result.player, result.games, result.turns) == ("random", 2, len(own))
    assert result.by_kind["give"]["turns"] == sum(turn.kind == "give" for turn in own)
    assert result.by_card["7"]["turns"] == sum(turn.card == "7" for turn in own)
    for rows in (result.by_card.values(), result.by_kind.values()):
        lost = sum(row["turns"] * row["loss_per_turn"] for row in rows)
        assert lost == pytest.approx(result.turns * result.loss_per_turn)
    assert review(path, "random", budget=8, threads=3) == result


def one_turn(card, hidden=("9", "9", "9"), name="Ann"):
    """Seat 0 wins with its 2. After any other card, seat 1 may win first."""
    home = ["home2", "home3", "home4"]
    marbles = [[53, *home], [11, *home], ["home1", *home], ["home1", *home]]
    position = {"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["2", "4"], *([one] for one in hidden)]}
    record = Record("tock", 0, [name, "b", "c", "d"], position)
    record.step(next(part.action for part in legal_parts(record.games) if part.card == card))
    return record


def test_a_missed_win_is_the_costliest_turn_and_is_laid_to_its_card():
    result = review([one_turn("2"), one_turn("4")], "ann")
    assert result.by_card["2"]["loss_per_turn"] == 0 < result.by_card["2"]["loss_per_turn_high"]
    assert result.by_card["4"]["share"] == result.by_kind["backward"]["share"] == 1
    (shown,) = result.costliest
    assert (shown["title"], shown["better"]["card"], shown["worse"]["card"]) == ("record 2, turn 1", "2", "4")
    assert shown["reason"] == "misses a move that wins the game"


def test_a_loss_owes_nothing_to_the_hidden_cards():
    losses = [review(one_turn("4", hidden), "Ann").loss_per_turn for hidden in (["2", "9", "9"], ["9", "9", "2"])]
    assert losses[0] == losses[1] > 0


def test_games_under_several_rules_add_up_and_those_left_out_are_counted(games_of):
    path = games_of("random", load_rules("jokers", marbles=1))
    result = review([path, path.parent, one_turn("4", name="random"), one_turn("4")], "random", budget=8)
    assert (result.games, result.left_out) == (3, {"given twice": 2, "without the player": 1})
    assert np.isfinite(result.loss_per_turn)


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        (None, 'Choose one with --player, such as "Ann", "b"'),
        ("Anne", 'Did you mean "Ann"'),
        ("b", "never had a choice"),
    ],
)
def test_a_player_who_cannot_be_reviewed_is_refused(player, cause):
    with pytest.raises(InputError, match=cause):
        review(one_turn("4"), player)
