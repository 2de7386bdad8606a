"""Train sb3-contrib's MaskablePPO on one seat of tock, then let it play both seats of a team against `expert`.

pip install sb3-contrib
python examples/maskable_ppo.py

Add wrappers of your own outside `Games`. `Player` finds a `VecNormalize` by itself. Any other wrapper that changes
observations, such as `VecFrameStack`, it must repeat in `act`.
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

from marbles_agents.features import PaddedFeatures
from marbles_agents.gym.scorer import MoveScorer
from marbles_training import match

FEATURES = {"rules": "tock", "features": "basic", "max_moves": 24}
GAMMA = 0.95


class Games(VecEnv):
    """Our vector environment as one of Stable-Baselines3, which would otherwise step each game on its own."""

    def __init__(self, envs: Any) -> None:
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.envs.step(self.actions)
        infos: list[dict] = [{} for _ in range(self.num_envs)]
        for game in np.flatnonzero(terminated | truncated):
            infos[game] = {"terminal_observation": info["final_obs"][game], "TimeLimit.truncated": truncated[game]}
        return observations, rewards, terminated | truncated, infos

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        return getattr(self.envs, method_name)(*arguments, **keywords)[self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.envs, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.envs.close()


class Scores(BaseFeaturesExtractor):
    """A logit for each action, and then the position's value."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, features_dim=space["action_mask"].shape[0] + 1)
        self.actor = MoveScorer(space)
        inputs = space["position"].shape[0]
        self.critic = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        logits = self.actor(seen["position"], seen["moves"], seen["move_actions"])
        return torch.cat([logits, self.critic(seen["position"])], dim=1)


class Columns(nn.Module):
    def __init__(self, columns: slice) -> None:
        super().__init__()
        self.columns = columns

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return rows[:, self.columns]


class ScoringPolicy(MaskableActorCriticPolicy):
    """`Scores` is the whole network, so the usual last layers only pick its columns."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        own = {"features_extractor_class": Scores, "net_arch": [], "ortho_init": False}
        super().__init__(*arguments, **keywords | own)
        self.action_net, self.value_net = Columns(slice(-1)), Columns(slice(-1, None))


class Player:
    """The model as an agent: `act` is all that one needs, and `act_batch` makes it quick."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model
        self.add_features = PaddedFeatures(**FEATURES)

    def act(self, observation: Any) -> Any:
        seen = self.add_features(observation)
        if normaliser := self.model.get_vec_normalize_env():
            seen = normaliser.normalize_obs(seen)
        return self.model.predict(seen, action_masks=observation["action_mask"], deterministic=True)[0]

    def act_batch(self, observations: Any, masks: Any) -> Any:
        return self.act({"observation": observations, "action_mask": masks})


def train(steps: int, seed: int, normalize: bool = False) -> MaskablePPO:
    # One win or loss in a hundred moves would teach far more slowly than a reward for each gain in the race.
    options = {"partner": "expert", "opponents": "expert", "illegal_action": "raise", "progress_reward": 0.1}
    envs: VecEnv = Games(gymnasium.make_vec("marbles_envs:Marbles-v0", 512, **options, **FEATURES))
    if normalize:
        envs = VecNormalize(envs, gamma=GAMMA, norm_obs_keys=["position"])
    settings = {"n_steps": 8, "batch_size": 512, "n_epochs": 1, "gae_lambda": 0.7, "ent_coef": 0.01}
    rate = LinearSchedule(4e-3, 0, 1)
    return MaskablePPO(ScoringPolicy, envs, rate, gamma=GAMMA, seed=seed, **settings).learn(steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600_000)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--normalize", action="store_true", help="train behind VecNormalize")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the network is too small to gain from more
    player = Player(train(arguments.steps, arguments.seed, arguments.normalize))
    for opponent in ("random", "expert"):
        result = match(player, opponent, games=arguments.games, seed=arguments.seed + 10**9)  # deals new to it
        print(f"Won {result.wins} of {result.games} games against {opponent}: {result.rate_words()}.")
