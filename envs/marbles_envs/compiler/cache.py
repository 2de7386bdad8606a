"""Compiled kernels on disk. It is only a cache: whatever is missing, damaged or cannot be written is compiled again."""

import functools
import hashlib
import os
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from ..util.writing import write_atomically
from .fingerprint import Fingerprint
from .progress import PROGRESS

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path | None:
    """The first that can be written. Never the shared temporary folder: a cache holds code that we run."""
    chosen = os.environ.get("MARBLES_CACHE") or os.environ.get("NUMBA_CACHE_DIR")
    for root in filter(None, (chosen, platformdirs.user_cache_dir("marbles-rl"), str(_beside_the_code()))):
        folder = Path(root, "kernels")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            probe = folder / f".{secrets.token_hex(8)}.tmp"  # on Windows, tempfile would try a refused folder for ever
            probe.touch()
            probe.unlink()
            return folder
    return None


def _beside_the_code() -> Path:
    return Path(__file__).with_name("__pycache__")


class KernelCache(NullCache):
    """A file for each signature of one kernel: a checksum, and then the compiled function as numba serialises it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def _fingerprint(self) -> Fingerprint:
        return Fingerprint(self._function)

    def _name(self, signature: Any, codegen: Any) -> str:
        checks_bounds = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        key = f"{self._fingerprint.digest}{[str(kind) for kind in signature]}{codegen.magic_tuple()}{checks_bounds}"
        return f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        folder, name = cache_folder(), self._name(signature, context.codegen())
        payload = _checked(folder / name) if folder else None
        if payload:
            rtsys.initialize(context)  # numba's own cache first imports its whole compiler, which takes far longer
            return CompileResult._rebuild(context, *pickle.loads(payload))
        functions = 1 + sum(not helper.overloads for helper in self._fingerprint.helpers)
        PROGRESS.begin(self._function.__name__, functions, kept=folder is not None)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if folder := cache_folder():
            name, payload = self._name(signature, result.codegen), dumps(result._reduce())
            try:
                write_atomically(folder / name, _checksum(name, payload) + payload)
            except OSError as error:
                PROGRESS.not_kept(error)


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


def _checked(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return payload if checksum == _checksum(path.name, payload) else None
