"""Advice: the whole turns of a position, best first, each with a chance of winning."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import Array
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position.turns import Turn, WholeTurns, whole_turns
from marbles_envs.util import typed
from marbles_envs.view import read_view

from .agent import Agent
from .search.core import Config, Result, search
from .search.race import TURN
from .search.reading.reader import beliefs_of, reader_for
from .search.root import Root
from .spec import as_agent

BUDGET, QUICK_BUDGET, MAX_BUDGET = 4096, 256, 1_000_000  # rollouts for one position
MAX_SECONDS = 3600
_DIGITS = 4  # of a chance
_STANDARD_ERRORS = 1.96


@dataclass(frozen=True)
class Advice:
    """A whole turn, and the chance that the mover's team wins after it.

    `low` and `high` are the 95% interval that the search's sampling leaves. It does not cover the errors that a network
    makes where the rollouts end. `assumed` lists the keys that the position left out and that matter.
    """

    turn: Turn
    win_chance: float
    low: float = 0.0
    high: float = 1.0
    assumed: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """The turn as `marbles advise --json` lists it."""
        return self.turn.as_json() | {"win_chance": self.win_chance, "low": self.low, "high": self.high}


@dataclass(frozen=True, eq=False)
class Ranking:
    """Advice as arrays, for a caller that shows little of it. `order` has the rows of `turns`, best first."""

    turns: WholeTurns
    values: Array  # the search's TURN struct for each
    order: Array
    assumed: tuple[str, ...] = ()

    def _figures(self, rows: Array) -> list[list[float]]:
        value, margin = self.values["value"][rows], _STANDARD_ERRORS * self.values["error"][rows]
        return np.column_stack([value, value - margin, value + margin]).clip(0, 1).round(_DIGITS).tolist()

    def advice(self, rows: Array) -> list[Advice]:
        figures = zip(rows.tolist(), self._figures(rows), strict=True)
        return [Advice(self.turns[row], chance, low, high, self.assumed) for row, (chance, low, high) in figures]

    def as_json(self) -> list[dict[str, Any]]:
        """`Advice.as_json` of every turn, best first."""
        turns, figures = self.turns.as_json(), zip(self.order.tolist(), self._figures(self.order), strict=True)
        return [turns[row] | {"win_chance": chance, "low": low, "high": high} for row, (chance, low, high) in figures]


def advise(
    position: Mapping[str, Any] | Games,
    agent: Agent | str = "master",
    seed: int = 0,
    budget: int | None = None,
    index: int = 0,
    *,
    seconds: float | None = None,
    history: Sequence[Event] | None = None,
) -> list[Advice]:
    """Every distinct outcome of the mover's turn, best first, judged only by what the mover can see.

    `position` is a position that names the mover's cards, or `Games` of which game `index` is meant. `budget` is the
    most rollouts, up to 1,000,000: 4,096 by default, and `QUICK_BUDGET` suits going over a whole game. `seconds` sets
    the budget by time, and the result may then differ from run to run. With the mover's events so far as `history`, the
    hidden hands are drawn from a hand reader. A finished game has no turns.
    """
    ranking = rank_turns(position, agent, seed, budget, index, seconds=seconds, history=history)
    return ranking.advice(ranking.order)


def rank_turns(
    position: Mapping[str, Any] | Games,
    agent: Agent | str,
    seed: int = 0,
    budget: int | None = None,
    index: int = 0,
    *,
    seconds: float | None = None,
    history: Sequence[Event] | None = None,
) -> Ranking:
    """`advise`, without an object for each turn."""
    seed, assumed = typed.seed(seed), []
    if isinstance(position, Games):
        games = position.take(index)
    else:
        view = read_view(position, history, seed)
        games, history, assumed = view.games, view.events, view.assumed
    adviser = agent if isinstance(agent, Agent) else as_agent(agent, games.rules, seed)
    if adviser.rules != games.rules:
        raise InputError(f"agent {adviser.name} plays {adviser.rules}, and the position is for {games.rules}")
    if budget is None:
        budget = MAX_BUDGET if seconds else QUICK_BUDGET // 2 if adviser.without_search.one_by_one else BUDGET
    budget = typed.whole(budget, "budget", 1, MAX_BUDGET)
    seconds = math.inf if seconds is None else typed.number(seconds, "seconds", 0.001, MAX_SECONDS)
    turns = whole_turns(games)
    if not turns:
        return Ranking(turns, np.zeros(0, TURN), np.zeros(0, int))
    config = Config(rollouts=budget, seconds=seconds, thorough=True, seed=seed)
    values, best = search_turns(games, turns, None, adviser, history or (), config)
    order = np.lexsort((-values["log_odds"], -values["value"], np.arange(len(values)) != best))
    return Ranking(turns, values, order, tuple(assumed))


def search_turns(
    games: Games, turns: WholeTurns, among: Array | None, adviser: Agent, history: Sequence[Event], config: Config
) -> Result:
    """Search among a position's whole turns or some rows of them, with a hand reader that is told `history`."""
    agent = adviser.without_search  # advice is a search already
    root, reader = Root.of(games, turns, among), reader_for(agent, turns.seat)
    for event in history:
        reader.observe(event)
    if agent.history_turns:
        root = root._replace(player=agent.player(turns.seat, config.seed))
        for event in history:
            root.player.observe(event)
    return search(root, agent, beliefs_of([reader], root.observations[:1])[0], config)
