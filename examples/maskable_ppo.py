"""Train sb3-contrib's MaskablePPO on one seat of tock, then let it play both seats of a team against `random`.

pip install sb3-contrib
python examples/maskable_ppo.py

To add wrappers of your own, put them outside `RewardProgress`, which reads the board from the observation. `Player`
finds a `VecNormalize` by itself. Any other that changes observations, such as `VecFrameStack`, it must repeat in `act`.
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from scipy.stats import binomtest
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

ENV = "marbles_envs:Marbles-v0"
GAMMA = 0.9


class RewardProgress(gymnasium.Wrapper):
    """Also pays for each change in our team's lead. One win or loss in a hundred moves would teach far more slowly."""

    def _lead(self, observation: Any) -> float:
        progress = self.get_wrapper_attr("layout").fields(observation["observation"])["marbles"].sum(axis=1)
        return float(progress[0::2].sum() - progress[1::2].sum())  # our seats are 0 and 2 places to the left

    def reset(self, **arguments: Any) -> tuple[Any, ...]:
        observation, info = self.env.reset(**arguments)
        self.lead = self._lead(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, ...]:
        observation, reward, *rest = self.env.step(action)
        before = self.lead
        self.lead = self._lead(observation)
        return observation, float(reward) + self.lead - before, *rest


class FloatMask(gymnasium.ObservationWrapper):
    """The network sees the mask too. Stable-Baselines3 stores it in its space's type, and int8 cannot be normalised."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        mask_space = gymnasium.spaces.Box(0, 1, (env.action_space.n,), np.float32)
        self.observation_space = gymnasium.spaces.Dict({**env.observation_space, "action_mask": mask_space})

    def observation(self, observation: Any) -> Any:
        return observation | {"action_mask": observation["action_mask"].astype(np.float32)}


class Player:
    """The model as an agent: `act` is all that one needs, and `act_batch` makes it quick."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def act(self, observation: Any) -> Any:
        mask = observation["action_mask"]  # before it is normalised
        if normaliser := self.model.get_vec_normalize_env():
            observation = normaliser.normalize_obs(observation)
        return self.model.predict(observation, action_masks=mask, deterministic=True)[0]

    def act_batch(self, observations: Any, masks: Any) -> Any:
        return self.act({"observation": observations, "action_mask": masks})


def train(steps: int, seed: int, normalize: bool = False) -> MaskablePPO:
    def make() -> gymnasium.Env:
        env = gymnasium.make(ENV, partner="random", opponents="random", illegal_action="raise")
        return FloatMask(RewardProgress(env))

    envs = make_vec_env(make, n_envs=32, seed=seed)
    if normalize:
        envs = VecNormalize(envs, gamma=GAMMA)
    settings = {"n_steps": 64, "batch_size": 512, "n_epochs": 4, "learning_rate": 2e-3, "gae_lambda": 0.7}
    return MaskablePPO("MultiInputPolicy", envs, gamma=GAMMA, seed=seed, **settings).learn(steps)


def count_wins(player: Player, games: int, seed: int) -> int:
    envs = gymnasium.make_vec(ENV, games, partner=player, opponents="random", illegal_action="raise")
    observation, _ = envs.reset(seed=seed)
    wins = 0
    first_game = np.ones(games, bool)  # counting later games too would favour short ones
    while first_game.any():
        observation, reward, terminated, truncated, _ = envs.step(player.act(observation))
        wins += int((reward[first_game] > 0).sum())
        first_game &= ~(terminated | truncated)
    return wins


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--normalize", action="store_true", help="train behind VecNormalize")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the network is too small to gain from more
    player = Player(train(arguments.steps, arguments.seed, arguments.normalize))
    wins = count_wins(player, arguments.games, seed=arguments.seed + 10**9)  # deals that training never saw
    low, high = binomtest(wins, arguments.games).proportion_ci(method="wilson")
    print(f"Won {wins} of {arguments.games} games against random (95% interval {low:.1%} to {high:.1%}).")
