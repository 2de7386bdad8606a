"""Hints and the review. Both come from one ranking, which judges only by what the mover could see."""

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from marbles_agents import Agent
from marbles_agents.advice import QUICK_BUDGET, Advice, Ranking, rank_turns, search_turns
from marbles_agents.judging.critique import why_worse
from marbles_agents.judging.probing import after
from marbles_agents.search.core import Config
from marbles_agents.search.turns import compiled_network
from marbles_envs import InputError
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position.turns import Turn, whole_turns

from .playback import Playback

HINTS = 5
COSTLIEST = 5
LEAST_COST = 0.02  # a smaller one may be real, but is no mistake to a person
KERNEL_BUDGET = 1024  # rollouts, of a network in kernels. They are several times as quick as any other agent's
_CLEAR = 3  # standard errors. A review makes dozens of comparisons, so two would let a false one through


@dataclass(frozen=True)
class Gap:
    """How much one turn adds to the chance of winning over another, and the standard error of that."""

    mean: float
    error: float

    @property
    def clear(self) -> bool:
        """Whether the first turn is better by more than noise explains."""
        return self.mean > _CLEAR * self.error


class Coach:
    """An adviser, loaded when it is first asked. The same position and history always get the same answer."""

    def __init__(self, load: Callable[[], Agent]) -> None:
        self._load = load
        self._adviser: Agent | None = None
        self._lock = threading.RLock()  # hints and reviews are worked out beside the game, in threads of their own

    @property
    def adviser(self) -> Agent:
        with self._lock:
            if self._adviser is None:
                self._adviser = self._load()
            return self._adviser

    def close(self) -> None:
        if self._adviser is not None:
            self._adviser.close()

    @property
    def _budget(self) -> int:
        return KERNEL_BUDGET if compiled_network(self.adviser) else QUICK_BUDGET

    def rank(self, games: Games, history: Sequence[Event] = ()) -> Ranking:
        """`history` is the mover's events so far."""
        with self._lock:
            self.adviser.reseed(0)
            return rank_turns(games, self.adviser, budget=self._budget, history=history)

    def compare(self, games: Games, one: Turn, other: Turn, history: Sequence[Event] = ()) -> Gap:
        """By another seed than the ranking's, whose determinizations would flatter the turn that they made the best."""
        turns = whole_turns(games)
        rows = np.array([turns.row_of(one.actions), turns.row_of(other.actions)])
        config = Config(rollouts=self._budget, thorough=True, seed=1)
        with self._lock:
            self.adviser.reseed(0)
            values = search_turns(games, turns, rows, self.adviser, history, config).turns
        return Gap(float(values["value"][0] - values["value"][1]), float(values["gap_error"].max()))

    def hints(self, games: Games, allowed: Collection[int], history: Sequence[Event] = ()) -> list[Advice]:
        """The best turns that begin with one of the `allowed` actions."""
        ranking = self.rank(games, history)
        first_actions = ranking.turns.actions[ranking.order, 0]
        return ranking.advice(ranking.order[np.isin(first_actions, list(allowed))][:HINTS])


@dataclass(frozen=True)
class Verdict:
    """`chance` is the mover's chance of winning after the turn played.

    A mistake has a `cost`, which the best turn would have added, and a `reason`. Any other turn costs 0.
    """

    turn: int
    chance: float
    cost: float
    played: str
    best: str
    reason: str | None
    forgot_draw: bool


class Review:
    """One seat's turns, judged one at a time so that progress can be shown."""

    def __init__(self, playback: Playback, coach: Coach, seat: int) -> None:
        if not playback.record.over:
            raise InputError("a review shows what players held, so it must wait until the game is over")
        self.playback = playback
        self.coach = coach
        self.seat = seat
        self.turns = [entry.number for entry in playback.log if entry.seat == seat]
        self.verdicts: list[Verdict] = []
        self._events = playback.record.events(seat)

    @property
    def done(self) -> bool:
        return len(self.verdicts) == len(self.turns)

    def judge_next(self) -> None:
        number = self.turns[len(self.verdicts)]
        played = self.playback.record.turns[number - 1]
        games, history = self.playback.frame(number - 1), self._events[: number - 1]
        ranking = self.coach.rank(games, history)
        best, taken = ranking.advice(np.array([ranking.order[0], ranking.turns.row_of(played.actions)]))
        suspect = best.win_chance - taken.win_chance >= LEAST_COST / 2
        cost = self._cost(games, history, played, best.turn) if suspect else 0.0
        reason = why_worse(games, played, best.turn, self.playback.names) if cost else None
        verdict = Verdict(
            turn=number,
            chance=taken.win_chance,
            cost=cost,
            played=self.playback.words(played),
            best=best.turn.words(self.playback.names) if cost else self.playback.words(best.turn),
            reason=reason,
            forgot_draw=played.drew is False,
        )
        self.verdicts.append(verdict)

    def _cost(self, games: Games, history: list[Event], played: Turn, best: Turn) -> float:
        """The ranking's own gap is no measure, since the best of many noisy turns is also the luckiest."""
        if self._followed_hints(games, history, played, best):
            return 0.0
        gap = self.coach.compare(games, best, played, history)
        return round(gap.mean, 4) if gap.clear and gap.mean >= LEAST_COST else 0.0

    def _followed_hints(self, games: Games, history: list[Event], played: Turn, best: Turn) -> bool:
        """Whether hints led to this turn. One that is asked for in the middle of a seven may change the plan."""
        actions = played.actions
        plans = [best.actions]
        for done, action in enumerate(actions):
            if done:
                ranking = self.coach.rank(after(games, actions[:done]), history)
                plans.append(actions[:done] + ranking.turns[ranking.order[0]].actions)
            plans = [plan for plan in plans if plan[done] == action]
            if not plans:
                return False
        return True

    def mistakes(self) -> list[Verdict]:
        """The costliest first."""
        return sorted((verdict for verdict in self.verdicts if verdict.cost), key=lambda verdict: -verdict.cost)

    def costliest(self) -> list[Verdict]:
        return self.mistakes()[:COSTLIEST]

    def forgotten_draws(self) -> list[int]:
        return [verdict.turn for verdict in self.verdicts if verdict.forgot_draw]
