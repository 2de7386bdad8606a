"""A match as batches of deals. A batch's outcome depends on the batch alone, whoever plays it and when."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from marbles_agents.seating import Seating, Watcher
from marbles_agents.spec import AgentSpec
from marbles_envs import Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, game_seeds, short_seeds
from marbles_envs.record.bulk import record_lines

from .clock import Clock
from .failures import locating_failures
from .luck import LuckMeter
from .sides import Side, agent_for, is_spelled, places

# Keys of three numbers that begin with the arena's own, so that no other part can draw the same seeds.
CARDS, AGENTS, LUCK, MORE_CARDS = ((0xA4E7A, purpose, 0) for purpose in range(4))


class Observer(Watcher, Protocol):
    """Watches the games of one batch, in which game g has A as team `g % teams`."""

    def findings(self) -> Any:
        """What it has seen, once the games are over, in a form that can go from one process to another."""


@dataclass(frozen=True, eq=False)
class Batch:
    """`deals` are its places in the match. Each is a game for each team, with one deal unless `own_deals` is set."""

    rules: Rules
    a: Side
    b: Side
    seed: int  # the match's
    deals: range
    seeds: Array  # [deals, teams]
    own_deals: bool
    record: bool = False
    baseline: AgentSpec | None = None
    observer: Callable[[Games, list[Any]], Observer] | None = None  # is given the games and the agents, A's first

    @property
    def games(self) -> int:
        return self.seeds.size

    @property
    def players(self) -> tuple[AgentSpec, ...]:
        return self.a.members + self.b.members

    @property
    def everyone(self) -> tuple[AgentSpec, ...]:
        return self.players + ((self.baseline,) if self.baseline else ())

    @property
    def slow(self) -> bool:
        return any(member.searches for member in self.players)

    @property
    def spelled(self) -> bool:
        return self.a.spelled and self.b.spelled


@dataclass(frozen=True, eq=False)
class Played:
    """Arrays of [deals, teams]: column t is the game in which A was team t."""

    winners: Array
    turns: Array
    twins: bool  # whether each deal gave the very same game from every side
    luck: Array | None = None  # [deals, teams, terms]
    records: list[str] = field(default_factory=list)
    findings: Any = None  # the observer's


def game_scores(winners: Array) -> Array:
    """A's share of each game: 1 for a win, 0 for a loss, and an equal share of one that was cut off."""
    teams = winners.shape[1]
    return np.where(winners == NONE, 1 / teams, winners == np.arange(teams))


def deal_seeds(seed: int, deals: int) -> Array:
    return short_seeds(seed, deals, *CARDS)


def seeds_by_team(seed: int, deals: int, teams: int, own_deals: bool) -> Array:
    """uint64[deals, teams]: the seed of each game of a match."""
    seeds = np.repeat(deal_seeds(seed, deals)[:, None], teams, axis=1)
    if own_deals:
        seeds[:, 1:] = short_seeds(seed, deals * (teams - 1), *MORE_CARDS).reshape(deals, -1)
    return seeds


def batches(
    rules: Rules,
    a: Side,
    b: Side,
    seed: int,
    deals: int,
    *,
    alike: bool = False,
    small: bool = False,
    record: bool = False,
    baseline: AgentSpec | None = None,
) -> list[Batch]:
    """Cut a match up: finely enough to share among cores and to show progress.

    Sides that are the same agents, or that were found to play `alike`, get a deal for each game: a shared one would
    give one game several times. Agents are seeded for each batch, so the cuts decide the games. They must not depend
    on the number of cores, on `record` or on `baseline`.
    """
    own_deals = alike or a.identities == b.identities
    seeds = seeds_by_team(seed, deals, rules.teams, own_deals)
    whole = Batch(rules, a, b, seed, range(deals), seeds, own_deals, record, baseline)
    count = min(math.ceil(whole.games / _batch_size(whole, small)), deals)
    cuts = (slice(deals * index // count, deals * (index + 1) // count) for index in range(count))
    return [replace(whole, deals=whole.deals[cut], seeds=seeds[cut]) for cut in cuts]


def _batch_size(match: Batch, small: bool) -> float:
    """In games. Quick agents need large batches to be quick, and slow ones small batches to be shared."""
    if match.slow:
        return 20
    if any(member.starts_program for member in match.players):  # each batch starts it anew
        return 128
    if not match.spelled:
        return 128 if small else 1024
    fewest = 32 if any(member.runs_code for member in match.players) else 128  # a user's own may be slow
    return fewest if small else min(max(match.games / 12, fewest), 1024)


@contextmanager
def _one_torch_thread(batch: Batch) -> Iterator[None]:
    """For a user's factory: processes share out the cores, and sums that threads share could round differently."""
    with ExitStack() as stack:
        if batch.spelled and any(member.factory for member in batch.everyone) and (torch := sys.modules.get("torch")):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def play_batch(batch: Batch, clock: Clock | None = None) -> Played:
    rules = batch.rules
    clock = clock or Clock()
    members, seats = places(batch.a, batch.b, rules, batch.deals)
    agent_seeds = game_seeds(batch.seed, len(members), *AGENTS, batch.deals.start).tolist()
    agents = [agent_for(member, rules, seed) for member, seed in zip(members, agent_seeds, strict=True)]
    games = Games.new(rules, batch.seeds.ravel())
    meter = LuckMeter(games, clock) if batch.baseline else None
    observer = batch.observer(games, agents) if batch.observer else None
    with clock.excusing_compiling(), ExitStack() as stack:
        for agent, member in zip(agents, members, strict=True):
            if is_spelled(member):
                stack.callback(agent.close)
        with _one_torch_thread(batch), locating_failures(games):
            seating = Seating(games, dict(enumerate(agents)), seats, agent_seeds[0], clock)
            seating.begin(games.everyone)
            steps = seating.play(games.everyone, watchers=[one for one in (meter, observer) if one])
        luck = _measure(meter, batch, members, seats) if meter else None
    records = []
    if batch.record:
        names = np.array(list(map(str, members)), object)[seats].tolist()
        rows, actions = np.concatenate([np.zeros((2, 0), np.int64), *steps], axis=1)
        records = record_lines(rules, batch.seeds.ravel(), names, rows, actions)
    ends = games.state.view(np.uint8).reshape(*batch.seeds.shape, -1)
    winners, turns = (games.state[key].reshape(batch.seeds.shape).copy() for key in ("winner", "turn"))
    return Played(winners, turns, bool((ends == ends[:, :1]).all()), luck, records, observer and observer.findings())


def _measure(meter: LuckMeter, batch: Batch, members: list[AgentSpec], seats: Array) -> Array:
    """An agent stands in for itself without its search, and the baseline for one that a replay might slow or change."""
    assert batch.baseline
    rules = batch.rules
    seed, *member_seeds, baseline_seed = game_seeds(batch.seed, 2 + len(members), *LUCK, batch.deals.start).tolist()
    baseline = agent_for(batch.baseline.without_search, rules, baseline_seed)
    stand_ins = [
        baseline if member.runs_code else agent_for(member.without_search, rules, own)
        for member, own in zip(members, member_seeds, strict=True)
    ]
    with _one_torch_thread(batch):
        luck = meter.measure(baseline, stand_ins, seats, np.arange(len(seats)) % rules.teams, seed)
    return luck.reshape(-1, rules.teams, luck.shape[1])
