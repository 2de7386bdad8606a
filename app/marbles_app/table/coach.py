"""Hints and the review, both from `marbles_agents.advice`, which judges only by what the mover could see."""

from dataclasses import dataclass

import numpy as np

from marbles_agents import Agent
from marbles_agents.advice import QUICK_BUDGET, Advice, advise
from marbles_envs import InputError
from marbles_envs.position.turns import Turn

from .playback import Playback
from .session import Session

HINTS = 5
COSTLIEST = 5
LEAST_COST = 0.01  # anything less is lost in the noise of a quick look


def hints(session: Session) -> list[Advice]:
    """The best turns that are still open to the person who is to move."""
    session.person_to_move()
    allowed = {part.action for part in session.allowed()}
    ranking = advise(session.games, session.adviser)
    return [advice for advice in ranking if advice.turn.actions[0] in allowed][:HINTS]


@dataclass(frozen=True)
class Verdict:
    """`chance` is the mover's chance of winning after the turn played, and `cost` what the best would have added."""

    turn: int
    chance: float
    cost: float
    played: str
    best: str


def _same_outcome(one: Turn, other: Turn) -> bool:
    same_board = np.array_equal(one.parts[-1].after["spots"], other.parts[-1].after["spots"])
    return (one.kind, one.card) == (other.kind, other.card) and same_board


class Review:
    """One seat's turns, judged one at a time so that progress can be shown."""

    def __init__(self, playback: Playback, adviser: Agent, seat: int) -> None:
        if not playback.record.over:
            raise InputError("a review shows what players held, so it must wait until the game is over")
        self.playback = playback
        self.adviser = adviser
        self.turns = [entry.number for entry in playback.log if entry.seat == seat]
        self.verdicts: list[Verdict] = []

    @property
    def done(self) -> bool:
        return len(self.verdicts) == len(self.turns)

    def judge_next(self) -> None:
        number = self.turns[len(self.verdicts)]
        names = self.playback.names
        played = self.playback.record.turns[number - 1]
        ranking = advise(self.playback.frame(number - 1), self.adviser, budget=QUICK_BUDGET)
        chance = next(advice.win_chance for advice in ranking if _same_outcome(advice.turn, played))
        cost = max(0.0, ranking[0].win_chance - chance)
        self.verdicts.append(Verdict(number, chance, cost, played.words(names), ranking[0].turn.words(names)))

    def costliest(self) -> list[Verdict]:
        costly = [verdict for verdict in self.verdicts if verdict.cost >= LEAST_COST]
        return sorted(costly, key=lambda verdict: -verdict.cost)[:COSTLIEST]
