"""Files of weights: safetensors with JSON metadata and a checksum. Nothing here needs torch, or runs what a file holds.

The checksum is the SHA-256 of the whole file with zeros in place of its own digits, so it serves for ONNX too.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import tomli_w

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.parsing import parse_json
from marbles_envs.util.writing import write_atomically

from .agent import Agent

MAX_BYTES = 500_000_000
BEST = "best.safetensors"
LAST = "last.safetensors"
METADATA_KEY = "marbles"
_PREFIX = "marbles-sha256:"
_ZEROS = "0" * 64
_DIGITS = re.compile(f"{_PREFIX}([0-9a-f]{{64}})".encode())
_LENGTH_BYTES = 8  # a safetensors file begins with the length of its JSON header
_DAMAGED = (
    "it is truncated or damaged: it does not match its checksum. Copy it again, "
    'or if you changed it on purpose, take "checksum" out of its metadata'
)


@dataclass(frozen=True)
class ModelKind:
    """A kind of network, as an entry of `kinds.KINDS`. A path is a file of weights, or a run's folder.

    Attributes:
        name: the `kind` in its files' metadata, and of its agents.
        load: the agent in a path, for some rules. It refuses those that the network does not fit.
        check_fit: the same refusal, for an agent that is loaded already.
        export: an agent as an ONNX model, with its file's `kind` and `rules` in the metadata.
        load_onnx: the agent in such a model, given its name, the rules and the model's bytes.
        algorithm: the one that can go on training it.
    """

    name: str
    load: Callable[[str, Rules], Agent]
    check_fit: Callable[[Any, Rules], None] | None = None
    export: Callable[[Any], bytes] | None = None
    load_onnx: Callable[[str, Rules, bytes], Agent] | None = None
    algorithm: str | None = None


def metadata_of(about: dict[str, Any]) -> dict[str, str]:
    """`about` as a file's metadata, with room for the checksum."""
    return {METADATA_KEY: json.dumps({"checksum": _PREFIX + _ZEROS} | about)}


def with_checksum(content: bytes) -> bytes:
    """Fill in the checksum of a file whose metadata came from `metadata_of`."""
    digits = hashlib.sha256(content).hexdigest()
    return content.replace((_PREFIX + _ZEROS).encode(), (_PREFIX + digits).encode(), 1)


def verify_checksum(content: bytes, about: object = None) -> None:
    """Refuse a file that has changed. One without a checksum passes, unless its metadata `about` speaks of one."""
    if found := _DIGITS.search(content):
        blank = content.replace(found[0], (_PREFIX + _ZEROS).encode(), 1)
        if hashlib.sha256(blank).hexdigest().encode() != found[1]:
            raise InputError(_DAMAGED)
    elif isinstance(about, dict) and "checksum" in about:
        raise InputError(_DAMAGED)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A whole file of weights, within the limit of size."""
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from None


def write_weights(path: str | os.PathLike[str], about: dict[str, Any], weights: dict[str, Array]) -> None:
    """`about` is plain JSON, and has the file's `format_version`."""
    write_atomically(path, with_checksum(safetensors.numpy.save(weights, metadata_of(about))))


def read_weights(path: str | os.PathLike[str], kind: str, newest: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """What `write_weights` was given. `kind` is the one that is wanted, and `newest` is its format version."""
    content = read_bytes(path)
    try:
        weights = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError) as error:  # a KeyError for a type of number that numpy lacks
        raise InputError(f"it is truncated, damaged or not a {kind} file ({error}). Copy it again") from None
    header_end = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
    metadata = json.loads(content[_LENGTH_BYTES:header_end]).get("__metadata__") or {}
    about = parse_json(metadata.get(METADATA_KEY, "null"))
    if not isinstance(about, dict):
        raise InputError(f"this is not a marbles {kind}. Give a run's folder, or a file that a run wrote")
    if about.get("kind", kind) == kind:  # another kind counts its versions apart, and the caller refuses it
        typed.format_version(about.get("format_version"), newest)  # first, since a later format may sum otherwise
    verify_checksum(content, about)
    if not all(np.isfinite(weight).all() for weight in weights.values()):
        raise InputError("it is damaged: some of its weights are not numbers. Copy it again")
    about.pop("checksum", None)
    return about, weights


def weights_file(where: str | os.PathLike[str]) -> Path:
    """The file itself, or the best in a run's folder."""
    path = Path(where)
    if os.path.isdir(path):
        path /= BEST
        if not os.path.isfile(path):
            raise InputError(f"this folder has no {BEST}. Give the folder of a training run, or a policy file")
    if not os.path.isfile(path):
        raise InputError("there is no such policy file or run folder")
    return path


def read_metadata(where: str | os.PathLike[str]) -> dict[str, Any]:
    """A file's metadata alone, unchecked. Empty for what is unreadable: `read_weights` will say why."""
    try:
        with safetensors.safe_open(weights_file(where), "numpy") as file:
            return dict(parse_json(file.metadata()[METADATA_KEY]))
    except (ValueError, OSError, KeyError, TypeError, safetensors.SafetensorError):
        return {}


def install_command() -> str:
    """How to install a library here. scripts/run.py has a way of its own."""
    return os.environ.get("MARBLES_INSTALL", "pip install")


def train_command(rules: Rules, *flags: str) -> str:
    """How to train an agent for these rules."""
    command = " ".join(["marbles train", *flags, "--rules"])
    spelling = rules.spelling()
    if isinstance(spelling, str):
        return f"{command} {spelling}"
    return f"{command} RULES.toml (a file with these lines)\n{tomli_w.dumps(spelling).rstrip()}"
