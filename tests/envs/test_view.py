"""A typed position as its mover knows it: nothing is made up in silence, and nothing hidden shows."""

import json
import random

import numpy as np
import pytest
from generated import mutate, random_actions, some_household

from marbles_envs import InputError, load_rules
from marbles_envs.position import write_position
from marbles_envs.position.seeing import FILLINGS
from marbles_envs.record import Record
from marbles_envs.view import read_view

BASE = ["base"] * 3
TOCK = {
    "rules": "tock",
    "to_move": 0,
    "marbles": [[3, *BASE], [20, *BASE], [30, *BASE], ["base", *BASE]],
    "hands": [["7", "K"], 2, 2, 2],
}
PILE = ["2", "3", "4"] * 4
SMALL_PACK = {"preset": "jokers", "copies": 3, "jokers": 0, "forget_draw": 0.05}


def decisions(rules, seed, actions, every):
    """A game at some of its decisions: the record, the whole position, and the mover's observation."""
    record, rng = Record(rules, seed, ["random"] * load_rules(rules).players), random.Random(seed)
    for number in range(actions):
        if record.over:
            return
        if number % every == 0:
            yield record, write_position(record.games), record.games.observe()[0]
        record.step(random_actions(rng, record.games)[0])


def shortest(position):
    """The keys that no history tells, with the mover's cards and those of a partner who shows them."""
    rules, mover = load_rules(position["rules"]), position["to_move"]
    shown = range(mover % rules.teams, rules.players, rules.teams) if rules.open_hands else [mover]
    hands = [hand if seat in shown else None for seat, hand in enumerate(position["hands"])]
    kept = position.keys() & {"rules", "to_move", "marbles", "seven", "giving"}
    kept |= {"dealer"} if position.get("giving") else set()  # who has picked, and so holds a card fewer
    return {key: position[key] for key in kept} | {"hands": hands}


@pytest.mark.parametrize("hand", [2, None])
def test_the_movers_cards_are_never_made_up(hand):
    with pytest.raises(InputError, match="seat 1 is to move, and its cards are not named"):
        read_view(TOCK | {"to_move": 1, "hands": [["7", "K"], hand, 2, 2]})


def test_a_finished_game_and_a_seven_from_the_last_card_need_no_names():
    assert read_view(TOCK | {"turn": 4000, "hands": [None] * 4}).game.over[0]
    assert read_view(TOCK | {"seven": {"steps_left": 2}, "hands": [0, 1, 1, 1]}).game.legal["count"][0]


@pytest.mark.parametrize(
    ("more", "assumed", "fillings"),
    [
        ({}, ["played", "dealer", "round"], FILLINGS),
        ({"played": PILE, "dealer": 3}, [], 1),
        ({"played": PILE[:5], "dealer": 3}, ["played"], FILLINGS),
        ({"played": PILE, "dealer": 3, "hands": [["7", "K"], None, 2, 2]}, ["hands", "passed"], 1),
        ({"played": PILE, "dealer": 3, "rules": {"preset": "tock", "open_hands": True}}, ["hands"], FILLINGS),
        ({"rules": "dog", "played": [], "dealer": 3, "round": 0}, ["gave"], 1),
        ({"rules": {"preset": "jokers", "marbles": 4}}, ["played", "passed"], 1),
    ],
)
def test_what_was_assumed_is_listed_and_a_doubt_gets_several_games(more, assumed, fillings):
    view = read_view(TOCK | more)
    assert (view.assumed, len(view.games)) == (assumed, fillings)


def test_hidden_hands_and_the_stock_change_nothing():
    named = TOCK | {"hands": [["7", "K"], ["A", "A"], ["A", "A"], ["K", "K"]]}
    stock = ["2", "3", "4", "5", "6", "8", "9", "10", "J"] * 4
    for position in (named, TOCK | {"stock": stock}):
        assert np.array_equal(read_view(position).games.state, read_view(TOCK).games.state)


@pytest.mark.parametrize("rules", ["tock", "dog", "keezen", "french-tock", SMALL_PACK, *range(12)], ids=str)
def test_a_whole_position_or_a_whole_history_gives_the_movers_own_observation(rules):
    rules = some_household(random.Random(rules)) if isinstance(rules, int) else rules
    for record, position, observation in decisions(rules, 1, 150, 7):
        whole = read_view(position)
        assert whole.assumed == []
        assert np.array_equal(whole.games.observe()[0], observation)
        events = record.events(position["to_move"])
        told = read_view(shortest(position), json.loads(json.dumps(events)))
        assert told.events == events
        assert set(told.assumed) <= ({"played", "fresh"} if "seven" in position else set())
        assert told.assumed or np.array_equal(told.games.observe()[0], observation)


def test_a_history_of_bare_cards_gives_the_pile_and_its_deals():
    *_, (record, _, _) = decisions("tock", 2, 80, 80)
    position = write_position(record.games)
    events = record.events(position["to_move"])
    view = read_view(shortest(position), [{key: one[key] for key in ("seat", "kind", "face_up")} for one in events])
    assert sorted(write_position(view.game)["played"]) == sorted(position["played"])
    assert [one.dealt for one in view.events] == [one.dealt for one in events] != [False] * len(events)


def test_the_end_of_a_history_gives_the_cards_that_it_names_and_the_rest_is_assumed():
    history = [{"seat": seat, "kind": "play", "card": "Q"} for seat in range(4)]
    view = read_view(TOCK, history)
    assert "played" in view.assumed
    assert all(write_position(view.games, game)["played"].count("Q") == 4 for game in range(FILLINGS))


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ([{"seat": 1, "kind": "discard", "card": "2"}] * 20_000, "20,000 entries, and there can be at most 4,000"),
        ([{"seat": 1, "kind": "discard", "card": "2"}] * 6, "event 5: seat 1 has more turns than a round has cards"),
        ([{"seat": 1, "kind": "discard", "card": "K"}] * 4, 'one "K" too many'),
        ("K", "must be a list"),
    ],
)
def test_an_impossible_history_is_refused(history, message):
    with pytest.raises(InputError, match=f"history: .*{message}"):
        read_view(TOCK, history)


def test_an_empty_history_does_not_make_a_later_round_the_first():
    position = TOCK | {"marbles": [["base"] * 4] * 4, "hands": [["7", "K", "K", "A", "A"], 5, 5, 5]}
    view = read_view(position | {"played": ["2", "3", "4", "5", "6"] * 4}, [])
    assert (view.game.state["round"][0], view.assumed) == (1, ["dealer"])


@pytest.mark.parametrize("rules", ["tock", "jokers", "dog"])
def test_a_mangled_request_is_refused_or_gives_games_with_a_move(rules):
    rng, outcomes = random.Random(0), set()
    for record, position, _ in decisions(rules, 3, 30, 1):
        for form in (position, shortest(position)) * 3:
            request = json.loads(json.dumps([form, record.events(position["to_move"])]))
            mutate(rng, rng.choice([part for part in request if part]))
            try:
                view = read_view(*request)
                outcomes.add(bool(view.games.legal["count"].all()) and len(view.events) == len(request[1]))
            except InputError:
                outcomes.add("refused")
    assert outcomes == {True, "refused"}
