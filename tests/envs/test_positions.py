"""Typed positions: filled in where they are short, refused where they are impossible."""

import json
import random
from collections import Counter

import pytest
from generated import moments, mutate, random_actions, some_position, some_rules

from marbles_envs import InputError
from marbles_envs.position import KEYS, read_position, write_position

TOCK = {
    "rules": "tock",
    "to_move": 0,
    "marbles": [[3, "centre", "home4", "base"], ["base", "base", "base", 20], [30, 31, "base", "base"], ["base"] * 4],
    "hands": [["7", "K"], None, None, None],
}
JOKERS = {
    "rules": {"preset": "jokers", "players": 2, "marbles": 2},
    "to_move": 0,
    "marbles": [[3, 6], [20, "base"]],
    "hands": [["7", "K"], None],
}


def filled(position, seed=0):
    return write_position(read_position(position, seed=seed))


def sizes(position):
    return [len(hand) for hand in position["hands"]]


def test_what_a_person_types_means_the_obvious_thing():
    typed = {
        " Rules": "TOCK ",
        "To-Move": "0",
        "marbles": [["Base", "HOME 4", "center", "3"], ["base", " 20 ", "base", "\uff42ase"], *TOCK["marbles"][2:]],
        "HANDS": [["king", 7], None, None, None],
        "stock": None,
    }
    assert filled(typed) == filled(TOCK)


def test_what_is_left_out_comes_from_the_seed():
    position = filled(TOCK, seed=1)
    assert (sizes(position), len(position["stock"]), len(position["played"])) == ([2] * 4, 36, 12)
    assert (position["hands"][0], position["dealer"], position["turn"]) == (["7", "K"], 3, 0)
    assert position == filled(TOCK, seed=1) != filled(TOCK, seed=2)


@pytest.mark.parametrize(
    ("position", "hands", "stock", "played"),
    [
        (TOCK | {"dealer": 1}, [2, 2, 1, 1], 36, 14),  # seats 2 and 3 have already played in this lap
        (TOCK | {"hands": [None, 0, "3", None]}, [5, 0, 3, 5], 36, 7),
        (TOCK | {"passed": [2]}, [2, 2, 0, 2], 36, 14),
        (TOCK | {"stock": [], "hands": [None] * 4}, [4] * 4, 0, 40),
        (TOCK | {"played": ["2", "3", "4", "5", "6", "8", "9", "10"] * 4}, [2] * 4, 16, 32),
        (TOCK | {"seven": {"steps_left": 2}}, [2, 3, 3, 3], 36, 9),
        (JOKERS | {"hands": [None, None]}, [6, 5], 97, 0),
        (JOKERS | {"hands": [None, None], "undrawn": True}, [5, 5], 98, 0),
        (JOKERS | {"hands": [None, None], "seven": {"steps_left": 2, "barred": [0, 6]}}, [5, 5], 97, 1),
        (JOKERS | {"stock": ["A"]}, [2, 5], 1, 100),
    ],
)
def test_unknown_hands_and_piles_get_their_usual_sizes(position, hands, stock, played):
    full = filled(position)
    assert (sizes(full), len(full["stock"]), len(full["played"])) == (hands, stock, played)


def with_marbles(seat, holes):
    return TOCK | {"marbles": [holes if other == seat else own for other, own in enumerate(TOCK["marbles"])]}


HOME = ["home1", "home2", "home3", "home4"]


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ([], "a position is an object"),
        (TOCK | {"hand": []}, 'unknown key "hand". Did you mean "hands"'),
        (TOCK | {"To_Move": 1}, '"to_move" is given twice'),
        (TOCK | {"marbles": None}, '"marbles" is missing'),
        (TOCK | {"format_version": 2}, "Upgrade"),
        (TOCK | {"rules": "tok"}, 'rules: .*Did you mean "tock"'),
        (TOCK | {"to_move": 4}, "to_move must"),
        (TOCK | {"dealer": -1}, "dealer must"),
        (TOCK | {"turn": 0.5}, "turn must"),
        (with_marbles(3, [3, 4, 5, 6]), "marbles: two marbles are in hole 3"),
        (with_marbles(3, ["home1", "home1", 5, 6]), "marbles: two marbles are in hole home1"),
        (with_marbles(3, ["centre", 4, 5, 6]), "marbles: two marbles are in hole centre"),
        (with_marbles(3, [56, 4, 5, 6]), "marbles: seat 3: .* 0 to 55"),
        (with_marbles(3, [True, 4, 5, 6]), "marbles: seat 3: "),
        (with_marbles(3, ["home5", 4, 5, 6]), "marbles: seat 3: a home ends at home4"),
        (with_marbles(3, [4, 5, 6]), "marbles: seat 3: there must be 4"),
        (TOCK | {"marbles": [HOME] * 4}, "marbles: two teams"),
        (JOKERS | {"marbles": [[3, "centre"], [1, 2]]}, "marbles: seat 0: this board has no centre"),
        (TOCK | {"hands": [["K"] * 4, ["K"], None, None]}, 'hands: seat 1: one "K" too many'),
        (TOCK | {"hands": [["11"], None, None, None]}, 'hands: seat 0: unknown card "11"'),
        (TOCK | {"hands": [[], None, None, None]}, "hands: seat 0 is to move"),
        (TOCK | {"hands": [None, 6, None, None]}, "hands: seat 1: "),
        (TOCK | {"hands": [5, 5, 5, 5], "stock": []}, "hands: this round dealt 4"),
        (JOKERS | {"hands": [6, 6]}, "hands: seat 1: "),
        (JOKERS | {"hands": [6, 5], "undrawn": True}, "hands: seat 0: "),
        (TOCK | {"played": ["K"] * 4}, 'played: one "K" too many'),
        (TOCK | {"stock": ["2"]}, "stock: it holds 1 cards"),
        (JOKERS | {"stock": [], "played": []}, "stock: .* missing"),
        (TOCK | {"passed": [0]}, "passed: seat 0 has folded"),
        (TOCK | {"passed": [1], "hands": [2, 2, 2, 2]}, "passed: seat 1 has folded"),
        (TOCK | {"undrawn": True}, "undrawn: "),
        (TOCK | {"seven": {"steps_left": 7}}, "seven: steps_left"),
        (TOCK | {"seven": {"steps_left": 1}, "turn": 4000}, "seven: the game is over"),
        (TOCK | {"seven": {"steps_left": 1}, "hands": [["7"] * 4, 0, 0, 0]}, 'seven: one "7" too many'),
        (TOCK | {"seven": {"steps_left": 1, "barred": [1, 20]}}, "seven: barred: "),
        (TOCK | {"seven": {"steps_left": 1, "barred": [0, "base"]}}, "seven: barred: "),
        (TOCK | {"to_move": 1, "seven": {"steps_left": 1, "centre_locked": True}}, "seven: centre_locked"),
        (TOCK | {"to_move": 3, "seven": {"steps_left": 1}}, "seven: this 7 cannot be finished"),
        (JOKERS | {"seven": {"steps_left": 1}}, 'seven: "barred" is missing'),
    ],
)
def test_an_impossible_position_is_refused_with_the_key_at_fault(position, message):
    with pytest.raises(InputError, match=message):
        read_position(position)


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_every_position_that_is_written_loads_as_it_was(game):
    endings = set()
    for _, games in moments(game, range(200, 230), 40):
        position = write_position(games)
        restored = read_position(json.loads(json.dumps(position)))
        assert write_position(restored) == position
        assert (restored.over, restored.winner) == (games.over, games.winner)
        endings.add((games.over[0], games.winner[0] >= 0))
    assert endings == {(False, False), (True, False), (True, True)}


def cards_in(position):
    picked = filter(None, position["gave"]) if position.get("giving") else ()
    return Counter(
        card for pile in (*position["hands"], position["stock"], position["played"], picked) for card in pile
    )


def assert_plays_on_soundly(rng, games, decisions):
    """Kernels check no bounds, so whatever the reader lets through must keep every count in range."""
    cards = cards_in(write_position(games))
    for _ in range(decisions):
        if not games.over[0]:
            games.step(random_actions(rng, games))
        assert games.state["stock_size"][0] >= 0
        assert 0 <= games.state["hands"].min() <= games.state["hand_sizes"].max() <= 7
    assert cards_in(filled(write_position(games))) == cards


def test_play_goes_on_from_an_empty_stock():
    for position in (TOCK, JOKERS, JOKERS | {"undrawn": True}):
        assert_plays_on_soundly(random.Random(0), read_position(position | {"stock": []}), 40)


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_a_mangled_position_is_refused_in_a_line_or_plays_on_soundly(game):
    accepted = 0
    for rng, games in moments(game, range(50), 16):
        typed = some_position(rng, some_rules(rng, game)) if rng.random() < 0.3 else write_position(games)
        position = dict.fromkeys(KEYS) | typed
        for _ in range(rng.randint(1, 3)):
            mutate(rng, position)
        try:
            loaded = read_position(position)
        except InputError as error:
            message = str(error)
        else:
            accepted, message = accepted + 1, ""
            assert_plays_on_soundly(rng, loaded, 25)
        assert message.isprintable()
        assert len(message) < 400
    assert 50 < accepted < 500
