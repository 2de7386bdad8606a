"""What `store_87a3ccb.py` and the tests of its files must do alike. It runs unchanged on 87a3ccb and on later code."""

import signal
import warnings
from pathlib import Path

import numpy as np
from release.behaviour import EVERY, GAMES, seeded_games

import marbles_agents
import marbles_envs
from marbles_envs import load_rules

FILES = Path(__file__).with_name("stored") / "87a3ccb"
SHORT = {"preset": "tock", "marbles": 1, "max_turns": 60}
TABLES = {name: name for name in ("tock", "jokers", "keezen", "dog", "french-tock", "jokers-3v3", "jokers-solo")} | {
    "jokers-two": {"preset": "jokers", "players": 2, "marbles": 3, "section": 12},
    "jokers-eight": {"preset": "jokers", "players": 8, "teams": 4},
    "jokers-strict": {"preset": "jokers", "home_entry": "forced", "joker_optional": True, "forget_draw": 0.05},
    "tock-open": {"preset": "tock", "open_hands": True, "knock_own": True, "jack_moves": True, "help_partner": "home"},
    "tock-house": {
        "preset": "tock",
        "centre": False,
        "passing": "all",
        "guard": "start",
        "exchange": True,
        "cards": {"A": ["out", 1, 11], "K": ["out", "sweep 13"], "Joker": "wild"},
    },
    "dog-six": {"preset": "dog", "players": 6, "teams": 3},
    "keezen-small": {"preset": "keezen", "marbles": 2, "section": 12},
}


def situations(rules):
    """Positions from all stages of some seeded games, with their movers' observations and masks."""
    positions, observations, masks = [], [], []
    for number, (batch, step) in enumerate(seeded_games(load_rules(rules))):
        if number % EVERY == 0:
            positions += [batch.position(game) for game in range(GAMES)]
            observations.append(step.observation)
            masks.append(step.action_mask)
    return positions, np.concatenate(observations), np.concatenate(masks)


def onlookers(rules, positions):
    """The observations of the seats that follow these positions' movers."""
    env, seen = marbles_envs.env(rules), []
    for position in positions:
        env.reset(seed=1, options={"position": position})
        seat = (position["to_move"] + 1) % len(env.possible_agents)
        seen.append(env.observe(f"player_{seat}")["observation"])
    return np.array(seen)


def load_quietly(spelling, rules):
    """A master gives notice of house rules that it has never met."""
    with warnings.catch_warnings(action="ignore"):
        return marbles_agents.load(spelling, rules)


def chances_of(agent):
    """By an agent for SHORT."""
    return marbles_agents.load(agent, SHORT).win_chances(situations(SHORT)[1][::4])[:, 0]


def stop_at(iteration, after_runs=0):
    """A callback that presses Ctrl-C, so that a run saves and stops after this iteration."""
    begun = []

    def callback(row):
        begun.extend([row] if row["iteration"] == 1 else [])
        if row["iteration"] == iteration - 1 and len(begun) > after_runs:
            signal.raise_signal(signal.SIGINT)

    return callback
