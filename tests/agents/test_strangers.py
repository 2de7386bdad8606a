"""The partners of `marbles teamwork` never change, and play under any rules."""

import zlib

import numpy as np
import pytest

from marbles_agents import load
from marbles_agents.strangers import STYLES, VERSION, Stranger
from marbles_envs import BatchEnv, load_rules

# A new set of partners gets a new VERSION. Never write these again for the same one.
MOVES = {
    "tock": 3721910184,
    "jokers": 1446779806,
    "jokers-3v3": 908032230,
    "keezen": 288899680,
    "dog": 2382427281,
    "french-tock": 1683847089,
}


def positions(rules):
    """Games that the strangers play by turns."""
    strangers = [Stranger(name, rules) for name in STYLES]
    batch = BatchEnv(rules, 12, seed=1)
    steps = [batch.reset()]
    for count in range(160):
        steps.append(batch.step(strangers[count % len(STYLES)].act_batch(steps[-1].observation, steps[-1].action_mask)))
    return np.concatenate([step.observation for step in steps]), np.concatenate([step.action_mask for step in steps])


def moves_under(rules):
    seen = positions(rules)
    return np.array([Stranger(name, rules).act_batch(*seen) for name in STYLES], "<i4")


@pytest.mark.parametrize("preset", ["tock", "jokers", "jokers-3v3", "keezen", "dog", "french-tock"])
def test_the_strangers_play_as_they_always_have_and_no_two_alike(preset):
    moves = moves_under(load_rules(preset))
    assert (VERSION, zlib.crc32(moves)) == (1, MOVES[preset])
    assert len(np.unique(moves, axis=0)) == len(STYLES) >= 8


def test_under_house_rules_none_is_an_agent_that_training_seats():
    rules = load_rules("dog", players=6, teams=3, marbles=2, stuck="discard")
    moves = moves_under(rules)
    for name in ("expert", "greedy"):
        assert (moves != load(name, rules).act_batch(*positions(rules))).any(axis=1).all()


def test_a_slip_follows_from_the_observation_alone():
    observations, masks = positions(load_rules("tock"))
    novice = load("marbles_agents.strangers:novice", "tock", seed=5)
    together = novice.act_batch(observations, masks)
    assert np.array_equal(novice.act_batch(observations[::-7], masks[::-7]), together[::-7])
