"""Dealing in rounds under any rules, and the exchange of cards."""

import random

import numpy as np
import pytest
from generated import random_actions

from marbles_envs import CARDS, Action, InputError, load_rules
from marbles_envs.games import Games, game_seeds
from marbles_envs.position import read_position, write_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.record import Record

BASES = [["base"] * 4] * 4
HANDS = [["A", "2"], ["3", "K"], ["5", "6"], ["8", "9"]]
GIVING = {"rules": "dog", "to_move": 0, "marbles": BASES, "hands": HANDS, "giving": True}


def give(games, *cards):
    for card in cards:
        games.step([games.layout.number(Action("give", card))])
    return games


@pytest.mark.parametrize(("preset", "moves_after"), [("dog", 1), ("keezen", 1), ("french-tock", 3)])
def test_rounds_repeat_and_the_played_cards_go_under_a_short_stock(preset, moves_after):
    rules = load_rules(preset)
    rng, games, deals = random.Random(0), Games.new(rules, [3]), []
    while len(deals) < 12:
        before = write_position(games)
        games.step(random_actions(rng, games))
        after = write_position(games)
        if sum(map(len, before["hands"])) < sum(map(len, after["hands"])) and not before.get("giving"):
            deals.append((len(after["hands"][0]), after["dealer"]))
            dealt = [card for hand in after["hands"] for card in hand]
            assert all(card in dealt for card in before["stock"][: len(dealt)])
            assert (after["played"] == []) == (len(before["stock"]) < len(dealt))
            assert (after["to_move"], after.get("giving", False)) == ((after["dealer"] + 1) % 4, rules.exchange)
    first = int(Games.new(rules, [3]).state["dealer"][0])
    assert deals == [(rules.deals[n % len(rules.deals)], (first + n // moves_after) % 4) for n in range(1, 13)]


def test_the_cards_change_hands_together_after_the_last_pick():
    games = give(read_position(GIVING), "A", "3", "5")
    position = write_position(games)
    assert (position["hands"], position["gave"]) == ([["2"], ["K"], ["6"], ["8", "9"]], ["A", "3", "5", None])
    assert [(turn.kind, turn.words()) for turn in whole_turns(games)] == [("give", "give 8"), ("give", "give 9")]
    position = write_position(give(games, "9"))
    assert position["hands"] == [["2", "5"], ["9", "K"], ["A", "6"], ["3", "8"]]
    assert (position["to_move"], position["turn"], position["giving"], position["round"]) == (0, 4, False, 4)


def test_among_three_partners_a_card_goes_to_the_next_on_the_left():
    hands = [[card] for card in CARDS[:6]]
    position = GIVING | {"rules": {"preset": "dog", "players": 6, "deals": [1]}, "marbles": BASES[:1] * 6}
    games = give(read_position(position | {"hands": hands}), *CARDS[:6])
    assert write_position(games)["hands"] == hands[-2:] + hands[:-2]


def test_a_pick_shows_to_its_receiver_only_after_the_last_and_never_to_the_others():
    for picks, knowing in (([], [0]), (["3", "5"], [0]), (["3", "5", "9"], [0, 2])):
        one, other = (give(read_position(GIVING), first, *picks) for first in ("A", "2"))
        views = [[np.hstack(games.observe(seats=seat)) for games in (one, other)] for seat in range(4)]
        assert [seat for seat, pair in enumerate(views) if not np.array_equal(*pair)] == knowing


def test_a_guessed_world_gives_the_partner_its_card_until_it_is_played():
    games = give(read_position(GIVING | {"hands": [["A", "K"], *HANDS[1:]]}), "A", "3", "5", "9")

    def partner_holds_an_ace():
        observations = games.observe(seats=0)[0].repeat(50, axis=0)
        return Games.guessed(games.rules, observations, game_seeds(0, 50)).state["hands"][:, 2, 0] > 0

    for _ in range(3):  # seats 0 and 1 bring a marble out, and then the partner does
        assert partner_holds_an_ace().all()
        games.step([games.moves(0)["action"][0]])
    assert not partner_holds_an_ace().all()
    assert games.layout.fields(games.observe(seats=0)[0][0])["gave"].argmax() == 0


def test_a_typed_exchange_is_filled_in():
    typed = GIVING | {"to_move": 3, "hands": [None, None, None, ["8", "9", "Q"]], "gave": [None, "ace", True, None]}
    position = write_position(read_position(typed))
    assert (position["dealer"], position["round"], position["gave"][1]) == (0, 3, "A")
    assert [len(hand) for hand in position["hands"]] == [3, 2, 2, 3]
    later = write_position(read_position(typed | {"giving": False, "to_move": 1, "hands": [2, 6, 6, 6]}))
    assert "A" in later["hands"][3]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rules": "keezen"}, "giving: this game has no exchange"),
        ({"gave": [None, "A", None, None]}, "gave: seats pick in turn"),
        ({"gave": ["A"]}, "gave: there must be an entry for each"),
        ({"hands": [["A"], 2, 2, 2]}, "hands: during the exchange"),
        ({"round": 0}, "this round dealt 6"),
        ({"round": 5}, "round must be a whole number from 0 to 4"),
        ({"fresh": [1]}, "fresh: seat 1 has no marble on its start"),
    ],
)
def test_an_impossible_exchange_is_refused_with_the_key_at_fault(changes, cause):
    with pytest.raises(InputError, match=cause):
        read_position(GIVING | changes)


@pytest.mark.parametrize("preset", ["keezen", "dog", "french-tock"])
def test_a_record_of_each_game_goes_there_and_back(preset):
    rng, record = random.Random(1), Record(load_rules(preset, marbles=2, max_turns=150), 5, list("abcd"))
    while not record.over:
        record.step(random_actions(rng, record.games)[0])
    again = Record.from_json(record.as_json())
    assert (write_position(again.games), again.text()) == (write_position(record.games), record.text())
