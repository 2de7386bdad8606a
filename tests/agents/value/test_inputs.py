"""The master's inputs, against a slow, plain statement of what each group means."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
import reference
from generated import some_position, some_rules
from plain_inputs import Afterstate, fact_of, facts_of, is_plain, row_of, spot_of
from twin import games_at, random_weights, varied_games

from marbles_agents.value.agent import Master
from marbles_agents.value.features import GROUPS, ROWS, ROWS_OF, inputs_for
from marbles_agents.value.move_inputs import move_inputs
from marbles_envs import CARDS, InputError, load_rules
from marbles_envs.position.turns import legal_parts

EVERY = tuple(GROUPS)


def afterstates(games, rng):
    """In each game, one move's afterstate and one waiting seat's; each with the inputs that the kernels list for it."""
    rules = games.rules
    moves = move_inputs(games.observe()[0], rules, EVERY)
    seats = (games.to_move + rng.randrange(1, rules.players)) % rules.players
    waiting = move_inputs(games.observe(seats=seats)[0], rules, EVERY)
    for row, game in enumerate(games.state):
        part = rng.choice(legal_parts(games, row))
        (index,) = np.flatnonzero((moves.owners == row) & (moves.actions == part.action))
        if not moves.wins[index]:
            yield Afterstate(rules, game, part.seat, part), moves.inputs[index]
        yield Afterstate(rules, game, int(seats[row])), waiting.inputs[row]


def test_the_kernels_list_what_each_group_is_said_to_mean():
    met = Counter()
    for game, seed in [*product(["tock", "jokers"], range(6)), *product(["family"], range(40))]:
        for games in varied_games(game, seed, positions=2):
            for state, listed in afterstates(games, random.Random(seed)):
                facts = facts_of(state)
                expected, found = Counter(map(row_of, facts)), Counter(listed[listed >= 0].tolist())
                missing, extra = (list(map(fact_of, rows.elements())) for rows in (expected - found, found - expected))
                assert (missing, extra) == ([], []), (seed, games.rules, state.seat, state.board, state.hand)
                met.update({fact[0] for fact in facts})
    assert [group for group in GROUPS if met[group] < 5] == []


@pytest.mark.parametrize("game", ["tock", "jokers", "french-tock"])
def test_progress_is_the_turns_that_a_lone_marble_has_saved(game):
    rules = load_rules(game, players=2, section=12, marbles=2)
    holes = ["base", *range(rules.track), *["centre"] * rules.centre]

    def ends(hole, card):
        board = reference.Board(((hole, "base"), ("base", "base")))
        powers = [7 if power in ("steps", "split") else power for power in reference.powers_of(rules, card)]
        ways = [way for power in filter(is_plain, powers) for way in reference.plain_moves(rules, board, (0, 0), power)]
        return [way.board.marbles[0][0] for way in ways]

    offers = {hole: [ends(hole, card) for card in CARDS] for hole in holes}
    turns = Counter()  # that it still needs. A card that it leaves to another marble costs half a turn
    for _ in range(120):
        best = {
            hole: [min([0.5 + turns[hole], *(1 + turns[end] for end in own)]) for own in offers[hole]] for hole in holes
        }
        turns = Counter({hole: np.average(best[hole], weights=rules.pack) for hole in holes})
    progress = inputs_for(rules, EVERY)["progress"][0]
    for hole in [*holes, "home1", "home2"]:
        assert progress[spot_of(rules, 0, hole)] == pytest.approx(8 * max(turns["base"] - turns[hole], 0), abs=0.501)


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_a_group_that_is_left_out_takes_only_its_own_inputs_with_it(game):
    for seed in range(4):
        for games in varied_games(game, seed, positions=3):
            observations = games.observe()[0]
            every = move_inputs(observations, games.rules, EVERY).inputs
            assert every.max() < ROWS
            for group in set(GROUPS) - {"reply", "reply_aim", "gift_reach"}:  # others need what these work out
                own = ROWS_OF[group]
                rest = move_inputs(observations, games.rules, [name for name in GROUPS if name != group]).inputs
                assert np.array_equal(
                    rest[rest >= 0], every[(every >= 0) & ((every < own.start) | (every >= own.stop))]
                )


def test_a_group_that_does_not_exist_is_refused():
    with pytest.raises(InputError, match='Did you mean "threat"'):
        move_inputs(np.zeros((0, 1)), "tock", ["threats"])


def test_without_card_names_it_judges_alike_when_two_cards_trade_their_powers():
    nameless = random_weights(4, groups=tuple(group for group in GROUPS if f"{group}_power" not in GROUPS))
    named, told_apart = random_weights(4), 0
    for seed in range(40):
        rng = random.Random(seed)
        rules = load_rules(some_rules(rng, "family"), jack_moves=False)
        cards = rules.options()["cards"]
        position = some_position(rng, rules)
        first = rng.choice([card for card in position["hands"][position["to_move"]] if card != "Joker"] or ["2"])
        second = rng.choice([card for card in CARDS[:-1] if card != first])
        backs = {min(power for power in [0, *powers] if isinstance(power, int)) for powers in rules.powers}
        if len(backs) > 2:
            continue  # a plan backs by the first such card in hand
        traded = load_rules(rules, cards={first: cards[second], second: cards[first]})
        names = np.arange(len(CARDS))
        names[[CARDS.index(first), CARDS.index(second)]] = CARDS.index(second), CARDS.index(first)
        games = games_at([position] * 2)
        state = games.take(None).state
        state["hands"], state["played_counts"] = state["hands"][..., names], state["played_counts"][:, names]
        state["gave"] = np.append(0, names + 1)[state["gave"]]
        both = games, games.of(traded, state)
        for weights in (nameless, named):
            before, after = (np.sort(Master("", one.rules, weights).log_odds(one.observe()[0]), axis=1) for one in both)
            alike = np.array_equal(before[before > -np.inf], after[after > -np.inf])
            assert alike or weights is named, (seed, rules, first, second)
            told_apart += not alike
    assert told_apart > 15
