"""One step of gradient descent on the cross-entropy, in two phases that threads can share in any way.

`backward` takes the samples of a minibatch in fixed chunks. `descend_rows` then takes any range of rows, and sums each
row's gradient in the order of the samples. So no sum depends on who works it out.
"""

import numpy as np
from numba import types

from marbles_agents.value.network import (
    BLOCK,
    HEAD,
    MAX_WIDTH,
    SCALE,
    forward,
    load_block,
    load_head,
    new_layers,
    softmax,
    sum_rows,
)
from marbles_envs.compiler import inline, kernel
from marbles_envs.compiler.intrinsics import on_stack, prefetch
from marbles_envs.compiler.vectors import (
    add,
    filling,
    larger,
    multiply,
    multiply_add,
    positive,
    smaller,
    store,
    to_floats,
    to_shorts,
    total,
    where_positive,
)
from marbles_envs.engine.board import lowest_bit
from marbles_envs.engine.structs import MAX_PLAYERS, Array, struct

CHUNK = 256
_FORGETTING = 0.01  # of a row's mean square, in each step
_OUT_SIZE = MAX_PLAYERS * (HEAD + 1)
LARGEST_WEIGHT = 8.0
_fill_block, _fill_head = filling(types.float32, BLOCK), filling(types.float32, HEAD)
_new_work = on_stack(struct(errors=("f4", (MAX_PLAYERS,)), second=("f4", (HEAD,)), units=("f4", (MAX_WIDTH,))))


def head_size(width: int) -> int:
    """The head as one flat array: hidden[HEAD, width], bias[HEAD], out[teams, HEAD], out_bias[teams]."""
    return HEAD * width + HEAD + MAX_PLAYERS * HEAD + MAX_PLAYERS


def head_parts(flat: Array) -> tuple[Array, Array, Array, Array]:
    """Views of those four."""
    hidden, bias, out, out_bias = np.split(flat, len(flat) - np.array([HEAD, 0, -MAX_PLAYERS * HEAD]) - _OUT_SIZE)
    return hidden.reshape(HEAD, -1), bias, out.reshape(-1, HEAD), out_bias


@kernel
def backward(
    rows: Array,
    head_array: Array,
    head_weights: Array,
    samples: Array,
    batch: Array,
    first_chunk: int,
    end_chunk: int,
    unit_gradients: Array,
    head_gradients: Array,
    losses: Array,
) -> None:
    """For some chunks of `batch`: each sample's gradient at the summed rows, and each chunk's at the head."""
    head, width, layers, work = head_array[0], rows.shape[1], new_layers(), _new_work()
    at_bias = HEAD * width
    at_out = at_bias + HEAD
    at_out_bias = at_out + MAX_PLAYERS * HEAD
    for chunk in range(first_chunk, end_chunk):
        gradient = head_gradients[chunk]
        for index in range(len(gradient)):
            gradient[index] = 0
        squares = 0.0
        for index in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(batch))):
            for offset in range(0, 256, 64):
                prefetch(samples[batch[min(index + 3, len(batch) - 1)]], offset)
            sample = samples[batch[index]]
            sum_rows(rows, sample.rows, sample.count, layers.first)
            forward(head, width, sample.teams, layers)
            softmax(layers.logits, sample.teams, work.errors)
            second, at_second = load_head(layers.second, 0), _fill_head(0)
            squares += (work.errors[0] - sample.target[0]) ** 2
            for team in range(sample.teams):
                error = work.errors[team] - sample.target[team]
                at = at_out + team * HEAD
                store(gradient, at, multiply_add(second, error, load_head(gradient, at)))
                gradient[at_out_bias + team] += error
                at_second = multiply_add(load_head(head_weights, at), error, at_second)
            at_second = where_positive(second, at_second)
            store(gradient, at_bias, add(at_second, load_head(gradient, at_bias)))
            store(work.second, 0, at_second)
            for unit in range(0, width, BLOCK):
                first = multiply(to_floats(load_block(layers.first, unit)), np.float32(1 / SCALE))
                store(work.units, unit, first)
                at_first, active = _fill_block(0), positive(second)
                while active:
                    hidden = lowest_bit(active)
                    active &= active - 1
                    at = hidden * width + unit
                    at_first = multiply_add(load_block(head_weights, at), work.second[hidden], at_first)
                    first = load_block(work.units, unit)
                    store(gradient, at, multiply_add(first, work.second[hidden], load_block(gradient, at)))
                store(unit_gradients, index * width + unit, where_positive(load_block(work.units, unit), at_first))
        losses[chunk] = squares


@inline
def _sort_by_row(samples: Array, batch: Array, first_row: int, end_row: int, ends: Array, users: Array) -> None:
    """A counting sort. Afterwards `users[ends[r - 1] : ends[r]]` are the samples that have row `first_row + r` on."""
    size = end_row - first_row
    for row in range(size + 1):
        ends[row] = 0
    for index in range(len(batch)):
        sample = samples[batch[index]]
        for entry in range(sample.count):
            row = sample.rows[entry] - first_row
            ends[row if 0 <= row < size else size] += 1  # other threads' rows go to the end, without a branch
    begin = 0
    for row in range(size + 1):
        count = ends[row]
        ends[row] = begin
        begin += count
    for index in range(len(batch)):
        sample = samples[batch[index]]
        for entry in range(sample.count):
            row = sample.rows[entry] - first_row
            row = row if 0 <= row < size else size
            users[ends[row]] = index
            ends[row] += 1


@kernel
def descend_rows(
    samples: Array,
    batch: Array,
    unit_gradients: Array,
    first_row: int,
    end_row: int,
    rate: float,
    weights: Array,
    squares: Array,
    rows: Array,
    ends: Array,
    users: Array,
) -> None:
    """RMSProp with one running mean square for each row, on the rows that the batch uses. `rows` follows `weights`."""
    width, gradient = rows.shape[1], _new_work().units
    _sort_by_row(samples, batch, first_row, end_row, ends, users)
    begin = 0
    for row in range(first_row, end_row):
        end = ends[row - first_row]
        if end == begin:
            squares[row, 0] *= 1 - _FORGETTING
            continue
        square = np.float32(0)
        for unit in range(0, width, BLOCK):
            block = _fill_block(0)
            for entry in range(begin, end):
                block = add(block, load_block(unit_gradients, users[entry] * width + unit))
            store(gradient, unit, block)
            square += total(multiply(block, block))
        begin = end
        squares[row, 0] += (square / width - squares[row, 0]) * _FORGETTING
        squares[row, 1] += (1 - squares[row, 1]) * _FORGETTING
        step = np.float32(-rate / (np.sqrt(squares[row, 0] / squares[row, 1]) + 1e-3))
        for unit in range(0, width, BLOCK):
            block = multiply_add(load_block(gradient, unit), step, load_block(weights, row * width + unit))
            block = larger(smaller(block, LARGEST_WEIGHT), -LARGEST_WEIGHT)
            store(weights, row * width + unit, block)
            store(rows, row * width + unit, to_shorts(multiply(block, SCALE)))


@kernel
def descend_head(head_gradients: Array, rate: float, weights: Array, moments: Array) -> None:
    """Adam, on the sum of the chunks' gradients."""
    gradient = head_gradients[0]
    for chunk in range(1, len(head_gradients)):
        for index in range(len(weights)):
            gradient[index] += head_gradients[chunk, index]
    for index in range(len(weights)):
        # The small constants keep both moments from becoming denormal, which is many times slower.
        moments[0, index] += (gradient[index] - moments[0, index]) * np.float32(0.1) + np.float32(1e-20)
        moments[1, index] += (gradient[index] ** 2 - moments[1, index]) * np.float32(0.001) + np.float32(1e-12)
        step = np.float32(rate) * moments[0, index] / (np.sqrt(moments[1, index]) + np.float32(1e-3))
        weights[index] = min(max(weights[index] - step, np.float32(-LARGEST_WEIGHT)), np.float32(LARGEST_WEIGHT))


@kernel
def round_head(weights: Array, head_array: Array) -> None:
    """From the flat array to the head that plays."""
    head, width = head_array[0], (len(weights) - _OUT_SIZE) // HEAD - 1
    for hidden in range(HEAD):
        for unit in range(width):
            head.hidden[(unit >> 1) * 2 * HEAD + hidden * 2 + (unit & 1)] = np.rint(
                weights[hidden * width + unit] * SCALE
            )
        head.bias[hidden] = weights[HEAD * width + hidden]
        for team in range(MAX_PLAYERS):
            head.out[team, hidden] = weights[HEAD * (width + 1 + team) + hidden]
    for team in range(MAX_PLAYERS):
        head.out_bias[team] = weights[HEAD * (width + 1 + MAX_PLAYERS) + team]
