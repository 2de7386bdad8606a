"""Deep Monte-Carlo, as in DouZero: play whole games, and fit each chosen move's score to how its game ended.

python examples/deep_monte_carlo.py

The run gets its folder, metrics, ratings and resuming from `train`. In this folder, the command line does the same:
marbles train --algorithm deep_monte_carlo:DeepMonteCarlo --exploring 0.1
"""

import argparse
from dataclasses import dataclass

import numpy as np
import torch

from marbles_agents.features import Features, move_features
from marbles_envs import BatchEnv
from marbles_training import Job, PolicyConfig, PolicyLearner, number, setting, train, whole

MINIBATCH = 512
ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


class DeepMonteCarlo(PolicyLearner):
    """`PolicyLearner` gives it `network`, which scores moves, and makes agents and policy files of that."""

    @dataclass(frozen=True, kw_only=True)
    class Config(PolicyConfig):
        """Each is also a flag, a line of a recipe, and a setting to sweep."""

        games: int = setting(256, "whole games in each iteration", whole(1, 65_536))
        learning_rate: float = setting(2e-3, "Adam's, at first; it falls linearly to 0", number(0, 1))
        exploring: float = setting(0.05, "the share of moves that are random", number(0, 1))

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.optimiser = torch.optim.Adam(self.network.parameters())

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        # Chance follows from the iteration alone, and no game outlasts one. So a checkpoint has neither to keep.
        random = np.random.default_rng([self.recipe.seed, iteration])
        positions, moves, returns = self.play(random)
        self.optimiser.param_groups[0]["lr"] = self.recipe.learning_rate * (1 - progress)
        squared_errors = 0.0
        for rows in torch.from_numpy(random.permutation(len(returns))).split(MINIBATCH):
            scores, _ = self.network(positions[rows], moves[rows], torch.arange(len(rows)))
            loss = torch.nn.functional.mse_loss(scores, returns[rows])
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            squared_errors += loss.item() * len(rows)
        return {"samples": len(returns), "loss": squared_errors / len(returns)}

    def play(self, random: np.random.Generator) -> list[torch.Tensor]:
        """For each choice in `games` whole games: the features of its position and its move, and the mover's reward."""
        recipe = self.recipe
        batch = BatchEnv(recipe.rules, recipe.games, seed=random.integers(2**53), history=recipe.history)
        step = batch.reset()
        rewards = np.zeros_like(step.reward)
        going = np.ones(recipe.games, bool)  # a finished game starts anew, and only the first in each row counts
        choices = []
        while going.any():
            games = np.flatnonzero(going & (step.action_mask.sum(axis=1) > 1))
            history = step.history[games] if recipe.history else None
            features = move_features(step.observation[games], recipe.rules, features=recipe.features, history=history)
            chosen = self.choose(features, random)
            choices.append((features.positions, features.moves[chosen], games, step.to_move[games]))
            actions = batch.random_actions()
            actions[games] = features.actions[chosen]
            step = batch.step(actions)
            rewards[going] = step.reward[going]
            going &= ~(step.terminated | step.truncated)
        positions, moves, games, seats = map(np.concatenate, zip(*choices, strict=True))
        return [torch.from_numpy(array) for array in (positions, moves, rewards[games, seats])]

    @torch.no_grad()
    def choose(self, features: Features, random: np.random.Generator) -> np.ndarray:
        """For each position, the place of one of its moves in the list of all: the best, or now and then any."""
        scores, _ = self.network(*map(torch.from_numpy, features[:3]))
        rows = np.arange(len(features.positions))
        exploring = random.random(len(rows)) < self.recipe.exploring
        merits = np.where(exploring[features.owners], random.random(len(scores)), scores.numpy())
        best_first = np.lexsort((-merits, features.owners))
        return best_first[np.searchsorted(features.owners, rows)]

    def tensors(self) -> dict[str, np.ndarray]:
        tensors = super().tensors()
        for name, parameter in self.network.named_parameters():
            for key, value in self.optimiser.state.get(parameter, {}).items():
                tensors[f"{key}/{name}"] = value.numpy()
        return tensors

    def restore(self, tensors: dict[str, np.ndarray]) -> None:
        super().restore(tensors)
        for name, parameter in self.network.named_parameters():
            if f"step/{name}" in tensors:
                self.optimiser.state[parameter] = {key: torch.tensor(tensors[f"{key}/{name}"]) for key in ADAM_STATE}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--samples", default=1_000_000)
    parser.add_argument("--games", default=256, help="in each iteration")
    parser.add_argument("--out", help="the run's folder")
    parser.add_argument("--resume", action="store_true")
    run = train(algorithm=DeepMonteCarlo, progress=True, **vars(parser.parse_args()))
    print(f"{run.folder}: {run.match or 'stopped and saved'}")
