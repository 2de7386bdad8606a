"""The kinds of network, by the `kind` in a file's metadata. A new one is a module with a `ModelKind`, listed here."""

import os
from collections.abc import Mapping
from typing import Any

from marbles_envs import InputError, Rules
from marbles_envs.util.errors import blame, show

from .agent import Agent
from .export.onnx_files import open_model
from .policy.kind import POLICY, TORCH_MASTER
from .value.kind import MASTER
from .weights import ModelKind, read_bytes, read_metadata

KINDS = {kind.name: kind for kind in (POLICY, MASTER, TORCH_MASTER)}
"""Each `ModelKind` by its name."""


def is_onnx(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".onnx")


def kind_in(about: Mapping[str, Any]) -> ModelKind:
    """The kind that a file's metadata names."""
    name = about.get("kind", POLICY.name)
    if not (isinstance(name, str) and name in KINDS):
        raise InputError(f"it holds a {show(name)}, and this release knows {', '.join(KINDS)}. Upgrade marbles-rl")
    return KINDS[name]


def load_model(path: str, rules: Rules) -> Agent:
    """The agent in a file of weights, a run's folder or an ONNX export."""
    with blame(path):
        if is_onnx(path):
            return _load_onnx(path, rules)
        kind = kind_in(read_metadata(path))
    return kind.load(path, rules)


def _load_onnx(path: str, rules: Rules) -> Agent:
    if not os.path.isfile(path):
        raise InputError("there is no such file. Write one with: marbles export AGENT FILE.onnx")
    model = read_bytes(path)
    kind = kind_in(open_model(model)[1])
    if kind.load_onnx is None:
        raise InputError(f"a {kind.name} cannot be played as ONNX. Give its own file")
    return kind.load_onnx(path, rules, model)
