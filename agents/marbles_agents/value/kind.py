"""Masters as a kind of model."""

from marbles_envs import Rules

from ..weights import ModelKind
from .agent import load_master
from .files import KIND, check_fit
from .onnx import OnnxMaster, master_as_onnx


def _load_onnx(name: str, rules: Rules, model: bytes) -> OnnxMaster:
    agent = OnnxMaster(name, rules, model)
    check_fit(name, agent.mixture, rules)
    return agent


MASTER = ModelKind(
    KIND,
    load_master,
    check_fit=lambda agent, rules: check_fit(agent.name, agent.mixture, rules),
    export=lambda agent: master_as_onnx(agent.mixture, agent.weights),
    load_onnx=_load_onnx,
    algorithm="td",
)
