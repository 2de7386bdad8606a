"""Self-play PPO. Read `learner` first: it collects rollouts with `rollout`, and descends on `loss`.

This module is what a run knows of PPO before torch is imported.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import psutil

from marbles_agents.features import FeatureSet
from marbles_agents.features.own import OWN
from marbles_agents.features.sets import read_features
from marbles_agents.policy import require_torch
from marbles_agents.policy.storing import check_fit
from marbles_envs import InputError, Rules
from marbles_envs.layout import layout_for

from ..job.algorithm import Algorithm, Job, Learner
from ..job.devices import check_torch
from ..job.ranks import world_size
from .config import LOSS_STATISTICS, PolicyConfig, PPOConfig, starting_policy

_DECISION_BYTES = 6000  # about what one takes until it has been learned from


class PPO(Algorithm):
    config = PPOConfig
    columns = (*LOSS_STATISTICS, "explained_variance", "learning_rate")

    def inherited(self, start_from: str, given: Mapping[str, Any]) -> dict[str, Any]:
        wanted = given.get("features", PPOConfig.features)
        file = starting_policy(start_from, given.get("rules", PPOConfig.rules), read_features(wanted))
        rules = given.get("rules", file.rules)
        check_fit(start_from, file.rules, rules)
        features = wanted if file.feature_set.name == OWN else file.feature_set.name
        history = file.feature_set.history
        if wanted not in (PPOConfig.features, features):  # a `Recipe` names the default, wanted or not
            raise InputError(f"{start_from} was trained without {wanted}. Leave out start_from, or the features")
        if given.get("history", 0) not in (0, history):
            raise InputError(f"{start_from} reads {history} turns. Leave out start_from, or the history")
        architecture = file.about.get("architecture")
        widths = {name: architecture.get(name) for name in PPOConfig.widths} if isinstance(architecture, dict) else {}
        return {"rules": rules, "features": features, "history": history, **widths}

    def check(self, recipe: PPOConfig) -> None:
        if recipe.games % world_size():
            raise InputError(f"games = {recipe.games} cannot be split evenly among {world_size()} processes")
        if recipe.games * recipe.steps * _DECISION_BYTES / world_size() > psutil.virtual_memory().total:
            raise InputError("a rollout needs more memory than this machine has. Lower games or steps")
        check_policy(recipe)

    def kernels(self, recipe: PPOConfig) -> list[Callable[[], object]]:
        if recipe.feature_set.name == OWN:  # a user's code stays in this process
            return []
        return [functools.partial(_describe_nothing, recipe.feature_set, recipe.rules)]

    @contextmanager
    def learner(self, job: Job) -> Iterator[Learner]:
        require_torch("PPO")
        from ..job.torch_setup import own_torch_settings
        from .learner import PPOLearner

        with own_torch_settings(job.recipe.device):
            yield PPOLearner(job)


def check_policy(recipe: PolicyConfig) -> None:
    recipe.feature_set.sizes(recipe.rules)  # tries out a user's own
    check_torch("training a policy", recipe.device)


def _describe_nothing(feature_set: FeatureSet, rules: Rules) -> None:
    feature_set.describe(np.zeros((0, layout_for(rules).observation_size), np.float32), rules)
