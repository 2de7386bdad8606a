"""Masked PPO in TorchRL, on the native vector environment. The network then plays a team against `expert`.

pip install torchrl
python examples/torchrl_ppo.py
"""

import argparse
from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from marbles_agents.features import PaddedFeatures
from marbles_agents.gym.scorer import MoveScorer
from marbles_training import match

FEATURES = {"rules": "tock", "features": "basic", "max_moves": 24}
INPUTS = ["position", "moves", "move_actions"]
STEPS_PER_BATCH = 32
MINIBATCHES = 16
LEARNING_RATE = 4e-3  # at first. It falls to 0


class Player:
    """The network as an agent: `act` is all that one needs, and `act_batch` makes it quick."""

    def __init__(self, scorer: MoveScorer) -> None:
        self.scorer = scorer
        self.add_features = PaddedFeatures(**FEATURES)

    @torch.no_grad()
    def act(self, observation: Any) -> Any:
        seen = self.add_features(observation)
        return self.scorer(*(torch.from_numpy(seen[key]) for key in INPUTS)).argmax(dim=-1).numpy()

    def act_batch(self, observations: Any, masks: Any) -> Any:
        return self.act({"observation": observations, "action_mask": masks})


def train(games: int, batches: int, seed: int) -> MoveScorer:
    torch.manual_seed(seed)
    # One win or loss in a hundred moves would teach far more slowly than a reward for each gain in the race.
    options = {"partner": "expert", "opponents": "expert", "illegal_action": "raise", "progress_reward": 0.1}
    # TorchRL restarts finished games itself.
    envs = gymnasium.make_vec("marbles_envs:Marbles-v0", games, autoreset_mode="Disabled", **options, **FEATURES)
    env = GymWrapper(envs, categorical_action_encoding=True)
    env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
    env.set_seed(seed)

    space = envs.single_observation_space
    scorer = MoveScorer(space)
    actor = ProbabilisticActor(
        TensorDictModule(scorer, INPUTS, ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    values = MLP(space["position"].shape[0], 1, num_cells=[64, 64], activation_class=torch.nn.ReLU)
    critic = ValueOperator(values, in_keys=["position"])
    advantage = GAE(gamma=0.95, lmbda=0.7, value_network=critic, average_gae=True)
    ppo = ClipPPOLoss(actor, critic)
    optimiser = torch.optim.Adam(ppo.parameters(), lr=LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, batches)

    frames = games * STEPS_PER_BATCH
    collector = Collector(
        env, actor, frames_per_batch=frames, total_frames=frames * batches, auto_register_policy_transforms=True
    )
    for number, batch in enumerate(collector, start=1):
        wins = (batch["next", "terminated"] & (batch["next", "reward"] > 0)).sum()
        ended = batch["next", "done"].sum()
        print(f"{number * frames:,} steps: won {wins} of the {ended} games that ended in this batch")
        with torch.no_grad():
            samples = advantage(batch.exclude(("next", "moves"))).exclude("next").reshape(-1)
        for rows in torch.randperm(frames).chunk(MINIBATCHES):
            losses = ppo(samples[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
        schedule.step()
    collector.shutdown()
    return scorer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=256, help="played side by side")
    parser.add_argument("--batches", type=int, default=75)
    parser.add_argument("--test-games", type=int, default=1000, help="played at the end")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the network is too small to gain from more
    player = Player(train(arguments.games, arguments.batches, arguments.seed))
    result = match(player, "expert", games=arguments.test_games, seed=arguments.seed + 10**9)  # deals new to it
    print(f"Won {result.wins} of {result.games} games against expert: {result.rate_words()}.")
