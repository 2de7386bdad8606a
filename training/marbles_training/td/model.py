"""The network in training: exact weights, the rounded ones that play, their average, and the optimizer's state.

Every input of both layers is positive, so a plain gradient mostly moves all of a unit's weights together, until it
never fires or always does. So version 2 steps as if those inputs were centred. A run of version 1 steps as it began.
"""

import math

import numpy as np

from marbles_agents.value.features import ROWS, ROWS_OF
from marbles_agents.value.network import BLOCK, ERROR, HEAD, HEAD_SCALE, LARGEST_FAN_IN
from marbles_agents.value.weights import FIRST, Version, Weights, aligned_zeros
from marbles_envs import InputError
from marbles_envs.engine.structs import Array

from ..job.algorithm import Job
from ..job.ranks import Ranks
from ..job.tensors import Tensors
from .games import MOST_INPUTS
from .sharing import share_rows
from .update import CHUNK, backward, head_parts, head_size, orthogonalised, step_rows

HEAD_RATE = 0.75  # times the recipe's learning rate
HIDDEN_RATE = 0.5  # times the head's, for the root mean square of a step of its hidden layer
ERROR_WEIGHT = 0.3  # in the loss, of the output for the error's size
# Of minibatch * width * the other processes. Below it, each makes the whole step sooner than they could exchange parts.
SHARED_FROM = 2**23
AVERAGED_STEPS = 2000  # about how far back the average looks
DIVERGED = "the loss became NaN or infinite. What was saved before is intact. Try a lower --learning-rate"
_FIRST_ROWS, _FIRST_OUT = 0.01, 0.05  # the spread of the first weights
_USUAL_GAIN = 0.2  # below 1, so that a row which few samples have takes short steps
_LARGEST_IN_HEAD = 8
_DORMANT = 0.01  # a unit that fires for a smaller share of the samples


class Model:
    def __init__(self, version: Version, groups: tuple[str, ...], width: int, minibatch: int, job: Job) -> None:
        self._job = job
        self.playing = Weights.zeros(version, groups, width)
        self.embedding = aligned_zeros((ROWS, width), np.float32)
        self.head = aligned_zeros((head_size(width),), np.float32)
        self.steps = 0
        self._averaged_at = 0
        self._state = {  # under the names that checkpoints have
            "rows": self.embedding,
            "head": self.head,
            "mean_rows": np.zeros_like(self.embedding),
            "mean_head": np.zeros_like(self.head),
            "squares": np.zeros((ROWS, 2), np.float32),  # the rows' second moments
            "moments": np.zeros((2, len(self.head)), np.float32),  # the head's first and second
            "known": np.zeros(ROWS, bool),  # the rows that the master in `start_from` had met
        }
        shared = minibatch * width * (job.ranks.world_size - 1) >= SHARED_FROM
        self._ranks = job.ranks if shared else Ranks()  # which changes no result
        chunks, ranks = math.ceil(minibatch / CHUNK), self._ranks.world_size
        self._unit_gradients = aligned_zeros((chunks, CHUNK * width), np.float32)
        self._totals = aligned_zeros((chunks, (len(self.head) + 3 * width) // 16 * 16 + 16), np.float32)
        self._threads = min(job.cores, chunks)
        self._ends = np.zeros((self._threads, ROWS), np.int32)
        self._users = np.zeros((self._threads, minibatch * MOST_INPUTS), np.uint16)
        self._rows_of_ranks = _dealt(np.arange(ROWS), ranks, 1)
        self._rows_of_threads = _dealt(self._rows_of_ranks[self._ranks.rank], self._threads, 8)

    def compile(self, samples: Array) -> None:
        """Take a step on a model that is thrown away."""
        Model(self.playing.version, (), BLOCK, 1, self._job).step(samples, np.zeros(1, np.int64), 0.0)

    def begin(self, random: np.random.Generator, start: Weights | None) -> None:
        """With `start`'s weights, if any, and new units beside them where it has fewer."""
        head, width = head_parts(self.head), self.playing.width
        self.embedding[:] = random.normal(0, _FIRST_ROWS, self.embedding.shape)
        head["hidden"][:] = random.normal(0, _FIRST_OUT / 2 if start else math.sqrt(2 / width), (HEAD, width))
        if start is None:
            head["out"][:ERROR] = random.normal(0, _FIRST_OUT, (ERROR, HEAD))
        else:
            rows = start.embedding / start.version.scale
            for group in set(start.groups) - set(self.playing.groups):
                rows[ROWS_OF[group]] = 0
            # A unit whose weights are too large for this version is scaled down, and the head's for it up.
            excess = np.maximum(np.abs(rows).max(axis=0) / self._largest, 1)
            self.embedding[:, : start.width] = rows / excess
            hidden = start.layers()["hidden"].reshape(-1, start.width) * excess / HEAD_SCALE
            head["hidden"][: len(hidden), : start.width] = hidden
            for name in ("bias", "out", "out_bias"):
                head[name][:] = start.head[name][0]
            self._state["known"][:] = rows.any(axis=1)
        self._start_afresh()

    def revive(self, random: np.random.Generator, samples: Array) -> None:
        """Draw anew the units that hardly ever fire on `samples`. No gradient reaches them, so they would stay so."""
        hidden, bias, out, _ = head_parts(self.head).values()

        def first_layer() -> Array:
            return np.maximum([self.embedding[one["active"][: one["count"]]].sum(axis=0) for one in samples], 0)

        dormant = (first_layer() > 0).mean(axis=0) < _DORMANT
        self.embedding[:, dormant] = random.normal(0, _FIRST_ROWS, (ROWS, dormant.sum()))
        hidden[:, dormant] = random.normal(0, _FIRST_OUT / 2, (HEAD, dormant.sum()))
        first = first_layer()
        dormant = ((first @ hidden.T + bias > 0).mean(axis=0) < _DORMANT) | ~out.any(axis=0)
        hidden[dormant] = random.normal(0, math.sqrt(2 / self.playing.width), (dormant.sum(), self.playing.width))
        bias[dormant] = -np.median(first @ hidden[dormant].T, axis=0)
        out[:, dormant] = 0
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._state["mean_rows"][:] = self.embedding
        self._state["mean_head"][:] = self.head
        _round(self.embedding, self.head, self.playing)

    @property
    def _largest(self) -> float:
        return self.playing.version.largest / self.playing.version.scale

    def step(self, samples: Array, batch: Array, rate: float) -> float:
        """One optimizer step on the samples `batch`. Returns the summed squared errors of the seats' own chances."""
        ranks, playing, chunks = self._ranks, self.playing, math.ceil(len(batch) / CHUNK)
        chunks_of_ranks = _dealt(np.arange(chunks), ranks.world_size, 1)
        own_chunks = _dealt(chunks_of_ranks[ranks.rank], self._threads, 1)
        network = playing.embedding, playing.head, self.head, 0.0 if playing.version == FIRST else ERROR_WEIGHT

        def through_network(thread: int) -> None:
            backward(*network, samples, batch, own_chunks[thread], self._unit_gradients, self._totals)

        self._job.together(through_network, self._threads)
        share_rows(ranks, self._unit_gradients, chunks_of_ranks)
        share_rows(ranks, self._totals, chunks_of_ranks)
        gradient, rest = np.split(self._totals[:chunks].sum(axis=0), [len(self.head)])
        units, mean, squares = rest[: 3 * playing.width].reshape(3, -1) / np.float32(len(batch))
        gain = _USUAL_GAIN / np.sqrt(squares / (squares.mean() + np.float32(1e-30)) + np.float32(0.05))
        if playing.version == FIRST:
            mean[:], gain[:] = 0, 1

        def into_embedding(thread: int) -> None:
            rows = self._rows_of_threads[thread], rate, playing.version.scale, self._largest
            state = self.embedding, self._state["squares"], playing.embedding, mean, gain
            step_rows(samples, batch, self._unit_gradients, *rows, *state, self._ends[thread], self._users[thread])
            if thread == 0:
                self._step_head(gradient, units, np.float32(rate * HEAD_RATE))

        self._job.together(into_embedding, self._threads)
        if ranks.world_size > 1:
            used = np.diff(self._ends[0], prepend=0) > 0
            share_rows(ranks, playing.embedding, [rows[used[rows]] for rows in self._rows_of_ranks])
        self.steps += 1
        return float(rest[3 * playing.width])

    def _step_head(self, gradient: Array, mean_units: Array, rate: np.float32) -> None:
        """Adam, but Muon for the hidden layer. The small constants keep the moments from becoming slow denormals."""
        first, second = self._state["moments"]
        if centred := self.playing.version != FIRST:
            parts = head_parts(gradient)
            parts["hidden"] -= parts["bias"][:, None] * mean_units
        first += (gradient - first) * np.float32(0.1) + np.float32(1e-20)
        second += (gradient**2 - second) * np.float32(0.001) + np.float32(1e-12)
        change = rate * first / (np.sqrt(second) + np.float32(1e-3))
        if centred:
            parts, size = head_parts(change), rate * HIDDEN_RATE * math.sqrt(self.playing.width)
            parts["hidden"][:] = size * orthogonalised(head_parts(first)["hidden"])
            parts["bias"] -= (parts["hidden"] * mean_units).sum(axis=1)
        np.clip(self.head - change, -_LARGEST_IN_HEAD, _LARGEST_IN_HEAD, out=self.head)
        _round_head(self.head, self.playing)

    def average(self) -> None:
        """The average plays better than the latest weights, whose last steps are mostly noise."""
        if not (np.isfinite(self.head).all() and np.isfinite(self._totals).all()):
            raise InputError(DIVERGED)
        for name in ("rows", "squares"):
            share_rows(self._ranks, self._state[name], self._rows_of_ranks)
        weight = np.float32(share_in_average(self.steps, self._averaged_at))
        self._averaged_at = self.steps
        for name in ("rows", "head"):
            mean = self._state[f"mean_{name}"]
            mean += (self._state[name] - mean) * weight

    def averaged(self) -> Weights:
        weights = Weights.zeros(self.playing.version, self.playing.groups, self.playing.width)
        met = self._state["known"] | (self._state["squares"][:, 1] > 0)
        _round(self._state["mean_rows"] * met[:, None], self._state["mean_head"], weights)
        return weights

    def tensors(self) -> Tensors:
        return {name: array.copy() for name, array in self._state.items()} | {"steps": np.array([self.steps])}

    def restore(self, tensors: Tensors) -> None:
        """Groups of inputs are only ever appended, so an earlier release's rows are the first of ours."""
        for name, array in self._state.items():
            stored = tensors.get(name)
            if stored is not None and array.shape[-1] == len(self.head) and self.playing.version == FIRST:
                stored = _widened(stored, self.playing.width)
            if stored is None or stored.shape[1:] != array.shape[1:] or len(stored) > len(array):
                raise InputError(f"the checkpoint's {name} do not fit this run. Begin a new one with --start-from")
            array[: len(stored)] = stored
        self.steps = self._averaged_at = int(tensors["steps"][0])
        _round(self.embedding, self.head, self.playing)


def share_in_average(steps: int, averaged_at: int) -> float:
    """Of the latest weights, if the average was last brought up to date after `averaged_at` steps."""
    return min(1, (steps - averaged_at) / min(AVERAGED_STEPS, 1 + steps / 10))


def _dealt(items: Array, hands: int, together: int) -> list[Array]:
    """`items` dealt round, so many at a time."""
    return [items[np.arange(len(items)) // together % hands == hand] for hand in range(hands)]


def _widened(flat: Array, width: int) -> Array:
    """Heads as the release of version 1 stored them, with zeros for the units and the output that it lacked."""
    if flat.shape[-1] != FIRST.head * (width + 1 + FIRST.outputs) + FIRST.outputs:
        return flat
    if flat.ndim > 1:
        return np.array([_widened(one, width) for one in flat])
    wide = np.zeros(head_size(width), np.float32)
    for name, part in head_parts(flat, FIRST.head, FIRST.outputs).items():
        head_parts(wide)[name][tuple(map(slice, part.shape))] = part
    return wide


def _round(embedding: Array, head: Array, weights: Weights) -> None:
    weights.embedding[:] = np.rint(embedding * np.float32(weights.version.scale))
    _round_head(head, weights)


def _round_head(head: Array, weights: Weights) -> None:
    exact = head_parts(head)
    hidden = exact["hidden"] * np.float32(HEAD_SCALE)
    hidden /= np.maximum(np.abs(hidden).sum(axis=1, keepdims=True) / (LARGEST_FAN_IN - weights.width), 1)
    exact["hidden"] = np.rint(hidden).reshape(HEAD, -1, 2)
    for name, layer in weights.layers().items():
        layer[...] = exact[name][tuple(map(slice, layer.shape))]
