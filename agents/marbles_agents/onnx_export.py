"""Writing a policy as ONNX."""

import io
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from marbles_envs import BatchEnv, InputError, Rules, load_rules
from marbles_envs.rules import RulesLike
from marbles_envs.util.errors import blame, show
from marbles_envs.util.files import write_atomically

from .agent import Agent
from .export.onnx_files import OPSET, from_extra
from .features import Features
from .loading import load, names_a_master
from .policy.files import check_fit, read_policy, stamp
from .policy.onnx_agent import INPUTS, OUTPUTS, OnnxAgent
from .policy.scoring import ScoringAgent
from .shipped.champions import needed_champion_path
from .value.agent import Master
from .value.files import check_fit as check_masters_fit
from .value.files import read_master
from .value.onnx import OnnxMaster, master_as_onnx
from .weights import metadata_of, with_checksum

_AXES = dict(zip(INPUTS + OUTPUTS, ("rows", "legal_moves", "legal_moves", "legal_moves", "rows"), strict=True))


def export_onnx(
    agent: Agent | str | os.PathLike[str], path: str | os.PathLike[str], rules: RulesLike | None = None
) -> Rules:
    """Write a trained policy to `path`, and return the rules that it was trained for.

    `rules` picks the master or the champion. A policy file knows its own, and is refused if it does not fit these.
    """
    if Path(path).suffix.lower() != ".onnx":
        raise InputError(f"{path}: the name must end in .onnx, which is how an agent's spelling tells the kind of file")
    onnx = from_extra("onnx")
    from_extra("onnxruntime")
    wanted = None if rules is None else load_rules(rules)
    policy = agent if isinstance(agent, Agent) else _as_trained(agent, wanted)
    if isinstance(policy, Master):
        with blame(policy.name):
            check_masters_fit(policy.name, policy.mixture, wanted or policy.rules)
        write_atomically(path, master_as_onnx(policy.mixture, policy.weights))
        return policy.mixture.rules
    if not (isinstance(policy, ScoringAgent) and hasattr(policy, "network")):
        problem = "is an ONNX file already" if isinstance(policy, OnnxAgent | OnnxMaster) else "is not a trained policy"
        raise InputError(
            f"{show(policy.name)} {problem}. Export master, champion, a run's folder or a .safetensors file"
        )
    with blame(policy.name):
        check_fit(policy.name, policy.rules, wanted or policy.rules)
    sample = _sample(policy, 5)
    model = onnx.load_from_string(_traced(policy, sample))
    _declare_inputs(onnx, model.graph, sample)
    onnx.helper.set_model_props(model, metadata_of(stamp(policy.rules, policy.feature_set)))
    content = with_checksum(model.SerializeToString())
    _check_alike(policy, OnnxAgent(os.fspath(path), policy.rules, content, policy.feature_set))
    write_atomically(path, content)
    return policy.rules


def _as_trained(spelling: str | os.PathLike[str], rules: Rules | None) -> Agent:
    """The agent under its own rules, so that the exported file too gives notice when it meets house rules."""
    text = os.fspath(spelling).strip()
    rules = rules or load_rules("tock")
    if isinstance(spelling, str) and text.lower() == "champion":
        rules = read_policy(needed_champion_path(rules)).rules
    elif os.path.exists(text) and not text.lower().endswith(".onnx"):
        rules = read_master(text).mixture.rules if names_a_master(text) else read_policy(text).rules
    return load(spelling, rules)


def _sample(policy: ScoringAgent, games: int) -> Features:
    batch = BatchEnv(policy.rules, games, history=policy.turns_read)
    for _ in range(60):
        step = batch.step(batch.random_actions())
    return policy.feature_set.describe(step.observation, policy.rules, history=step.history)


def _traced(policy: ScoringAgent, sample: Features) -> bytes:
    import torch

    from .policy.network import copy_network
    from .policy.torch_settings import for_building

    file = io.BytesIO()
    with for_building(), warnings.catch_warnings(action="ignore"):
        try:
            # The tracing exporter, since the newer one needs another library and many seconds for the same few layers.
            torch.onnx.export(
                copy_network(vars(policy)["network"]),  # another thread may be playing by the original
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


def _check_alike(policy: ScoringAgent, exported: OnnxAgent) -> None:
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
