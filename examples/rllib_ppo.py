"""Self-play PPO in RLlib: one masked policy in every seat of the PettingZoo environment.

pip install "ray[rllib]"
python examples/rllib_ppo.py
"""

import argparse
import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

# Ray would report its use, and find this machine's address by aiming at a public one. It reads these on import.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

import marbles_envs
from marbles_training import match

RULES = "tock"
STEPS_PER_BATCH = 2048
WIDTH = 128
NEVER = -1e9  # as a logit. It is finite, since the mask of a game's last observation is all zeros


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        layers = torch.nn.Linear(inputs, WIDTH), torch.nn.Tanh(), torch.nn.Linear(WIDTH, WIDTH), torch.nn.Tanh()
        self.trunk = torch.nn.Sequential(*layers)
        self.logits = torch.nn.Linear(WIDTH, self.action_space.n)
        self.value = torch.nn.Linear(WIDTH, 1)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, torch.Tensor]:
        seen = batch[Columns.OBS]
        logits = self.logits(self.trunk(seen["observation"]))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, NEVER)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.value(self.trunk(batch[Columns.OBS]["observation"])).squeeze(-1)


class Player:
    """The trained module as an agent for matches."""

    def __init__(self, module: MaskedModule) -> None:
        self.module = module

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        seen = {"observation": torch.from_numpy(observations), "action_mask": torch.from_numpy(masks)}
        return self.module.forward_inference({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS].argmax(dim=1).numpy()

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.act_batch(observation["observation"][None], observation["action_mask"][None])[0]


@contextmanager
def ray_on_this_machine() -> Iterator[None]:
    """Ray asks the clouds' metadata addresses where it is, unless a file in the home folder says so."""
    short = "/tmp" if os.name == "posix" else None  # Ray keeps sockets there, whose paths may have only 103 bytes
    with tempfile.TemporaryDirectory(dir=short, ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        with patch.dict(os.environ, HOME=home, USERPROFILE=home, RAY_TMPDIR=home, PYTHONUSERBASE=site.getuserbase()):
            ray.init(address="local", num_cpus=1, resources={"TPU": 0}, include_dashboard=False)  # a TPU would ask too
        try:
            yield
        finally:
            ray.shutdown()


@ray_on_this_machine()
def train(batches: int, seed: int) -> MaskedModule:
    # RLlib's own check of an environment steps without the mask, so it is turned off. An illegal action then raises.
    register_env("marbles", lambda _: PettingZooEnv(marbles_envs.env(RULES)))
    algorithm = (
        PPOConfig()
        .environment("marbles", disable_env_checking=True)
        .env_runners(num_env_runners=0, batch_mode="complete_episodes")
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(train_batch_size_per_learner=STEPS_PER_BATCH, minibatch_size=256, num_epochs=2, lr=1e-3)
        .debugging(seed=seed)
        .build_algo()
    )
    for _ in range(batches):
        games = algorithm.train()["env_runners"]
        print(f"{games['num_env_steps_sampled_lifetime']:,.0f} steps; a game takes {games['episode_len_mean']:.0f}")
    module = algorithm.get_module("shared")
    algorithm.stop()
    return module


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=50)
    parser.add_argument("--games", type=int, default=1000, help="against random, after training")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    result = match(Player(train(arguments.batches, arguments.seed)), "random", RULES, arguments.games)
    print(f"Won {result.wins} of {result.games} games against random ({result.low:.1%} to {result.high:.1%}).")
