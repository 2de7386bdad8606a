"""A master's file: its weights, and the rules that it was trained under."""

import os
import warnings
from dataclasses import dataclass
from typing import Any

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.errors import blame

from ..weights import read_weights, train_command, weights_file, write_weights
from .mixture import Mixture, read_mixture
from .weights import SECOND, Weights

FORMAT_VERSION, INPUTS_VERSION = SECOND.number, 1  # a file's format is that of its network
KIND = "master"
_MOST_NAMED = 4  # options in a notice


@dataclass(frozen=True)
class MasterFile:
    """`about` also has a trained master's recipe, samples and time."""

    mixture: Mixture
    weights: Weights
    about: dict[str, Any]


def stamp(mixture: Mixture, weights: Weights) -> dict[str, Any]:
    versions = {"format_version": weights.version.number, "inputs_version": INPUTS_VERSION}
    return {"kind": KIND} | versions | mixture.as_json()


def master_in(about: dict[str, Any], tensors: dict[str, Array]) -> MasterFile:
    """From a file's metadata and tensors, which may be damaged or of a later release."""
    if about.get("kind") != KIND or not isinstance(about.get("rules"), dict):
        raise InputError('this is not a master. One comes from a run with algorithm = "td"')
    version = typed.format_version(about.get("format_version"), FORMAT_VERSION)
    typed.version(about.get("inputs_version"), "inputs_version", INPUTS_VERSION)
    mixture = read_mixture(about)
    weights = Weights.from_tensors(tensors)
    if weights.version.number != version:
        raise InputError(f"it is damaged: its head is not that of version {version}. Copy it again")
    return MasterFile(mixture, weights, about)


def write_master(path: str | os.PathLike[str], mixture: Mixture, weights: Weights, about: dict[str, Any]) -> None:
    write_weights(path, stamp(mixture, weights) | about, weights.tensors())


def read_master(where: str | os.PathLike[str]) -> MasterFile:
    """A master's file, or the best master in a run's folder."""
    with blame(where):
        return master_in(*read_weights(weights_file(where), KIND, FORMAT_VERSION))


def check_fit(name: str, mixture: Mixture, rules: Rules) -> None:
    """Refuse another table or a far-off game, and give notice of house rules that it has never met."""
    if not mixture.fits(rules):
        command = train_command(rules, "--algorithm td")
        raise InputError(f"it was trained for {mixture.rules}, and cannot play {rules}. Train one with: {command}")
    if strange := mixture.strange_options(rules):
        named = [*strange[: _MOST_NAMED - 1], "others"] if len(strange) > _MOST_NAMED else strange
        notice = f"{name} was trained for {mixture.rules}, and has never played with these rules' {' or '.join(named)}"
        warnings.warn(f"{notice}. It plays {rules}, but maybe less well", stacklevel=2)
