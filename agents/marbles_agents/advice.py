"""The whole turns of a position, best first, each with a chance of winning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from marbles_envs import InputError
from marbles_envs.engine.structs import GAME, Array
from marbles_envs.games import Games, game_seeds, take_structs
from marbles_envs.position import KEYS, read_position, write_position
from marbles_envs.position.turns import Turn, WholeTurns, whole_turns
from marbles_envs.util import typed

from .agent import Agent, ValuedAgent
from .loading import load
from .scripted.race import counted_spots, race_chances
from .search.lines import BATCH, LAPS, PLAYOUT_LAPS, open_lines, play_lines, play_on, seat_everywhere
from .search.searcher import SearchAgent
from .search.worlds import sample_worlds
from .user import UserAgent

BUDGET, QUICK_BUDGET, MAX_BUDGET = 4096, 256, 1_000_000  # lines of play for one position
_ROUNDS, _FINALISTS, _FILLINGS = 4, 3, 16
_DIGITS = 4  # of a chance
_SPREAD = 0.02  # how far, as a rule, a turn's true chance lies from the hunch that the race alone gives


@dataclass(frozen=True)
class Advice:
    """A whole turn, and the chance that the mover's team wins after it."""

    turn: Turn
    win_chance: float

    def as_json(self) -> dict[str, Any]:
        return self.turn.as_json() | {"win_chance": self.win_chance}


@dataclass(frozen=True, eq=False)
class Ranking:
    """Advice as arrays, for a caller that shows little of it. `order` has the rows of `turns`, best first."""

    turns: WholeTurns
    win_chances: Array  # float[turns]
    order: Array

    def advice(self, rows: Array) -> list[Advice]:
        chances = self.win_chances[rows].tolist()
        return [
            Advice(self.turns[row], round(chance, _DIGITS)) for row, chance in zip(rows.tolist(), chances, strict=True)
        ]

    def as_json(self) -> list[dict[str, Any]]:
        """`Advice.as_json` of every turn, best first."""
        turns, chances = self.turns.as_json(), self.win_chances.tolist()
        return [turns[row] | {"win_chance": round(chances[row], _DIGITS)} for row in self.order.tolist()]


def advise(
    position: Mapping[str, Any] | Games,
    agent: Agent | str = "master",
    seed: int = 0,
    budget: int | None = None,
    index: int = 0,
) -> list[Advice]:
    """Every distinct outcome of the mover's turn, best first, judged only by what the mover can see.

    `position` is a position, or `Games` of which game `index` is meant. `budget` is about how many lines of play to
    try; `QUICK_BUDGET` suits going over a whole game. A finished game has no turns.
    """
    ranking = rank_turns(position, agent, seed, budget, index)
    return ranking.advice(ranking.order)


def rank_turns(
    position: Mapping[str, Any] | Games, agent: Agent | str, seed: int = 0, budget: int | None = None, index: int = 0
) -> Ranking:
    """`advise`, without an object for each turn."""
    seed = typed.seed(seed)
    games = position.take(index) if isinstance(position, Games) else _as_seen(position, seed)
    judge = agent if isinstance(agent, Agent) else load(agent, games.rules, seed)
    if judge.rules != games.rules:
        raise InputError(f"agent {judge.name} plays {judge.rules}, and the position is for {games.rules}")
    while isinstance(judge, SearchAgent):  # advice is a search already
        judge = judge.agent
    budget = _usual_budget(judge) if budget is None else typed.whole(budget, "budget", 1, MAX_BUDGET)
    turns = whole_turns(games)
    chances = _Trial(judge, games, turns, seed).run(min(budget, 1024 * len(turns))) if turns else np.zeros(0)
    return Ranking(turns, chances, np.argsort(-chances, kind="stable"))


def _usual_budget(agent: Agent) -> int:
    return QUICK_BUDGET // 2 if isinstance(agent, UserAgent) and agent.one_by_one else BUDGET


def _as_seen(position: Mapping[str, Any], seed: int) -> Games:
    """Several ways to fill in a position, none of which depends on the hands that the mover cannot see.

    Where a position leaves out played cards, they are made up from those that it does not place. So the hidden hands
    are taken out first, and no single made-up pile is trusted.
    """
    games = read_position(position, seed=seed)
    given = without_hidden_hands(position, games)
    fillings = [read_position(given, seed=int(one)).state for one in game_seeds(seed, _FILLINGS)]
    return Games.of(games.rules, np.concatenate(fillings, dtype=GAME))


def without_hidden_hands(position: Mapping[str, Any], games: Games) -> dict[str, Any]:
    """A typed position that was read as `games`, with a count for each hand that the mover cannot see."""
    rules = games.rules
    full = write_position(games)
    mover = full["to_move"]
    given: dict[str, Any] = typed.keyed(position, "key", KEYS) | {"rules": rules}
    hands = given["hands"] = list(given["hands"])
    hands[mover] = full["hands"][mover]
    if given.get("stock") is None:  # with a stock too, the cards left over are the very ones that were played
        for seat, hand in enumerate(hands):
            shown = seat == mover or (rules.open_hands and (seat - mover) % rules.teams == 0)
            hands[seat] = hand if shown or hand is None else len(full["hands"][seat])
        if given.get("gave") is not None:
            known = (mover,) if full["giving"] else (mover, (mover - rules.teams) % rules.players)
            given["gave"] = [card if seat in known or not card else True for seat, card in enumerate(given["gave"])]
    return given


class _Trial:
    """Successive halving over the turns of one position. In a round, the turns that are left meet the same worlds."""

    def __init__(self, agent: Agent, games: Games, turns: WholeTurns, seed: int) -> None:
        self.agent = agent
        self.turns = turns
        self.seed = seed
        self.observations = games.observe()[0]
        self.turn_count = games.state["turn"][0]
        self.laps = LAPS if isinstance(agent, ValuedAgent) else PLAYOUT_LAPS

    def run(self, budget: int) -> Array:
        """Each turn's chance."""
        race, wins, chosen = self._first_look()
        # A round has a cost of its own, so few turns or a small budget get few rounds.
        rounds = min(_ROUNDS, 1 + ((len(race) - 1) // _FINALISTS).bit_length(), 2 + budget // 512)
        share = budget // rounds
        first = min(len(race), max(share // 2, _FINALISTS))
        order = np.lexsort((-race, self._places_by_card(race), ~chosen))
        results = []
        for number, left in enumerate(np.geomspace(first, min(first, _FINALISTS), rounds).round().astype(int)):
            results.append((order[:left], self._try(order[:left], max(2, share // left), number)))
            hunch = _brought_to_level(race, results) + _SPREAD * chosen
            chances = np.where(wins, 1.0, _estimate(hunch, results))
            order = np.argsort(-chances, kind="stable")
        return chances

    def _worlds(self, count: int, stream: int) -> Array:
        observations = self.observations[np.arange(min(count, len(self.observations)))]
        each = count // len(observations)
        seeds = game_seeds(self.seed, each * len(observations), 1, stream).reshape(-1, each)
        worlds = sample_worlds(self.agent.rules, observations, seeds)
        worlds["turn"] = self.turn_count
        return worlds

    def _first_look(self) -> tuple[Array, Array, Array]:
        """For each turn: the chance by the race alone, whether it wins, and whether the agent would play it."""
        rules, boards = self.agent.rules, self.turns.boards
        colours = (self.turns.seat + np.arange(rules.players)) % rules.players  # in a world, the mover is seat 0
        spots = counted_spots(rules, boards).take(colours, axis=1)
        wins = (boards["at_home"][:, colours[:: rules.teams]] == rules.marbles).all(axis=1)
        return race_chances(rules, spots), wins, self._chosen(spots)

    def _chosen(self, spots: Array) -> Array:
        """bool[turns]: which leave the board and the hands as the agent's own turn does."""
        rules = self.agent.rules
        world = self._worlds(1, _ROUNDS)
        own = Games.of(rules, take_structs(world, [0]))
        seated = seat_everywhere(self.agent, own.state)
        while own.state["turn"][0] == self.turn_count:
            play_on(seated, own, own.everyone)
        chosen = (spots == counted_spots(rules, own.state["board"])[:, : rules.players]).all(axis=(1, 2))
        rows = np.flatnonzero(chosen)
        games = open_lines(rules, take_structs(world, np.zeros(len(rows), int)), self.turns.actions[rows])
        chosen[rows] = (games.state["hands"] == own.state["hands"]).all(axis=(1, 2))
        chosen[rows] &= games.state["gave"][:, 0] == own.state["gave"][:, 0]
        return chosen

    def _places_by_card(self, race: Array) -> Array:
        """Each turn's rank among those of its card, so that a 7's thousands of outcomes crowd no other card out."""
        order = np.lexsort((-race, self.turns.cards))
        cards = self.turns.cards[order]
        places = np.empty(len(race), int)
        places[order] = np.arange(len(race)) - np.searchsorted(cards, cards)
        return places

    def _try(self, rows: Array, count: int, number: int) -> Array:
        """float[rows, worlds]: what these turns come to in about `count` fresh worlds."""
        tables = []
        for start in range(0, count, BATCH):
            worlds = self._worlds(min(BATCH, count - start), number + (_ROUNDS + 1) * start)
            world_of = np.tile(np.arange(len(worlds)), len(rows))
            actions = self.turns.actions[rows].repeat(len(worlds), axis=0)
            tables.append(play_lines(self.agent, worlds, world_of, actions, self.laps).reshape(len(rows), -1))
        return np.hstack(tables)


def _brought_to_level(race: Array, results: list[tuple[Array, Array]]) -> Array:
    """The race's chances with their odds scaled to agree with the outcomes, so that gaps shrink near 0 and 1."""
    expected = np.mean([race[rows].mean() for rows, _ in results])
    found = np.mean([table.mean() for _, table in results])
    expected, found = np.clip([expected, found], 0.005, 0.995)
    scaled = race * found / expected
    return scaled / (scaled + (1 - race) * (1 - found) / (1 - expected))


def _estimate(hunch: Array, results: list[tuple[Array, Array]]) -> Array:
    """Fit outcome = the world's luck + the turn's worth + noise, drawing each worth to its hunch (empirical Bayes).

    `results` holds each round's turns and their float[turns, worlds] outcomes. Without the drawing in, the best of many
    noisy turns would be the luckiest, and its chance too high.
    """
    counts = np.zeros(len(hunch))
    squares = 0.0
    freedom = 0
    for rows, table in results:
        counts[rows] += table.shape[1]
        squares += ((table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()) ** 2).sum()
        freedom += (table.shape[0] - 1) * (table.shape[1] - 1)
    error = (squares / max(freedom, 1) + 1e-9) / np.maximum(counts, 1e-9)  # the variance of each turn's mean
    weights = np.array([table.shape[1] for _, table in results])
    worth = hunch
    for _ in range(20):
        lucks = np.array([table.mean() - worth[rows].mean() for rows, table in results])
        surprise = np.zeros(len(hunch))
        for (rows, table), luck in zip(results, lucks, strict=True):
            surprise[rows] += (table - luck - hunch[rows, None]).sum(1) / counts[rows]
        surprise -= np.average(surprise, weights=counts > 0)
        spread = max(_SPREAD**2, np.average(surprise**2 - error, weights=counts**2))
        spreads = spread + np.maximum(surprise**2 - 9 * error, 0)  # a turn far beyond the noise is believed
        worth = hunch + surprise * spreads / (spreads + error)
    level = np.average([table.mean() - worth[rows].mean() for rows, table in results], weights=weights)
    return np.clip(worth + level, 0.001, 0.999)  # a sample proves nothing certain
