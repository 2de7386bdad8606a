"""Trained policies as agents, on torch."""

import os
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import nn

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import blame

from ..features import Features, FeatureSet
from .files import PolicyFile, check_fit, read_policy
from .network import Network, frozen
from .scoring import ScoringAgent

MAX_WIDTH = 2048
NetworkFactory: TypeAlias = Callable[[int, int, int], nn.Module]  # (position features, move features, teams)


class PolicyAgent(ScoringAgent):
    """Plays by a frozen copy of `network`, on the CPU."""

    def __init__(self, name: str, rules: Rules, network: nn.Module, feature_set: FeatureSet) -> None:
        super().__init__(name, rules, feature_set)
        self.network = frozen(network).cpu()

    def evaluate(self, features: Features) -> tuple[Array, Array]:
        with torch.inference_mode():
            scores, logits = self.network(*map(torch.from_numpy, features[:3]))
        return scores.numpy(), logits.numpy()


def architecture(network: nn.Module) -> dict[str, object]:
    """What a policy file says of its network. A user's own is named, but never imported."""
    if type(network) is Network:
        return {"name": "scorer", **network.sizes}
    return {"name": "own", "class": type(network).__qualname__}


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def set_weights(network: nn.Module, weights: dict[str, Array]) -> None:
    try:
        network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
    except RuntimeError as error:
        raise InputError(f"its weights do not fit the network: {' '.join(str(error).split())[:300]}") from None


def build_network(
    rules: Rules, built: object, feature_set: FeatureSet, factory: NetworkFactory | None = None
) -> nn.Module:
    """A network with fresh weights, by `factory` or else by its `architecture`."""
    sizes = *feature_set.sizes(rules)[:2], rules.teams
    if factory is not None:
        return factory(*sizes)
    if not (isinstance(built, dict) and built.get("name") == "scorer"):
        raise InputError("it holds a network of your own. Pass its factory as `network` to load_policy or train")
    return Network(*sizes, *(typed.whole(built.get(key), key, 2, MAX_WIDTH) for key in ("width", "move_width")))


def network_in(file: PolicyFile, factory: NetworkFactory | None = None) -> nn.Module:
    with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random stream
        network = build_network(file.rules, file.about.get("architecture"), file.feature_set, factory)
    set_weights(network, file.weights)
    return network


def load_policy(
    path: str | os.PathLike[str], rules: RulesLike, network: NetworkFactory | None = None, name: str | None = None
) -> PolicyAgent:
    """The agent in a policy file or a run's folder. `network` is the factory that a user's own was trained with."""
    file, rules, name = read_policy(path), load_rules(rules), name or os.fspath(path)
    with blame(path):
        check_fit(name, file.rules, rules)
        return PolicyAgent(name, rules, network_in(file, network), file.feature_set)
