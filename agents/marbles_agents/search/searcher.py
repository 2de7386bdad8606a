"""`search:AGENT`: an agent that plays the best turn of a search."""

import copy
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position.turns import WholeTurns
from marbles_envs.util import typed

from ..agent import Agent, AgentError, Evaluator
from ..scripted.agents import Greedy, refuse_mismatch
from .core import Config, search, search_all
from .reading.reader import HandReader, beliefs_of, reader_for
from .root import Root
from .turns import compiled_network

BUDGET, MAX_BUDGET = 32, 16_384  # the most determinizations for one decision
# Of a network in kernels. Where hands are kept full, a rollout has more moves to weigh.
KERNEL_BUDGET, KERNEL_BUDGET_WITHOUT_ROUNDS = 64, 48
_MOST_ROOTS = 256


def _usual_budget(agent: Agent) -> int:
    if compiled_network(agent):
        return KERNEL_BUDGET if agent.rules.deals else KERNEL_BUDGET_WITHOUT_ROUNDS
    return BUDGET


class SearchAgent(Agent):
    """Look-ahead on top of `agent`, in at most `budget` determinizations for each decision.

    Once it has been told a game by `begin` and `observe`, it draws them from a hand reader, and finishes a seven that
    it has chosen without searching again.
    """

    def __init__(self, agent: Agent, budget: int | None = None, seed: int = 0, *, reads_hands: bool = True) -> None:
        if agent.without_search is not agent:
            raise InputError("a search cannot look ahead with a search. Raise its budget, as in search:champion@128")
        self.agent = agent
        usual = _usual_budget(agent)
        self.budget = usual if budget is None else typed.whole(budget, "a search's budget", 1, MAX_BUDGET)
        super().__init__(f"search:{agent.name}" + (f"@{self.budget}" if self.budget != usual else ""), agent.rules)
        self.reads_hands = reads_hands
        self._seed = typed.seed(seed)
        self._own: Any = agent  # is told the real game, while `agent` spawns the players of imagined ones
        self._reader: HandReader | None = None
        self._plan: dict[bytes, int] | None = None  # the rest of its turn, by the observation before each part

    @property
    def evaluator(self) -> Evaluator | None:
        return self._own.evaluator

    @property
    def config(self) -> Config:
        return Config(self.budget, seed=self._seed)

    @property
    def without_search(self) -> Agent:
        return self.agent

    def warm_up(self) -> None:
        self.agent.warm_up()
        games = Games.new(self.rules, [0])
        observations, masks = games.observe()
        if evaluator := reader_for(self.agent, 0).evaluator:
            evaluator.action_values(observations)
        refuse_mismatch(self.rules, observations, masks)
        stand_in = self.agent if compiled_network(self.agent) else Greedy(self.rules, 0)  # a user's is asked nothing
        search(Root(observations, masks[0]), stand_in, None, Config(determinizations=1))

    def reseed(self, seed: int) -> None:
        self._seed = typed.seed(seed)
        self.agent.reseed(seed)

    def close(self) -> None:
        self.agent.close()

    def limit_moves(self, seconds: float) -> bool:
        self.agent.limit_moves(seconds)
        return False

    @property
    def has_state(self) -> bool:
        return True

    def spawn(self, seed: int) -> "SearchAgent":
        player = copy.copy(self)
        if self.agent.has_state:
            player._own = self.agent.spawn(seed)
        return player

    def begin(self, seat: int) -> None:
        self._plan = {}
        self._reader = reader_for(self.agent, seat) if self.reads_hands else None
        if self._own.has_state:
            self._own.begin(seat)

    def observe(self, event: Event) -> None:
        self._plan = {}
        if self._reader:
            self._reader.observe(event)
        if self._own.has_state:
            self._own.observe(event)

    def end(self, won: bool) -> None:
        if self._own.has_state:
            self._own.end(won)

    def choose(self, observations: Array, masks: Array) -> Array:
        return self.act_for([self] * len(masks), observations, masks)

    def act_in_doubt(self, observations: Array, masks: Array) -> int:
        """One search, whose determinizations go through all the ways that the position may be."""
        return int(self._act([self], observations[None], masks[:1])[0])

    def best_among(self, games: Games, turns: WholeTurns, rows: Array) -> int:
        """Which of some rows of `turns` it would play, in a position that may be any of `games`."""
        root = Root.of(games, turns, rows)._replace(player=self._own)
        (belief,) = beliefs_of([self._reader], root.observations[:1])
        return int(rows[search(root, self.agent, belief, self.config).best])

    def act_for(self, players: Sequence["SearchAgent"], observations: Array, masks: Array) -> Array:
        return self._act(players, observations[:, None], masks)

    def _act(self, players: Sequence["SearchAgent"], ways: Array, masks: Array) -> Array:
        """`ways` is float32[rows, ways, observation]."""
        refuse_mismatch(self.rules, np.ascontiguousarray(ways[:, 0]), masks)
        actions = np.where(masks.any(axis=1), masks.argmax(axis=1), NONE)
        rows = []
        for row in np.flatnonzero(np.count_nonzero(masks, axis=1) > 1).tolist():
            actions[row] = (players[row]._plan or {}).get(ways[row, 0].tobytes(), NONE)
            if actions[row] == NONE or not masks[row, actions[row]]:
                rows.append(row)
        size = min(_MOST_ROOTS, MAX_BUDGET // self.budget)  # bounds the determinizations that are held at once
        for start in range(0, len(rows), size):
            actions[rows[start : start + size]] = self._search(players, ways, masks, rows[start : start + size])
        return actions

    def _search(self, players: Sequence["SearchAgent"], ways: Array, masks: Array, rows: list[int]) -> list[int]:
        roots = [Root(ways[row], masks[row], players[row]._own) for row in rows]
        beliefs = beliefs_of([players[row]._reader for row in rows], ways[rows, 0])
        try:
            results = search_all(roots, self.agent, beliefs, self.config)
        except AgentError as error:  # its row is one of an imagined game, so find the real one that leads there
            for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]) if len(rows) > 1 else ():
                self._search(players, ways, masks, half)
            raise AgentError(f"while {self.name} looked ahead, {error}", rows[0]) from error
        turns = [turns["actions"][best, : turns["parts"][best]].tolist() for turns, best in results]
        for row, turn in zip(rows, turns, strict=True):
            players[row]._remember(ways[row, 0], turn)
        return [turn[0] for turn in turns]

    def _remember(self, observation: Array, turn: list[int]) -> None:
        """Only in a game that it is told, so that nothing is carried from one game of a batch to another."""
        if self._plan is not None and len(turn) > 1:
            games = Games.guessed(self.rules, observation[None], [0])
            for done, action in itertools.pairwise(turn):
                games.step([done])
                self._plan[games.observe()[0].tobytes()] = action
