"""Temporal-difference learning of a master. Read `learner` first: it plays with `games`, and learns with `update`."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from marbles_agents.policy import require_torch
from marbles_agents.value.agent import Master
from marbles_agents.value.features import GROUPS
from marbles_agents.value.network import BLOCK, MAX_WIDTH
from marbles_agents.value.weights import SECOND, Weights
from marbles_envs import InputError, Rules
from marbles_envs.layout import layout_for

from ..job.algorithm import Algorithm, Job, Learner
from ..job.devices import check_torch
from .config import TDConfig
from .learner import COLUMNS, TDLearner, starting_master, starting_torch_master
from .rounds import MAX_ROUND_GAMES


class TD(Algorithm):
    columns = COLUMNS
    config = TDConfig

    def inherited(self, start_from: str, given: Mapping[str, Any]) -> dict[str, Any]:
        if given.get("network"):
            mixture = starting_torch_master(start_from).mixture
            return {"rules": given.get("rules", TDConfig.rules if mixture.any_rules else mixture.rules)}
        file = starting_master(start_from, given.get("rules", TDConfig.rules))
        return {
            "rules": given.get("rules", TDConfig.rules if file.mixture.any_rules else file.mixture.rules),
            "width": max(file.weights.width, given.get("width", 0)),
        }

    def check(self, recipe: TDConfig) -> None:
        if recipe.width % BLOCK:
            raise InputError(f"for td, width must be a multiple of {BLOCK} up to {MAX_WIDTH}, got {recipe.width}")
        if recipe.games / recipe.steps > MAX_ROUND_GAMES:
            raise InputError(f"for td, games / steps is the games of one round, and at most {MAX_ROUND_GAMES:,}")
        if recipe.opponent and recipe.draws_rules():
            raise InputError("an opponent plays one set of rules. Leave out opponent, or what draws other rules")
        if recipe.network:
            check_torch("a network of your own", recipe.device)

    def kernels(self, recipe: TDConfig) -> list[Callable[[], object]]:
        return [] if recipe.network else [functools.partial(_evaluate_nothing, recipe.rules)]

    @contextmanager
    def learner(self, job: Job) -> Iterator[Learner]:
        if not job.recipe.network:
            yield TDLearner(job)
            return
        require_torch("a network of your own")
        from ..job.torch_setup import own_torch_settings
        from .torch_learner import TorchTDLearner

        with own_torch_settings(job.recipe.device):
            yield TorchTDLearner(job)


def _evaluate_nothing(rules: Rules) -> None:
    master = Master("", rules, Weights.zeros(SECOND, tuple(GROUPS), BLOCK))
    master.win_chances(np.zeros((0, layout_for(rules).observation_size)))
