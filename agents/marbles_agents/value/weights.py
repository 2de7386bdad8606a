"""A master's weights: as kernels take them, and as a file or a run's pool holds them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import MAX_PLAYERS, Array
from marbles_envs.util.errors import show

from .inputs import GROUPS, ROWS, rows_of
from .network import BLOCK, HEAD, HEAD_WEIGHTS, MAX_WIDTH

_CACHE_LINE = 64
_HEAD_SHAPES = {"bias": (HEAD,), "out": (MAX_PLAYERS, HEAD), "out_bias": (MAX_PLAYERS,)}


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Beginning on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


@dataclass(frozen=True, eq=False)
class Weights:
    """`groups` are the inputs that it reads. A row that training never met is 0, so an unknown fact changes nothing."""

    groups: tuple[str, ...]
    rows: Array  # int16[ROWS, width]
    head: Array  # HEAD_WEIGHTS[1]

    @classmethod
    def zeros(cls, groups: tuple[str, ...], width: int) -> "Weights":
        return cls(groups, aligned_zeros((ROWS, width), np.int16), aligned_zeros((1,), HEAD_WEIGHTS))

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights.from_tensors, (self.tensors(),)

    @property
    def width(self) -> int:
        return self.rows.shape[1]

    @property
    def hidden(self) -> Array:
        """A view of the head's first layer as int16[HEAD, width / 2, 2]."""
        return self.head["hidden"][0, : self.width * HEAD].reshape(-1, HEAD, 2).transpose(1, 0, 2)

    def tensors(self) -> dict[str, Array]:
        """For each group, the rows that are not 0 and their numbers within it; and the head."""
        tensors = {"head/hidden": self.hidden.reshape(HEAD, self.width).copy()}
        tensors |= {f"head/{name}": self.head[name][0].copy() for name in _HEAD_SHAPES}
        for group in self.groups:
            rows = self.rows[rows_of(group)]
            used = np.flatnonzero(rows.any(axis=1))
            tensors |= {f"{group}/numbers": used.astype(np.uint16), f"{group}/rows": rows[used]}
        return tensors

    @classmethod
    def from_tensors(cls, tensors: dict[str, Array]) -> "Weights":
        """Kernels check no bounds, so every type, shape and row number is checked here."""
        names = {name.partition("/")[0] for name in tensors} - {"head"}
        if later := sorted(names - GROUPS.keys()):
            raise InputError(f"it has the inputs {show(later[0])}, which this release lacks. Upgrade marbles-rl")
        hidden = _checked(tensors, "head/hidden", np.int16, (HEAD, None))
        width = hidden.shape[1]
        if width % BLOCK or not BLOCK <= width <= MAX_WIDTH:
            raise InputError(f"it is damaged: its width is {width}, and not a multiple of {BLOCK} up to {MAX_WIDTH}")
        weights = cls.zeros(tuple(group for group in GROUPS if group in names), width)
        weights.hidden[...] = hidden.reshape(HEAD, -1, 2)
        for name, shape in _HEAD_SHAPES.items():
            weights.head[name][0] = _checked(tensors, f"head/{name}", np.float32, shape)
        for group in weights.groups:
            rows = weights.rows[rows_of(group)]
            numbers = _checked(tensors, f"{group}/numbers", np.uint16, (None,))
            if numbers.max(initial=0) >= len(rows):
                raise InputError(f"it is damaged: it has row {numbers.max()} of {group}, which has {len(rows)}")
            rows[numbers] = _checked(tensors, f"{group}/rows", np.int16, (len(numbers), width))
        return weights


def _checked(tensors: dict[str, Array], name: str, dtype: Any, shape: tuple[int | None, ...]) -> Array:
    """None in `shape` stands for any size."""
    if name not in tensors:
        raise InputError(f"it is damaged: {name} is missing. Copy it again")
    array = tensors[name]
    fits = array.ndim == len(shape) and all(size in (None, own) for size, own in zip(shape, array.shape, strict=True))
    if array.dtype != dtype or not fits:
        raise InputError(f"it is damaged: {name} is {array.dtype}{list(array.shape)}. Copy it again")
    return array
