"""The master's network as it plays: in whole numbers, so that every CPU makes the same moves.

the embedding's rows for the active inputs, summed  ->  ReLU  ->  HEAD units  ->  ReLU  ->  a logit for each team

No sum of version 2 can overflow. Rows are added in 16 bits only RUN at a time, with no weight above LARGEST_WEIGHT, and
those sums go into 32 bits. The first layer stops at CEILING, and each unit of the head has weights of at most
LARGEST_FAN_IN in all. Version 1 was trained with a first layer that wraps round at 16 bits, so its still does.
"""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.elementary import exp, log
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.compiler.vectors import (
    add,
    converting,
    filling,
    larger,
    loading,
    multiply,
    pair_products,
    positive_pairs,
    smaller,
    store,
    subtract,
    total,
)
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.structs import MAX_PLAYERS, Array, struct

BLOCK = 64  # units that are summed together in registers. A network's width is a multiple of this
MAX_WIDTH, HEAD, FIRST_HEAD = 512, 64, 32
ERROR = MAX_PLAYERS  # after the teams' logits, the output for the size of the network's own error
OUTPUTS = ERROR + 1
HEAD_SCALE = 1024  # a weight of 1 in the head, as a whole number
RUN, CEILING = 64, 2**13 - 1
LARGEST_WEIGHT = (2**15 - 1) // RUN
LARGEST_FAN_IN = (2**31 - 1) // CEILING

HEAD_WEIGHTS = struct(
    hidden=("i2", (MAX_WIDTH * HEAD,)),  # [unit pair, HEAD, 2], the order in which `pair_products` takes them
    bias=("f4", (HEAD,)),
    out=("f4", (OUTPUTS, HEAD)),
    out_bias=("f4", (OUTPUTS,)),
    unit="f4",  # what a whole number of the embedding stands for
    is_first="?",  # of version 1
)
ACCUMULATOR = ("i4", (MAX_WIDTH,))
# What one pass works out, from the accumulator to the outputs.
LAYERS = struct(sums=ACCUMULATOR, first=("i2", (MAX_WIDTH,)), second=("f4", (HEAD,)), logits=("f4", (OUTPUTS,)))
new_layers, _new_run = on_stack(LAYERS), on_stack(struct(units=("i2", (MAX_WIDTH,))))
Head: TypeAlias = Any
Layers: TypeAlias = Any

load_block, load_head = loading(BLOCK), loading(HEAD)
_fill_block, _fill_head = filling(np.int32, BLOCK), filling(np.float32, HEAD)
to_shorts, _to_ints, to_floats = converting(np.int16), converting(np.int32), converting(np.float32)


def _summing(units: int) -> Any:
    """A function that sums so many units of some rows in 16 bits. The more at once, the less it waits for memory."""
    load, fill = loading(units), filling(np.int16, units)

    @inline
    def sum_units(embedding: Array, unit: int, on: Array, off: Array, ends: tuple[int, ...], run: Array) -> int:
        sums = fill(0)
        for index in range(ends[0], ends[1]):
            sums = add(sums, load(embedding, on[index] * embedding.shape[1] + unit))
        for index in range(ends[2], ends[3]):
            sums = subtract(sums, load(embedding, off[index] * embedding.shape[1] + unit))
        store(run, unit, sums)
        return unit + units

    return sum_units


_sum_four_blocks, _sum_two_blocks, _sum_block = _summing(4 * BLOCK), _summing(2 * BLOCK), _summing(BLOCK)


@inner
def change_rows(embedding: Array, before: Array, on: Array, ons: int, off: Array, offs: int, after: Array) -> None:
    """Make the accumulator `after` from `before`, with the rows `on[:ons]` added and `off[:offs]` taken away."""
    width, run = embedding.shape[1], _new_run().units
    for first in range(0, max(ons + offs, 1), RUN):
        unit, ends = 0, (first, min(first + RUN, ons), max(first - ons, 0), min(first + RUN - ons, offs))
        while unit + 4 * BLOCK <= width:
            unit = _sum_four_blocks(embedding, unit, on, off, ends, run)
        if unit + 2 * BLOCK <= width:
            unit = _sum_two_blocks(embedding, unit, on, off, ends, run)
        if unit < width:
            _sum_block(embedding, unit, on, off, ends, run)
        for unit in range(0, width, BLOCK):
            store(after, unit, add(load_block(after if first else before, unit), _to_ints(load_block(run, unit))))


@inner
def sum_rows(embedding: Array, active: Array, count: int, accumulator: Array) -> None:
    for unit in range(0, embedding.shape[1], BLOCK):
        store(accumulator, unit, _fill_block(0))
    change_rows(embedding, accumulator, active, count, active, 0, accumulator)


def _second_layer(units: int) -> Any:
    """A function that works out so many units of the head from the first layer, of which it skips the many zeros."""
    load, load_pairs, fill = loading(units), loading(2 * units), filling(np.int32, units)

    @inline
    def second_layer(head: Head, width: int, layers: Layers) -> None:
        sums = fill(0)
        for first in range(0, width, 2 * BLOCK):
            pairs = positive_pairs(load_block(layers.first, first))
            if first + BLOCK < width:
                pairs |= positive_pairs(load_block(layers.first, first + BLOCK)) << BLOCK // 2
            while pairs:
                unit = first + 2 * lowest_bit(pairs)
                pairs = without_lowest(pairs)
                sums = add(sums, pair_products(load_pairs(head.hidden, unit * HEAD), layers.first, unit))
        scaled = multiply(to_floats(sums), head.unit / np.float32(HEAD_SCALE))
        store(layers.second, 0, larger(add(scaled, load(head.bias, 0)), 0))

    return second_layer


_whole_head, _first_head = _second_layer(HEAD), _second_layer(FIRST_HEAD)


@inner
def forward(head: Head, width: int, teams: int, layers: Layers) -> None:
    """From the accumulator in `layers.sums`, fill in the rest."""
    if head.is_first:
        for unit in range(0, width, BLOCK):
            store(layers.first, unit, larger(to_shorts(load_block(layers.sums, unit)), 0))
        store(layers.second, 0, _fill_head(0))
        _first_head(head, width, layers)
    else:
        for unit in range(0, width, BLOCK):
            store(layers.first, unit, to_shorts(smaller(larger(load_block(layers.sums, unit), 0), CEILING)))
        _whole_head(head, width, layers)
    second = load_head(layers.second, 0)
    for index in range(teams + 1):
        output = index if index < teams else ERROR
        layers.logits[output] = total(multiply(second, load_head(head.out, output * HEAD))) + head.out_bias[output]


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
        rest += np.float32(exp(min(logits[team] - logits[0], np.float32(60))))  # type: ignore[arg-type]
    return -np.float32(log(rest))  # type: ignore[arg-type, return-value]
