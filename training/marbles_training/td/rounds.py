"""A round of self-play, cut into tasks that threads and ranks share. A task's samples depend on its seeds alone."""

import math

import numpy as np

from marbles_agents import load
from marbles_agents.value.inputs import inputs_for
from marbles_agents.value.mixture import Mixture
from marbles_agents.value.weights import Weights
from marbles_envs.engine.structs import Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import take_structs

from ..job.algorithm import Job
from .games import ROOM, SAMPLE, play_games
from .opponent import play_against

MAX_ROUND_GAMES = 2048
_TASK_GAMES = 4
_TASK_GAMES_AGAINST = 64  # an agent in Python is quick only in batches
VARIANTS = 256  # sets of rules that are drawn from a mixture, once for a run
_VARIANTS_STREAM = 7


class SelfPlay:
    def __init__(self, job: Job, mixture: Mixture, groups: tuple[str, ...]) -> None:
        recipe = job.recipe
        self._job = job
        self._games = math.ceil(recipe.games / recipe.steps)
        self._task_games = _TASK_GAMES_AGAINST if recipe.opponent else _TASK_GAMES
        variants = mixture.draw(VARIANTS, np.random.default_rng([recipe.seed, _VARIANTS_STREAM]))
        every = [recipe.rules, *variants]
        self._tables = _joined([tables_for(rules) for rules in every])
        self._inputs = _joined([inputs_for(rules, groups) for rules in every])
        # A game's cost grows faster than its table, so without this the largest tables would take most of the run.
        shares = np.array([1 / rules.players**2 for rules in every])
        if variants:
            shares[1:] *= recipe.varied_games / shares[1:].sum()
            shares[0] = 1 - recipe.varied_games
        self._shares = shares / shares.sum()
        self._tasks = math.ceil(self._games / self._task_games)
        self._room = self._task_games * ROOM * max(rules.players * max(rules.marbles, 2) for rules in every)
        self.samples = np.zeros(self._tasks * self._room, SAMPLE)  # most of it is never touched, and costs no memory
        # One for each thread, since an agent with a random stream cannot be shared.
        self._threads = min(job.cores, self._tasks)
        self._opponents = [load(recipe.opponent, recipe.rules) for _ in range(self._threads) if recipe.opponent]

    def compile(self, weights: Weights) -> None:
        self._play(0, weights, 0.0, np.zeros(1, np.int64), np.zeros(1, np.uint64), self.samples[:1])

    def _play(
        self, thread: int, weights: Weights, td_lambda: float, kinds: Array, seeds: Array, room: Array
    ) -> tuple[int, int]:
        if self._opponents:
            return play_against(self._opponents[thread], weights, td_lambda, seeds, room)
        return play_games(self._tables, self._inputs, weights.rows, weights.head, td_lambda, kinds, seeds, room)

    def round(self, weights: Weights, td_lambda: float, random: np.random.Generator) -> tuple[Array, int]:
        """Fill `samples`. Returns the places of those to learn from, and how many moves were judged."""
        ranks = self._job.ranks
        kinds = random.choice(len(self._shares), self._games, p=self._shares)
        seeds = random.integers(2**64, size=self._games, dtype=np.uint64)
        counts = np.zeros((self._tasks, 2), np.int64)
        waiting = iter(range(ranks.rank, self._tasks, ranks.world_size))

        def play(thread: int) -> None:
            for task in waiting:
                games = slice(task * self._task_games, (task + 1) * self._task_games)
                room = self.samples[task * self._room : (task + 1) * self._room]
                counts[task] = self._play(thread, weights, td_lambda, kinds[games], seeds[games], room)

        self._job.together(play, self._threads)
        written, judged = ranks.all_sum(counts).T
        places = [task * self._room + np.arange(count) for task, count in enumerate(written)]
        if ranks.world_size > 1:
            self._exchange(places)
        filled = np.concatenate(places)
        return filled[self.samples["count"][filled] > 0], int(judged.sum())

    def _exchange(self, places: list[Array]) -> None:
        """Every rank gets every sample, and makes the same update. So the number of ranks changes no result."""
        ranks = self._job.ranks
        of_ranks = [
            np.concatenate([[], *places[rank :: ranks.world_size]]).astype(int) for rank in range(ranks.world_size)
        ]
        padded = np.resize(of_ranks[ranks.rank], max(map(len, of_ranks)))
        gathered = ranks.all_gather(take_structs(self.samples, padded)).reshape(ranks.world_size, -1)
        for own, theirs in zip(of_ranks, gathered, strict=True):
            self.samples[own] = theirs[: len(own)]


def _joined(arrays: list[Array]) -> Array:
    """Read-only, as each of them is, and with their padding, which `np.concatenate` would drop."""
    return np.frombuffer(b"".join(array.tobytes() for array in arrays), arrays[0].dtype)
