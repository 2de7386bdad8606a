"""Checkpoints: safetensors files that hold a whole run, with a checksum."""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from marbles_envs import InputError
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.files import write_atomically

FORMAT_VERSION = 1  # covers the layout of the engine's GAME struct too
KEPT = 3


def _checksum(tensors: dict[str, Array]) -> Array:
    digest = hashlib.sha256()
    for name, array in sorted(tensors.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _newest_first(folder: Path) -> list[Path]:
    return sorted((folder / "checkpoints").glob("[0-9]*.safetensors"), reverse=True)


def write_checkpoint(folder: Path, number: int, tensors: dict[str, Array], state: dict[str, Any]) -> None:
    """Write checkpoint `number`, and only then prune older ones."""
    tensors = tensors | {"state": np.frombuffer(json.dumps(state | {"format_version": FORMAT_VERSION}).encode(), "u1")}
    path = folder / "checkpoints" / f"{number:08}.safetensors"
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, safetensors.numpy.save(tensors | {"checksum": _checksum(tensors)}))
    for old in [other for other in _newest_first(folder) if other <= path][KEPT:]:
        old.unlink()


def unpack(data: bytes) -> tuple[dict[str, Array], dict[str, Any]]:
    """Raises ValueError if `data` is not a whole checkpoint."""
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ValueError(str(error)) from None
    if "checksum" not in tensors or not np.array_equal(tensors.pop("checksum"), _checksum(tensors)):
        raise ValueError("its checksum is wrong")
    state = json.loads(tensors.pop("state").tobytes())
    typed.format_version(state.pop("format_version"), FORMAT_VERSION)
    return tensors, state


def newest_checkpoint(folder: Path) -> bytes:
    """The newest whole checkpoint, or nothing if the run has written none."""
    paths = _newest_first(folder)
    for path in paths:
        data = path.read_bytes()
        try:
            with blame(path):
                unpack(data)
        except InputError:
            raise
        except ValueError as error:
            print(f"{path} is damaged ({error}). Falling back to the checkpoint before it.", file=sys.stderr)
        else:
            return data
    if paths or any(folder.glob("*.safetensors")):
        raise InputError(
            f"{folder} has no whole checkpoint. Begin a new run from its policy with --start-from {folder}"
        )
    return b""
