"""The engine against the slow reference. Set MARBLES_TEST_POSITIONS for a longer run."""

import os
import random

import numpy as np
import pytest
import reference
from generated import random_actions, some_position, some_rules

from marbles_envs import CARDS, Layout, load_rules
from marbles_envs.engine.structs import MAX_MOVES
from marbles_envs.engine.tables import tables_for
from marbles_envs.position import read_position, write_position
from marbles_envs.position.holes import fresh_seats, marble_names
from marbles_envs.position.turns import whole_turns
from marbles_envs.rules.powers import POWERS

POSITIONS = int(os.environ.get("MARBLES_TEST_POSITIONS", 300))
GAMES = pytest.mark.parametrize("game", ["tock", "jokers", "family"])


def board_of(games, row=0):
    board = games.state["board"][row]
    return reference.board_from(games.rules, marble_names(games.rules, board), fresh_seats(board))


def turns_by_masks(games):
    """Follow every action that the masks offer, until the turn ends."""
    turn, labels, turns = games.state["turn"][0], [None], set()
    while len(games):
        masks = games.observe()[1]
        assert masks.any(axis=1).all(), "a dead end"
        assert games.legal["count"].max() < games.tables["most_moves"]
        assert (masks.sum(axis=1) == games.legal["count"]).all(), "two moves share an action number"
        rows, actions = np.nonzero(masks)
        games = games.take(rows)
        games.step(actions)
        meanings = {action: games.layout.action(action) for action in set(actions.tolist())}
        labels = [labels[row] or meanings[action] for row, action in zip(rows, actions.tolist(), strict=True)]
        boards = np.ascontiguousarray(games.state["board"])
        distinct = {(labels[row].kind, labels[row].card, board.tobytes()): row for row, board in enumerate(boards)}
        going_on = []
        for (kind, card, _), row in distinct.items():
            if games.state["turn"][row] == turn:
                going_on.append(row)
            else:
                outcome = reference.outcome(board_of(games, row))
                turns.add((kind if kind in ("fold", "discard") else "play", card, outcome))
        games, labels = games.take(np.array(going_on, int)), [labels[row] for row in going_on]
    return turns


def outcome_of(rules, turn):
    return reference.outcome(reference.board_from(rules, turn["marbles"], turn.get("fresh", ())))


def assert_agrees(position):
    games, seat = read_position(position), position["to_move"]
    expected = reference.legal_turns(games.rules, board_of(games), seat, position["hands"][seat])
    assert turns_by_masks(games) == expected, position
    listed = [(turn["kind"], turn["card"], outcome_of(games.rules, turn)) for turn in whole_turns(games).as_json()]
    assert (set(listed), len(listed)) == (expected, len(expected)), position
    return expected


def movable_by_steps(rules, position):
    colours = reference.controlled(rules, position["marbles"], position["to_move"], seven=True)
    holes = [hole for colour in colours for hole in position["marbles"][colour]]
    return sum(1 if isinstance(hole, int) else 2 * (hole == "centre") for hole in holes) * (rules.seven == "steps")


@GAMES
def test_masks_reach_exactly_the_legal_whole_turns(game):
    kinds = set()
    for seed in range(POSITIONS):
        rng = random.Random(seed)
        position = some_position(rng, rules := some_rules(rng, game))
        hand = position["hands"][position["to_move"]]
        if movable_by_steps(rules, position) > (4 if seed % 40 else 7):  # thousands of outcomes each, so take few
            hand[:] = [card for card in hand if "steps" not in reference.powers_of(rules, card)]
        if hand:
            kinds |= {(kind, card if kind == "play" else None) for kind, card, _ in assert_agrees(position)}
    stuck = {"tock": ["fold"], "jokers": ["discard"], "family": ["fold", "discard"]}[game]
    assert kinds == {("play", card) for card in CARDS} | {(kind, None) for kind in stuck}


def typed(rules, card, *marbles):
    """Seat 0 holds one card. Marbles that are left out are in base."""
    rules = load_rules(rules)
    colours = [*marbles, *[[]] * (rules.players - len(marbles))]
    full = [[*holes, *["base"] * (rules.marbles - len(holes))] for holes in colours]
    return {"rules": rules.spelling(), "to_move": 0, "marbles": full, "hands": [[card], *[None] * (rules.players - 1)]}


def outcomes(position):
    return {board for kind, _, (board, _) in assert_agrees(position) if kind == "play"}


def test_knocking_your_own_marble_with_your_partners_ends_the_help_within_a_7():
    position = typed({"preset": "tock", "marbles": 1, "centre": False}, "7", [31], [], [28])
    # Our only marble can be knocked by the last step alone, since nothing would be left for us to move.
    ends = {(board[0][0], board[2][0]) for board in outcomes(position)}
    assert ends == {(38, 28), (37, 29), (36, 30), (35, 31), (34, 32), ("base", 33)}


def test_a_bump_runs_down_a_chain_of_three_partners():
    rules = {"preset": "jokers", "players": 8, "marbles": 1}  # the entrances of seats 2, 4 and 6 are 31, 67 and 103
    position = typed(rules, "2", [1], [103], [3], [], [31], [], [67])
    assert outcomes(position) == {((3,), ("base",), (31,), ("base",), (67,), ("base",), (103,), ("base",))}


def test_a_chain_of_bumps_that_ends_on_its_own_colour_is_illegal():
    rules = {"preset": "jokers", "players": 6, "marbles": 2}
    assert outcomes(typed(rules, "2", [1], [], [3], [], [31, 67])) == set()


def test_a_marble_that_a_chain_bumps_on_cannot_also_make_the_second_part_of_a_7():
    rules = {"preset": "jokers", "players": 6, "marbles": 1}
    position = typed(rules, "7", [66], [], [67], [], [31])
    assert outcomes(position) == {((73,), ("base",), (67,), ("base",), (31,), ("base",))}


def boards_meant_by(rules, board, seat, action):
    """What the reference makes of an action's description."""
    if action.kind in ("fold", "discard"):
        return [board]
    powers = reference.powers_of(rules, action.card)
    colours = reference.controlled(rules, board.marbles, seat, seven=action.steps is not None)
    if rules.help_partner in ("entered", "seven") or rules.game == "tock":
        colours = reference.team_from(rules, seat)
    if action.marble is None:
        marble = reference.occupant(board, seat, "centre")
    else:
        marble = colours[action.marble // rules.marbles], action.marble % rules.marbles
    if action.target:
        other = (seat + action.target[0]) % rules.players, action.target[1]
        return [reference.targeted_move(rules, board, marble, other, action.kind)]
    corner = None if action.corner is None else reference.corners(rules)[(seat + action.corner) % rules.players]
    centre = action.aside and rules.centre
    past = action.past or (action.aside and not rules.centre)
    if action.steps and rules.seven == "steps":
        for step in range(action.steps):
            ending = centre and step == action.steps - 1, None if step else corner
            ways = [way for way in reference.walks(rules, board, marble, 1) if (way.centre, way.corner) == ending]
            board = max(ways, key=lambda way: way.past == (past or centre)).board
        return [board]
    if reference.hole_of(board, marble) == "base":
        power = "out"
    else:
        (power,) = [action.steps or action.power] if action.steps or action.power else powers - {"out", "swap", "leap"}
    ways = reference.plain_moves(rules, board, marble, power)
    return [way.board for way in ways if (way.centre, way.past and not centre, way.corner) == (centre, past, corner)]


@GAMES
def test_the_layout_says_what_each_legal_action_does(game):
    for seed in range(POSITIONS):
        rng = random.Random(-seed)
        games = read_position(some_position(rng, some_rules(rng, game)))
        seat = int(games.to_move[0])
        while games.state["turn"][0] == 0:
            actions = np.flatnonzero(games.observe()[1])
            after = games.take(np.zeros(len(actions), int))
            after.step(actions)
            for row, action in enumerate(map(games.layout.action, actions)):
                meant = map(reference.outcome, boards_meant_by(games.rules, board_of(games), seat, action))
                assert list(meant) == [reference.outcome(board_of(after, row))], (action, write_position(games))
            games.step(random_actions(rng, games))


@pytest.mark.parametrize("rules", ["tock", "jokers", {"preset": "jokers", "players": 2, "marbles": 1}, "dog", "keezen"])
def test_action_numbers_and_descriptions_map_one_to_one(rules):
    layout = Layout(rules)
    assert [layout.number(layout.action(number)) for number in range(layout.actions)] == list(range(layout.actions))


def every_power_and_seven_wild_cards(seven):
    powers = [power for power in POWERS if power not in ("wild", {"steps": "split", "split": "steps"}[seven])]
    powers = [power for power in powers if power not in (-7, -8, -9)]
    own = [[*powers[3 * card : 3 * card + 3], "wild"] for card in range(7)]
    return dict(zip(CARDS, own + [powers[21 + 4 * card :][:4] for card in range(7)], strict=True))


@pytest.mark.parametrize("seven", ["steps", "split"])
def test_the_widest_positions_fit_the_list_of_moves(seven):
    """Eight players in two teams, every marble out and under control, and a hand of seven wild cards."""
    options = {"players": 8, "marbles": 5, "section": 24, "help_partner": "entered", "centre": True, "deals": [7]}
    rules = load_rules("dog", **options, cards=every_power_and_seven_wild_cards(seven), guard="none", corner=2)
    room = tables_for(rules)["most_moves"][0]
    rng, widest = random.Random(0), 0
    for _ in range(10):
        holes = ["centre", *rng.sample(range(rules.track), 39)]
        position = typed(rules, "7", *(holes[colour::8] for colour in range(8)))
        position["hands"][0] = list(CARDS[:7])
        widest = max(widest, read_position(position).legal["count"][0])
    assert 14_000 < widest < room <= MAX_MOVES
