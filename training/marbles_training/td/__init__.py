"""Temporal-difference learning of a master. Read `learner` first: it plays with `games`, and learns with `update`."""

import functools
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from marbles_agents.value.agent import Master
from marbles_agents.value.features import GROUPS
from marbles_agents.value.network import BLOCK, MAX_WIDTH
from marbles_agents.value.weights import SECOND, Weights
from marbles_envs import InputError, Rules
from marbles_envs.layout import layout_for

from ..job.algorithm import Algorithm, Job, Learner
from .config import TDConfig
from .learner import COLUMNS, TDLearner, starting_master
from .rounds import MAX_ROUND_GAMES


class TD(Algorithm):
    columns = COLUMNS
    config = TDConfig

    def inherited(self, start_from: str, given: Mapping[str, Any]) -> dict[str, Any]:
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

    def kernels(self, recipe: TDConfig) -> list[Callable[[], object]]:
        return [functools.partial(_evaluate_nothing, recipe.rules)]

    def learner(self, job: Job) -> AbstractContextManager[Learner]:
        return nullcontext(TDLearner(job))


def _evaluate_nothing(rules: Rules) -> None:
    master = Master("", rules, Weights.zeros(SECOND, tuple(GROUPS), BLOCK))
    master.win_chances(np.zeros((0, layout_for(rules).observation_size)))
