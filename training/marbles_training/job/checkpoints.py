"""Checkpoints: safetensors files that hold a whole run as named arrays, with a checksum."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from marbles_agents.spec import spell_path
from marbles_envs import InputError
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.progress import say
from marbles_envs.util.writing import write_atomically

from .migration import from_version_1
from .tensors import Tensors

FORMAT_VERSION = 2
KEPT = 3


def _checksum(tensors: Tensors) -> Array:
    digest = hashlib.sha256()
    for name, array in sorted(tensors.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def checkpoints_in(folder: Path) -> list[Path]:
    """The newest first."""
    return sorted((folder / "checkpoints").glob("[0-9]*.safetensors"), reverse=True)


def write_checkpoint(folder: Path, number: int, tensors: Tensors, state: dict[str, Any]) -> None:
    """Write checkpoint `number`, and only then prune older ones."""
    text = json.dumps(state | {"format_version": FORMAT_VERSION})
    tensors = {name: np.require(array, requirements="C") for name, array in tensors.items()}
    tensors["state"] = np.frombuffer(text.encode(), np.uint8)
    path = folder / "checkpoints" / f"{number:08}.safetensors"
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, safetensors.numpy.save(tensors | {"checksum": _checksum(tensors)}))
    for old in [other for other in checkpoints_in(folder) if other <= path][KEPT:]:
        with suppress(PermissionError):  # on Windows, while a backup reads it; the next checkpoint tries again
            old.unlink()


def unpack(data: bytes) -> tuple[Tensors, dict[str, Any]]:
    """The tensors and the state, in today's format. Raises ValueError if `data` is not a whole checkpoint."""
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ValueError(str(error)) from None
    checksum = tensors.pop("checksum", None)
    if checksum is None or not np.array_equal(checksum, _checksum(tensors)):
        raise ValueError("its checksum is wrong")
    state = json.loads(tensors.pop("state").tobytes())
    version = typed.format_version(state.pop("format_version"), FORMAT_VERSION)
    return from_version_1(tensors, state) if version == 1 else (tensors, state)


def newest_checkpoint(folder: Path) -> bytes:
    """The newest whole checkpoint, or nothing if the run has written none."""
    paths = checkpoints_in(folder)
    for path in paths:
        data = path.read_bytes()
        try:
            with blame(path):
                unpack(data)
        except InputError:
            raise
        except ValueError as error:
            say(f"{path} is damaged ({error}). Falling back to the checkpoint before it.")
        else:
            return data
    if paths or any(folder.glob("*.safetensors")):
        raise InputError(
            f"{folder} has no whole checkpoint. Begin a new run from its policy with --start-from {spell_path(folder)}"
        )
    return b""
