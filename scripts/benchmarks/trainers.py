"""Our trainer and MaskablePPO behind one interface. Importing this loads torch."""

from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from marbles_training import load_recipe
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.ppo.learner import PPOLearner

from .timing import Sizes

PEER_STEPS = 64  # of each environment in one batch


class Ours:
    """The default recipe on one thread, without a run's ratings and checkpoints."""

    def __init__(self, sizes: Sizes, **settings: Any) -> None:
        self.recipe = recipe = load_recipe(threads=1, games=sizes.games, steps=sizes.steps, **settings)
        self.learner = PPOLearner(Job(recipe, Ranks(), pool=[]), torch.device("cpu"))
        self.learner.begin()
        self.learner.job.pool.append(self.learner.weights())
        self.iteration = 0

    def collect(self) -> Any:
        self.iteration += 1
        return self.learner.collect(self.iteration)

    def learn(self, seconds: float = 0) -> float:
        """One rollout and update, `seconds` into the run. Returns the samples."""
        progress = self.recipe.progress(0, seconds)
        pool = self.learner.job.pool
        if progress * self.recipe.rating_plan()[0] >= len(pool):
            pool.append(self.learner.weights())
        return self.learner.update(self.collect(), self.iteration, progress)["samples"]

    def agent(self) -> Any:
        return self.learner.agent("ours", self.learner.weights())


class Peer:
    """MaskablePPO with large batches, four epochs and otherwise its defaults, on Marbles-v0 with experts."""

    def __init__(self, sizes: Sizes) -> None:
        self.batch = sizes.peer_batch
        envs = make_vec_env(
            lambda: gymnasium.make("marbles_envs:Marbles-v0", illegal_action="raise"), self.batch // PEER_STEPS, seed=0
        )
        self.model = MaskablePPO(
            "MultiInputPolicy", envs, n_steps=PEER_STEPS, batch_size=self.batch, n_epochs=4, seed=0, device="cpu"
        )

    def learn(self, seconds: float = 0) -> float:
        self.model.learn(self.batch, reset_num_timesteps=False)
        return self.batch

    def agent(self) -> Any:
        return self

    def act(self, observation: Any) -> Any:
        return self.model.predict(observation, action_masks=observation["action_mask"], deterministic=True)[0]

    def act_batch(self, observations: Any, masks: Any) -> Any:
        return self.act({"observation": observations, "action_mask": masks})
