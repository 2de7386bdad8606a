"""From game records to the decisions that are learned from, and those that are held out."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.record import Record, read_records
from marbles_envs.util.errors import show, unknown
from marbles_envs.util.progress import progress_bar, say

MAX_DECISIONS = 500_000  # with their features, each takes about 4 KB
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_NAMED = 12  # the most players that an error lists


@dataclass(frozen=True)
class Decisions:
    """A row for each choice among several legal actions."""

    rules: Rules
    observations: Array
    actions: Array
    winners: Array  # int64[rows]: the winning team, counted from the mover's; -1 if nobody won
    games: Array  # int64[rows], counting from 0
    deals: Array  # int64[rows]. Games that were dealt the same cards share a number

    def held_out(self, share: float, random: np.random.Generator) -> Array:
        """bool[rows]. A deal stays on one side, since its games begin alike. Of one deal alone, the end is held out."""
        deals = np.unique(self.deals)
        if len(deals) == 1:
            return np.arange(len(self.deals)) >= min(len(self.deals) * (1 - share), len(self.deals) - 1)
        count = min(max(round(len(deals) * share), 1), len(deals) - 1)
        return np.isin(self.deals, random.permutation(deals)[:count])


def _records_in(sources: Sequence[str | os.PathLike[str]]) -> Iterator[tuple[Path, Record]]:
    for source in map(Path, sources):
        files = [source]
        if source.is_dir():
            files = sorted(path for path in source.glob("[!.]*") if path.suffix.lower() in _SUFFIXES)
            if not files:
                raise InputError(f"{source} holds no .json or .jsonl file. Give a file of records, or its folder")
        for file in files:
            yield from ((file, record) for record in read_records(file))


def read_decisions(
    sources: Sequence[str | os.PathLike[str]], player: str | None, wanted: Rules | None, progress: bool
) -> Decisions:
    """Those of `player`, or of everybody. With `wanted`, games under other rules are passed over."""
    rules = wanted
    pieces: list[tuple[Array, ...]] = []
    players: Counter[str] = Counter()
    deals: dict[str, int] = {}
    seen = set()
    total = 0
    with progress_bar(None, progress, unit=" games read", delay=2) as bar:
        for file, record in _records_in(sources):
            bar.update()
            if wanted and record.rules != wanted:
                continue
            players.update(record.agents)
            seats = [seat for seat, name in enumerate(record.agents) if player is None or _same(name, player)]
            deal = record.deal
            game = hash((deal, *seats, *(action for turn in record.turns for action in turn.actions)))
            if not seats or game in seen:  # a match between equals has each game once from every side
                continue
            if rules not in (None, record.rules):
                raise InputError(f"{file} has a game of {record.rules} after games of {rules}. Choose with --rules")
            rules = record.rules
            seen.add(game)
            columns = _choices(record, seats)
            count = len(columns[0])
            if total + count > MAX_DECISIONS:
                say(f"The limit is {MAX_DECISIONS:,} decisions, so only the first {len(pieces):,} games are used.")
                break
            total += count
            if count:
                pieces.append(
                    (*columns, np.full(count, len(pieces)), np.full(count, deals.setdefault(deal, len(deals))))
                )
    if not players:
        raise InputError(f"there is no game of {wanted} among the records. Leave out --rules")
    if not seen:
        raise unknown("player", player, [name for name, _ in players.most_common(_NAMED)])
    if total < 2 or rules is None:
        whose = "" if player is None else f" for {show(player)}"
        raise InputError(f"the records have too few choices to learn from{whose}: {total}. Give longer games")
    return Decisions(rules, *map(np.concatenate, zip(*pieces, strict=True)))


def _same(name: str, player: str) -> bool:
    return name.casefold().split() == player.casefold().split()


def _choices(record: Record, seats: list[int]) -> tuple[Array, Array, Array]:
    arrays = record.arrays()
    kept = np.isin(arrays["seats"], seats) & (np.count_nonzero(arrays["masks"], axis=1) > 1)
    movers = arrays["seats"][kept]
    winners = np.full(len(movers), -1) if record.winner is None else (record.winner - movers) % record.rules.teams
    return arrays["observations"][kept], arrays["actions"][kept], winners
