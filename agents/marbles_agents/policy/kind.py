"""The kinds of model that need torch, which is imported only once a file is known to be sound, and to fit."""

import importlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import RulesLike
from marbles_envs.util.errors import blame

from ..agent import ValuedAgent
from ..features.sets import read_features
from ..value.storing import check_fit as check_masters_fit
from ..weights import ModelKind, install_command, read_metadata
from . import master_files
from .onnx_agent import load_onnx_policy
from .storing import KIND, check_fit, read_policy

if TYPE_CHECKING:
    from .torch_agent import PolicyAgent


def require_torch(who: str) -> None:
    """Import torch for `who`, or say how to get it."""
    try:
        importlib.import_module("torch")
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "torch":
            command = f"{install_command()} torch"
            raise InputError(f"{who} needs torch, which is not installed. Install it with: {command}") from None
        if switches := sorted(switch for switch in os.environ if switch.startswith(("TORCH", "PYTORCH"))):
            error.add_note(f"Importing torch failed with {', '.join(switches)} set. Try it without.")
        raise


def load_policy(
    path: str | os.PathLike[str],
    rules: RulesLike,
    network: Callable[..., Any] | None = None,
    name: str | None = None,
    *,
    features: Any = None,
) -> Any:
    """The agent in a policy file or a run's folder, for rules that it fits. Its `name` is the path by default.

    If it was trained with a `network` factory, by PPO or td, or on `features` of your own, pass them again: no file
    holds code. It plays in float32 on one CPU thread, whatever torch's settings are, and leaves those as they were.
    """
    rules = load_rules(rules)
    name = name or os.fspath(path)
    if read_metadata(path).get("kind") == master_files.KIND:
        if features is not None:
            raise InputError(f"{name} was trained by td, on the master's inputs. Leave out `features`")
        return _load_torch_master(path, rules, network, name)
    wanted = None if features is None else read_features(features)
    file = read_policy(path, wanted)
    with blame(path):
        if wanted and wanted.name != file.feature_set.name:
            raise InputError(f"it was trained on the {file.feature_set.name} features. Leave out `features`")
        check_fit(name, file.rules, rules)
    require_torch(name)
    from .torch_agent import PolicyAgent, network_in

    with blame(path):
        agent = PolicyAgent(name, rules, network_in(file, network), file.feature_set)
    agent.trained = file.rules
    return agent


def _load_torch_master(
    path: str | os.PathLike[str], rules: Rules, network: Callable[..., Any] | None, name: str
) -> ValuedAgent:
    file = master_files.read_torch_master(path)
    with blame(path):
        if network is None:
            raise InputError(master_files.NEEDS_FACTORY)
        check_masters_fit(name, file.mixture, rules)
        if rules.teams > file.sizes.teams:
            raise InputError(f"it has logits for {file.sizes.teams} teams, and cannot play {rules}")
    require_torch(name)
    from .torch_master import TorchMaster, master_network
    from .torch_settings import for_building

    with blame(path), for_building():
        return TorchMaster(name, rules, master_network(network, file.sizes), file.sizes.groups, file.tensors)


def _export(agent: "PolicyAgent") -> bytes:
    from .tracing import policy_as_onnx

    return policy_as_onnx(agent)


POLICY = ModelKind(
    KIND,
    load_policy,
    check_fit=lambda agent, rules: check_fit(agent.name, agent.trained, rules),
    export=_export,
    load_onnx=load_onnx_policy,
    algorithm="ppo",
)
TORCH_MASTER = ModelKind(master_files.KIND, load_policy, algorithm="td")
