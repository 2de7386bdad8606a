"""An observation holds what that player may know, and nothing else."""

import random
from collections import Counter

import numpy as np
import pytest
import reference
from generated import moments

import marbles_envs
from marbles_envs import CARDS, InputError, Layout
from marbles_envs.engine.structs import OBSERVATION_FIELDS
from marbles_envs.games import Games
from marbles_envs.position import write_position

GAMES = pytest.mark.parametrize("game", ["tock", "jokers", "family"])


def sees(rules, seat, other):
    return seat == other or (rules.open_hands and seat % rules.teams == other % rules.teams)


def with_hidden_cards_shuffled(rng, rules, position, seat):
    piles = [hand for other, hand in enumerate(position["hands"]) if not sees(rules, seat, other)]
    pool = [card for pile in (*piles, position["stock"]) for card in pile]
    gave = list(position.get("gave", ()))
    known = (seat,) if position.get("giving") else (seat, (seat - rules.teams) % rules.players)
    secrets = [giver for giver, card in enumerate(gave) if card and giver not in known]
    pool += [gave[giver] for giver in secrets if position["giving"]]
    rng.shuffle(pool)
    for giver in secrets:
        gave[giver] = pool.pop() if position["giving"] else rng.choice(CARDS[:13])
    position = position | ({"gave": gave} if gave else {})
    hands = [h if sees(rules, seat, other) else [pool.pop() for _ in h] for other, h in enumerate(position["hands"])]
    return position | {"hands": hands, "stock": pool}


@GAMES
def test_shuffling_the_cards_that_a_player_cannot_see_changes_nothing_for_it(game):
    states_that_differ, env = 0, None
    for rng, games in moments(game, range(30), 12):
        rules, position = games.rules, write_position(games)
        env = env if env and env.rules == rules else marbles_envs.env(rules)
        seat = rng.choice([position["to_move"], rng.randrange(rules.players)])
        env.reset(rng.randrange(999), {"position": with_hidden_cards_shuffled(rng, rules, position, seat)})
        seen, (views, masks) = env.observe(f"player_{seat}"), games.observe(seats=seat)
        assert np.array_equal(seen["observation"], views[0])
        assert np.array_equal(seen["action_mask"], masks[0])
        assert masks.any() == (seat == position["to_move"] and not games.over[0])
        assert env.infos[f"player_{seat}"] == {}
        assert env.observation_space(f"player_{seat}").contains(seen)
        assert env.state_space.contains(env.state())
        states_that_differ += not np.array_equal(env.state(), games.all_hands_state()[0])
    assert states_that_differ > 200


def counts(cards):
    return np.array([Counter(cards)[card] for card in CARDS])


def progress(rules, colour, hole):
    if isinstance(hole, int):
        return (hole - reference.entrance(rules, colour) - 1) % rules.track + 1
    if reference.is_home(hole):
        return rules.track + int(hole[4:])
    return 0 if hole == "base" else rules.track + rules.marbles + 1


def fields_as_documented(rules, position, seat):
    """The table in docs/encoding.md, worked out from a position."""
    seats = [(seat + places) % rules.players for places in range(rules.players)]
    hands, marbles, seven = position["hands"], position["marbles"], position.get("seven", {})
    spots = [sorted((progress(rules, s, hole) for hole in marbles[s]), reverse=True) for s in seats]
    hidden = position["stock"] + [card for s in seats if not sees(rules, seat, s) for card in hands[s]]
    gave = position.get("gave", [None] * rules.players)
    hidden += [card for card in gave if card and position["giving"]]
    pack = np.maximum([rules.copies] * 13 + [rules.jokers], 1)
    barred = 0
    if seven.get("barred"):
        places = seats.index(seven["barred"][0])
        barred = 1 + places * rules.marbles + spots[places].index(progress(rules, *seven["barred"]))
    stocks = [sum(rules.pack) - rules.players * dealt for dealt in np.cumsum(rules.deals)]
    return {
        "marbles": np.array(spots) / (rules.track + rules.marbles + 1),
        "in_base": [marbles[s].count("base") / rules.marbles for s in seats],
        "at_home": [sum(map(reference.is_home, marbles[s])) / rules.marbles for s in seats],
        "hand": counts(hands[seat]),
        "partner_hands": [counts(hands[s]) * rules.open_hands for s in seats[rules.teams :: rules.teams]],
        "unseen": counts(hidden) / pack,
        "hand_sizes": [len(hands[s]) / 7 for s in seats],
        "passed": [s in position["passed"] for s in seats],
        "to_move": [s == position["to_move"] for s in seats],
        "dealer": [s == position["dealer"] for s in seats],
        "round": (position["round"] if "round" in position else stocks.index(len(position["stock"]))) / len(stocks)
        if stocks
        else 0,
        "steps_left": seven.get("steps_left", 0) / 7,
        "barred": barred / (rules.players * rules.marbles),
        "centre_locked": seven.get("centre_locked", False),
        "fresh": [s in position.get("fresh", ()) for s in seats],
        "giving": position.get("giving"),
        "gave": counts([gave[seat]]),
        "got": counts([] if position.get("giving") else [gave[seat - rules.teams]]),
        "gift_held": seat in position.get("gifts_held", ()),
        "hands": [counts(hands[s]) for s in seats],
        "seat": np.arange(rules.players) == seat,
    }


@GAMES
def test_every_field_of_an_observation_and_a_state_is_as_documented(game):
    ever_set = set()
    for rng, games in moments(game, range(100, 160), 10):
        position, seat = write_position(games), rng.randrange(games.rules.players)
        for viewer, array in ((seat, games.observe(seats=seat)[0]), (position["to_move"], games.all_hands_state())):
            fields, expected = games.layout.fields(array[0]), fields_as_documented(games.rules, position, viewer)
            assert sum(values.size for values in fields.values()) == array.size
            for name, values in fields.items():
                assert np.abs(values.ravel() - np.ravel(expected[name]) * 1.0).max(initial=0) < 1e-6, (name, position)
                ever_set |= {name} if values.any() else set()
    family = {"fresh", "giving", "gave", "got", "gift_held"}
    unused = {"tock": family, "jokers": family | {"round", "centre_locked"}, "family": set()}[game]
    assert set(OBSERVATION_FIELDS) - ever_set == unused


@GAMES
def test_a_game_guessed_from_an_observation_gives_the_same_observation_and_mask(game):
    guesses_that_differ = 0
    for rng, games in moments(game, range(40), 40):
        if games.over[0]:
            continue
        seat = rng.choice([games.to_move[0], rng.randrange(games.rules.players)])
        views, masks = games.observe(seats=seat)
        guessed = Games.guessed(games.rules, views.repeat(2, axis=0), [1, 2])
        again, masks_again = guessed.observe(seats=0)
        assert (again == views).all()
        assert (masks_again == masks).all()
        assert (guessed.state["stock_size"] == games.state["stock_size"]).all()
        guesses_that_differ += not np.array_equal(*guessed.state["hands"])
    assert guesses_that_differ > 500


@pytest.mark.parametrize("rules", ["tock", "jokers-3v3", "dog"])
def test_an_array_that_is_no_observation_is_refused_or_gives_a_sound_game(rules):
    rng, real = random.Random(0), Games.new(marbles_envs.load_rules(rules), [0])
    refused = 0
    for _ in range(500):
        views = real.observe()[0]
        for _ in range(3):
            views[0, rng.randrange(views.size)] = rng.choice([np.nan, np.inf, -1, 0, 1, 9, 1e30, rng.random()])
        try:
            position = write_position(Games.guessed(real.rules, views, [0]))
        except InputError:
            refused += 1
            continue
        cards = sum(map(len, [*position["hands"], position["stock"], position["played"]]))
        picked = sum(map(bool, position["gave"])) if position.get("giving") else 0
        assert cards + picked == sum(real.rules.pack)
    assert 0 < refused < 500


def test_fields_are_views_on_any_leading_axes_and_refuse_other_sizes():
    layout = Layout("tock")
    batch = np.zeros((2, 3, layout.observation_size), np.float32)
    layout.fields(batch)["marbles"][1, 2, 0, 1] = 1
    assert np.argwhere(batch).tolist() == [[1, 2, 1]]
    with pytest.raises(InputError, match="an observation has"):
        layout.fields(np.zeros(5))
