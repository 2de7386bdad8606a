"""Dealing, folding, drawing and the stock, which no single position shows."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from generated import moments, random_actions

from marbles_envs import CARDS, Action, InputError, load_rules
from marbles_envs.games import Games
from marbles_envs.position import read_position, write_position

BASE = ["base"] * 4


def turns_of(rules, seed, count, **keywords):
    """The position as each turn begins, in random play."""
    rng, games = random.Random(seed), Games.new(rules, [seed], **keywords)
    for turn in range(count):
        if games.over[0]:
            return
        yield write_position(games)
        while games.state["turn"][0] == turn:
            games.step(random_actions(rng, games))


def sizes(position):
    return [len(hand) for hand in position["hands"]]


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_no_card_or_marble_is_ever_lost(game):
    for _, games in moments(game, range(24), 150):
        rules, position = games.rules, write_position(games)
        pack = Counter(dict.fromkeys(CARDS, rules.copies) | {"Joker": rules.jokers})
        piles = [*position["hands"], position["stock"], position["played"]]
        piles += [filter(None, position["gave"])] if position.get("giving") else []
        assert Counter(card for pile in piles for card in pile) == pack
        assert sizes(position) == games.state["hand_sizes"][0, : rules.players].tolist()
        holes = [(c if "home" in str(h) else None, h) for c, own in enumerate(position["marbles"]) for h in own]
        on_board = [hole for hole in holes if hole[1] != "base"]
        assert len(holes) == rules.players * rules.marbles
        assert len(set(on_board)) == len(on_board) == (games.state["board"]["colour_at"] >= 0).sum()


@pytest.mark.parametrize("deals", [[5, 5, 4], [7, 7], [1, 6, 7]])
def test_tock_deals_its_rounds_and_then_the_deal_moves_left(deals):
    rounds, stock = [], None
    for position in turns_of(load_rules("tock", deals=deals), 1, 200):
        if len(position["stock"]) != stock:
            stock = len(position["stock"])
            rounds.append((position["dealer"], position["to_move"], sizes(position), stock, position["passed"]))
    assert len(rounds) > 2 * len(deals)
    for number, seen in enumerate(rounds):
        lap, round_ = divmod(number, len(deals))
        dealer = (rounds[0][0] + lap) % 4
        assert seen == (dealer, (dealer + 1) % 4, [deals[round_]] * 4, 56 - 4 * sum(deals[: round_ + 1]), [])


@pytest.mark.parametrize("game", ["tock", "jokers"])
def test_the_first_dealer_and_the_shuffle_are_even(game):
    state = Games.new(load_rules(game), range(4000)).state
    assert np.abs(np.bincount(state["dealer"]) - 1000).max() < 120  # 4.4 standard deviations
    assert (state["to_move"] == (state["dealer"] + 1) % 4).all()
    shares = np.array([4] * 13 + [4 if game == "tock" else 2])
    expected = 4000 * shares / shares.sum()
    for depth in (0, 1, 20, 35):
        counts = np.bincount(state["stock"][:, depth], minlength=14)
        assert ((counts - expected) ** 2 / expected).sum() < 41  # chi-squared, 13 degrees of freedom, p = 0.0001


def test_a_fold_shows_the_whole_hand_and_skips_the_player_until_the_next_round():
    hands = [["2", "9"], ["A", "2"], ["K", "2"], ["A", "3"]]
    games, movers = read_position({"rules": "tock", "to_move": 0, "marbles": [BASE] * 4, "hands": hands}), []
    assert np.flatnonzero(games.observe()[1]).tolist() == [games.layout.number(Action("fold"))]
    games.step([games.layout.number(Action("fold"))])
    position = write_position(games)
    assert (position["hands"][0], position["played"][-2:], position["passed"]) == ([], ["2", "9"], [0])
    for _ in range(6):
        movers.append(games.to_move[0])
        games.step(random_actions(random.Random(0), games))
    assert movers == [1, 2, 3, 1, 2, 3]
    assert (sizes(write_position(games)), write_position(games)["passed"]) == ([5] * 4, [])


def test_a_discard_costs_one_card_and_shows_until_that_players_next_move():
    hands = [["2", "9"], ["A"]]
    position = {
        "rules": {"preset": "jokers", "players": 2},
        "to_move": 0,
        "marbles": [["base"] * 5] * 2,
        "hands": hands,
    }
    games = read_position(position | {"stock": ["2", "K", "3", "3", "3"]})
    games.step([games.layout.number(Action("discard", "9"))])
    games.step([games.layout.number(Action("move", "A", 4))])
    position = write_position(games)
    assert (position["hands"], position["played"][-2:], position["passed"]) == ([["2", "K"], ["2"]], ["9", "A"], [0])
    games.step([games.layout.number(Action("move", "K", 4))])
    assert write_position(games)["passed"] == []


@pytest.mark.parametrize("players", [2, 5, 8])
def test_jokers_draws_from_the_top_and_shuffles_the_played_cards_under_a_short_stock(players):
    positions = list(turns_of(load_rules("jokers", players=players, teams=players, decks=2), 2, 150))
    refills = 0
    for before, after in itertools.pairwise(positions):
        seat, (drawn, *rest) = after["to_move"], before["stock"]
        assert seat == (before["to_move"] + 1) % players
        assert sizes(after) == [5 + (other == seat) for other in range(players)]
        assert Counter(after["hands"][seat]) == Counter([*before["hands"][seat], drawn])
        assert after["stock"][: len(rest)] == rest
        assert (after["played"] == []) == (len(rest) < players)
        if len(rest) < players:
            refills += 1
            under = after["stock"][len(rest) :]
            assert len(under) == len(before["played"]) + 1
            assert under[:-1] != before["played"]
            assert under != sorted(under, key=CARDS.index)
    assert refills


def test_a_forgotten_draw_is_lost_for_good_but_an_empty_hand_always_draws():
    held = [sizes(p)[p["to_move"]] for p in turns_of(load_rules("jokers", forget_draw=1), 0, 32)]
    assert held == [size for size in (5, 4, 3, 2, 1, 1, 1, 1) for _ in range(4)]


def test_forget_draw_is_the_chance_of_forgetting_and_leaves_the_deal_alone():
    careless, careful = (Games.new(load_rules("jokers", forget_draw=p), range(4000)).state for p in (0.25, 0))
    forgot = careless["hand_sizes"].sum(axis=1) == 20
    assert abs(forgot.mean() - 0.25) < 0.03  # 4.4 standard deviations
    assert (careless["stock"] == careful["stock"]).all()


def test_a_player_who_draws_by_hand_gets_a_card_only_by_asking():
    rules = load_rules("jokers")
    by_hand, automatic = Games.new(rules, [3], draws_by_hand=range(4)), Games.new(rules, [3])
    assert sizes(write_position(by_hand)) == [5] * 4
    assert write_position(read_position(write_position(by_hand))) == write_position(by_hand)
    by_hand.draw(0)
    assert write_position(by_hand) == write_position(automatic)
    assert (by_hand.observe()[1] == automatic.observe()[1]).all()
    with pytest.raises(InputError, match="no card to draw"):
        by_hand.draw(0)
    held = [sizes(position)[0] for position in turns_of(rules, 3, 40, draws_by_hand=[0]) if position["to_move"] == 0]
    assert held == [5, 4, 3, 2, 1, 1, 1, 1, 1, 1]
