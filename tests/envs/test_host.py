"""The environments change nothing in the program that uses them, and work under its strictest settings."""

import os
import subprocess
import sys

PROGRAM = """
import importlib, os, random, signal, sys, warnings
import numpy as np

def settings():
    streams = np.random.get_state()[1].tobytes(), np.random.get_state()[2], random.getstate()
    handlers = signal.getsignal(signal.SIGINT), sys.excepthook, sys.getrecursionlimit()
    return dict(os.environ), list(warnings.filters), np.geterr(), np.get_printoptions(), streams, handlers

np.seterr(all="raise")
before = settings()
import marbles_envs
assert "marbles_agents" not in sys.modules
importlib.reload(marbles_envs)
del sys.modules["marbles_envs"]
import gymnasium, marbles_envs

for rules in ("tock", "jokers-solo"):
    for mode in ("ansi", "rgb_array"):
        env = marbles_envs.env(rules, mode, max_turns=8)
        env.reset()
        env.render()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else observation["action_mask"].argmax())
    batch = marbles_envs.BatchEnv(rules, 256, seed=None, threads=2, marbles=1, max_turns=30)
    envs = gymnasium.make_vec("Marbles-v0", 8, rules=batch.rules, opponents="random")
    envs.reset()
    for _ in range(40):
        batch.step(batch.random_actions()).final_state
        envs.step(envs.action_masks().argmax(axis=1))
    one = gymnasium.make("Marbles-v0", rules=rules)
    one.step(one.reset()[0]["action_mask"].argmax())

assert not {"torch", "pygame"} & set(sys.modules)
for found, left in zip(before, settings(), strict=True):
    assert found == left, (found, left)
"""


def test_importing_twice_and_playing_change_no_setting_raise_no_warning_and_need_no_torch():
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYGAME")}
    variables["SDL_AUDIODRIVER"] = "pulseaudio"
    done = subprocess.run([sys.executable, "-W", "error", "-c", PROGRAM], env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
