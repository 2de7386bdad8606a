"""A master as an ONNX graph, from the active inputs to a logit for each team, and the master in such a graph."""

from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import MAX_PLAYERS
from marbles_envs.util import typed

from ..export.onnx_files import OPSET, WAY_OUT, from_extra, open_model
from ..weights import metadata_of, with_checksum
from .features import GROUPS, ROWS_OF
from .mixture import Mixture
from .network import CEILING, HEAD_SCALE
from .storing import FORMAT_VERSION, MasterFile, master_in, stamp
from .weights import FIRST, SECOND, Weights

INPUT, OUTPUT = "inputs", "logits"


def master_as_onnx(mixture: Mixture, weights: Weights) -> bytes:
    onnx = from_extra("onnx")
    layers, node, types = weights.layers(), onnx.helper.make_node, onnx.TensorProto
    hidden = layers["hidden"].reshape(-1, weights.width).T / (weights.version.scale * HEAD_SCALE)
    constants = {
        "rows": np.pad(weights.embedding, ((0, 1), (0, 0))),  # the padding, -1, names this last row of zeros
        "axis": np.array([1]),
        "floor": np.float32(0),
        "ceiling": np.float32(2**15 if weights.version == FIRST else CEILING),
        "hidden": hidden.astype(np.float32),
        "bias": layers["bias"],
        "out": layers["out"].T,
        "out_bias": layers["out_bias"],
        "begin": np.array([0]),
        "teams": np.array([MAX_PLAYERS]),
    }
    nodes = [
        node("Gather", ["rows", INPUT], ["active"]),
        node("Cast", ["active"], ["wide"], to=types.INT32),
        node("ReduceSum", ["wide", "axis"], ["sums"], keepdims=0),
        node("Cast", ["sums"], ["wrapped"], to=types.INT16 if weights.version == FIRST else types.INT32),
        node("Cast", ["wrapped"], ["floats"], to=types.FLOAT),
        node("Clip", ["floats", "floor", "ceiling"], ["first"]),
        node("Gemm", ["first", "hidden", "bias"], ["mixed"]),
        node("Relu", ["mixed"], ["second"]),
        node("Gemm", ["second", "out", "out_bias"], ["outputs"]),
        node("Slice", ["outputs", "begin", "teams", "axis"], [OUTPUT]),
    ]
    graph = onnx.helper.make_graph(
        nodes,
        "master",
        [onnx.helper.make_tensor_value_info(INPUT, types.INT32, ["legal_moves", "inputs_on"])],
        [onnx.helper.make_tensor_value_info(OUTPUT, types.FLOAT, ["legal_moves", MAX_PLAYERS])],
        [onnx.numpy_helper.from_array(np.array(array, order="C"), name) for name, array in constants.items()],
    )
    model = onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", OPSET)])
    onnx.helper.set_model_props(model, metadata_of(stamp(mixture, weights) | {"groups": weights.groups}))
    return with_checksum(model.SerializeToString())


def master_in_onnx(model: bytes) -> MasterFile:
    """The graph holds the exact weights, so an export plays and searches in our kernels as the master's file does."""
    about, onnx = open_model(model)[1], from_extra("onnx")
    version = FIRST if typed.format_version(about.get("format_version"), FORMAT_VERSION) == FIRST.number else SECOND
    try:
        stored = [one for one in onnx.load_from_string(model).graph.initializer if one.raw_data]
        constants: dict[str, Any] = {one.name: onnx.numpy_helper.to_array(one) for one in stored}
        tensors = {
            "head/hidden": np.rint(constants["hidden"].T * (version.scale * HEAD_SCALE)).astype(np.int16),
            "head/out": constants["out"].T,
            **{f"head/{name}": constants[name] for name in ("bias", "out_bias")},
        }
        for group in about["groups"]:
            rows = constants["rows"][ROWS_OF[group] if group in GROUPS else slice(0)]
            tensors |= {f"{group}/numbers": np.arange(len(rows), dtype=np.uint16), f"{group}/rows": rows}
    except (KeyError, TypeError, ValueError, IndexError):
        raise InputError(f"it is damaged: its graph is not a master's. {WAY_OUT}") from None
    return master_in(about, tensors)
