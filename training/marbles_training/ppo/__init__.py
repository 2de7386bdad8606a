"""Self-play PPO. Read `learner` first: it collects rollouts with `rollout`, and descends on `loss`.

This module is what a run knows of PPO before torch is imported.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from marbles_agents import load
from marbles_agents.features import FeatureSet
from marbles_agents.features.own import OWN
from marbles_agents.policy.files import check_fit
from marbles_envs import Rules
from marbles_envs.layout import layout_for

from ..job.algorithm import Algorithm, Job, Learner
from ..job.recipe import WIDTHS, Recipe
from .start import starting_policy
from .statistics import COLUMNS


class PPO(Algorithm):
    columns = COLUMNS

    def inherited(self, recipe: Recipe, rules: Rules | None) -> dict[str, Any]:
        file = starting_policy(recipe)
        check_fit(str(recipe.start_from), file.rules, rules or file.rules)
        architecture = file.about.get("architecture")
        widths = {
            name: architecture[name] for name in WIDTHS if isinstance(architecture, dict) and name in architecture
        }
        features = recipe.features if file.feature_set.name == OWN else file.feature_set.name
        return {"rules": file.rules, "features": features, "history": file.feature_set.history, **widths}

    def check(self, recipe: Recipe) -> None:
        if recipe.device != "cpu":
            from .torch_setup import find_device

            find_device(recipe.device)

    def kernels(self, recipe: Recipe) -> list[Callable[[], object]]:
        calls: list[Callable[[], object]] = [functools.partial(_ask_expert_nothing, recipe.rules)]
        if recipe.feature_set.name != OWN:  # a user's code stays in this process
            calls.insert(0, functools.partial(_describe_nothing, recipe.feature_set, recipe.rules))
        return calls

    @contextmanager
    def learner(self, job: Job) -> Iterator[Learner]:
        from marbles_agents.policy import PolicyAgent  # noqa: F401  # if torch cannot be imported, this says why

        from .learner import PPOLearner
        from .torch_setup import find_device, own_torch_settings

        device = find_device(job.recipe.device)
        with own_torch_settings(device):
            yield PPOLearner(job, device)


def _describe_nothing(feature_set: FeatureSet, rules: Rules) -> None:
    feature_set.describe(np.zeros((0, layout_for(rules).observation_size), np.float32), rules)


def _ask_expert_nothing(rules: Rules) -> None:
    layout = layout_for(rules)
    load("expert", rules).act_batch(np.zeros((0, layout.observation_size)), np.zeros((0, layout.actions)))
