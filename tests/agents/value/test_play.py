"""The master's compiled play, under generated rules, against a plain twin and against a search of whole turns."""

import pickle
import random

import numpy as np
import pytest
import reference
from generated import some_rules
from plain_inputs import spot_of
from twin import VERSIONS, Twin, games_at, log_odds, mid_game, random_master, random_weights, varied_games

from marbles_agents.shipped.masters import load_shipped_master
from marbles_agents.value.agent import Master
from marbles_agents.value.features import GROUPS, ROWS
from marbles_agents.value.move_inputs import move_inputs
from marbles_agents.value.network import CEILING, LARGEST_FAN_IN, LARGEST_WEIGHT
from marbles_agents.value.weights import SECOND, Weights
from marbles_envs import CARDS, InputError, load_rules
from marbles_envs.position.turns import legal_parts

SUREST, WINNING = 25, 26  # the network's own log odds are squeezed in between these, and only a win has more


def assert_judges_as(twin, master, observations):
    """Returns how many moves were compared."""
    moves = move_inputs(observations, master.rules, master.weights.groups)
    assert moves.inputs.max(initial=0) < ROWS
    expected = log_odds(twin.logits(moves.inputs, master.rules.teams))
    found = master.log_odds(observations)[moves.owners, moves.actions]
    assert np.array_equal(found > WINNING, moves.wins)
    np.testing.assert_allclose(*(np.minimum(one[~moves.wins], SUREST) for one in (found, expected)), atol=1e-3)
    return len(found)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_summing_only_the_changed_inputs_gives_what_the_twin_makes_of_them_all(game, version):
    compared = 0
    for first, width in enumerate([64, 128, 448]):  # rows are summed in runs of one, two and four blocks
        weights = random_weights(first, width, version=VERSIONS[version])
        twin = Twin(weights)
        for seed in range(first, 25, 3):
            for games in varied_games(game, seed):
                compared += assert_judges_as(twin, Master("", games.rules, weights), games.observe()[0])
    assert compared > 3000


def largest_weights(width):
    """As large as may be loaded. Some units have one sign throughout, so that nothing in their sums cancels."""
    rng, weights = np.random.default_rng(0), Weights.zeros(SECOND, tuple(GROUPS), width)
    weights.embedding[:] = LARGEST_WEIGHT
    weights.embedding[:, -8:] = rng.choice([-LARGEST_WEIGHT, LARGEST_WEIGHT], (ROWS, 8))
    weights.embedding[:, -1] = -LARGEST_WEIGHT
    hidden = rng.choice([-1, 1], (SECOND.head, width)) * (LARGEST_FAN_IN // width)
    hidden[:4] = 0
    hidden[:4, :8] = np.c_[[2**15 - 1, -(2**15)] * 2]
    hidden[:4, 8] = np.sign(hidden[:4, 0]) * (LARGEST_FAN_IN - np.abs(hidden[:4]).sum(axis=1))
    layers = weights.layers()
    layers["hidden"][...] = hidden.reshape(layers["hidden"].shape)
    layers["out"][...] = rng.normal(0, 1e-4, layers["out"].shape)
    return Weights.from_tensors(weights.tensors())


@pytest.mark.parametrize("width", [64, 512])
def test_the_largest_weights_of_version_2_overflow_nowhere_in_the_thickest_crowd(width):
    cards = {"A": ["out", 1, 11, -9], "K": ["sweep 20", 20, "swap"]}
    rules = load_rules("dog", players=8, marbles=5, guard="none", deals=[7], cards=cards)
    hands = [["A", "2", "4", "7", "8", "Q", "K"], *[None] * 7]
    crowds = [np.arange(first, first + 40).reshape(5, 8).T % rules.track for first in (5, 100)]
    position = {"rules": rules.spelling(), "to_move": 0, "hands": hands}
    observations = games_at([position | {"marbles": crowd.tolist()} for crowd in crowds]).observe()[0][: 512 // width]
    weights = largest_weights(width)
    twin = Twin(weights)
    assert assert_judges_as(twin, Master("", rules, weights), observations) > 150
    assert twin.sums.max() * SECOND.scale > 20 * 2**15
    assert (twin.first[:, :9] * SECOND.scale == CEILING).all()  # so the head's sums were as large as they can be


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_a_seat_that_is_not_to_move_gets_chances_too_and_no_action(game, version):
    weights = random_weights(0, version=VERSIONS[version])
    for games in varied_games(game, 3):
        master = Master("", games.rules, weights)
        observations, masks = games.observe(seats=(games.to_move + 1) % games.rules.players)
        moves = move_inputs(observations, games.rules, weights.groups)
        expected = Twin(weights).outputs(moves.inputs)[:, : games.rules.teams].softmax(1).detach().numpy()
        assert master.win_chances(observations) == pytest.approx(expected, abs=1e-4)
        assert not master.action_chances(observations).any()
        assert (master.choose(observations, masks) == -1).all()


def nearly_won(rng, rules):
    """Seat 0's team has up to three marbles a few steps from home, or in the centre, or where a bump can fetch them."""
    team = reference.team_from(rules, 0)
    marbles = [["base"] * rules.marbles for _ in range(rules.players)]
    outside = [rng.choice(team) for _ in range(rng.choice([1, 2, 2, 3]))]
    taken = []
    for colour in team:
        marbles[colour] = [f"home{rules.marbles - slot}" for slot in range(rules.marbles)]
        for slot in range(max(rules.marbles - outside.count(colour), 0), rules.marbles):
            holes = [(reference.entrance(rules, colour) - back) % rules.track for back in (0, 0, 1, 1, 2, 3)]
            holes += ["centre"] * 2 * rules.centre
            if rules.partner_hit == "entrance":
                holes += [reference.entrance(rules, other) for other in team if other != colour] * 4
            marbles[colour][slot] = rng.choice([hole for hole in holes if hole not in taken] or ["base"])
            taken.append(marbles[colour][slot])
    sevens = [card for card, powers in zip(CARDS, rules.powers, strict=True) if {"steps", "split"} & set(powers)]
    hand = {rng.choice(CARDS[:-1]), *[card for card in sevens[-1:] if card != "Joker" or rules.jokers]}
    hands = [sorted(hand)[: max(rules.deals, default=5)], *[None] * (rules.players - 1)]
    return {"rules": rules.spelling(), "to_move": 0, "marbles": marbles, "hands": hands}


def steps_to_win(rules, position):
    """With no short cut."""
    spots = [spot_of(rules, c, hole) for c in reference.team_from(rules, 0) for hole in position["marbles"][c]]
    return sum(rules.track + 1 + index % rules.marbles - spot for index, spot in enumerate(spots))


def winning_actions(games, known):
    """By trying every way to finish the turn. `known` has the answers for the boards that were met before."""
    winning = set()
    for part in legal_parts(games):
        board = part.after
        key = tuple(board[name].tobytes() for name in board.dtype.names)
        if key not in known:
            known[key] = board["at_home"][: games.rules.players : games.rules.teams].min() == games.rules.marbles
            if board["steps_left"]:
                after = games.take([0])
                after.step([part.action])
                known[key] = bool(winning_actions(after, known))
        winning |= {part.action} if known[key] else set()
    return winning


NEARLY_WON = {
    "steps": "tock",
    "split and a short win": "jokers",
    "split": "keezen",
    "a wild card": "dog",
    "the centre": {"preset": "tock", "section": 10, "entrance": 1, "corner": 8, "marbles": 2, "short_win": True},
    "bumps": {"preset": "jokers", "players": 6, "marbles": 2, "help_partner": "seven"},
    "any rules": None,
}


@pytest.mark.parametrize("kind", NEARLY_WON)
def test_every_master_takes_a_win_that_its_turn_offers(kind):
    networks = [random_weights(5, version=version) for version in VERSIONS.values()]
    networks.append(load_shipped_master("master-1", load_rules("tock")).weights)
    in_parts = 0
    for seed in range(30):
        rng = random.Random(seed)
        rules = load_rules(NEARLY_WON[kind] or some_rules(rng, "family"))
        positions = [nearly_won(rng, rules) for _ in range(20 if seed % 2 else 1)]  # without short_win, only 7 will do
        position = min(positions, key=lambda one: abs(steps_to_win(rules, one) - 7))
        games = games_at([position])
        board = reference.board_from(rules, position["marbles"], [])
        winning = winning_actions(games, {})
        if not games.state["board"]["fresh"][0]:
            turns = reference.legal_turns(rules, board, 0, position["hands"][0])
            assert bool(winning) == any(reference.has_won(rules, end[0], 0) for _, _, end in turns), position
        moves = move_inputs(games.observe()[0], rules)
        assert set(moves.actions[moves.wins]) == winning, position
        for weights in networks if winning else ():
            master, played, parts = Master("", rules, weights), games.take([0]), 0
            while parts == 0 or played.state["board"]["steps_left"][0]:
                played.step(master.choose(*played.observe()))
                parts += 1
            assert played.winner[0] == 0, position
        in_parts += any(part.after["steps_left"] for part in legal_parts(games) if part.action in winning)
    assert in_parts >= 3


def test_it_plays_its_best_move_among_those_that_the_mask_allows():
    master = random_master(load_rules("jokers"))
    observations, masks = mid_game("jokers")
    order = np.argsort(-master.log_odds(observations), axis=1, kind="stable")
    best = master.act_batch(observations, masks)
    scores, rows = master.log_odds(observations), np.flatnonzero(masks.sum(axis=1) > 1)
    assert (scores[np.arange(len(best)), best] == scores.max(axis=1)).all()
    masks[rows, best[rows]] = 0
    second = master.act_batch(observations, masks)
    assert (scores[rows, second[rows]] == scores[rows, order[rows, 1]]).all()
    assert pickle.loads(pickle.dumps(master)).act_batch(observations, masks).tolist() == second.tolist()


def test_it_refuses_an_observation_from_other_rules_and_a_mask_that_offers_too_much():
    master = random_master(load_rules("tock"))
    observations, masks = mid_game("tock")
    for given in (mid_game({"preset": "tock", "section": 16}), (observations, np.ones_like(masks))):
        with pytest.raises(InputError, match="does not come from"):
            master.act_batch(*given)
