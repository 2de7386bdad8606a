"""A policy's network as an ONNX model."""

import io
import warnings
from typing import Any

import numpy as np
import torch

from marbles_envs import BatchEnv, InputError

from ..export.onnx_files import OPSET, from_extra
from ..features import Features
from ..weights import metadata_of, with_checksum
from .network import copy_network
from .onnx_agent import INPUTS, OUTPUTS, OnnxAgent
from .storing import stamp
from .torch_agent import PolicyAgent
from .torch_settings import for_building

_AXES = dict(zip(INPUTS + OUTPUTS, ("rows", "legal_moves", "legal_moves", "legal_moves", "rows"), strict=True))


def policy_as_onnx(policy: PolicyAgent) -> bytes:
    onnx = from_extra("onnx")
    sample = _sample(policy, 5)
    model = onnx.load_from_string(_traced(policy, sample))
    _declare_inputs(onnx, model.graph, sample)
    onnx.helper.set_model_props(model, metadata_of(stamp(policy.trained, policy.feature_set)))
    content = with_checksum(model.SerializeToString())
    _check_alike(policy, OnnxAgent(policy.name, policy.rules, content, policy.feature_set))
    return content


def _sample(policy: PolicyAgent, games: int) -> Features:
    batch = BatchEnv(policy.rules, games, history=policy.history_turns)
    for _ in range(60):
        step = batch.step(batch.random_actions())
    return policy.feature_set.describe(step.observation, policy.rules, history=step.history)


def _traced(policy: PolicyAgent, sample: Features) -> bytes:
    file = io.BytesIO()
    with for_building(), warnings.catch_warnings(action="ignore"):
        try:
            # The tracing exporter, since the newer one needs another library and many seconds for the same few layers.
            torch.onnx.export(
                copy_network(policy.network),  # another thread may be playing by the original
                tuple(map(torch.from_numpy, sample[: len(INPUTS)])),
                file,  # type: ignore[arg-type]
                input_names=INPUTS,
                output_names=OUTPUTS,
                dynamic_axes={name: {0: axis} for name, axis in _AXES.items()},
                opset_version=OPSET,
                dynamo=False,
            )
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"torch cannot write the network of {policy.name} as ONNX: {cause}") from error
    return file.getvalue()


def _declare_inputs(onnx: Any, graph: Any, sample: Features) -> None:
    """torch drops an input that the network ignores, and callers pass all three."""
    del graph.input[:]
    for name, array in zip(INPUTS, sample, strict=False):
        kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name, kind, [_AXES[name], *array.shape[1:]]))


def _check_alike(policy: PolicyAgent, exported: OnnxAgent) -> None:
    """Tracing fixes whatever a network works out in plain Python, so compare on other positions, and more of them."""
    features = _sample(policy, 200)
    try:
        pairs = zip(policy.evaluate(features), exported.evaluate(features), strict=True)
        alike = all(ours.shape == its.shape and np.allclose(ours, its, rtol=1e-3, atol=1e-3) for ours, its in pairs)
    except Exception:  # onnxruntime's errors share no narrower base
        alike = False
    if not alike:
        raise InputError(
            f"{policy.name} gives other results as ONNX, so nothing was written. "
            "Its network must not branch on its inputs, or turn them or their sizes into Python numbers"
        )
