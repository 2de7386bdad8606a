"""Hints and the review. Both come from one ranking, which judges only by what the mover could see."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from marbles_agents import Agent
from marbles_agents.advice import QUICK_BUDGET, Advice, Ranking, rank_turns
from marbles_agents.judging.critique import why_worse
from marbles_agents.judging.gaps import Gap, compare_turns
from marbles_agents.judging.probing import after
from marbles_agents.search.turns import compiled_network
from marbles_envs import InputError
from marbles_envs.engine.structs import Array
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position.turns import Turn, legal_parts

from .narration import turn_text
from .playback import Playback

HINTS = 5
COSTLIEST = 5
LEAST_COST = 0.02  # a smaller one may be real, but is no mistake to a person
KERNEL_BUDGET = 1024  # rollouts, of a network in kernels. They are several times as quick as any other agent's
_FAULTS = {  # how a reason begins, after "It"
    "move": "",
    "card": "was the best move once the {card} was laid, but that card was the error: it ",
    "start": "was ended well, but begun badly: it ",
}


@dataclass(frozen=True)
class Hints:
    """The best turns, and a `note` on them. With `draw` there are none yet, since the mover should draw first."""

    turns: list[Advice]
    note: str | None = None
    draw: bool = False


def _rows_with(ranking: Ranking, games: Games, card: str | None) -> Array:
    """The turns that are left once this card is laid, best first."""
    if card is None:
        return ranking.order
    plays = [part.action for part in legal_parts(games) if (part.kind, part.card) == ("play", card)]
    return ranking.order[np.isin(ranking.turns.actions[ranking.order, 0], plays)]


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
        with self._lock:
            self.adviser.reseed(0)
            return compare_turns(games, one.actions, other.actions, self.adviser, self._budget, history)

    def hints(self, games: Games, history: Sequence[Event] = (), laid: str | None = None) -> Hints:
        """Only among the turns of the card that is `laid`, if one is."""
        ranking = self.rank(games, history)
        turns = ranking.advice(_rows_with(ranking, games, laid)[:HINTS])
        if laid and ranking.advice(ranking.order[:1])[0].win_chance - turns[0].win_chance >= LEAST_COST:
            return Hints(turns, f"Another card was better, but the {laid} is laid. These are its best moves.")
        return Hints(turns)


@dataclass(frozen=True)
class Verdict:
    """`chance` is the mover's chance of winning after the turn played.

    A mistake has a `cost`, which the best turn would have added, a `reason`, and a `fault`. That is "move", unless the
    turn was ended as a hint would have it: then it is the "card" that was laid, or the "start" of a seven.
    Any other turn costs 0.
    """

    turn: int
    chance: float
    cost: float
    played: str
    best: str
    reason: str | None
    forgot_draw: bool
    fault: str | None = None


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
        self.best_turns: dict[int, Turn] = {}  # by the number of each mistake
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
        names, cost, reason, fault = self.playback.names, 0.0, None, None
        suspect = best.win_chance - taken.win_chance >= LEAST_COST / 2
        if suspect and (fault := self._fault(games, history, played, ranking)):
            # The ranking's own gap is no measure, since the best of many noisy turns is also the luckiest.
            gap = self.coach.compare(games, best.turn, played, history)
            cost = round(gap.mean, 4) if gap.clear and gap.mean >= LEAST_COST else 0.0
        if cost and fault:
            reason = _FAULTS[fault].format(card=played.card) + why_worse(games, played, best.turn, names)
            self.best_turns[number] = best.turn
        words = turn_text(played, names), turn_text(best.turn, names)
        forgot_draw = played.drew is False
        self.verdicts.append(Verdict(number, taken.win_chance, cost, *words, reason, forgot_draw, reason and fault))

    def _fault(self, games: Games, history: list[Event], played: Turn, ranking: Ranking) -> str | None:
        """Where the turn left the hints for the last time. None if it never did."""
        actions = played.actions
        later = {}  # the plan of a hint that is asked for after so many parts
        for done in range(1, len(actions)):
            hint = self.coach.rank(after(games, actions[:done]), history)
            later[done] = actions[:done] + hint.turns[hint.order[0]].actions

        def follows(first: list[int], since: int) -> bool:
            plans = [first]
            for done in range(since, len(actions)):
                plans = [plan for plan in (*plans, later.get(done)) if plan and plan[done] == actions[done]]
                if not plans:  # unless the same parts were played in another order
                    return ranking.turns.row_of(first) == ranking.turns.row_of(actions)
            return True

        if follows(ranking.turns[ranking.order[0]].actions, 0):
            return None
        laid = self.playback.strict and played.kind == "play"
        if laid and follows(ranking.turns[_rows_with(ranking, games, played.card)[0]].actions, 0):
            return "card"
        return "start" if any(follows(plan, done) for done, plan in later.items()) else "move"

    def mistakes(self) -> list[Verdict]:
        """The costliest first."""
        return sorted((verdict for verdict in self.verdicts if verdict.cost), key=lambda verdict: -verdict.cost)

    def costliest(self) -> list[Verdict]:
        return self.mistakes()[:COSTLIEST]

    def forgotten_draws(self) -> list[int]:
        return [verdict.turn for verdict in self.verdicts if verdict.forgot_draw]
