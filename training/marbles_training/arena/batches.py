"""A match as batches of deals. A batch's outcome depends on the batch alone, whoever plays it and when."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, game_seeds
from marbles_envs.record import Record

from .luck import LuckMeter
from .play import Watcher, play_out
from .sides import Member, Side, agent_for, name_of, searches, seating, stand_in

# Keys of three numbers that begin with the arena's own, so that no other part can draw the same seeds.
CARDS, AGENTS, LUCK = ((0xA4E7A, purpose, 0) for purpose in range(3))


@dataclass(frozen=True, eq=False)
class Batch:
    rules: Rules
    a: Side
    b: Side
    seed: int  # the match's
    first: int  # the number of its first deal
    deal_seeds: Array
    record: bool = False
    baseline: Member | None = None

    @property
    def games(self) -> int:
        return len(self.deal_seeds) * self.rules.teams

    @property
    def slow(self) -> bool:
        return any(map(searches, self.a.members + self.b.members))

    @property
    def spelled(self) -> bool:
        """Whether another process can play it."""
        return self.a.spelled and self.b.spelled and isinstance(self.baseline, str | None)


@dataclass(frozen=True, eq=False)
class Played:
    """Arrays of [deals, teams]: column t is the game in which A was team t."""

    winners: Array
    turns: Array
    luck: Array | None = None  # [deals, teams, terms]
    records: list[str] = field(default_factory=list)


def game_scores(winners: Array) -> Array:
    """A's share of each game: 1 for a win, 0 for a loss, and an equal share of one that was cut off."""
    teams = winners.shape[1]
    return np.where(winners == NONE, 1 / teams, winners == np.arange(teams))


def deal_seeds(seed: int, deals: int) -> Array:
    """Of 53 bits, so that a record survives a JSON reader that has only floats."""
    return game_seeds(seed, deals, *CARDS) >> np.uint64(11)


def batches(
    rules: Rules,
    a: Side,
    b: Side,
    seed: int,
    seeds: Array,
    *,
    small: bool = False,
    record: bool = False,
    baseline: Member | None = None,
) -> Iterator[Batch]:
    """Cut a match up: finely enough to share among cores and to show progress, whatever the number of cores."""
    whole = Batch(rules, a, b, seed, 0, seeds, record, baseline)
    count = min(math.ceil(whole.games / _batch_size(whole, small or record)), len(seeds))
    for index in range(count):
        first, end = len(seeds) * index // count, len(seeds) * (index + 1) // count
        yield Batch(rules, a, b, seed, first, seeds[first:end], record, baseline)


def _batch_size(match: Batch, small: bool) -> float:
    """In games. Quick agents need large batches to be quick, and slow ones small batches to be shared."""
    if match.slow:
        return 20
    if not match.spelled:
        return 128 if small else 1024
    fewest = 128 if all(map(stand_in, match.a.members + match.b.members)) else 32  # a user's own may be slow
    return fewest if small else min(max(match.games / 12, fewest), 1024)


class _Recorder(Watcher):
    def __init__(self, games: int) -> None:
        self.actions: list[list[int]] = [[] for _ in range(games)]

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            self.actions[row].append(action)

    def lines(self, rules: Rules, seeds: Array, names: list[list[str]]) -> Iterator[str]:
        for seed, agents, actions in zip(seeds.tolist(), names, self.actions, strict=True):
            record = Record(rules, seed, agents)
            record.play(actions)
            yield record.line()


@contextmanager
def _one_torch_thread(wanted: bool) -> Iterator[None]:
    """Processes share out the cores, and sums that threads share could round differently."""
    torch = sys.modules.get("torch") if wanted else None
    threads = torch.get_num_threads() if torch else 1
    if torch:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(threads)


def play_batch(batch: Batch) -> Played:
    rules, seeds = batch.rules, np.repeat(batch.deal_seeds, batch.rules.teams)
    members, seats = seating(batch.a, batch.b, rules, range(batch.first, batch.first + len(batch.deal_seeds)))
    agent_seeds = game_seeds(batch.seed, len(members), *AGENTS, batch.first).tolist()
    agents = [agent_for(member, rules, seed) for member, seed in zip(members, agent_seeds, strict=True)]
    games = Games.new(rules, seeds)
    recorder = _Recorder(len(games)) if batch.record else None
    meter = LuckMeter(games) if batch.baseline else None
    with _one_torch_thread(batch.spelled):
        play_out(games, agents, seats, [watcher for watcher in (recorder, meter) if watcher])
    luck = _measure(meter, batch, members, seats) if meter else None
    names = [[name_of(members[member]) for member in row] for row in seats.tolist()] if recorder else []
    return Played(
        games.winner.reshape(-1, rules.teams).copy(),
        games.state["turn"].reshape(-1, rules.teams).copy(),
        luck,
        list(recorder.lines(rules, seeds, names)) if recorder else [],
    )


def _measure(meter: LuckMeter, batch: Batch, members: list[Member], seats: Array) -> Array:
    rules, (seed, *seeds) = batch.rules, game_seeds(batch.seed, 2 + len(members), *LUCK, batch.first).tolist()
    assert batch.baseline
    baseline = agent_for(batch.baseline, rules, seeds.pop())
    stand_ins = [agent_for(stand_in(m) or baseline, rules, own) for m, own in zip(members, seeds, strict=True)]
    with _one_torch_thread(batch.spelled):
        luck = meter.measure(baseline, stand_ins, seats, np.arange(len(seats)) % rules.teams, seed)
    return luck.reshape(-1, rules.teams, luck.shape[1])
