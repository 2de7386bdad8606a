"""`teamwork`: how well an agent plays beside partners that it has never met."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from marbles_agents import strangers
from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from ..arena import match
from ..arena.intervals import interval
from ..arena.matches import deals_for, games_bar
from ..arena.sides import SideLike, read_side

FORMAT_VERSION = 1
GAMES = 1000
OPPONENTS = "expert"
_RATE = ("win_rate", "low", "high", "cut_off")


@dataclass(frozen=True)
class TeamworkResult:
    """Play beside strangers. `score` is the mean win rate beside them, and `low` to `high` its 95% interval.

    Each row of `partners` has the win rate beside that one, and in `twin_win_rate` what it gets beside itself.
    `twin_score` is the mean of those. `games` are played beside each, and its `cut_off` of them count as par.
    """

    agent: str
    rules: Rules
    seed: int
    games: int
    opponents: str
    partners_version: int
    partners: list[dict[str, Any]]
    score: float
    low: float
    high: float
    twin_score: float

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | vars(self) | {"rules": self.rules.spelling()}


def teamwork(
    agent: SideLike,
    rules: RulesLike = "tock",
    games: int = GAMES,
    seed: int = 0,
    *,
    threads: int | None = 1,
    progress: bool = False,
    move_seconds: float | None = None,
) -> TeamworkResult:
    """How well an agent plays beside ten strangers, who take the rest of its team in turn, against `expert`.

    `games` are played beside each, on the same deals. The other arguments are those of `match`.
    """
    rules = load_rules(rules)
    seed = typed.seed(seed)
    games = deals_for(games, rules) * rules.teams
    if rules.team_size == 1:
        raise InputError(f"in {rules} everybody plays alone. Choose rules with partners")
    side = read_side(agent, rules)
    if len(side.members) > 1:
        raise InputError(f"{show(side.name)} is several partners. Name one agent")
    rows = []
    scores: list[Array] = []
    with games_bar(games * len(strangers.STYLES), progress) as bar:
        for name, style in strangers.STYLES.items():
            team = [*side.members, *[f"{strangers.__name__}:{name}"] * (rules.team_size - 1)]
            beside = match(team, OPPONENTS, rules, games, seed, threads=threads, move_seconds=move_seconds)
            twins = match(strangers.Stranger(name, rules), OPPONENTS, rules, games, seed)
            row: dict[str, Any] = {"partner": name, "style": style.words}
            row |= {key: getattr(beside, key) for key in _RATE}
            rows.append(row | {f"twin_{key}": getattr(twins, key) for key in _RATE})
            scores.append(beside.deal_scores())
            bar.update(games)
    by_deal: Array = np.mean(scores, axis=0)  # all partners share the deals, so only those are independent
    low, high = interval(by_deal)
    return TeamworkResult(
        agent=side.name,
        rules=rules,
        seed=seed,
        games=games,
        opponents=OPPONENTS,
        partners_version=strangers.VERSION,
        partners=rows,
        score=float(np.mean([row["win_rate"] for row in rows])),
        low=low,
        high=high,
        twin_score=float(np.mean([row["twin_win_rate"] for row in rows])),
    )
