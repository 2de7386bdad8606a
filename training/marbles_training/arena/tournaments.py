"""All pairs of some agents, their ratings, and who partners well with whom."""

import itertools
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import show
from marbles_envs.util.progress import say

from .batches import Batch, Played, batches
from .clock import read_limit
from .failures import saving_failures
from .journal import Journal, open_journal
from .matches import GAMES, MAX_GAMES, MatchResult, deals_for, games_bar, summarise
from .ratings import Ratings
from .sides import Side, SideLike, read_side
from .workers import play_batches, worker_count

FORMAT_VERSION = 1
MAX_AGENTS = 32
_COLUMNS = ("games", "wins", "losses", "cut_off", "win_rate", "low", "high")

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class TournamentResult:
    """A tournament's three tables, each a list of rows that `pandas.DataFrame` takes as it is. Intervals are 95%.

    Attributes:
        ratings: best first. `agent`, `elo`, `low`, `high`; `games`, `cut_off`; over the next, `lead`, `lead_low`,
            `lead_high`. `open_low`, `open_high`, `lead_open_low` and `lead_open_high` mark an end on which the games
            set no bound, and `one_sided` a rating that has such an end.
        matches: `a`, `b`, and how A did: `games`, `wins`, `losses`, `cut_off`, `win_rate`, `low` and `high`.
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

    def write_report(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, tournament.json and a CSV file of each table. Returns the page's path."""
        from .report import write_report

        return write_report(self, Path(folder))


def tournament(
    agents: Sequence[SideLike] | Mapping[str, SideLike],
    rules: RulesLike = "tock",
    games: int = GAMES,
    seed: int = 0,
    *,
    cross_play: SideLike = "expert",
    report: str | os.PathLike[str] | None = None,
    journal: str | os.PathLike[str] | None = None,
    resume: bool = True,
    threads: int | None = 1,
    progress: bool = False,
    move_seconds: float | None = None,
) -> TournamentResult:
    """Play a `match` between every two agents, all on the same deals, and rate them.

    With more than two teams, every two play twice, so that each is once the team that stands alone. The arguments
    that are not listed are those of `match`.

    Args:
        agents: from 2 to 32 sides. A mapping gives them names.
        games: of each match. All together are at most 10,000,000.
        cross_play: the side that every two agents also meet as partners, or None to leave those matches out.
        report: a folder for `TournamentResult.write_report`.
        journal: a file that keeps finished games until the end; by default progress.jsonl in `report`, if any.
        resume: use the games that a stopped tournament left in the journal. Agents given as objects always play again.
    """
    rules = load_rules(rules)
    seed = typed.seed(seed)
    workers = worker_count(threads)
    limit = read_limit(move_seconds)
    deals = deals_for(games, rules)
    sides = _entrants(agents, rules)
    choose = itertools.combinations if rules.teams == 2 else itertools.permutations
    pairs = [(first, second) for first, second in choose(range(len(sides)), 2)]
    rated = [(sides[first], sides[second]) for first, second in pairs]
    mixed = _cross_play(sides, cross_play, rules)
    fixtures = list(dict.fromkeys([*rated, *mixed.values()]))
    if len(fixtures) * deals * rules.teams > MAX_GAMES:
        most = MAX_GAMES // (len(fixtures) * rules.teams) * rules.teams
        raise InputError(
            f"a tournament has at most {MAX_GAMES:,} games, or {most:,} in each of these {len(fixtures)} matches"
        )
    if report is not None:
        if Path(report).is_file():
            raise InputError(f"{report} is a file, and the report needs a folder")
        Path(report).mkdir(parents=True, exist_ok=True)  # before the games, so that a failure costs none
        journal = journal or Path(report, "progress.jsonl")
    results: dict[tuple[Side, Side], MatchResult] = {}
    with saving_failures(), open_journal(Path(journal) if journal else None, resume) as kept:
        for alike in (False, True):
            work = {pair: batches(rules, *pair, seed, deals, alike=alike) for pair in fixtures if pair not in results}
            played = _play([batch for own in work.values() for batch in own], kept, workers, limit, progress)
            for pair, own in work.items():
                if not all(played[batch].twins for batch in own):
                    results[pair] = summarise(own[0], [played[batch] for batch in own])
        result = TournamentResult(
            rules=rules,
            seed=seed,
            games=deals * rules.teams,
            ratings=_ratings(sides, pairs, [results[fixture] for fixture in rated]),
            matches=[{"a": a.name, "b": b.name} | _columns(results[a, b]) for a, b in rated],
            cross_play=[
                {"agent": agent, "partner": partner, "against": b.name} | _columns(results[a, b])
                for (agent, partner), (a, b) in mixed.items()
            ],
        )
        if report is not None:
            result.write_report(report)
    return result


def _entrants(agents: Sequence[SideLike] | Mapping[str, SideLike], rules: Rules) -> list[Side]:
    given = typed.listed(list(agents.values()) if isinstance(agents, Mapping) else agents, "agents", MAX_AGENTS)
    if len(given) < 2:
        raise InputError("a tournament needs at least two agents")
    sides = [read_side(agent, rules) for agent in given]
    if isinstance(agents, Mapping):
        sides = [replace(side, label=str(name)) for name, side in zip(agents, sides, strict=True)]
    names = [side.name for side in sides]
    for name in names:
        if names.count(name) > 1:
            way_out = "Enter it once" if sides[names.index(name)].spelled else 'Name them: {"old": a, "new": b}'
            raise InputError(f"two agents are called {show(name)}. {way_out}")
    return sides


def _cross_play(sides: list[Side], against: SideLike, rules: Rules) -> dict[tuple[str, str], tuple[Side, Side]]:
    if against is None or against is False or rules.team_size == 1:
        return {}
    opponent = read_side(against, rules)
    couples = itertools.combinations_with_replacement([side for side in sides if len(side.members) == 1], 2)
    return {(x.name, y.name): (x if x is y else Side(x.members + y.members), opponent) for x, y in couples}


def _play(work: list[Batch], journal: Journal, workers: int, limit: float, progress: bool) -> dict[Batch, Played]:
    played = {batch: found for batch in work if (found := journal.find(batch))}
    done, total = (sum(batch.games for batch in some) for some in (played, work))
    if done and progress:
        say(f"Resuming: {done:,} of {total:,} games were played before.")
    left = [batch for batch in work if batch not in played]
    with games_bar(total, progress, done) as bar, closing(play_batches(left, workers, limit)) as outcomes:
        for batch, outcome in outcomes:
            played[batch] = outcome
            journal.add(batch, outcome)
            bar.update(batch.games)
    return played


def _columns(result: MatchResult) -> Row:
    return {column: getattr(result, column) for column in _COLUMNS}


def _ratings(sides: list[Side], pairs: list[tuple[int, int]], results: list[MatchResult]) -> list[Row]:
    scores = np.array([result.deal_scores() for result in results])
    ratings = Ratings(pairs, scores, results[0].rules.teams)
    order = np.argsort(-ratings.elo, kind="stable").tolist()
    elos = ratings.intervals([(agent, None) for agent in order])
    leads = ratings.intervals(list(itertools.pairwise(order)))
    rows = []
    for agent, elo, lead in itertools.zip_longest(order, elos, leads):
        own = [result for pair, result in zip(pairs, results, strict=True) if agent in pair]
        rows.append(
            {
                "agent": sides[agent].name,
                "elo": elo.value,
                "low": elo.low,
                "high": elo.high,
                "lead": lead and lead.value,
                "lead_low": lead and lead.low,
                "lead_high": lead and lead.high,
                "games": sum(result.games for result in own),
                "cut_off": sum(result.cut_off for result in own),
                "one_sided": elo.open_low or elo.open_high,
                "open_low": elo.open_low,
                "open_high": elo.open_high,
                "lead_open_low": lead and lead.open_low,
                "lead_open_high": lead and lead.open_high,
            }
        )
    return rows
