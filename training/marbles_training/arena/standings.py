"""What a tournament found, as tables."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from marbles_envs import Rules

FORMAT_VERSION = 1

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Standings:
    """Three tables, each a list of rows that `pandas.DataFrame` takes as it is. Intervals are 95%.

    ratings: best first. `agent`, `elo`, `low`, `high`; `games`, `cut_off`; over the next, `lead`, `lead_low`,
        `lead_high`. `open_low`, `open_high`, `lead_open_low` and `lead_open_high` mark an end on which the games set
        no bound, and `one_sided` a rating that has such an end.
    matches: `a`, `b`, and how A did.
    cross_play: `agent`, `partner`, `against`, and how the two did.
    """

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
