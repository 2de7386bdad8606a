"""A master's weights: as kernels take them, and as a file or a run's pool holds them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import MAX_PLAYERS, Array
from marbles_envs.util.errors import show

from .features import GROUPS, ROWS, ROWS_OF
from .network import BLOCK, ERROR, FIRST_HEAD, HEAD, HEAD_WEIGHTS, LARGEST_FAN_IN, LARGEST_WEIGHT, MAX_WIDTH, OUTPUTS

_CACHE_LINE, _HUGE_PAGE = 64, 2**21
_USUAL_ERROR = 0.06  # in log odds, of a network that has no output for it


class Version(NamedTuple):
    """What the versions of the network differ in. In memory all have HEAD units and OUTPUTS, of which some are 0."""

    number: int
    head: int
    outputs: int
    scale: int  # a weight of 1 in the embedding, as a whole number
    largest: int  # of those whole numbers, in training


FIRST, SECOND = Version(1, FIRST_HEAD, MAX_PLAYERS, 1024, 8192), Version(2, HEAD, OUTPUTS, 256, LARGEST_WEIGHT)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Beginning on a cache line, so that no vector straddles two; or if it is large, on a huge page."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size > _HUGE_PAGE // 2 else _CACHE_LINE
    memory = np.zeros(size + 2 * alignment, np.uint8)
    start = -memory.ctypes.data % alignment
    return memory[start : start + size].view(dtype).reshape(shape)


@dataclass(frozen=True, eq=False)
class Weights:
    """`groups` are the inputs that it reads. A row that training never met is 0, so an unknown fact changes nothing."""

    version: Version
    groups: tuple[str, ...]
    embedding: Array  # int16[ROWS, width]
    head: Array  # HEAD_WEIGHTS[1]

    @classmethod
    def zeros(cls, version: Version, groups: tuple[str, ...], width: int) -> "Weights":
        head = aligned_zeros((1,), HEAD_WEIGHTS)
        head["unit"], head["is_first"], head["out_bias"][0, ERROR] = 1 / version.scale, version == FIRST, _USUAL_ERROR
        return cls(version, groups, aligned_zeros((ROWS, width), np.int16), head)

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights.from_tensors, (self.tensors(),)

    @property
    def width(self) -> int:
        return self.embedding.shape[1]

    def layers(self) -> dict[str, Array]:
        """Views of the head, as large as the version has it. `hidden` is int16[units, width / 2, 2]."""
        head, units, outputs = self.head[0], self.version.head, self.version.outputs
        return {
            "hidden": head["hidden"][: self.width * HEAD].reshape(-1, HEAD, 2).transpose(1, 0, 2)[:units],
            "bias": head["bias"][:units],
            "out": head["out"][:outputs, :units],
            "out_bias": head["out_bias"][:outputs],
        }

    def tensors(self) -> dict[str, Array]:
        """For each group, the rows that are not 0 and their numbers within it; and the head."""
        tensors = {f"head/{name}": layer.copy() for name, layer in self.layers().items()}
        tensors["head/hidden"] = tensors["head/hidden"].reshape(-1, self.width)
        for group in self.groups:
            rows = self.embedding[ROWS_OF[group]]
            used = np.flatnonzero(rows.any(axis=1))
            tensors |= {f"{group}/numbers": used.astype(np.uint16), f"{group}/rows": rows[used]}
            if self.version != FIRST:  # nearly all fit into a byte, which halves the file
                low = tensors[f"{group}/rows"] = rows[used].astype(np.int8)
                large = tensors[f"{group}/large"] = np.flatnonzero(low != rows[used]).astype(np.uint32)
                tensors[f"{group}/values"] = rows[used].ravel()[large]
        return tensors

    @classmethod
    def from_tensors(cls, tensors: dict[str, Array]) -> "Weights":
        """Kernels check neither bounds nor overflow, so every type, shape, row number and size is checked here."""
        names = {name.partition("/")[0] for name in tensors} - {"head"}
        if later := sorted(names - GROUPS.keys()):
            raise InputError(f"it has the inputs {show(later[0])}, which this release lacks. Upgrade marbles-rl")
        version = FIRST if _checked(tensors, "head/bias", np.float32, (None,)).size == FIRST.head else SECOND
        hidden = _checked(tensors, "head/hidden", np.int16, (version.head, None))
        width = hidden.shape[1]
        if width % BLOCK or not BLOCK <= width <= MAX_WIDTH:
            raise InputError(f"it is damaged: its width is {width}, and not a multiple of {BLOCK} up to {MAX_WIDTH}")
        weights = cls.zeros(version, tuple(group for group in GROUPS if group in names), width)
        layers = weights.layers()
        layers.pop("hidden")[...] = hidden.reshape(version.head, -1, 2)
        for name, layer in layers.items():
            layer[...] = _checked(tensors, f"head/{name}", np.float32, layer.shape)
        for group in weights.groups:
            rows = weights.embedding[ROWS_OF[group]]
            numbers = _checked(tensors, f"{group}/numbers", np.uint16, (None,))
            if numbers.max(initial=0) >= len(rows):
                raise InputError(f"it is damaged: it has row {numbers.max()} of {group}, which has {len(rows)}")
            rows[numbers] = _rows_in(tensors, group, (len(numbers), width))
        largest = max(int(weights.embedding.max()), -int(weights.embedding.min()))
        if version != FIRST and (largest > LARGEST_WEIGHT or np.abs(hidden.astype(int)).sum(1).max() > LARGEST_FAN_IN):
            raise InputError("it is damaged: its weights are so large that its sums could overflow. Copy it again")
        return weights


def _rows_in(tensors: dict[str, Array], group: str, shape: tuple[int, int]) -> Array:
    """They are in 16 bits; or in 8, with the places and values of those that are too large."""
    if f"{group}/large" not in tensors:
        return _checked(tensors, f"{group}/rows", np.int16, shape)
    rows = _checked(tensors, f"{group}/rows", np.int8, shape).astype(np.int16)
    large = _checked(tensors, f"{group}/large", np.uint32, (None,))
    if (large >= rows.size).any():
        raise InputError(f"it is damaged: {group}/large names a weight that {group}/rows lacks. Copy it again")
    rows.flat[large] = _checked(tensors, f"{group}/values", np.int16, large.shape)
    return rows


def _checked(tensors: dict[str, Array], name: str, dtype: Any, shape: tuple[int | None, ...]) -> Array:
    """None in `shape` stands for any size."""
    if name not in tensors:
        raise InputError(f"it is damaged: {name} is missing. Copy it again")
    array = tensors[name]
    fits = array.ndim == len(shape) and all(size in (None, own) for size, own in zip(shape, array.shape, strict=True))
    if array.dtype != dtype or not fits:
        raise InputError(f"it is damaged: {name} is {array.dtype}{list(array.shape)}. Copy it again")
    if not np.isfinite(array).all():
        raise InputError(f"it is damaged: some of the weights in {name} are not numbers. Copy it again")
    return array
