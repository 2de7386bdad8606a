"""Exported policies as agents, on onnxruntime. Nothing here imports torch."""

from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array

from ..export.onnx_files import WAY_OUT, open_model
from ..features import Features, FeatureSet
from .scoring import ScoringAgent
from .storing import check_fit, read_stamp

INPUTS = ("positions", "moves", "owners")
OUTPUTS = ("scores", "win_logits")


class OnnxAgent(ScoringAgent):
    """Plays by the ONNX model in `model`, on one CPU thread."""

    def __init__(self, name: str, rules: Rules, model: bytes, own: FeatureSet | None = None) -> None:
        self._model = model
        self._session, about = open_model(model)
        trained, feature_set = read_stamp(about, own)
        super().__init__(name, rules, feature_set)
        self.trained = trained

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxAgent, (self.name, self.rules, self._model, self.feature_set)

    def evaluate(self, features: Features) -> tuple[Array, Array]:
        scores, logits = self._session.run(OUTPUTS, dict(zip(INPUTS, features, strict=False)))
        return scores, logits


def _try_out(agent: OnnxAgent) -> None:
    """Refuse a wrong graph now, and not in the middle of a game."""
    position_size, move_size, _ = agent.feature_set.sizes(agent.rules)
    owners = np.array([0, 0, 1], np.int64)
    moves = np.eye(3, move_size, dtype=np.float32)  # every set can give these
    probe = Features(np.ones((2, position_size), np.float32), moves, owners, owners)
    try:
        scores, logits = agent.evaluate(probe)
        sound = (scores.shape, logits.shape) == ((3,), (2, agent.rules.teams))
        sound = sound and bool(np.isfinite(scores).all() and np.isfinite(logits).all())
    except Exception:
        sound = False
    if not sound:
        raise InputError(f"it is damaged: its graph does not score the moves of {agent.rules}. {WAY_OUT}")


def load_onnx_policy(name: str, rules: Rules, model: bytes) -> OnnxAgent:
    agent = OnnxAgent(name, rules, model)
    check_fit(name, agent.trained, rules)
    _try_out(agent)
    return agent
