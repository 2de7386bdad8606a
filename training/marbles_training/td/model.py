"""The network in training: exact weights, the rounded ones that play, their average, and the optimiser's memory."""

import math

import numpy as np

from marbles_agents.value.inputs import GROUPS, ROWS
from marbles_agents.value.network import BLOCK, SCALE
from marbles_agents.value.weights import Weights, aligned_zeros
from marbles_envs import InputError
from marbles_envs.engine.structs import Array

from ..job.algorithm import Job
from ..job.tensors import Tensors
from .games import MOST_INPUTS
from .update import CHUNK, backward, descend_head, descend_rows, head_parts, head_size, round_head

ROWS_RATE, HEAD_RATE = 1.0, 0.75  # times the recipe's learning rate
AVERAGED_STEPS = 2000  # about how far back the average looks
_FIRST_ROWS, _FIRST_OUT = 0.03, 0.05  # the spread of the first weights
_DORMANT = 0.01  # a unit that fires for a smaller share of the samples


class Model:
    def __init__(self, width: int, minibatch: int, job: Job, groups: tuple[str, ...] = tuple(GROUPS)) -> None:
        self._job = job
        self.playing = Weights.zeros(groups, width)
        self.rows = aligned_zeros((ROWS, width), np.float32)
        self.head = aligned_zeros((head_size(width),), np.float32)
        self.steps = 0
        self._averaged_at = 0
        self._state = {
            "rows": self.rows,
            "head": self.head,
            "mean_rows": np.zeros_like(self.rows),
            "mean_head": np.zeros_like(self.head),
            "squares": np.zeros((ROWS, 2), np.float32),  # a running mean for each row, and how far it has run
            "moments": np.zeros((2, len(self.head)), np.float32),
            "known": np.zeros(ROWS, bool),  # the rows that the master in `start_from` had met
        }
        chunks = math.ceil(minibatch / CHUNK)
        self._unit_gradients = aligned_zeros((minibatch, width), np.float32)
        self._head_gradients = aligned_zeros((chunks, len(self.head)), np.float32)
        self._losses = np.zeros(chunks)
        self._shares = min(job.cores, chunks)
        self._ends = np.zeros((self._shares, ROWS + 1), np.int32)
        self._users = np.zeros((self._shares, minibatch * MOST_INPUTS), np.uint16)
        self._bounds = np.linspace(0, ROWS, self._shares + 1).astype(int).tolist()

    def compile(self, samples: Array) -> None:
        """Take a step on a model that is thrown away."""
        spare = Model(BLOCK, 1, self._job)
        spare.descend(samples, np.zeros(1, np.int64), 0.0)

    def begin(self, random: np.random.Generator, start: Weights | None) -> None:
        """With `start`'s weights, if any, and new units beside them where it is narrower."""
        hidden, bias, out, out_bias = head_parts(self.head)
        self.rows[:] = random.normal(0, _FIRST_ROWS, self.rows.shape)
        hidden[:] = random.normal(0, _FIRST_OUT / 2 if start else math.sqrt(2 / self.playing.width), hidden.shape)
        out[:] = random.normal(0, _FIRST_OUT, out.shape)
        if start:
            self.rows[:, : start.width] = start.rows / SCALE
            hidden[:, : start.width] = start.hidden.reshape(len(hidden), -1) / SCALE
            bias[:], out[:], out_bias[:] = (start.head[name][0] for name in ("bias", "out", "out_bias"))
            self._state["known"][:] = start.rows.any(axis=1)
        self._start_afresh()

    def revive(self, random: np.random.Generator, samples: Array) -> None:
        """Draw anew the units that hardly ever fire on `samples`. No gradient reaches them, so they would stay so."""
        hidden, bias, out, _ = head_parts(self.head)

        def first_layer() -> Array:
            return np.maximum([self.rows[sample["rows"][: sample["count"]]].sum(axis=0) for sample in samples], 0)

        dormant = (first_layer() > 0).mean(axis=0) < _DORMANT
        self.rows[:, dormant] = random.normal(0, _FIRST_ROWS, (ROWS, dormant.sum()))
        hidden[:, dormant] = random.normal(0, _FIRST_OUT / 2, (len(hidden), dormant.sum()))
        first = first_layer()
        dormant = (first @ hidden.T + bias > 0).mean(axis=0) < _DORMANT
        hidden[dormant] = random.normal(0, math.sqrt(2 / self.playing.width), (dormant.sum(), self.playing.width))
        bias[dormant] = -np.median(first @ hidden[dormant].T, axis=0)
        out[:, dormant] = random.normal(0, _FIRST_OUT / 2, (len(out), dormant.sum()))
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._state["mean_rows"][:] = self.rows
        self._state["mean_head"][:] = self.head
        _round(self.rows, self.head, self.playing)

    def descend(self, samples: Array, batch: Array, rate: float) -> float:
        """One step on the samples `batch`. Returns the sum of the squared errors of the movers' chances before it."""
        chunks = math.ceil(len(batch) / CHUNK)
        playing, state = self.playing, self._state

        def through_network(share: int) -> None:
            own = chunks * share // self._shares, chunks * (share + 1) // self._shares
            gradients = self._unit_gradients, self._head_gradients, self._losses
            backward(playing.rows, playing.head, self.head, samples, batch, *own, *gradients)

        def into_weights(share: int) -> None:
            own = self._bounds[share], self._bounds[share + 1]
            weights = self.rows, state["squares"], playing.rows
            scratch = self._ends[share], self._users[share]
            descend_rows(samples, batch, self._unit_gradients, *own, rate * ROWS_RATE, *weights, *scratch)
            if share == self._shares - 1:
                descend_head(self._head_gradients[:chunks], rate * HEAD_RATE, self.head, state["moments"])
                round_head(self.head, playing.head)

        self._job.together(through_network, self._shares)
        self._job.together(into_weights, self._shares)
        if self.steps % 64 == 0:
            self._share_rows_evenly(samples[batch[:CHUNK]])
        self.steps += 1
        return float(self._losses[:chunks].sum())

    def _share_rows_evenly(self, samples: Array) -> None:
        """Which thread takes a row never changes the result, so this may follow the games."""
        used = samples["rows"][np.arange(MOST_INPUTS) < samples["count"][:, None]]
        if len(used):
            inner = np.quantile(used, np.arange(1, self._shares) / self._shares).astype(int)
            self._bounds = [0, *inner.tolist(), ROWS]

    def average(self) -> None:
        """The average plays better than the latest weights, whose last steps are mostly noise."""
        if not (np.isfinite(self.head).all() and np.isfinite(self._losses).all()):
            raise InputError(
                "the loss became NaN or infinite. What was saved before is intact. Try a lower --learning-rate"
            )
        steps = self.steps - self._averaged_at
        weight = np.float32(min(1, steps / min(AVERAGED_STEPS, 1 + self.steps / 10)))
        self._averaged_at = self.steps
        for name in ("rows", "head"):
            mean = self._state[f"mean_{name}"]
            mean += (self._state[name] - mean) * weight

    def averaged(self) -> Weights:
        weights = Weights.zeros(self.playing.groups, self.playing.width)
        met = self._state["known"] | (self._state["squares"][:, 1] > 0)
        _round(self._state["mean_rows"] * met[:, None], self._state["mean_head"], weights)
        return weights

    def tensors(self) -> Tensors:
        return {name: array.copy() for name, array in self._state.items()} | {"steps": np.array([self.steps])}

    def restore(self, tensors: Tensors) -> None:
        """Groups of inputs are only ever appended, so an earlier release's rows are the first of ours."""
        for name, array in self._state.items():
            stored = tensors.get(name)
            if stored is None or stored.shape[1:] != array.shape[1:] or len(stored) > len(array):
                raise InputError(f"the checkpoint's {name} do not fit this run. Begin a new one with --start-from")
            array[: len(stored)] = stored
        self.steps = self._averaged_at = int(tensors["steps"][0])
        _round(self.rows, self.head, self.playing)


def _round(rows: Array, head: Array, weights: Weights) -> None:
    weights.rows[:] = np.rint(rows * np.float32(SCALE))
    round_head(head, weights.head)
