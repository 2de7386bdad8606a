"""The processes of one run under `torchrun`. Alone, every exchange here is with oneself, and torch is not imported."""

import functools
import itertools
import json
import os
import socket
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
_LOOPBACK = "127.0.0.1"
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
        """The sum over ranks, in rank order so that it repeats exactly. Alone, it is `array` itself."""
        if self.world_size == 1:
            return array
        total, *others = self._from_all(array)
        for other in others:
            total += other
        return total

    def all_gather(self, array: Array) -> Array:
        """Every rank's rows, in rank order. All must have the same shape. Alone, it is `array` itself."""
        if self.world_size == 1:
            return array
        return self._from_all(array).reshape(self.world_size * len(array), *array.shape[1:])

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

    def _from_all(self, array: Array) -> Array:
        """[ranks, ...], received in place. It travels as bytes, since gloo lacks some of numpy's types."""
        import torch

        own = np.require(array, requirements=["C", "W"]).reshape(-1).view(np.uint8)
        parts = np.empty((self.world_size, len(own)), np.uint8)
        if len(own):
            with _as_input_error():
                self.group.allgather([list(torch.from_numpy(parts))], [torch.from_numpy(own)]).wait()
        return parts.reshape(-1).view(array.dtype).reshape(self.world_size, *array.shape)

    def _broadcast(self, message: bytes) -> bytes:
        import torch

        size = self.all_sum(np.array([len(message)])).item()
        buffer = bytearray(message.ljust(size, b"\0"))
        with _as_input_error():
            self.group.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0).wait()
        return bytes(buffer)


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise InputError(f"lost touch with another process of this run ({error}). Go on with --resume") from None


@functools.cache
def _store() -> Any:
    """Where the ranks meet. Kept, since ranks that meet twice on one port can miss each other."""
    from torch import distributed

    if not {"RANK", "MASTER_ADDR", "MASTER_PORT"} <= os.environ.keys():
        raise InputError("WORLD_SIZE is set, but not all that goes with it. Start the run with torchrun, or unset it")
    if not _on_one_machine() or os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True":
        return next(distributed.rendezvous("env://"))[0]
    # torch's own store would listen on every interface.
    port, leads = _launcher_says("MASTER_PORT", 0, 1), _launcher_says("RANK", 0, 0) == 0
    listener = socket.create_server((_LOOPBACK, port)).detach() if leads else None
    return distributed.TCPStore(_LOOPBACK, port, world_size(), leads, master_listen_fd=listener, use_libuv=False)


def _on_one_machine() -> bool:
    return _launcher_says("LOCAL_WORLD_SIZE", 1, 1) == world_size()


@contextmanager
def joined_ranks() -> Iterator[Ranks]:
    """Join the other processes if `torchrun` started this one. On one machine they listen on its loopback alone."""
    if world_size() == 1:
        yield Ranks()
        return
    from torch import distributed

    if distributed.is_initialized():  # the host's group may have a backend that takes no arrays from the CPU
        group = distributed.new_group(backend="gloo")
        try:
            yield Ranks(distributed.get_rank(), distributed.get_world_size(), group)
        finally:
            distributed.destroy_process_group(group)
        return
    # The store outlives groups and workers, and the addresses that earlier ones left there are dead.
    fresh = distributed.PrefixStore(f"marbles/{restarts()}/{next(_groups)}", _store())
    gloo: Any = distributed.ProcessGroupGloo
    options: Any = distributed.default_pg_timeout
    if _on_one_machine():  # the public way names an interface, and each system has its own name for this one
        options = gloo._Options()
        options._devices, options._timeout = [gloo.create_device(_LOOPBACK)], distributed.default_pg_timeout
    rank = _launcher_says("RANK", 0, 0)
    yield Ranks(rank, world_size(), gloo(fresh, rank, world_size(), options))
