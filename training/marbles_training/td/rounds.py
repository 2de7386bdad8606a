"""A round of self-play, cut into tasks that threads and ranks share. A task's samples depend on its seeds alone."""

import math

import numpy as np

from marbles_agents.value.inputs import inputs_for
from marbles_agents.value.mixture import Mixture
from marbles_agents.value.weights import Weights
from marbles_envs.engine.structs import Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import take_structs

from ..job.algorithm import Job
from ..selfplay.guests import Guests, must_take_turns
from ..selfplay.league import LEARNER, PAST, draw_roles, guests_of
from .games import ROOM, SAMPLE, play_games
from .opponent import play_with

MAX_ROUND_GAMES = 2048
_TASK_GAMES = 4
_TASK_GAMES_WITH_GUESTS = 64  # an agent in Python is quick only in batches
VARIANTS = 256  # sets of rules that are drawn from a mixture, once for a run
_VARIANTS_STREAM = 7


class SelfPlay:
    def __init__(self, job: Job, mixture: Mixture, groups: tuple[str, ...]) -> None:
        recipe = job.recipe
        self._job = job
        self._games = math.ceil(recipe.games / recipe.steps)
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
        self._room = ROOM * max(rules.players * max(rules.marbles, 2) for rules in every)  # for each game
        self.samples = np.zeros(self._games * self._room, SAMPLE)  # most of it is never touched, and costs no memory
        self._threads = 1 if must_take_turns(recipe) else min(job.cores, math.ceil(self._games / _TASK_GAMES))
        threads = range(self._threads if guests_of(recipe) else 0)
        self._guests = [Guests(recipe, _TASK_GAMES_WITH_GUESTS, recipe.seed) for _ in threads]

    def compile(self, weights: Weights) -> None:
        one_game = np.zeros(1, np.uint64), self.samples[:1]
        if not self._job.recipe.opponent:
            play_games(self._tables, self._inputs, weights.rows, weights.head, 0.0, np.zeros(1, np.int64), *one_game)
        if self._guests:
            play_with(self._guests[0], np.full((1, self._job.recipe.rules.players), LEARNER), weights, 0.0, *one_game)

    def close(self) -> None:
        for guests in self._guests:
            guests.close()

    def _seat_guests(self, random: np.random.Generator) -> Array:
        """The roles in those games of a round that have guests."""
        recipe = self._job.recipe
        if recipe.partners or recipe.opponents:
            roles = draw_roles(recipe, self._games, random)
            return roles[(roles != LEARNER).any(axis=1)]
        games = np.arange(self._games if recipe.opponent else 0)  # in which the learner takes the teams by turns
        return np.where((np.arange(recipe.rules.players) - games[:, None]) % recipe.rules.teams, PAST, LEARNER)

    def round(self, weights: Weights, td_lambda: float, random: np.random.Generator) -> tuple[Array, int]:
        """Fill `samples`. Returns the places of those to learn from, and how many moves were judged."""
        ranks = self._job.ranks
        kinds = random.choice(len(self._shares), self._games, p=self._shares)
        seeds = random.integers(2**64, size=self._games, dtype=np.uint64)
        roles = self._seat_guests(random)
        # The games with guests come first, since they take longest. They are all under the recipe's own rules.
        firsts = [*range(0, len(roles), _TASK_GAMES_WITH_GUESTS), *range(len(roles), self._games, _TASK_GAMES)]
        ends = [*firsts[1:], self._games]
        counts = np.zeros((len(firsts), 2), np.int64)
        waiting = iter(range(ranks.rank, len(firsts), ranks.world_size))

        def play(thread: int) -> None:
            for task in waiting:
                games = slice(firsts[task], ends[task])
                room = self.samples[games.start * self._room : games.stop * self._room]
                if games.start < len(roles):
                    counts[task] = play_with(self._guests[thread], roles[games], weights, td_lambda, seeds[games], room)
                else:
                    network = self._tables, self._inputs, weights.rows, weights.head
                    counts[task] = play_games(*network, td_lambda, kinds[games], seeds[games], room)

        self._job.together(play, self._threads)
        written, judged = ranks.all_sum(counts).T
        places = [first * self._room + np.arange(count) for first, count in zip(firsts, written, strict=True)]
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
