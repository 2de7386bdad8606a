"""One optimizer step on the cross-entropy, in two phases that threads and processes can share in any way.

`backward` takes the samples of a minibatch in fixed chunks. `step_rows` then takes any set of the embedding's rows, and
sums each row's gradient in the order of the samples. So no sum depends on who works it out.
"""

from typing import Any

import numpy as np

from marbles_agents.value.network import (
    BLOCK,
    ERROR,
    HEAD,
    MAX_WIDTH,
    OUTPUTS,
    forward,
    load_block,
    load_head,
    new_layers,
    softmax,
    sum_rows,
    to_floats,
    to_shorts,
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
    total,
    where_positive,
)
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.structs import Array, struct

CHUNK = 256
_BETA = 0.99  # of a row's second moment
_ERROR_SHARE = 0.4  # of the step to the target, in log odds, is taken to be the network's error and not luck
_fill_block, _fill_head = filling(np.float32, BLOCK), filling(np.float32, HEAD)
_new_work = on_stack(struct(errors=("f4", (OUTPUTS,)), second=("f4", (HEAD,)), units=("f4", (MAX_WIDTH,))))


def head_parts(flat: Array, units: int = HEAD, outputs: int = OUTPUTS) -> dict[str, Array]:
    """Views of a head that is one flat array, under the names of `Weights.layers`."""
    ends = len(flat) - outputs - np.array([units * (outputs + 1), units * outputs, 0])
    hidden, bias, out, out_bias = np.split(flat, ends)
    return {"hidden": hidden.reshape(units, -1), "bias": bias, "out": out.reshape(outputs, units), "out_bias": out_bias}


def head_size(width: int) -> int:
    return HEAD * (width + 1 + OUTPUTS) + OUTPUTS


@inline
def _add_to(array: Array, index: int, block: Any) -> None:
    store(array, index, add(block, load_block(array, index)))


@kernel
def backward(
    embedding: Array,
    head_array: Array,
    head_weights: Array,
    error_weight: float,
    samples: Array,
    batch: Array,
    chunks: Array,
    unit_gradients: Array,
    totals: Array,
) -> None:
    """For some chunks of `batch`: each sample's gradient at the accumulator, and each chunk's totals.

    A row of `totals` has the flat head's gradient; for the first layer the sums of its units, of their gradients and of
    the squares of those; and the squared errors.
    """
    head, width, layers, work = head_array[0], embedding.shape[1], new_layers(), _new_work()
    at_bias = HEAD * width
    at_out = at_bias + HEAD
    at_out_bias = at_out + OUTPUTS * HEAD
    at_units = len(head_weights)
    for chunk in chunks:
        gradient = totals[chunk]
        for index in range(len(gradient)):
            gradient[index] = 0
        for index in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(batch))):
            for offset in range(0, 256, 64):
                prefetch(samples[batch[min(index + 3, len(batch) - 1)]], offset)
            sample = samples[batch[index]]
            sum_rows(embedding, sample.active, sample.count, layers.sums)
            forward(head, width, sample.teams, layers)
            softmax(layers.logits, sample.teams, work.errors)
            own = work.errors[0]
            gradient[at_units + 3 * width] += (own - sample.target[0]) ** 2
            for team in range(sample.teams):
                work.errors[team] -= sample.target[team]
            size = _ERROR_SHARE * abs(work.errors[0]) / (own * (1 - own) + 0.02)
            work.errors[ERROR] = error_weight * (layers.logits[ERROR] - min(size, 1))
            second, at_second = load_head(layers.second, 0), _fill_head(0)
            for place in range(sample.teams + 1):
                output = place if place < sample.teams else ERROR
                at = at_out + output * HEAD
                store(gradient, at, multiply_add(second, work.errors[output], load_head(gradient, at)))
                gradient[at_out_bias + output] += work.errors[output]
                at_second = multiply_add(load_head(head_weights, at), work.errors[output], at_second)
            at_second = where_positive(second, at_second)
            store(gradient, at_bias, add(at_second, load_head(gradient, at_bias)))
            store(work.second, 0, at_second)
            for unit in range(0, width, BLOCK):
                first = multiply(to_floats(load_block(layers.first, unit)), head.unit)
                store(work.units, unit, first)
                at_first, firing = _fill_block(0), positive(second)
                while firing:
                    hidden = lowest_bit(firing)
                    firing = without_lowest(firing)
                    at = hidden * width + unit
                    at_first = multiply_add(load_block(head_weights, at), work.second[hidden], at_first)
                    first = load_block(work.units, unit)
                    store(gradient, at, multiply_add(first, work.second[hidden], load_block(gradient, at)))
                first = load_block(work.units, unit)
                at_first = where_positive(first, at_first)
                store(unit_gradients, index * width + unit, at_first)
                _add_to(gradient, at_units + unit, first)
                _add_to(gradient, at_units + width + unit, at_first)
                _add_to(gradient, at_units + 2 * width + unit, multiply(at_first, at_first))


@inline
def _sort_by_row(samples: Array, batch: Array, ends: Array, users: Array) -> None:
    """A counting sort. Afterwards `users[ends[row - 1] : ends[row]]` are the samples in which that row is active."""
    for row in range(len(ends)):
        ends[row] = 0
    for index in range(len(batch)):
        sample = samples[batch[index]]
        for entry in range(sample.count):
            ends[sample.active[entry]] += 1
    begin = 0
    for row in range(len(ends)):
        count = ends[row]
        ends[row] = begin
        begin += count
    for index in range(len(batch)):
        sample = samples[batch[index]]
        for entry in range(sample.count):
            users[ends[sample.active[entry]]] = index
            ends[sample.active[entry]] += 1


@kernel
def step_rows(
    samples: Array,
    batch: Array,
    unit_gradients: Array,
    rows: Array,
    rate: float,
    scale: int,
    largest: float,
    weights: Array,
    second_moments: Array,
    embedding: Array,
    mean: Array,
    gain: Array,
    ends: Array,
    users: Array,
) -> None:
    """RMSProp with a second moment for each of `rows`, on those that the batch uses. `embedding` follows `weights`.

    Each sample's gradient counts less `mean`, except in the bias, which is row 0; and each unit's times its `gain`.
    """
    width, gradient = embedding.shape[1], _new_work().units
    _sort_by_row(samples, batch, ends, users)
    for row in rows:
        begin, end, moment = ends[row - 1] if row else 0, ends[row], second_moments[row]
        if end == begin:
            moment[0] *= _BETA
            continue
        square = np.float32(0)
        for unit in range(0, width, BLOCK):
            block = multiply(load_block(mean, unit), np.float32((begin - end) * (row > 0)))
            for entry in range(begin, end):
                block = add(block, load_block(unit_gradients, users[entry] * width + unit))
            block = multiply(block, load_block(gain, unit))
            store(gradient, unit, block)
            square += total(multiply(block, block))
        moment[0] += (square / width - moment[0]) * (1 - _BETA)
        moment[1] += (1 - moment[1]) * (1 - _BETA)  # how far the mean has run
        step = np.float32(-rate / (np.sqrt(moment[0] / moment[1]) + 1e-3))
        for unit in range(0, width, BLOCK):
            block = multiply_add(load_block(gradient, unit), step, load_block(weights, row * width + unit))
            block = larger(smaller(block, largest), -largest)
            store(weights, row * width + unit, block)
            store(embedding, row * width + unit, to_shorts(multiply(block, scale)))


@kernel
def _multiply(left: Array, right: Array, product: Array) -> None:
    """BLAS would wake threads of its own for this, which then spin on the cores that are to play."""
    columns = right.shape[1]
    for row in range(len(left)):
        for column in range(0, columns, BLOCK):
            block = _fill_block(0)
            for inner in range(len(right)):
                block = multiply_add(load_block(right, inner * columns + column), left[row, inner], block)
            store(product, row * columns + column, block)


def _times(left: Array, right: Array) -> Array:
    product = np.empty((len(left), right.shape[1]), np.float32)
    _multiply(left, np.ascontiguousarray(right), product)
    return product


def orthogonalised(matrix: Array) -> Array:
    """The same directions, each with a singular value near 1, by the Newton-Schulz steps of Muon (Jordan, 2024)."""
    matrix = matrix / (np.sqrt(np.square(matrix).sum()) + np.float32(1e-12))
    for _ in range(5):
        gram = _times(matrix, matrix.T)
        matrix = 3.4445 * matrix + _times(2.0315 * _times(gram, gram) - 4.775 * gram, matrix)
    return matrix
