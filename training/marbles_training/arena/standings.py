"""What a tournament found, as tables."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from marbles_envs import Rules

FORMAT_VERSION = 1

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Standings:
    """`TournamentResult` without its report, which is written from this."""

    rules: Rules
    seed: int
    games: int  # of each match
    ratings: list[Row]
    matches: list[Row]
    cross_play: list[Row]

    def as_json(self) -> dict[str, Any]:
        """Plain JSON types, with `ratings` by agent."""
        ratings = {row["agent"]: {key: row[key] for key in row if key != "agent"} for row in self.ratings}
        return {"format_version": FORMAT_VERSION} | vars(self) | {"rules": self.rules.spelling(), "ratings": ratings}
