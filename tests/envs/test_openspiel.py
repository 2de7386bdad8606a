"""The OpenSpiel game is the AEC game, and its information states hold all that a seat saw and nothing else."""

import copy
import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyspiel
import pytest

import marbles_envs
from marbles_envs import InputError
from marbles_envs.openspiel import SEED_BYTES, MarblesGame
from marbles_envs.position import read_position, write_position

GAMES = ("tock", "jokers", "keezen", "dog", "french-tock")
HOUSES = ({"preset": "dog", "open_hands": True, "players": 6}, {"preset": "jokers-solo", "forget_draw": 0.2})


def dealt(rules, seed):
    state = MarblesGame({"rules": rules}).new_initial_state()
    for byte in seed.to_bytes(SEED_BYTES, "little"):
        state.apply_action(byte)
    return state


def played(state, seed, actions):
    rng = random.Random(seed)
    for _ in range(actions):
        if not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
    return state


def seen_by(state, seat):
    return state.information_state_string(seat), state.observation_string(seat), state.observation_tensor(seat)


@pytest.mark.parametrize("rules", GAMES)
def test_openspiels_own_test_passes(rules):
    pyspiel.random_sim_test(pyspiel.load_game("marbles", {"rules": rules}), num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize("rules", [{"preset": "tock", "max_turns": 30}, {"preset": "jokers-solo", "marbles": 1}])
def test_it_is_the_aec_game_of_its_seed_to_the_end(rules):
    state, env, rng = dealt(rules, 2**40 + 5), marbles_envs.env(rules), random.Random(0)
    env.reset(2**40 + 5)
    while not state.is_terminal():
        assert f"player_{state.current_player()}" == env.agent_selection
        assert state.legal_actions_mask() == env.last()[0]["action_mask"].tolist()
        assert state.observation_tensor(1) == env.observe("player_1")["observation"].tolist()
        action = rng.choice(state.legal_actions())
        state.apply_action(action)
        env.step(action)
    assert state.position() == env.position()
    assert state.returns() == list(env.rewards.values())
    assert any(state.returns()) == ("marbles" in rules)


@pytest.mark.parametrize("rules", [*GAMES, *HOUSES])
def test_a_resampled_state_is_a_sound_game_that_only_the_others_can_tell_apart(rules):
    state, rng, other_hands = dealt(rules, 1), random.Random(0), 0
    for moment in range(20):
        seat = rng.randrange(state.num_players())
        world = state.resample_from_infostate(seat, rng.random)
        assert seen_by(world, seat) == seen_by(state, seat)
        assert world.current_player() == state.current_player()
        position = world.position()
        games = read_position(position)
        assert write_position(games) == position
        assert world.legal_actions() == sorted(games.moves(0)["action"].tolist())
        other_hands += position["hands"] != state.position()["hands"]
        # Drawn by the same numbers, it is the same from any state that looks like this one: nothing hidden is kept.
        twins = [one.resample_from_infostate(seat, lambda: 0.5) for one in (state, world)]
        for twin in twins:
            played(twin, 0, 3)
        assert len({(str(twin), *map(twin.information_state_string, range(4)), *twin.history()) for twin in twins}) == 1
        played(state, moment, 1 + moment % 4)
    assert other_hands >= 15


def test_resampling_deals_each_unseen_card_as_often():
    state, rng = dealt("keezen", 3), random.Random(0)
    worlds = (state.resample_from_infostate(1, rng.random).position() for _ in range(300))
    counts, own = Counter(card for world in worlds for card in world["hands"][2]), state.position()["hands"][1]
    assert len(counts) == 13
    for card, count in counts.items():
        expected = 300 * 5 * (4 - own.count(card)) / 47
        assert abs(count - expected) < 4 * expected**0.5


def test_a_gift_is_recalled_by_its_giver_and_then_its_receiver_and_never_by_the_others():
    first, second = dealt("dog", 0), dealt("dog", 0)
    giver = first.current_player()

    def who_can_tell():
        return {seat for seat in range(4) if seen_by(first, seat) != seen_by(second, seat)}

    for state, action in zip((first, second), first.legal_actions(), strict=False):
        state.apply_action(action)
    assert who_can_tell() == {giver}
    for state in (first, second):
        played(state, 0, 3)
    assert who_can_tell() == {giver, (giver + 2) % 4}


def test_an_information_state_forgets_nothing():
    state = dealt("tock", 0)
    for moment in range(60):
        before = state.information_state_string(2).split("\n")
        after = played(state, moment, 1).information_state_string(2).split("\n")
        assert after != before
        assert all(map(str.startswith, after, before))
        assert after[2].endswith(f"[{','.join(state.position()['hands'][2])}]")


def test_clones_and_copies_play_on_alike_and_apart_even_in_threads():
    state = played(dealt("dog", 0), 0, 9)
    before = str(state)
    twins = [state.clone(), state.clone(), copy.deepcopy(state), pickle.loads(pickle.dumps(state))]
    with ThreadPoolExecutor(4) as pool:
        ends = set(pool.map(lambda twin: str(played(twin, 1, 100)), twins))
    assert str(state) == before
    assert ends == {str(played(state, 1, 100))}


def test_a_pickled_game_deals_states():
    game = pickle.loads(pickle.dumps(pyspiel.load_game("marbles(rules=jokers-3v3)")))
    assert played(game.new_initial_state(), 0, 20).num_players() == 6


def test_an_illegal_action_raises_and_changes_nothing():
    state = dealt("tock", 0)
    before = str(state), state.history()
    with pytest.raises(InputError, match="The mask allows"):
        state.apply_action(int(np.argmin(state.legal_actions_mask())))
    assert (str(state), state.history()) == before
    with pytest.raises(InputError, match="Did you mean"):
        pyspiel.load_game("marbles", {"rules": "tok"})


def test_openspiels_environment_for_learners_plays_a_game():
    from open_spiel.python import rl_environment

    env = rl_environment.Environment(MarblesGame({"rules": {"preset": "jokers", "marbles": 1}}), seed=0)
    step, rng = env.reset(), random.Random(0)
    while not step.last():
        step = env.step([rng.choice(step.observations["legal_actions"][step.current_player()])])
    assert sorted(step.rewards) == [-1, -1, 1, 1]
