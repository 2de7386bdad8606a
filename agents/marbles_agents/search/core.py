"""The one search: for agents, advice, hints and the review."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from marbles_envs.engine.structs import GAME, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import take_structs
from marbles_envs.rules import MAX_TURNS
from marbles_envs.util.threads import scratch

from ..agent import Agent, mismatch
from .dealing import Belief
from .playouts import first_look, play_out
from .race import RACE, RUNNERS, TURN, Race
from .rollouts import REFUSED, RUNNING, run_race, step_race
from .root import Root, as_structs
from .turns import MOST_LISTED, WORK, compiled_network

_ENDLESS = 1 << 40
_SLICE = 2048  # rollouts in one call of the kernel, between which Ctrl-C is heard
_LARGEST_TIMED_ROUND = 8


@dataclass(frozen=True)
class Config:
    """A search's budget, which is whichever limit comes first, and its seed.

    Attributes:
        determinizations: the most. The larger this is, the less doubt is enough to go on.
        rollouts: the most rollouts, each of which is one turn in one determinization.
        seconds: the most time. Only under this can a result change from one run to the next.
        thorough: use the whole budget to value the turns, and do not stop once the choice is clear.
    """

    determinizations: int = _ENDLESS
    rollouts: int = _ENDLESS
    seconds: float = math.inf
    thorough: bool = False
    seed: int = 0


class Style(NamedTuple):
    """How a race is run. Python plays few, large rounds, since each has a cost of its own."""

    most_runners: int
    prior_weight: float  # how many rollouts the prior is worth
    price: float = 0.04  # of a rollout, in chances of winning, before the budget lowers it
    surprise: float = 0.2  # the errors allow for one outcome that is so far from the others, though none was seen
    depth: int = 0  # in laps, of a rollout that Python plays
    first_round: int = 8
    largest_round: int = 256
    growth: float = 1  # a round's size, over that of all before it


_IN_KERNEL = Style(most_runners=10, prior_weight=4.5, price=0.02, first_round=2, largest_round=32, growth=0.125)
_BY_NETWORK = Style(most_runners=4, prior_weight=8, depth=2)
_BY_THE_RACE = Style(most_runners=6, prior_weight=8, depth=3)
_TO_THE_END = Style(most_runners=6, prior_weight=64, surprise=1, depth=MAX_TURNS)


class Result(NamedTuple):
    """`turns` are `race.TURN` structs, in the root's order if it gave them. `best` is a place among them."""

    turns: Array
    best: int


def search(root: Root, agent: Agent, belief: Belief | None, config: Config) -> Result:
    """Distinct whole turns of a position, with their chances of winning and the standard errors of those.

    The best turns at a glance are played on in the same determinizations, with `agent` in every seat (Tesauro and
    Galperin, 1996), and judged by its evaluator. If that runs in kernels, so does the whole search. An agent with none
    is judged by the race home, or in a thorough search plays to the end. Without a `belief` about the hidden hands,
    only the discards in the observation are read. A turn that wins at once is always the best.
    """
    return search_all([root], agent, [belief], config)[0]


def search_all(roots: Sequence[Root], agent: Agent, beliefs: Sequence[Belief | None], config: Config) -> list[Result]:
    """`search` from each root, with the rollouts that Python plays in common batches. The seconds are for all."""
    network = compiled_network(agent)
    without_network = _TO_THE_END if config.thorough else _BY_THE_RACE
    style = _IN_KERNEL if network else _BY_NETWORK if agent.evaluator else without_network
    races = _new_races(style, roots, beliefs, config)
    if network:
        listed = [as_structs(root.turns, root.among) if root.turns else np.zeros(MOST_LISTED, TURN) for root in roots]
        for row, (root, turns) in enumerate(zip(roots, listed, strict=True)):
            races["turns"][row] = len(turns) if root.turns else 0
            arrays = *network, root.observations, root.mask, turns, races[row : row + 1], scratch(WORK)
            if _race_in_kernel(partial(run_race, *arrays), races[row], config.seconds / len(roots)) == REFUSED:
                raise mismatch(agent.rules, row)
    else:
        listed = first_look(agent, roots)
        races["turns"] = list(map(len, listed))
        _race_in_rounds(agent, roots, listed, races, style.depth, config.seconds)
    return [Result(turns[: race["turns"]], int(race["best"])) for turns, race in zip(listed, races, strict=True)]


def kernel_race(config: Config) -> Array:
    """RACE[1] as `search` begins one with a network in kernels and no belief, for a host without Python."""
    return _new_races(_IN_KERNEL, [Root(np.zeros(0), np.zeros(0))], [None], config)


def _new_races(style: Style, roots: Sequence[Root], beliefs: Sequence[Belief | None], config: Config) -> Array:
    if config.thorough:
        style = style._replace(most_runners=min(max(config.rollouts // 32, 3), RUNNERS))
    if config.seconds < math.inf:
        style = style._replace(largest_round=max(_LARGEST_TIMED_ROUND, style.largest_round // 8))
    races = np.zeros(len(beliefs), RACE)
    for name in set(Style._fields) - {"depth"}:
        races[name] = getattr(style, name)
    races["most_determinizations"], races["most_rollouts"] = config.determinizations, config.rollouts
    races["price"] = style.price / (config.determinizations + 8) ** 1.5  # as the gain from a tie falls
    races["thorough"], races["seed"], races["belief"] = config.thorough, config.seed, 1
    for race, root, belief in zip(races, roots, beliefs, strict=True):
        race["game_turn"] = root.game_turn
        if belief is not None:
            race["believes"], race["belief"][: len(belief)] = True, belief
    return races


def _race_in_kernel(run_until: Callable[[int], int], race: Race, seconds: float) -> int:
    step = _SLICE if seconds == math.inf else 1
    status = run_until(step)
    deadline = time.monotonic() + seconds  # from here, since the first call may have had to compile
    while status == RUNNING:
        if time.monotonic() > deadline:
            race["most_determinizations"] = 0
        status = run_until(int(race["rollouts"]) + step)
    return status


def _race_in_rounds(
    agent: Agent, roots: Sequence[Root], listed: list[Array], races: Array, depth: int, seconds: float
) -> None:
    games = np.zeros(races["largest_round"][0], GAME)
    outcomes = {row: np.zeros((0, 0)) for row in range(len(roots))}
    deadline = math.inf
    while outcomes:
        if time.monotonic() > deadline:
            races["most_determinizations"] = 0
        starts, actions = {}, []
        for row, last in outcomes.items():
            arrays = tables_for(agent.rules), roots[row].observations, listed[row], races[row : row + 1], scratch(WORK)
            if step_race(*arrays, last, games) == RUNNING:
                race = races[row]
                starters = race["turn_of"][race["running"][: race["starters"]]]
                starts[row] = take_structs(games, np.arange(race["round"]).repeat(len(starters)))
                actions.append(np.tile(listed[row]["actions"][starters], (race["round"], 1)))
        if not starts:
            return
        deadline = min(deadline, time.monotonic() + seconds)
        counts = list(map(len, actions))
        pasts = agent.histories_of([roots[row].player for row in starts]).repeat(counts, axis=0)
        states = np.concatenate(list(starts.values()), dtype=GAME)
        parts = np.split(play_out(agent, states, pasts, np.concatenate(actions), depth), np.cumsum(counts)[:-1])
        outcomes = {row: part.reshape(races["round"][row], -1) for row, part in zip(starts, parts, strict=True)}
