"""The master's compiled play, under generated rules, against a plain twin and against the hidden cards."""

import pickle
import random

import numpy as np
import pytest
from generated import some_position, some_rules
from twin import Twin, random_master

from marbles_agents.value.agent import Master
from marbles_agents.value.inputs import GROUPS, ROWS, rows_of
from marbles_agents.value.move_inputs import move_inputs
from marbles_envs import BatchEnv, InputError, load_rules
from marbles_envs.engine.structs import GAME
from marbles_envs.games import Games
from marbles_envs.position import read_position


def varied_games(game, seed):
    """Crowded positions under some rules, and the same a few actions on."""
    rng = random.Random(seed)
    rules = some_rules(rng, game)
    states = [read_position(some_position(rng, rules), seed=seed).state.tobytes() for _ in range(6)]
    states += [Games.new(rules, [seed]).state.tobytes()] * rules.exchange
    games = Games.of(rules, np.frombuffer(bytearray(b"".join(states)), GAME))
    for _ in range(4):
        going = np.flatnonzero(~games.over)
        yield games.take(going)
        games.step(np.array([rng.choice(games.moves(row)["action"]) for row in going], int), going)


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_summing_only_the_changed_inputs_gives_what_the_twin_makes_of_them_all(game):
    compared = 0
    for seed in range(25):
        weights = random_master(load_rules(), seed, width=128).weights
        twin = Twin(weights)
        for games in varied_games(game, seed):
            master = Master("", games.rules, weights)
            observations = games.observe()[0]
            moves = move_inputs(observations, games.rules)
            assert moves.inputs.max(initial=0) < ROWS
            logits = twin.logits(moves.inputs).detach().numpy()[:, : games.rules.teams]
            expected = logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)
            found = master.log_odds(observations)[moves.owners, moves.actions]
            assert found[~moves.wins] == pytest.approx(expected[~moves.wins], abs=1e-3)
            assert (found[moves.wins] > 25).all()
            compared += len(found)
    assert compared > 3000


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_every_input_stays_within_its_group(game):
    met = set()
    for seed in range(8):
        for games in varied_games(game, seed):
            observations = games.observe()[0]
            for group in GROUPS:
                others = [name for name in GROUPS if name != group]
                every, rest = (move_inputs(observations, games.rules, names).inputs for names in (list(GROUPS), others))
                own = rows_of(group)
                dropped = np.setdiff1d(every, [-1, *rest.ravel()])
                if group not in ("stuck", "gift", "gift_reach"):  # other groups need the moves that these ask for
                    assert ((own.start <= dropped) & (dropped < own.stop)).all()
                met |= {group} if ((own.start <= every) & (every < own.stop)).any() else set()
    unused = {"tock": {"family", "fresh", "gift"}, "jokers": {"round", "fresh", "gift"}, "family": set()}[game]
    assert met >= set(GROUPS) - unused - {"gift_reach"}


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_a_seat_that_is_not_to_move_gets_chances_too_and_no_action(game):
    for games in varied_games(game, 3):
        master = random_master(games.rules)
        observations, masks = games.observe(seats=(games.to_move + 1) % games.rules.players)
        moves = move_inputs(observations, games.rules)
        expected = Twin(master.weights).logits(moves.inputs)[:, : games.rules.teams].softmax(1).detach().numpy()
        assert master.win_chances(observations) == pytest.approx(expected, abs=1e-4)
        assert not master.action_chances(observations).any()
        assert (master.choose(observations, masks) == -1).all()


def mid_game(rules, games=48, steps=70):
    batch = BatchEnv(rules, games, seed=2)
    for _ in range(steps):
        step = batch.step(batch.random_actions())
    return step.observation, step.action_mask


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
