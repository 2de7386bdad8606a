"""PPO in Tianshou, with an actor that honours the action mask. Tianshou's own actors do not.

pip install tianshou
python examples/tianshou_ppo.py
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import ProbabilisticActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP

from marbles_envs import Layout
from marbles_training import match

RULES = "tock"
ENVS = 8
STEPS_PER_BATCH = 1024
HIDDEN = [128, 128]
NEVER = -1e9  # as a logit. It is finite, since the mask of a game's last observation is all zeros


class MaskedActor(torch.nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.logits = MLP(input_dim=layout.observation_size, output_dim=layout.actions, hidden_sizes=HIDDEN)

    def forward(self, obs: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        illegal = torch.as_tensor(obs.action_mask) == 0
        return self.logits(obs.observation).masked_fill(illegal, NEVER), state


class Critic(torch.nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.value = MLP(input_dim=layout.observation_size, output_dim=1, hidden_sizes=HIDDEN)

    def forward(self, obs: Batch) -> torch.Tensor:
        return self.value(obs.observation)


class Player:
    """The trained actor as an agent for matches."""

    def __init__(self, actor: MaskedActor) -> None:
        self.actor = actor

    @torch.no_grad()
    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits, _ = self.actor(Batch(observation=observations, action_mask=masks))
        return logits.argmax(dim=1).numpy()

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return self.act_batch(observation["observation"][None], observation["action_mask"][None])[0]


def make_env() -> gymnasium.Env:
    seats = {"partner": "random", "opponents": "random", "illegal_action": "raise"}
    return gymnasium.make("marbles_envs:Marbles-v0", rules=RULES, **seats)


def train(steps: int, seed: int) -> MaskedActor:
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou shuffles by numpy's own stream
    envs = DummyVectorEnv([make_env] * ENVS)
    envs.seed(seed)
    layout = Layout(RULES)
    actor = MaskedActor(layout)
    policy = ProbabilisticActorPolicy(
        actor=actor,
        dist_fn=lambda logits: torch.distributions.Categorical(logits=logits),
        action_space=envs.action_space[0],
        action_scaling=False,
    )
    ppo = PPO(policy=policy, critic=Critic(layout), optim=AdamOptimizerFactory(lr=1e-3))
    plan = OnPolicyTrainerParams(
        training_collector=Collector(ppo, envs, VectorReplayBuffer(STEPS_PER_BATCH, ENVS)),
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=STEPS_PER_BATCH,
        batch_size=256,
        update_step_num_repetitions=2,
        verbose=False,
    )
    ppo.run_training(plan)
    return actor


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--games", type=int, default=1000, help="against random, after training")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    result = match(Player(train(arguments.steps, arguments.seed)), "random", RULES, arguments.games)
    print(f"Won {result.wins} of {result.games} games against random ({result.low:.1%} to {result.high:.1%}).")
