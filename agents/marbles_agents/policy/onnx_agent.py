"""Exported policies as agents, on onnxruntime. Nothing here imports torch."""

import importlib
import os
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import RulesLike
from marbles_envs.util.errors import blame
from marbles_envs.util.files import parse_json

from ..features import Features
from ..weights import METADATA_KEY, read_bytes, verify_checksum
from .files import check_fit, read_stamp
from .scoring import ScoringAgent

INPUTS = ("positions", "moves", "owners")
OUTPUTS = ("scores", "win_logits")
_WAY_OUT = "Copy it again, or write it anew with marbles export"


def from_extra(module: str) -> Any:
    """A library of the `onnx` extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f'this needs {module}, from the "onnx" extra. Run: pip install onnx onnxruntime') from None


def _open(model: bytes) -> tuple[Any, str]:
    """A session of onnxruntime, and our metadata."""
    runtime = from_extra("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # callers spread games over cores themselves
    options.log_severity_level = 4  # whatever it would log, it raises too
    try:
        session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
        return session, session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "null")
    except Exception:  # its errors share no narrower base
        raise InputError(f"it is truncated, damaged or not an ONNX file. {_WAY_OUT}") from None


class OnnxAgent(ScoringAgent):
    """Plays by the ONNX model in `model`, on one CPU thread. `trained` is the rules that the model names."""

    def __init__(self, name: str, rules: Rules, model: bytes) -> None:
        self._model = model
        verify_checksum(model)  # before onnxruntime meets a damaged graph
        self._session, metadata = _open(model)
        about = parse_json(metadata)
        if not (isinstance(about, dict) and "rules" in about):
            raise InputError(f"it is truncated, or an ONNX file that is not a marbles policy. {_WAY_OUT}")
        self.trained, feature_set = read_stamp(about)
        verify_checksum(model, about)
        super().__init__(name, rules, feature_set)

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxAgent, (self.name, self.rules, self._model)

    def evaluate(self, features: Features) -> tuple[Array, Array]:
        scores, logits = self._session.run(OUTPUTS, dict(zip(INPUTS, features, strict=False)))
        return scores, logits


def _try_out(agent: OnnxAgent) -> None:
    """Refuse a wrong graph now, and not in the middle of a game."""
    position_size, move_size, _ = agent.feature_set.sizes(agent.rules)
    owners = np.array([0, 0, 1], np.int64)
    probe = Features(np.ones((2, position_size), np.float32), np.ones((3, move_size), np.float32), owners, owners)
    try:
        scores, logits = agent.evaluate(probe)
        sound = (scores.shape, logits.shape) == ((3,), (2, agent.rules.teams))
        sound = sound and bool(np.isfinite(scores).all() and np.isfinite(logits).all())
    except Exception:
        sound = False
    if not sound:
        raise InputError(f"it is damaged: its graph does not score the moves of {agent.rules}. {_WAY_OUT}")


def load_onnx(path: str | os.PathLike[str], rules: RulesLike, seed: int = 0) -> OnnxAgent:
    """The agent in a file that `marbles export` wrote. It leaves nothing to chance, so `seed` has no effect."""
    rules = load_rules(rules)
    with blame(path):
        if not os.path.isfile(path):
            raise InputError("there is no such file. Write one with: marbles export AGENT FILE.onnx")
        agent = OnnxAgent(os.fspath(path), rules, read_bytes(path))
        check_fit(agent.name, agent.trained, rules)
        _try_out(agent)
    return agent
