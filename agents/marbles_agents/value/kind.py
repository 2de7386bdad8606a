"""Masters as a kind of model."""

from marbles_envs import Rules

from ..weights import ModelKind
from .agent import Master, load_master
from .onnx import master_as_onnx, master_in_onnx
from .storing import KIND, check_fit


def _load_onnx(name: str, rules: Rules, model: bytes) -> Master:
    file = master_in_onnx(model)
    check_fit(name, file.mixture, rules)
    return Master(name, rules, file.weights, file.mixture)


MASTER = ModelKind(
    KIND,
    load_master,
    check_fit=lambda agent, rules: check_fit(agent.name, agent.mixture, rules),
    export=lambda agent: master_as_onnx(agent.mixture, agent.weights),
    load_onnx=_load_onnx,
    algorithm="td",
)
