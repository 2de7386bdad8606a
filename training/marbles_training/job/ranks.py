"""The processes of one run under `torchrun`. Alone, every exchange here is with oneself, and torch is not imported."""

import functools
import itertools
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.threads import usable_cores

MAX_RANKS = 65_536
_groups = itertools.count()


def _launcher_says(name: str, default: int, low: int) -> int:
    return typed.whole(os.environ.get(name) or default, f"the environment variable {name}", low, MAX_RANKS)


def world_size() -> int:
    return _launcher_says("WORLD_SIZE", 1, 1)


def local_rank() -> int:
    return _launcher_says("LOCAL_RANK", 0, 0)


def restarts() -> int:
    """How often `torchrun` has started its workers anew."""
    return _launcher_says("TORCHELASTIC_RESTART_COUNT", 0, 0)


def cores_per_rank() -> int:
    """Only the ranks on this machine share its cores."""
    return max(1, usable_cores() // _launcher_says("LOCAL_WORLD_SIZE", world_size(), 1))


@dataclass(frozen=True)
class Ranks:
    """Rank 0 leads: it alone reads and writes the run's folder. Nothing sent is ever unpickled."""

    rank: int = 0
    world_size: int = 1
    group: Any = None

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def all_sum(self, array: Array) -> Array:
        """The sum over ranks, in rank order so that it repeats exactly."""
        return functools.reduce(np.add, self._from_all(array))

    def all_gather(self, array: Array) -> Array:
        """Every rank's rows, in rank order. All must have the same shape."""
        return np.concatenate(self._from_all(array))

    def own_rows(self, array: Array) -> Array:
        """This rank's part of what `all_gather` returned."""
        return np.split(array, self.world_size)[self.rank]

    def from_leader(self, work: Callable[[], bytes]) -> bytes:
        """What `work` returns on the leader. If it fails there, it fails on every rank, with the same cause."""
        if self.world_size == 1:
            return work()
        message = b""
        if self.leads:
            try:
                message = b"+" + work()
            except (InputError, OSError) as error:
                message = b"-" + str(error).encode(errors="backslashreplace")
        message = self._broadcast(message)
        if message[:1] == b"-":
            raise InputError(message[1:].decode())
        return message[1:]

    def decided(self, decide: Callable[[], Any]) -> Any:
        """`from_leader`, for plain JSON types."""
        return json.loads(self.from_leader(lambda: json.dumps(decide()).encode()))

    def _from_all(self, array: Array) -> list[Array]:
        if self.world_size == 1:
            return [array]
        import torch

        own = np.frombuffer(bytearray(array.tobytes()), np.uint8)  # as bytes, since gloo lacks some of numpy's types
        parts = [np.empty_like(own) for _ in range(self.world_size)]
        with _as_input_error():
            torch.distributed.all_gather(list(map(torch.from_numpy, parts)), torch.from_numpy(own), self.group)
        return [part.view(array.dtype).reshape(array.shape) for part in parts]

    def _broadcast(self, message: bytes) -> bytes:
        import torch

        size = self.all_sum(np.array([len(message)])).item()
        buffer = np.frombuffer(bytearray(message.ljust(size, b"\0")), np.uint8)
        with _as_input_error():
            torch.distributed.broadcast(torch.from_numpy(buffer), 0, self.group)
        return buffer.tobytes()


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise InputError(f"lost touch with another process of this run ({error}). Go on with --resume") from None


@functools.cache
def _rendezvous() -> tuple[Any, int, int]:
    """The store, rank and world size. Kept, since ranks that meet twice on one port can miss each other."""
    from torch import distributed

    try:
        return next(distributed.rendezvous("env://"))
    except ValueError as error:
        raise InputError(f"WORLD_SIZE is set ({error}). Start the run with torchrun, or unset it") from None


@contextmanager
def joined_ranks() -> Iterator[Ranks]:
    """Join the other processes if `torchrun` started this one."""
    if world_size() == 1:
        yield Ranks()
        return
    from torch import distributed

    if distributed.is_initialized():  # the host's group may have a backend that takes no arrays from the CPU
        group = distributed.new_group(backend="gloo")
    else:
        group = None
        store, rank, size = _rendezvous()
        # The store outlives groups and workers, and the addresses that earlier ones left there are dead.
        fresh = distributed.PrefixStore(f"marbles/{restarts()}/{next(_groups)}", store)
        distributed.init_process_group("gloo", store=fresh, rank=rank, world_size=size)
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size(), group)
    finally:
        distributed.destroy_process_group(group)
