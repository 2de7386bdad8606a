"""Training runs that take a moment, and ways to stop and compare them."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

from marbles_agents.policy.storing import read_policy
from marbles_training.ppo.learner import PPOLearner

STORED = Path(__file__).parent / "release" / "stored" / "3f6c107"
SHORT = {"preset": "tock", "marbles": 1, "max_turns": 60}
TINY = {"rules": SHORT, "samples": 2000, "games": 64, "steps": 4, "ratings": 3, "rating_games": 2, "threads": 1}
TINY |= {"width": 8, "move_width": 8, "critic_width": 8, "checkpoint_seconds": 0, "past_opponents": 0.4}
BRIEF = TINY | {"samples": 400, "ratings": 1}


class Linear(torch.nn.Module):
    def __init__(self, position_size, move_size, teams):
        super().__init__()
        self.score = torch.nn.Linear(move_size, 1)
        self.win = torch.nn.Linear(position_size, teams)

    def forward(self, positions, moves, owners):
        return self.score(moves)[:, 0], self.win(positions)


def same_weights(first, second):
    first, second = read_policy(first).weights, read_policy(second).weights
    return all(np.array_equal(first[name], second[name]) for name in first)


def settings_of(folder):
    return json.loads((folder / "settings.json").read_text())


def recipe_file(folder, settings):
    lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items() if name != "rules"]
    lines += [f"rules.{name} = {json.dumps(value)}" for name, value in settings["rules"].items()]
    (folder / "recipe.toml").write_text("\n".join(lines))
    return str(folder / "recipe.toml")


def stop_at(monkeypatch, iteration, action=lambda learner: signal.raise_signal(signal.SIGINT)):
    """Call `action` as this iteration begins. By default it presses Ctrl-C."""
    iterate = PPOLearner.iterate

    def iterating(learner, number, progress):
        if number == iteration:
            action(learner)
        return iterate(learner, number, progress)

    monkeypatch.setattr(PPOLearner, "iterate", iterating)


def torchrun(folder, *words):
    """Two processes, as the manual starts them on one machine. Returns what they print."""
    meeting = ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *meeting, *words]
    environment = os.environ | {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
    return subprocess.check_output(command, cwd=folder, env=environment, timeout=400)
