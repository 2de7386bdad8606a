"""Exported policies as agents, on onnxruntime. Nothing here imports torch."""

import importlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import RulesLike
from marbles_envs.util.errors import blame
from marbles_envs.util.files import parse_json

from ..features import Features, feature_sizes
from .files import MAX_BYTES, check_fit, read_stamp
from .scoring import ScoringAgent

INPUTS, OUTPUTS = ("positions", "moves", "owners"), ("scores", "win_logits")
METADATA_KEY = "marbles"
_WAY_OUT = "Copy it again, or write it anew with marbles export"


def from_extra(module: str) -> Any:
    """A library of the `onnx` extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f'this needs {module}, from the "onnx" extra. Run: pip install onnx onnxruntime') from None


class OnnxAgent(ScoringAgent):
    """Plays by the ONNX model in `model`, on one CPU thread."""

    def __init__(self, name: str, rules: Rules, model: bytes, foresight: bool = False) -> None:
        super().__init__(name, rules)
        runtime = from_extra("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # callers spread games over cores themselves
        options.log_severity_level = 4  # whatever it would log, it raises too
        try:
            session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
            self.metadata: str = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "null")
        except Exception:  # its errors share no narrower base
            raise InputError(f"it is truncated, damaged or not an ONNX file. {_WAY_OUT}") from None
        self._model, self._session, self.foresight = model, session, foresight

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxAgent, (self.name, self.rules, self._model, self.foresight)

    def evaluate(self, features: Features) -> tuple[Array, Array]:
        scores, logits = self._session.run(OUTPUTS, dict(zip(INPUTS, features, strict=False)))
        return scores, logits


def _try_out(agent: OnnxAgent) -> None:
    """Refuse a wrong graph now, and not in the middle of a game."""
    position_size, move_size = feature_sizes(agent.rules, agent.foresight)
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
        if os.path.getsize(path) > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        try:
            model = Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror or error}") from None
        agent = OnnxAgent(os.fspath(path), rules, model)
        about = parse_json(agent.metadata)
        if not (isinstance(about, dict) and "rules" in about):
            raise InputError(f"it is truncated, or an ONNX file that is not a marbles policy. {_WAY_OUT}")
        trained, agent.foresight = read_stamp(about)
        check_fit(agent.name, trained, rules)
        _try_out(agent)
    return agent
