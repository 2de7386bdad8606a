"""Trained policies as agents, on torch."""

import copy
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from ..features import FEATURE_SETS, Features, FeatureSet
from ..parts import OwnPart
from .action_network import ActionNetwork
from .network import Network, frozen
from .scoring import ScoringAgent
from .sparse_network import SparseNetwork
from .storing import KIND, PolicyFile
from .torch_settings import for_building, for_playing

MAX_WIDTH = 2048
NETWORKS: dict[str, Any] = {"scorer": Network, "actions": ActionNetwork, "sparse": SparseNetwork}
NetworkFactory: TypeAlias = Callable[[int, int, int], nn.Module]  # (position features, move features, teams)


class PolicyAgent(ScoringAgent):
    """A policy as an agent. It plays by a frozen copy of `network`, in float32 on one CPU thread."""

    kind = KIND

    def __init__(
        self, name: str, rules: Rules, network: nn.Module, feature_set: FeatureSet = FEATURE_SETS["basic"]
    ) -> None:
        super().__init__(name, rules, feature_set)
        with for_building():
            self.network = frozen(network).cpu().float()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"network": picklable(self.network)}

    def evaluate(self, features: Features) -> tuple[Array, Array]:
        with for_playing(makes_tensors=type(self.network) not in NETWORKS.values()):
            scores, logits = self.network(*map(torch.from_numpy, features[:3]))
        return scores.numpy(), logits.numpy()


def picklable(network: nn.Module) -> nn.Module:
    """A stand-in that comes out of a pickle or a deep copy as the network."""
    stand_ins = {id(tensor): _PickledAsArray(tensor) for tensor in (*network.parameters(), *network.buffers())}
    with for_building():
        return copy.deepcopy(network, stand_ins)


class _PickledAsArray:
    """Comes out of a pickle or a deep copy as the tensor.

    torch would send a tensor to another process through shared memory, and copy it on threads that a fork has lost.
    """

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def __reduce__(self) -> tuple[Any, ...]:
        return _tensor_from, (self._tensor.detach().numpy(), isinstance(self._tensor, nn.Parameter))


def _tensor_from(array: Array, is_parameter: bool) -> Tensor:
    tensor = torch.from_numpy(array.copy())  # joblib hands large arrays over read-only
    return nn.Parameter(tensor, requires_grad=False) if is_parameter else tensor


def architecture(network: nn.Module) -> dict[str, object]:
    """What a policy file says of its network. A user's own is named, but never imported."""
    for name, kind in NETWORKS.items():
        if type(network) is kind:
            return {"name": name, **vars(network)["sizes"]}
    return {"name": "own", "class": type(network).__qualname__}


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def set_weights(network: nn.Module, weights: dict[str, Array]) -> None:
    try:
        network.load_state_dict({name: torch.from_numpy(weight.copy()) for name, weight in weights.items()})
    except RuntimeError as error:
        raise InputError(f"its weights do not fit the network: {' '.join(str(error).split())[:300]}") from None


def own_network(factory: OwnPart, *sizes: int) -> nn.Module:
    network = factory(*sizes)
    if not isinstance(network, nn.Module):
        raise factory.wrong(f"must return a torch.nn.Module, got {show(network)}")
    return network


def build_network(
    rules: Rules, built: object, feature_set: FeatureSet, factory: NetworkFactory | None = None
) -> nn.Module:
    """A network with fresh weights, by `factory` or else by its `architecture`."""
    sizes = *feature_set.sizes(rules)[:2], rules.teams
    if factory is not None:
        return own_network(OwnPart.of(factory, "network"), *sizes)
    if not (isinstance(built, dict) and built.get("name") == feature_set.network):
        raise InputError("it holds a network of your own. Pass its factory as `network` to load_policy or train")
    widths = [typed.whole(built.get(key), key, 2, MAX_WIDTH) for key in ("width", "move_width")]
    return NETWORKS[feature_set.network](*sizes, *widths)


def network_in(file: PolicyFile, factory: NetworkFactory | None = None) -> nn.Module:
    with for_building():
        network = build_network(file.rules, file.about.get("architecture"), file.feature_set, factory)
        set_weights(network, file.weights)
    return network
