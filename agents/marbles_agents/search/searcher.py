"""`search:AGENT`: try an agent's likeliest moves in worlds that fit what the seat has seen, and play the best."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.events import Event
from marbles_envs.games import Games, game_seeds, take_structs
from marbles_envs.util import typed

from ..agent import Agent, AgentError, ValuedAgent, observation_keys
from ..scripted.agents import refuse_mismatch
from ..scripted.race import counted_spots, race_chances
from ..value.agent import Master
from .lines import BATCH, LAPS, open_lines, play_lines
from .reading.belief import Belief, redeal
from .reading.reader import HandReader, beliefs_of
from .worlds import sample_worlds

BUDGET, MAX_BUDGET = 32, 16_384  # the most worlds for one decision
# A master's, so as to take no longer than a champion's search. Where hands are kept full, each line has more moves.
MASTERS_BUDGET, MASTERS_BUDGET_WITHOUT_ROUNDS = 96, 24


@dataclass(frozen=True)
class _Style:
    laps: int  # how far a line goes
    candidates: int  # the most moves that are tried
    unlikely: float  # a move with less than this share of the favourite's chance is not tried
    trust: float  # the agent's preference, in win chance for each unit of log odds, is this ...
    doubt: float  # ... plus this over the number of worlds, so that noise does not overrule it
    margin: float  # a move is dropped once it is this many standard errors behind


_WITH_VALUE = _Style(laps=LAPS, candidates=4, unlikely=0.003, trust=0.001, doubt=0.02, margin=1.5)
# A master's gap between two moves is off by about 1.7 points, and one world's by 4.7 after a lap. So its own view is
# worth some 8 worlds, or 14 of two laps. With few worlds the noise of a second lap outweighs what it shows.
_WITH_MASTER = _Style(laps=LAPS, candidates=4, unlikely=0.003, trust=0.001, doubt=0.12, margin=1.5)
_WITH_MASTER_IN_HASTE = replace(_WITH_MASTER, laps=1, doubt=0.07)
_FEW_WORLDS = 64
_WITH_PLAYOUTS = _Style(laps=3, candidates=6, unlikely=0.0, trust=0.004, doubt=0.2, margin=1.5)
_FIRST_WORLDS = 8


def _nested() -> InputError:
    return InputError(f"a search cannot look ahead with a search. Raise its budget, as in search:champion@{4 * BUDGET}")


def _usual_budget(agent: Agent) -> int:
    if not isinstance(agent, Master):
        return BUDGET
    return MASTERS_BUDGET if agent.rules.deals else MASTERS_BUDGET_WITHOUT_ROUNDS


def _style_for(agent: Agent, budget: int) -> _Style:
    if isinstance(agent, Master):
        return _WITH_MASTER_IN_HASTE if budget <= _FEW_WORLDS else _WITH_MASTER
    return _WITH_VALUE if isinstance(agent, ValuedAgent) else _WITH_PLAYOUTS


class SearchAgent(Agent):
    """Look-ahead on top of `agent`, in at most `budget` worlds for each decision.

    Once it has been told a game by `begin` and `observe`, it draws the worlds from a hand reader.
    """

    def __init__(self, agent: Agent, budget: int | None = None, seed: int = 0, *, reads_hands: bool = True) -> None:
        if isinstance(agent, SearchAgent):
            raise _nested()
        self.agent = agent
        self._own: Any = agent  # is told the real game, while `agent` spawns the players of imagined ones
        usual = _usual_budget(agent)
        self.budget = usual if budget is None else typed.whole(budget, "a search's budget", 1, MAX_BUDGET)
        super().__init__(f"search:{agent.name}" + (f"@{self.budget}" if self.budget != usual else ""), agent.rules)
        self.reads_hands = reads_hands
        self._reader: HandReader | None = None
        self._seed = typed.seed(seed)
        self._style = _style_for(agent, self.budget)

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
        return self.reads_hands or self.agent.has_state

    def spawn(self, seed: int) -> "SearchAgent":
        player = copy.copy(self)
        if self.agent.has_state:
            player._own = self.agent.spawn(seed)
        return player

    def begin(self, seat: int) -> None:
        if self.reads_hands:
            self._reader = HandReader(self.rules, self.agent if isinstance(self.agent, Master) else True)
            self._reader.begin(seat)
        self._pass_on("begin", seat)

    def observe(self, event: Event) -> None:
        if self._reader:
            self._reader.observe(event)
        self._pass_on("observe", event)

    def end(self, won: bool) -> None:
        self._pass_on("end", won)

    def _pass_on(self, method: str, news: Any) -> None:
        if self._own.has_state:
            getattr(self._own, method)(news)

    def choose(self, observations: Array, masks: Array) -> Array:
        return self.act_for([self] * len(masks), observations, masks)

    def act_for(self, players: Sequence["SearchAgent"], observations: Array, masks: Array) -> Array:
        refuse_mismatch(self.rules, observations, masks)
        actions = np.where(masks.any(axis=1), masks.argmax(axis=1), NONE)
        open_rows = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        size = min(512, 2 * MAX_BUDGET // self.budget)  # bounds the worlds that are held at once
        for start in range(0, len(open_rows), size):
            rows = open_rows[start : start + size]
            actions[rows] = self._search_rows(players, observations, masks, rows)
        return actions

    def _search_rows(self, players: Sequence["SearchAgent"], observations: Array, masks: Array, rows: Array) -> Array:
        try:
            return self._search([players[row] for row in rows], observations[rows], masks[rows])
        except AgentError as error:  # its row is one of an imagined game, so find the real one that leads there
            for half in np.array_split(rows, 2) if len(rows) > 1 else ():
                self._search_rows(players, observations, masks, half)
            raise AgentError(f"while {self.name} looked ahead, {error}", int(rows[0])) from error

    def _search(self, players: Sequence["SearchAgent"], observations: Array, masks: Array) -> Array:
        """A race among each row's candidates: all meet the same worlds, twice as many in each round."""
        actions, odds = self._candidates(players, observations, masks)
        seeds = self._world_seeds(observations)
        beliefs = self._beliefs(players, observations, np.isfinite(odds).sum(axis=1) > 1)
        style = self._style
        everyone = np.arange(len(actions))
        alive = np.isfinite(odds)
        best = np.zeros(len(actions), int)
        outcomes = np.zeros((*actions.shape, self.budget), np.float32)
        done = 0
        while done < self.budget and len(rows := everyone[alive.sum(axis=1) > 1]):
            fresh = slice(done, min(max(2 * done, _FIRST_WORLDS), self.budget))
            worlds = sample_worlds(self.rules, observations[rows], seeds[rows, fresh])
            if beliefs:
                redeal(self.rules, worlds, [beliefs.get(row) for row in rows.tolist()])
            outcomes[rows, :, fresh] = self._try(worlds, actions[rows], alive[rows])
            done = fresh.stop
            seen = outcomes[rows, :, :done]
            preference = (style.trust + style.doubt / done) * odds[rows]
            scores = np.where(alive[rows], seen.mean(axis=2) + preference, -np.inf)
            best[rows] = scores.argmax(axis=1)
            errors = (seen - outcomes[rows, best[rows], None, :done]).std(axis=2) / np.sqrt(done)
            alive[rows] &= scores.max(axis=1, keepdims=True) - scores <= style.margin * errors
        return actions[everyone, best]

    def _beliefs(self, players: Sequence["SearchAgent"], observations: Array, needed: Array) -> dict[int, Belief]:
        """By row, where there is a history to read."""
        readers = {row: reader for row in np.flatnonzero(needed).tolist() if (reader := players[row]._reader)}
        rows = [row for row, reader in readers.items() if reader.history]
        if not rows:
            return {}
        games = Games.guessed(self.rules, observations[rows], np.zeros(len(rows)))
        return dict(zip(rows, beliefs_of([readers[row] for row in rows], games), strict=True))

    def _candidates(self, players: Sequence["SearchAgent"], observations: Array, masks: Array) -> tuple[Array, Array]:
        """[rows, candidates] actions, the agent's own first, and their log odds against it; -inf pads a row."""
        if isinstance(self.agent, ValuedAgent):
            chances = order = (self._own_chances(players, observations) + 1e-30) * (masks != 0)
        else:
            chances = (masks != 0) / np.e
            order = self._by_the_race(observations, masks)
            own = np.arange(len(masks)), self._own_actions(players, observations, masks)
            chances[own] = 1
            order[own] = np.inf
        actions = np.argsort(-order, axis=1, kind="stable")[:, : self._style.candidates]
        shares = np.take_along_axis(chances, actions, 1) / chances.max(axis=1, keepdims=True)
        return actions, np.log(shares, out=np.full(shares.shape, -np.inf), where=shares > self._style.unlikely)

    def _own_chances(self, players: Sequence["SearchAgent"], observations: Array) -> Array:
        if not self.agent.has_state:
            return self._own.action_chances(observations)
        rows = zip(players, observations[:, None], strict=True)
        return np.concatenate([player._own.action_chances(row) for player, row in rows])

    def _own_actions(self, players: Sequence["SearchAgent"], observations: Array, masks: Array) -> Array:
        if not self.agent.has_state:
            return self.agent.act_batch(observations, masks)
        return self.agent.act_for([player._own for player in players], observations, masks)

    def _by_the_race(self, observations: Array, masks: Array) -> Array:
        """float[rows, actions]: how the race stands after each action; -1 for an illegal one."""
        worlds = sample_worlds(self.rules, observations, np.zeros((len(masks), 1), np.uint64))
        standings = np.full(masks.shape, -1.0)
        legal = np.argwhere(masks)
        for rows, actions in (part.T for part in np.split(legal, range(BATCH, len(legal), BATCH))):
            games = open_lines(self.rules, take_structs(worlds, rows), actions[:, None])
            standings[rows, actions] = race_chances(self.rules, counted_spots(self.rules, games.state["board"]))
        return standings

    def _world_seeds(self, observations: Array) -> Array:
        """uint64[rows, budget]. They follow from the observation, so a choice owes nothing to its batch or its time."""
        keys = observation_keys(observations, self._seed)
        return keys[:, None] + game_seeds(self._seed, self.budget, 3)

    def _try(self, worlds: Array, actions: Array, alive: Array) -> Array:
        """float[rows, candidates, worlds]: what each living candidate comes to in each world."""
        count = len(worlds) // len(alive)
        rows, columns = np.nonzero(alive)
        world_of = (rows[:, None] * count + np.arange(count)).ravel()
        chances = play_lines(self.agent, worlds, world_of, actions[alive].repeat(count)[:, None], self._style.laps)
        outcomes = np.zeros((*alive.shape, count))
        outcomes[rows, columns] = chances.reshape(-1, count)
        return outcomes


def read_search(rest: str) -> tuple[str, int | None]:
    """The agent's spelling and the budget in what follows `search:`, which is `AGENT` or `AGENT@BUDGET`."""
    spelling = rest.strip()
    budget = None
    if spelling[:4].lower() == "cmd:":  # a command may have an @ of its own
        has_budget = "@" in spelling and spelling.rpartition("@")[2].isdigit()
    else:
        has_budget = "@" in os.path.basename(spelling) and not os.path.exists(spelling)
    if has_budget:
        spelling, _, typed_budget = spelling.rpartition("@")
        budget = typed.whole(typed_budget, "the budget after @", 1, MAX_BUDGET)
    if not spelling:
        raise InputError("search needs an agent to look ahead with, as in search:champion")
    if spelling.lower().startswith("search:"):
        raise _nested()
    return spelling, budget
