"""Files of a master whose network is a user's torch module. They hold its weights, and no code."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import MAX_PLAYERS
from marbles_envs.util import typed
from marbles_envs.util.errors import blame

from ..value.features import GROUPS, ROWS, ROWS_OF
from ..value.mixture import Mixture, read_mixture
from ..value.storing import INPUTS_VERSION
from ..weights import read_weights, weights_file, write_weights

FORMAT_VERSION = 1
KIND = "torch master"
MET = "inputs met"  # beside the network's own tensors: bool[inputs], true for those that it has learned from
NEEDS_FACTORY = (
    "it holds a network of your own. Pass its factory as `network` to load_policy or train. "
    "To play it from the command line, name a module:factory that calls load_policy"
)


class Sizes(NamedTuple):
    """What a network's factory is called with, and the groups of inputs that the network is shown."""

    inputs: int
    teams: int
    groups: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"groups": list(self.groups)}


@dataclass(frozen=True)
class TorchMasterFile:
    mixture: Mixture
    sizes: Sizes
    tensors: dict[str, Any]


def read_sizes(architecture: object) -> Sizes:
    given = architecture if isinstance(architecture, dict) else {}
    listed = typed.listed(given.get("groups"), "groups", 1000)
    groups = tuple(typed.word(group, "group of inputs", GROUPS) for group in listed)
    inputs = typed.whole(given.get("inputs"), "inputs", max((ROWS_OF[group].stop for group in groups), default=1), ROWS)
    return Sizes(inputs, typed.whole(given.get("teams"), "teams", 2, MAX_PLAYERS), groups)


def write_torch_master(
    path: str | os.PathLike[str], mixture: Mixture, tensors: dict[str, Any], about: dict[str, Any]
) -> None:
    """`about` has the `architecture`, with the sizes."""
    versions = {"kind": KIND, "format_version": FORMAT_VERSION, "inputs_version": INPUTS_VERSION}
    write_weights(path, versions | mixture.as_json() | about, tensors)


def read_torch_master(where: str | os.PathLike[str]) -> TorchMasterFile:
    """Such a file, or the best in a run's folder."""
    with blame(where):
        about, tensors = read_weights(weights_file(where), KIND, FORMAT_VERSION)
        if about.get("kind") != KIND or not isinstance(about.get("rules"), dict):
            raise InputError("it was not trained by td with a network of your own. Leave out `network`")
        typed.version(about.get("inputs_version"), "inputs_version", INPUTS_VERSION)
        mixture, sizes = read_mixture(about), read_sizes(about.get("architecture"))
        if MET not in tensors or (tensors[MET].dtype, tensors[MET].shape) != (np.bool_, (sizes.inputs,)):
            raise InputError("it is damaged: it does not say which inputs it has met. Copy it again")
        return TorchMasterFile(mixture, sizes, tensors)
