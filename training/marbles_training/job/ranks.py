"""The processes of one run under `torchrun`. Alone, every exchange here is with oneself."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, distributed

from marbles_envs import InputError
from marbles_envs.engine.structs import Array

from .recipe import Recipe


@dataclass(frozen=True)
class Ranks:
    """The first rank leads: it alone reads and writes the run's folder. Nothing sent is ever unpickled."""

    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def total(self, tensor: Tensor) -> Tensor:
        """The sum over ranks, in rank order so that it repeats exactly."""
        return tensor if self.count == 1 else torch.stack(self._from_all(tensor.cpu())).sum(dim=0).to(tensor.device)

    def joined(self, array: Array) -> Array:
        """Every rank's rows."""
        return array if self.count == 1 else torch.cat(self._from_all(torch.from_numpy(array))).numpy()

    def _from_all(self, tensor: Tensor) -> list[Tensor]:
        parts = [torch.empty_like(tensor) for _ in range(self.count)]
        with _as_input_error():
            distributed.all_gather(parts, tensor)
        return parts

    def from_leader(self, work: Callable[[], bytes]) -> bytes:
        """What `work` returns on the leader. If it fails there, it fails on every rank, with the same cause."""
        if self.count == 1:
            return work()
        message = b""
        if self.leads:
            try:
                message = b"+" + work()
            except (InputError, OSError) as error:
                message = b"-" + str(error).encode()
        size = int(self.total(torch.tensor([len(message)])))
        buffer = torch.from_numpy(np.frombuffer(message.ljust(size, b"\0"), np.uint8).copy())
        with _as_input_error():
            distributed.broadcast(buffer, src=0)
        message = buffer.numpy().tobytes()
        if message[:1] == b"-":
            raise InputError(message[1:].decode())
        return message[1:]


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise InputError(f"lost touch with another process of this run ({error}). Go on with --resume") from None


@contextmanager
def joined_ranks() -> Iterator[Ranks]:
    """Join the other processes if `torchrun` started this one."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Ranks()
        return
    ours = not distributed.is_initialized()
    if ours:
        distributed.init_process_group("gloo")
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size())
    finally:
        if ours:
            distributed.destroy_process_group()


def find_device(name: str) -> torch.device:
    """The device that `--device` names. Under `torchrun`, a plain "cuda" is the process's own GPU."""
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f'device "{name}" cannot be used here ({cause}). Use --device cpu') from None
    return device


def check_hardware(recipe: Recipe) -> None:
    find_device(recipe.device)
    processes = int(os.environ.get("WORLD_SIZE", 1))
    if recipe.games % processes:
        raise InputError(f"games = {recipe.games} cannot be split evenly among {processes} processes")
