"""Masters as a kind of model."""

from dataclasses import replace
from typing import Any

from marbles_envs import Rules

from ..weights import ModelKind
from .agent import Master, load_master
from .onnx import master_as_onnx, master_in_onnx
from .storing import KIND, check_fit


def _load_onnx(name: str, rules: Rules, model: bytes) -> Master:
    file = master_in_onnx(model)
    check_fit(name, file.mixture, rules)
    return Master(name, rules, file.weights, file.mixture)


def _export(master: Any) -> bytes:
    """One for households' rules is labelled with those that it was loaded for."""
    mixture = master.mixture
    if mixture.any_rules or mixture.house_rules:
        mixture = replace(mixture, rules=master.rules)
    return master_as_onnx(mixture, master.weights)


MASTER = ModelKind(
    KIND,
    load_master,
    check_fit=lambda agent, rules: check_fit(agent.name, agent.mixture, rules),
    export=_export,
    load_onnx=_load_onnx,
    algorithm="td",
)
