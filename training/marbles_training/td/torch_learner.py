"""td with a user's torch network. The games, the samples, their targets and the schedules are those of `learner`."""

from pathlib import Path
from typing import Any

from marbles_agents import Agent
from marbles_agents.policy.master_files import Sizes, read_sizes, write_torch_master
from marbles_agents.policy.torch_master import TorchMaster
from marbles_agents.value.features import ROWS
from marbles_agents.value.weights import SECOND
from marbles_envs import InputError
from marbles_envs.util.errors import blame

from ..job.tensors import Tensors
from .learner import TDLearner, kept_groups, new_groups, starting_torch_master
from .torch_games import TorchSelfPlay
from .torch_model import TorchModel


class TorchTDLearner(TDLearner):
    def _build(self) -> None:
        job, recipe = self.job, self.recipe
        assert recipe.network
        self._version, self._file, sizes = SECOND, None, None
        if job.architecture:
            if job.architecture["name"] != "own":
                raise InputError("--resume needs the run's own network, which is the built-in one. Leave out network")
            sizes = read_sizes(job.architecture)
        elif recipe.start_from:
            self._file = starting_torch_master(recipe.start_from)
            sizes = self._file.sizes
        groups = kept_groups(sizes.groups if sizes else new_groups(names_cards=False), recipe)
        self.self_play = self_play = TorchSelfPlay(job, self.mixture, groups)
        self._sizes = sizes = sizes._replace(groups=groups) if sizes else Sizes(ROWS, self_play.most_teams, groups)
        if self_play.most_teams > sizes.teams:
            raise InputError(f"start_from has logits for {sizes.teams} teams, and this run has {self_play.most_teams}")
        self.model = TorchModel(recipe.network, sizes, recipe.seed, recipe.device)
        self.architecture = {"name": "own", "class": type(self.model.network).__qualname__} | sizes.as_json()
        self_play.compile(self.model.playing)

    def begin(self) -> None:
        if self._file:
            with blame("start_from"):
                self.model.begin(self._file.tensors)

    def _earlier(self, weights: Tensors) -> Any:
        return self.model.earlier(weights)

    def weights(self) -> Tensors:
        return self.model.averaged()

    def agent(self, name: str, weights: Tensors) -> Agent:
        return TorchMaster(name, self.recipe.rules, self.model.network, self._sizes.groups, weights)

    def write_policy(self, path: Path, weights: Tensors, about: dict[str, Any]) -> None:
        write_torch_master(path, self.mixture, weights, about)
