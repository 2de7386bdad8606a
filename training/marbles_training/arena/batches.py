"""A match as batches of deals. A batch's outcome depends on the batch alone, whoever plays it and when."""

import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, game_seeds
from marbles_envs.record.bulk import record_lines

from .clock import Clock
from .luck import LuckMeter
from .play import play_out
from .sides import Member, Side, agent_for, is_bot, name_of, portable, searches, seating, stand_in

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
        """Whether its players are loaded anew for it, so that it owes nothing to earlier batches."""
        return self.a.spelled and self.b.spelled

    @property
    def portable(self) -> bool:
        """Whether another process can play it."""
        return all(map(portable, self.everyone))

    @property
    def everyone(self) -> tuple[Member, ...]:
        return self.a.members + self.b.members + ((self.baseline,) if self.baseline else ())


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
    """Cut a match up: finely enough to share among cores and to show progress.

    Agents are seeded for each batch, so the cuts decide the games. They must not depend on the number of cores, on
    `record` or on `baseline`.
    """
    whole = Batch(rules, a, b, seed, 0, seeds, record, baseline)
    count = min(math.ceil(whole.games / _batch_size(whole, small)), len(seeds))
    for index in range(count):
        first = len(seeds) * index // count
        end = len(seeds) * (index + 1) // count
        yield Batch(rules, a, b, seed, first, seeds[first:end], record, baseline)


def _batch_size(match: Batch, small: bool) -> float:
    """In games. Quick agents need large batches to be quick, and slow ones small batches to be shared."""
    if match.slow:
        return 20
    if any(map(is_bot, match.a.members + match.b.members)):  # each batch starts the program anew
        return 128
    if not match.spelled:
        return 128 if small else 1024
    fewest = 128 if all(map(stand_in, match.a.members + match.b.members)) else 32  # a user's own may be slow
    return fewest if small else min(max(match.games / 12, fewest), 1024)


@contextmanager
def _one_torch_thread(batch: Batch) -> Iterator[None]:
    """For a user's factory: processes share out the cores, and sums that threads share could round differently."""
    own_code = any(isinstance(member, str) and not stand_in(member) for member in batch.everyone)
    with ExitStack() as stack:
        if own_code and batch.spelled and (torch := sys.modules.get("torch")):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def play_batch(batch: Batch, clock: Clock | None = None) -> Played:
    rules = batch.rules
    clock = clock or Clock()
    seeds = np.repeat(batch.deal_seeds, rules.teams)
    members, seats = seating(batch.a, batch.b, rules, range(batch.first, batch.first + len(batch.deal_seeds)))
    agent_seeds = game_seeds(batch.seed, len(members), *AGENTS, batch.first).tolist()
    agents = [agent_for(member, rules, seed) for member, seed in zip(members, agent_seeds, strict=True)]
    games = Games.new(rules, seeds)
    meter = LuckMeter(games, clock) if batch.baseline else None
    with clock.excusing_compiling(), ExitStack() as stack:
        for agent, member in zip(agents, members, strict=True):
            if isinstance(member, str):
                stack.callback(agent.close)
        with _one_torch_thread(batch):
            choices = play_out(games, agents, seats, [meter] if meter else [], clock, agent_seeds[0])
        luck = _measure(meter, batch, members, seats) if meter else None
    records = []
    if batch.record:
        names = [[name_of(members[member]) for member in row] for row in seats.tolist()]
        records = record_lines(rules, seeds, names, *choices)
    winners = games.winner.reshape(-1, rules.teams).copy()
    turns = games.state["turn"].reshape(-1, rules.teams).copy()
    return Played(winners, turns, luck, records)


def _measure(meter: LuckMeter, batch: Batch, members: list[Member], seats: Array) -> Array:
    assert batch.baseline
    rules = batch.rules
    seed, *member_seeds, baseline_seed = game_seeds(batch.seed, 2 + len(members), *LUCK, batch.first).tolist()
    baseline = agent_for(batch.baseline, rules, baseline_seed)
    stand_ins = [
        agent_for(stand_in(member) or baseline, rules, own) for member, own in zip(members, member_seeds, strict=True)
    ]
    with _one_torch_thread(batch):
        luck = meter.measure(baseline, stand_ins, seats, np.arange(len(seats)) % rules.teams, seed)
    return luck.reshape(-1, rules.teams, luck.shape[1])
