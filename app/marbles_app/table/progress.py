"""How people are getting on: their results against each opponent, and the level to try next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from marbles_agents.levels import LEVELS
from marbles_envs import Rules

from .coach import Review
from .roster import MASTER, label
from .saves import Summary

HEAVY_COST = 0.25  # of all a game's mistakes together
_AS_LEVELS = {MASTER: LEVELS[-2], f"search:{MASTER}": LEVELS[-1]}


def opponent_of(rules: Rules, agents: Sequence[str], people: Sequence[int]) -> str | None:
    """The one agent that sat in all the seats against the people, if there was one and they were a single team."""
    teams = {seat % rules.teams for seat in people}
    opponents = {_AS_LEVELS.get(agent, agent) for seat, agent in enumerate(agents) if seat % rules.teams not in teams}
    return opponents.pop() if len(teams) == len(opponents) == 1 else None


def people_won(game: Summary) -> bool | None:
    """None unless the game has a winner, and its people were a single team."""
    teams = {seat % game.rules.teams for seat in game.sitting.people}
    return game.winner in teams if game.winner is not None and len(teams) == 1 else None


@dataclass
class Tally:
    """Games against one agent. `helped` counts the wins in which a turn was taken back."""

    agent: str
    won: int = 0
    lost: int = 0
    helped: int = 0

    @property
    def words(self) -> str:
        helped = f" ({self.helped} with a turn taken back)" if self.helped else ""
        return f"won {self.won}{helped}, lost {self.lost}"


def tallies(games: Iterable[Summary]) -> list[Tally]:
    """The levels in their order, and then any other agents."""
    by_agent = {level: Tally(level) for level in LEVELS}
    for game in games:
        agent = opponent_of(game.rules, game.agents, game.sitting.people)
        won = people_won(game)
        if agent is not None and won is not None:
            tally = by_agent.setdefault(agent, Tally(agent))
            tally.won += won
            tally.lost += not won
            tally.helped += won and game.taken_back
    return [tally for tally in by_agent.values() if tally.won or tally.lost]


@dataclass(frozen=True)
class Suggestion:
    agent: str
    text: str


def next_level(review: Review) -> Suggestion | None:
    """For a person's finished review of a game against a level. The cards decide much, so the mistakes count too."""
    record = review.playback.record
    people = review.playback.people
    level = opponent_of(record.rules, record.agents, people)
    if level not in LEVELS or review.seat not in people or not review.done:
        return None
    won = record.winner == review.seat % record.rules.teams
    cost = sum(verdict.cost for verdict in review.mistakes())
    if not won and cost >= HEAVY_COST:
        step, why = -1, "You lost, and your mistakes cost much."
    elif record.taken_back:
        step, why = 0, "You took a turn back."
    elif won:
        step, why = 1, "You won."
    elif not cost and record.winner is not None:
        step, why = 1, "You lost, but made no clear mistake."
    else:
        step, why = 0, "You did not win, but your mistakes cost little."
    index = LEVELS.index(level) + step
    if step and 0 <= index < len(LEVELS):
        return Suggestion(LEVELS[index], f"{why} Try {label(LEVELS[index])} next.")
    return Suggestion(level, f"{why} Play {label(level)} again.")
