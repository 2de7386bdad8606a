"""What any algorithm needs that trains a policy's network: making it, playing by it, and writing its files."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from marbles_agents import Agent
from marbles_agents.parts import OwnPart
from marbles_agents.policy.network import frozen
from marbles_agents.policy.storing import write_policy
from marbles_agents.policy.torch_agent import (
    NETWORKS,
    PolicyAgent,
    architecture,
    build_network,
    network_in,
    set_weights,
    weights_of,
)
from marbles_envs import BatchEnv
from marbles_envs.engine.structs import Array
from marbles_envs.util.errors import show

from ..job.algorithm import Job, Learner
from ..job.tensors import Tensors, under, within
from ..job.torch_setup import find_device, seed_cpu
from .config import PolicyConfig, starting_policy
from .whitening import feature_samples


class PolicyLearner(Learner):
    """A learner whose `network` scores moves, so that its run is an agent like any other. Add `iterate`.

    The network follows the recipe's `features`, widths, `network` and `start_from`, and is on its `device`.
    Its `Config`, if it declares one, extends `PolicyConfig`.
    """

    trains_a_policy = True

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.recipe = recipe = job.recipe
        self.device = find_device(recipe.device)
        seed_cpu(recipe.seed)
        self.network = _new_network(job).to(self.device, torch.float32)
        self.architecture = architecture(self.network)
        if isinstance(recipe.network, OwnPart):
            _try_out(recipe.network, self.network, recipe)

    def begin(self) -> None:
        self.fit_first_layers(*feature_samples(self.recipe)[:2])

    def fit_first_layers(self, positions: Array, moves: Array) -> None:
        """On the CPU, since the fit takes float64, which some devices lack."""
        network: Any = self.network
        if isinstance(self.network, tuple(NETWORKS.values())) and not self.recipe.start_from:
            network.cpu().adapt(torch.from_numpy(positions), torch.from_numpy(moves))
            network.to(self.device)

    def weights(self) -> Tensors:
        return weights_of(self.network)

    def agent(self, name: str, weights: Tensors) -> Agent:
        """The network lends its shape, since a user's factory may hand out the same one each time."""
        own = self.weights()
        set_weights(self.network, weights)
        try:
            return PolicyAgent(name, self.recipe.rules, self.network, self.recipe.feature_set)
        finally:
            set_weights(self.network, own)

    def write_policy(self, path: Path, weights: Tensors, about: dict[str, Any]) -> None:
        write_policy(path, self.recipe.rules, about, weights, self.recipe.feature_set)

    def tensors(self) -> Tensors:
        return under("actor", self.weights())

    def restore(self, tensors: Tensors) -> None:
        set_weights(self.network, within("actor", tensors))


def _new_network(job: Job) -> nn.Module:
    recipe = job.recipe
    if recipe.start_from and not job.architecture:
        return network_in(starting_policy(recipe.start_from, recipe.rules, recipe.feature_set), recipe.network)
    return build_network(recipe.rules, job.architecture or recipe.architecture(), recipe.feature_set, recipe.network)


def _try_out(part: OwnPart, network: nn.Module, recipe: PolicyConfig) -> None:
    """A wrong shape would otherwise show far from its cause, or be broadcast and never show."""
    features = recipe.feature_set.describe(BatchEnv(recipe.rules, 7).reset().observation, recipe.rules)
    trial = frozen(network).cpu()
    with torch.random.fork_rng(devices=[]):
        answer = part.call(trial.forward, *map(torch.from_numpy, features[:3]))
    if not (isinstance(answer, tuple | list) and len(answer) == 2):
        raise part.wrong(f"must return (scores, win logits), got {show(answer)}", trial.forward)
    part.numbers(answer[0], "scores", (len(features.moves),), trial.forward)
    part.numbers(answer[1], "win logits", (len(features.positions), recipe.rules.teams), trial.forward)
