"""A master as an ONNX graph, from the inputs that are on to a logit for each team, and such a graph as an agent."""

from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import MAX_PLAYERS, NONE, Array
from marbles_envs.layout import layout_for

from ..agent import ValuedAgent, best_moves, softmax
from ..export.onnx_files import OPSET, WAY_OUT, from_extra, open_model
from ..scripted.agents import refuse_mismatch
from ..weights import metadata_of, with_checksum
from .agent import chances_of_being_best
from .evaluating import WON
from .files import read_stamp, stamp
from .mixture import Mixture
from .move_inputs import MoveInputs, move_inputs
from .network import SCALE
from .weights import Weights

INPUT, OUTPUT = "inputs", "logits"
_CHUNK = 1024  # moves at a time: the graph holds every row of every move at once


def master_as_onnx(mixture: Mixture, weights: Weights) -> bytes:
    onnx = from_extra("onnx")
    head, node = weights.head[0], onnx.helper.make_node
    constants = {
        "rows": np.pad(weights.rows, ((0, 1), (0, 0))),  # the padding, -1, names this last row of zeros
        "axis": np.array([1]),
        "hidden": (weights.hidden.reshape(len(head["bias"]), -1).T / SCALE**2).astype(np.float32),
        "bias": head["bias"],
        "out": head["out"].T,
        "out_bias": head["out_bias"],
    }
    nodes = [
        node("Gather", ["rows", INPUT], ["on"]),
        node("Cast", ["on"], ["floats"], to=onnx.TensorProto.FLOAT),
        node("ReduceSum", ["floats", "axis"], ["summed"], keepdims=0),
        node("Relu", ["summed"], ["first"]),
        node("Gemm", ["first", "hidden", "bias"], ["mixed"]),
        node("Relu", ["mixed"], ["second"]),
        node("Gemm", ["second", "out", "out_bias"], [OUTPUT]),
    ]
    graph = onnx.helper.make_graph(
        nodes,
        "master",
        [onnx.helper.make_tensor_value_info(INPUT, onnx.TensorProto.INT32, ["legal_moves", "inputs_on"])],
        [onnx.helper.make_tensor_value_info(OUTPUT, onnx.TensorProto.FLOAT, ["legal_moves", MAX_PLAYERS])],
        [onnx.numpy_helper.from_array(np.ascontiguousarray(array), name) for name, array in constants.items()],
    )
    model = onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", OPSET)])
    onnx.helper.set_model_props(model, metadata_of(stamp(mixture) | {"groups": weights.groups}))
    return with_checksum(model.SerializeToString())


class OnnxMaster(ValuedAgent):
    """Plays by the graph in `model`, on one CPU thread, and far more slowly than the master's own kernels."""

    def __init__(self, name: str, rules: Rules, model: bytes) -> None:
        super().__init__(name, rules)
        self._model = model
        self._session, about = open_model(model)
        self.mixture = read_stamp(about)
        self._groups = about.get("groups", ())

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxMaster, (self.name, self.rules, self._model)

    def _judge(self, observations: Array) -> tuple[MoveInputs, Array]:
        """The moves, and float32[moves, teams]: each team's logit after them."""
        moves = move_inputs(observations, self.rules, self._groups)
        logits = np.empty((len(moves.inputs), MAX_PLAYERS), np.float32)
        try:
            for start in range(0, len(logits), _CHUNK):
                rows = slice(start, start + _CHUNK)
                logits[rows] = self._session.run([OUTPUT], {INPUT: moves.inputs[rows]})[0]
        except Exception:  # onnxruntime's errors share no narrower base
            raise InputError(f"{self.name} is damaged: its graph does not judge moves. {WAY_OUT}") from None
        logits[moves.wins] = WON * (np.arange(MAX_PLAYERS) == 0)
        return moves, logits[:, : self.rules.teams]

    def log_odds(self, observations: Array) -> Array:
        """As a `Master` gives them."""
        moves, logits = self._judge(observations)
        scores = np.full((len(observations), layout_for(self.rules).actions), -np.inf, np.float32)
        real = moves.actions != NONE
        scores[moves.owners[real], moves.actions[real]] = _log_odds(logits)[real]
        return scores

    def choose(self, observations: Array, masks: Array) -> Array:
        refuse_mismatch(self.rules, observations, masks)
        scores = np.where(masks, self.log_odds(observations), -np.inf)
        return np.where(masks.any(axis=1), scores.argmax(axis=1), NONE)

    def win_chances(self, observations: Array) -> Array:
        moves, logits = self._judge(observations)
        return softmax(logits[best_moves(_log_odds(logits), moves.owners)])

    def action_values(self, observations: Array) -> Array:
        log_odds = self.log_odds(observations)
        return np.where(np.isfinite(log_odds), (1 + np.tanh(log_odds / 2)) / 2, np.nan).astype(np.float32)

    def action_chances(self, observations: Array) -> Array:
        return chances_of_being_best(self.log_odds(observations))


def _log_odds(logits: Array) -> Array:
    return logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)
