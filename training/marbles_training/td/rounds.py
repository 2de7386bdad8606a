"""A round of self-play, cut into tasks that threads and ranks share. A task's samples depend on its seeds alone."""

import math
import threading
from typing import Any

import numpy as np

from marbles_agents.value.evaluating import ACTION_VALUES
from marbles_agents.value.features import inputs_for
from marbles_agents.value.mixture import Mixture
from marbles_agents.value.weights import Weights
from marbles_envs.engine.structs import MAX_PLAYERS, MOVES, NONE, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.util.threads import scratch

from ..job.algorithm import Job
from ..selfplay.league import LEARNER, PAST, draw_roles, named_players
from ..selfplay.players import FixedPlayers, must_take_turns
from .games import MOST_INPUTS, ROOM, SAMPLE, play_games
from .households import draw_households
from .opponent import play_with
from .sharing import share_rows
from .styles import STYLE, draw_styles

MAX_ROUND_GAMES = 2048
_TASK_GAMES_WITH_PLAYERS = 64  # an agent in Python is quick only in batches
VARIANTS = 256  # sets of rules that are drawn from a mixture, once for a run
HOUSEHOLDS = 2500  # likewise, for `any_rules` and `house_rules`
_VARIANTS_STREAM = 7


class SelfPlay:
    """For the built-in network. `torch_games` has the same for any other, by its own `_play` and `_play_with`."""

    task_games = 4

    def __init__(self, job: Job, mixture: Mixture, groups: tuple[str, ...]) -> None:
        recipe = job.recipe
        self._job = job
        self._games = math.ceil(recipe.games / recipe.steps)
        random = np.random.default_rng([recipe.seed, _VARIANTS_STREAM])
        kinds = [None] * mixture.any_rules + [mixture] * mixture.house_rules
        variants = [rules for own in kinds for rules in draw_households(HOUSEHOLDS // len(kinds), random, own)]
        variants = variants or mixture.draw(VARIANTS, random)
        every = [recipe.rules, *variants]
        tables, inputs = zip(*((tables_for(rules), inputs_for(rules, groups)) for rules in every), strict=True)
        self._tables, self._inputs = _joined(tables), _joined(inputs)
        # A game's cost grows faster than its table, so without this the largest tables would take most of the run.
        shares = np.array([1 / rules.players**2 for rules in every])
        if variants:
            shares[1:] *= recipe.varied_games / shares[1:].sum()
            shares[0] = 1 - recipe.varied_games
        self._shares = shares / shares.sum()
        self._room = ROOM * max(rules.players * max(rules.marbles, 2) for rules in every)  # for each game
        self._threads = 1 if must_take_turns(recipe) else min(job.cores, math.ceil(self._games / self.task_games))
        threads = range(self._threads if named_players(recipe) else 0)
        self._players = [FixedPlayers(recipe, recipe.seed) for _ in threads]
        # Each thread plays into a room of its own, and packs the samples from there. Untouched memory is free.
        task = min(max(_TASK_GAMES_WITH_PLAYERS if self._players else 0, self.task_games), self._games)
        self._rooms = np.zeros((self._threads, task * self._room), SAMPLE)
        self.samples = np.zeros(self._games * self._room, SAMPLE)

    def compile(self, weights: Weights) -> None:
        one_game = np.zeros(1, np.uint64), self.samples[:1]
        if not self._job.recipe.opponent:
            kinds, styles = np.zeros(1, np.int64), np.zeros((1, MAX_PLAYERS), STYLE)
            self._play(weights, weights, 0.0, kinds, one_game[0], styles, one_game[1])
        if self._players:
            roles = np.full((1, self._job.recipe.rules.players), LEARNER)
            self._play_with(self._players[0], roles, weights, 0.0, *one_game)

    def _play(self, weights: Weights, past: Weights, *games: Any) -> tuple[int, int]:
        networks = self._tables, self._inputs, weights.embedding, weights.head, past.embedding, past.head
        arguments: Any = *networks, *games, scratch(MOVES), scratch(ACTION_VALUES)
        return play_games(*arguments)

    def _play_with(self, *arguments: Any) -> tuple[int, int]:
        return play_with(*arguments)

    def close(self) -> None:
        for players in self._players:
            players.close()

    def _seat_players(self, random: np.random.Generator) -> Array:
        """The roles in those games of a round that have named players."""
        recipe = self._job.recipe
        if recipe.partners or recipe.opponents:
            roles = draw_roles(recipe, self._games, random)
            return roles[(roles != LEARNER).any(axis=1)]
        games = np.arange(self._games if recipe.opponent else 0)  # in which the learner takes the teams by turns
        return np.where((np.arange(recipe.rules.players) - games[:, None]) % recipe.rules.teams, PAST, LEARNER)

    def round(
        self, weights: Weights, past: Weights, td_lambda: float, random: np.random.Generator
    ) -> tuple[Array, int]:
        """Fill `samples`. Returns the places of those to learn from, and how many moves were evaluated."""
        ranks, recipe = self._job.ranks, self._job.recipe
        kinds = random.choice(len(self._shares), self._games, p=self._shares)
        seeds = random.integers(2**64, size=self._games, dtype=np.uint64)
        roles = self._seat_players(random)
        styles = np.zeros((self._games, MAX_PLAYERS), STYLE)
        if recipe.styled_games or recipe.past_games:
            styles = draw_styles(self._tables["teams"][kinds], recipe.styled_games, recipe.past_games, random)
        # The games with named players come first, since they take longest. They are all under the recipe's own rules.
        firsts = [*range(0, len(roles), _TASK_GAMES_WITH_PLAYERS), *range(len(roles), self._games, self.task_games)]
        ends = [*firsts[1:], self._games]
        counts = np.zeros((len(firsts), 2), np.int64)
        begins = np.full(len(firsts), NONE)  # of each task's samples
        waiting, claiming, filled = iter(range(ranks.rank, len(firsts), ranks.world_size)), threading.Lock(), 0

        def play(thread: int) -> None:
            nonlocal filled
            for task in waiting:
                games = slice(firsts[task], ends[task])
                room = self._rooms[thread, : (games.stop - games.start) * self._room]
                if games.start < len(roles):
                    found = self._play_with(self._players[thread], roles[games], weights, td_lambda, seeds[games], room)
                else:
                    found = self._play(weights, past, td_lambda, kinds[games], seeds[games], styles[games], room)
                with claiming:
                    counts[task], begins[task], filled = found, filled, filled + found[0]
                _bytes(self.samples)[begins[task] :][: found[0]] = _bytes(room)[: found[0]]

        self._job.together(play, self._threads)
        written, evaluated = ranks.all_sum(counts).T
        elsewhere = begins == NONE
        begins[elsewhere] = filled + written[elsewhere].cumsum() - written[elsewhere]
        places = [begin + np.arange(count) for begin, count in zip(begins, written, strict=True)]
        if ranks.world_size > 1:
            self._exchange(places)
        in_order = np.concatenate(places)
        return in_order[self.samples["count"][in_order] > 0], int(evaluated.sum())

    def _exchange(self, places: list[Array]) -> None:
        """Every rank gets every sample, as far as the longest list of inputs goes."""
        ranks, size = self._job.ranks, self._job.ranks.world_size
        of_ranks = [np.concatenate([[], *places[rank::size]]).astype(int) for rank in range(size)]
        longest = ranks.all_gather(self.samples["count"][of_ranks[ranks.rank]].max(initial=0, keepdims=True)).max()
        share_rows(ranks, _bytes(self.samples)[:, : SAMPLE.itemsize - 2 * (MOST_INPUTS - longest)], of_ranks)


def _bytes(samples: Array) -> Array:
    return samples.view(np.uint8).reshape(len(samples), -1)


def _joined(arrays: tuple[Array, ...]) -> Array:
    """Read-only, as each of them is, and with their padding, which `np.concatenate` would drop."""
    return np.frombuffer(b"".join(array.tobytes() for array in arrays), arrays[0].dtype)
