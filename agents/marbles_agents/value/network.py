"""The master's network as it plays: in whole numbers, so that every CPU makes the same moves.

the rows of the inputs that are on, summed  ->  ReLU  ->  HEAD units  ->  ReLU  ->  a logit for each team
"""

from typing import Any, TypeAlias

import numpy as np
from numba import types

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.compiler.vectors import (
    add,
    filling,
    larger,
    loading,
    multiply,
    pair_products,
    store,
    subtract,
    to_floats,
    total,
)
from marbles_envs.engine.structs import MAX_PLAYERS, Array, struct

BLOCK = 64  # units that are summed together in registers. A network's width is a multiple of this
MAX_WIDTH, HEAD = 512, 32
SCALE = 1024  # a weight of 1, as a whole number

HEAD_WEIGHTS = struct(
    hidden=("i2", (MAX_WIDTH * HEAD,)),  # [unit pair, HEAD, 2], the order in which `pair_products` takes them
    bias=("f4", (HEAD,)),
    out=("f4", (MAX_PLAYERS, HEAD)),
    out_bias=("f4", (MAX_PLAYERS,)),
)
# What one pass works out, from the summed rows to the logits.
LAYERS = struct(first=("i2", (MAX_WIDTH,)), second=("f4", (HEAD,)), logits=("f4", (MAX_PLAYERS,)))
new_layers = on_stack(LAYERS)
Head: TypeAlias = Any
Layers: TypeAlias = Any

load_block, load_head, _load_pairs = loading(BLOCK), loading(HEAD), loading(2 * HEAD)
_fill_shorts, _fill_sums = filling(types.int16, BLOCK), filling(types.int32, HEAD)


@inline
def sum_rows(rows: Array, on: Array, count: int, out: Array) -> None:
    """The sum of the rows `on[:count]`."""
    width = rows.shape[1]
    for unit in range(0, width, BLOCK):
        block = _fill_shorts(0)
        for index in range(count):
            block = add(block, load_block(rows, on[index] * width + unit))
        store(out, unit, block)


@inline
def change_rows(rows: Array, base: Array, on: Array, on_count: int, off: Array, off_count: int, out: Array) -> None:
    """`base` with some rows added and others taken away. Overflow wraps, so this is exactly the sum made afresh."""
    width = rows.shape[1]
    for unit in range(0, width, BLOCK):
        block = load_block(base, unit)
        for index in range(on_count):
            block = add(block, load_block(rows, on[index] * width + unit))
        for index in range(off_count):
            block = subtract(block, load_block(rows, off[index] * width + unit))
        store(out, unit, block)


@inner
def forward(head: Head, width: int, teams: int, layers: Layers) -> None:
    """From the summed rows in `layers.first`, fill in the rest."""
    for unit in range(0, width, BLOCK):
        store(layers.first, unit, larger(load_block(layers.first, unit), 0))
    sums = _fill_sums(0)
    for unit in range(0, width, 2):
        sums = add(sums, pair_products(_load_pairs(head.hidden, unit * HEAD), layers.first, unit))
    second = larger(add(multiply(to_floats(sums), np.float32(1 / SCALE**2)), load_head(head.bias, 0)), 0)
    store(layers.second, 0, second)
    for team in range(teams):
        layers.logits[team] = total(multiply(second, load_head(head.out, team * HEAD))) + head.out_bias[team]


@inline
def softmax(logits: Array, teams: int, chances: Array) -> None:
    highest, whole = logits[0], np.float32(0)
    for team in range(1, teams):
        highest = max(highest, logits[team])
    for team in range(teams):
        chances[team] = np.exp(logits[team] - highest)
        whole += chances[team]
    for team in range(teams):
        chances[team] /= whole


@inline
def log_odds(logits: Array, teams: int) -> float:
    """That the first team wins."""
    if teams == 2:
        return logits[0] - logits[1]
    rest = np.float32(1e-30)
    for team in range(1, teams):
        rest += np.exp(min(logits[team] - logits[0], np.float32(60)))
    return -np.log(rest)
