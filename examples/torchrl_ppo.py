"""Masked PPO in TorchRL, on the native vector environment.

pip install torchrl
python examples/torchrl_ppo.py
"""

import argparse

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

STEPS_PER_BATCH = 32
EPOCHS = 2
MINIBATCHES = 4


def train(games: int, batches: int, seed: int) -> None:
    torch.manual_seed(seed)
    seats = {"partner": "random", "opponents": "random", "illegal_action": "raise"}
    # TorchRL restarts finished games itself.
    envs = gymnasium.make_vec("marbles_envs:Marbles-v0", games, autoreset_mode="Disabled", **seats)
    env = GymWrapper(envs, categorical_action_encoding=True)
    env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
    env.set_seed(seed)

    inputs = envs.unwrapped.layout.observation_size
    actions = envs.unwrapped.layout.actions
    actor = ProbabilisticActor(
        TensorDictModule(MLP(inputs, actions, num_cells=[128, 128]), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[128, 128]), in_keys=["observation"])
    advantage = GAE(gamma=0.99, lmbda=0.9, value_network=critic, average_gae=True)
    ppo = ClipPPOLoss(actor, critic)
    optimiser = torch.optim.Adam(ppo.parameters(), lr=1e-3)

    frames = games * STEPS_PER_BATCH
    collector = Collector(
        env, actor, frames_per_batch=frames, total_frames=frames * batches, auto_register_policy_transforms=True
    )
    for number, batch in enumerate(collector, start=1):
        with torch.no_grad():
            samples = advantage(batch).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(frames).chunk(MINIBATCHES):
                losses = ppo(samples[rows])
                optimiser.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                optimiser.step()
        wins = (batch["next", "reward"] > 0).sum()
        ended = batch["next", "done"].sum()
        print(f"{number * frames:,} steps: won {wins} of the {ended} games that ended in this batch")
    collector.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=256, help="played side by side")
    parser.add_argument("--batches", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    train(**vars(parser.parse_args()))
