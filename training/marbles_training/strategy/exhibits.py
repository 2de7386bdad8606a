"""Positions to show, each with a better and a worse turn that a search has told apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from marbles_agents import Agent
from marbles_agents.judging.critique import why_worse
from marbles_agents.judging.gaps import compare_turns
from marbles_envs import CARDS
from marbles_envs.engine.structs import Array
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.position.turns import Turn, whole_turns
from marbles_envs.position.words import listed

from ..arena.intervals import Estimate, Z

_BUDGET = 512  # rollouts, to tell two turns apart


class Contrast(NamedTuple):
    """`gap` is what the worse turn costs, and `reason` follows the word "It"."""

    better: Turn
    worse: Turn
    gap: Estimate
    reason: str


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One game as it stands. `labels` say whose the better and the worse turn are."""

    title: str
    games: Games
    contrast: Contrast | None = None
    labels: tuple[str, str] = ("Better", "Worse")

    def lines(self) -> list[str]:
        if self.contrast is None:
            return [self.title]
        better, worse, gap, reason = self.contrast
        seat = int(self.games.to_move[0])
        hand = listed(np.repeat(CARDS, self.games.state["hands"][0, seat]).tolist() or ["no card"])
        cost = "{:.1f} points ({:.1f} to {:.1f})".format(*(100 * figure for figure in gap))
        return [
            f"{self.title}: seat {seat} holds {hand}.",
            f"{self.labels[0]}: {better.words()}.",
            f"{self.labels[1]}: {worse.words()}. It {reason}, which costs {cost}.",
        ]

    def as_json(self) -> dict[str, Any]:
        """Its position has only what the mover knew."""
        position = write_position(self.games, seat=int(self.games.to_move[0]))
        data: dict[str, Any] = {"title": self.title, "position": position}
        if self.contrast:
            better, worse, gap, reason = self.contrast
            data |= {"better": better.as_json(), "worse": worse.as_json(), "reason": reason} | gap.as_json("cost")
        return data


def contrast(
    games: Games, better: Sequence[int], worse: Sequence[int], master: Agent, history: Sequence[Event] = ()
) -> Contrast | None:
    """None unless a search of its own finds `better` clearly so. What picked the position out may have been noise."""
    gap = compare_turns(games, better, worse, master, _BUDGET, history)
    if not gap.clear:
        return None
    turns = whole_turns(games)
    good, bad = (turns[turns.row_of(list(actions))] for actions in (better, worse))
    reason = why_worse(games, bad, good, [f"seat {seat}" for seat in range(games.rules.players)])
    return Contrast(good, bad, Estimate(gap.mean, gap.mean - Z * gap.error, min(gap.mean + Z * gap.error, 1)), reason)


def turns_by(agent: Agent, games: Games, first_masks: Array | None = None) -> list[list[int]]:
    """The actions of the agent's whole turn in each game. `first_masks` narrows how each may begin."""
    games, rows = games.take(games.everyone), games.everyone
    turns: list[list[int]] = [[] for _ in rows]
    while len(rows):
        observations, masks = games.observe(rows)
        actions = agent.act_batch(observations, masks if first_masks is None else first_masks)
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            turns[row].append(action)
        games.step(actions, rows)
        rows, first_masks = rows[games.state["board"]["steps_left"][rows] > 0], None
    return turns
