"""`balance`: how a household's rules play, beside their preset."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from marbles_agents.shipped.masters import load_shipped_master
from marbles_agents.spec import AgentSpec, Builtin, Level
from marbles_agents.value.agent import Master
from marbles_envs import Rules, load_rules
from marbles_envs.engine.notes import DISCARDED, FOLDED
from marbles_envs.engine.structs import GAME, NONE, Array
from marbles_envs.games import Games, take_structs
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed

from ..arena.batches import game_scores
from ..arena.intervals import Estimate, Tally, percentile
from ..arena.workers import worker_count
from .answer import FORMAT_VERSION, Answer
from .exhibits import Exhibit
from .playing import GAMES, one_or_more, planned, play_all
from .sections import COUNT, INTERVALS, PERCENT, POINTS, WHOLE, Plot, Section, Unit, estimate_in

_LONG = 0.95
_LOW_POINT = 1 / 3  # of par
_MASTER, _WEAKER = Builtin("master"), Level(4)


class _Measure(NamedTuple):
    """`more` and `less` say that it differs from the preset's."""

    label: str
    unit: Unit
    more: str
    less: str


MEASURES = {
    "turns": _Measure("Turns in a game", COUNT, "Games are longer", "Games are shorter"),
    "long_game": _Measure(
        "Turns that 19 games in 20 end within", WHOLE, "Long games are longer", "Long games are shorter"
    ),
    "leader_edge": _Measure("Points for moving first", POINTS, "Moving first helps more", "Moving first helps less"),
    "stuck": _Measure("Turns that are stuck", PERCENT, "Players are stuck more", "Players are stuck less"),
    "knocks": _Measure("Knocks in a game", COUNT, "There are more knocks", "There are fewer knocks"),
    "comebacks": _Measure("Games with a comeback", PERCENT, "There are more comebacks", "There are fewer comebacks"),
    "skill": _Measure("The master's wins against level 4", PERCENT, "Skill counts for more", "Skill counts for less"),
}


class _LowPoint(NamedTuple):
    """A winner's lowest chance, and the GAME struct in which it had that."""

    chance: float
    team: int
    state: bytes


_NO_LOW_POINT = _LowPoint(np.inf, NONE, b"")


@dataclass
class _Findings:
    tallies: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    lengths: Array = field(default_factory=lambda: np.zeros(1, int))  # how many games had each number of turns
    low_point: _LowPoint = _NO_LOW_POINT

    def add(self, other: "_Findings") -> None:
        for key, tally in other.tallies.items():
            self.tallies[key] += tally
        shorter, longer = sorted((self.lengths, other.lengths), key=len)
        self.lengths = longer + np.pad(shorter, (0, len(longer) - len(shorter)))
        self.low_point = min(self.low_point, other.low_point)


class _Forecaster(Master):
    """The master, which keeps the `win_chances` of its last choices. To ask for them apart would double the work."""

    def choose(self, observations: Array, masks: Array) -> Array:
        self.chances = np.empty((len(observations), self.rules.teams), np.float32)
        return self._evaluate(observations, masks, self.chances, np.zeros((0, 0), np.float32))


@dataclass(frozen=True)
class _ForecasterSpec(AgentSpec):
    def __str__(self) -> str:
        return "master"

    def load(self, rules: Rules, seed: int = 0) -> Master:
        master = load_shipped_master("master", rules)
        return _Forecaster(master.name, rules, master.weights, master.mixture)


class _Observer:
    """Counts from the engine's note of each turn, and keeps each team's lowest chance at any choice."""

    def __init__(self, games: Games, agents: list[_Forecaster]) -> None:
        games.keep_history(1)
        self._games, (self._master,) = games, agents
        self._leaders = games.to_move % games.rules.teams
        self._stuck, self._knocks = np.zeros((2, len(games)), int)
        self._lows = np.full((len(games), games.rules.teams), np.inf)
        self._states = np.zeros(self._lows.shape, f"V{GAME.itemsize}")

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        self._turns = games.state["turn"][rows]
        if games.legal["count"][rows[0]] > 1:  # forced moves come in steps of their own
            teams = games.rules.teams
            from_mover = (np.arange(teams) - games.to_move[rows, None]) % teams
            chances = np.take_along_axis(self._master.chances, from_mover, axis=1)
            places, lower = np.nonzero(chances < self._lows[rows])
            self._lows[rows[places], lower] = chances[places, lower]
            self._states[rows[places], lower] = games.state.view(self._states.dtype)[rows[places]]

    def after(self, games: Games, rows: Array) -> None:
        ended = games.state["turn"][rows] != self._turns
        notes = take_structs(games.rings, (rows[ended], self._turns[ended] % games.rings.shape[1]))
        self._stuck[rows[ended]] += (notes["kind"] == FOLDED) | (notes["kind"] == DISCARDED)
        self._knocks[rows[ended]] += notes["knocked_team"] + notes["knocked_others"]

    def findings(self) -> _Findings:
        games = self._games
        winners, turns, par = games.winner, games.state["turn"], 1 / games.rules.teams
        lows = np.where(winners == NONE, np.inf, self._lows[games.everyone, winners])
        game_of_turn = np.repeat(games.everyone, turns)
        stuck = np.arange(len(game_of_turn)) < (np.cumsum(turns) - turns + self._stuck)[game_of_turn]  # in any order
        tallies = defaultdict(
            Tally,
            turns=Tally.of(turns),
            leader=Tally.of(np.where(winners == NONE, par, winners == self._leaders)),
            stuck=Tally.of(stuck, game_of_turn),
            knocks=Tally.of(self._knocks),
            comebacks=Tally.of(lows < _LOW_POINT * par),
        )
        game = lows.argmin()
        low_point = _LowPoint(float(lows[game]), int(winners[game]), self._states[game, winners[game]].tobytes())
        return _Findings(tallies, np.bincount(turns), low_point)


def _row(name: str, rules: Rules, found: _Findings) -> dict[str, Any]:
    tallies, par = found.tallies, 1 / rules.teams
    estimates = {
        "turns": tallies["turns"].mean(),
        "long_game": percentile(found.lengths, _LONG, rules.max_turns),
        "leader_edge": Estimate(*(figure - par for figure in tallies["leader"].share())),
        "stuck": tallies["stuck"].share(),
        "knocks": tallies["knocks"].mean(),
        "comebacks": tallies["comebacks"].share(),
        "skill": tallies["skill"].share(),
    }
    row = {"name": name, "rules": rules.spelling(), "preset": rules.preset, "par": par, "games": tallies["turns"].count}
    row |= {key: round(tallies[key].total) for key in ("cut_off", "skill_cut_off")}
    return row | {key: figure for name, one in estimates.items() for key, figure in one.as_json(name).items()}


def _differences(row: dict[str, Any], preset: dict[str, Any]) -> dict[str, str]:
    """Only where the two intervals do not meet. Of seven figures, a narrower test would often name one by chance."""

    def comparable(one: dict[str, Any], name: str) -> Estimate:
        """With more teams a win is rarer, so skill is set against par, by the odds."""
        if name != "skill":
            return estimate_in(one, name)
        return Estimate(*(rate / (rate + (1 - rate) / (1 / one["par"] - 1)) for rate in estimate_in(one, name)))

    pairs = {name: (comparable(row, name), comparable(preset, name)) for name in MEASURES}
    apart = {name: (own, usual) for name, (own, usual) in pairs.items() if own.low > usual.high or own.high < usual.low}
    return {name: "more" if own.value > usual.value else "less" for name, (own, usual) in apart.items()}


@dataclass(frozen=True)
class BalanceResult(Answer):
    """How rules play. `rules` has a row for each in the order given, and then one for each of their presets.

    `skill` is the master's win rate against `level:4`. The rest are of the master in every seat: `turns`, the mean
    length in turns of all seats; `long_game`, its 95th percentile; `leader_edge`, the win rate of the team that moves
    first, less par; `stuck`, the share of turns that are folds or discards; `knocks` in a game; and `comebacks`, the
    share of games whose winner once had under a third of par. Each has an interval, from `NAME_low` to `NAME_high`.
    `differences` has "more" or "less" for each whose interval does not meet the preset's.
    """

    command = "balance"
    seed: int
    rules: list[dict[str, Any]]
    _comebacks: list[Exhibit] = field(repr=False, compare=False)

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "seed": self.seed, "rules": self.rules}

    def sections(self) -> list[Section]:
        rows = {row["name"]: row for row in self.rules}
        table, plots = [["Rules", *rows]], []
        for name, (label, unit, _, _) in MEASURES.items():
            estimates = [(own, estimate_in(row, name)) for own, row in rows.items()]
            table.append([label, *(unit.words(estimate) for _, estimate in estimates)])
            axis = f"{label}, in percent" if unit == PERCENT else label
            plots.append(Plot(axis, unit, estimates, 0 if unit == POINTS else None))
        games = self.rules[0]["games"]
        how = f"{games:,} games with the master in every seat, and as many against level 4, seed {self.seed}."
        terms = "A stuck turn is a fold or a discard. In a comeback, the winner's chance was once under a third of par."
        given = {row["name"]: row for row in self.rules[: -len({row["preset"] for row in self.rules})]}
        summaries = [_summary(row, rows[row["preset"]]) for name, row in given.items() if name != row["preset"]]
        cut_off = [words for row in rows.values() if (words := _cut_off_words(row))]
        comebacks = [Section("The greatest comebacks", exhibits=self._comebacks)] if self._comebacks else []
        figures = Section("The figures", [terms, INTERVALS], table, plots)
        return [Section("How the rules play", [how, *cut_off]), *summaries, figures, *comebacks]


def _cut_off_words(row: dict[str, Any]) -> str | None:
    if not (row["cut_off"] or row["skill_cut_off"]):
        return None
    counts = f"{row['cut_off']:,} of the master's own games and {row['skill_cut_off']:,} against level 4 were cut off"
    return f"In {row['name']}, {counts}. They count as par, and make the lengths too short."


def _summary(row: dict[str, Any], preset: dict[str, Any]) -> Section:
    lines = []
    for name, way in row["differences"].items():
        measure = MEASURES[name]
        own, usual = (measure.unit.number(one[name]) for one in (row, preset))
        if name == "skill" and row["par"] != preset["par"]:
            own, usual = f"{own} where par is {row['par']:.1%},", f"{usual} where it is {preset['par']:.1%}"
        lines.append(f"{getattr(measure, way)}. {measure.label}: {own} against {usual}.")
    return Section(f"{row['name']} beside {preset['name']}", lines or ["No difference is beyond the intervals."])


def _comeback(name: str, rules: Rules, low_point: _LowPoint) -> Exhibit:
    title = f"In {name}, team {low_point.team} won from here, where the master gave it {low_point.chance:.1%}."
    return Exhibit(title, Games.of(rules, np.frombuffer(bytearray(low_point.state), GAME)))


def balance(
    rules: RulesLike | Sequence[RulesLike],
    games: int = GAMES,
    seed: int = 0,
    *,
    threads: int | None = 1,
    progress: bool = False,
) -> BalanceResult:
    """How each of up to 20 sets of rules plays, beside the preset that it was laid over.

    Under each, `games` are played with the master in every seat, and as many by the master against `level:4`. The
    other arguments are those of `match`.
    """
    seed, workers = typed.seed(seed), worker_count(threads)
    named = [(given, load_rules(given)) for given in one_or_more(rules, "rules")]
    named += [(preset, load_rules(preset)) for preset in dict.fromkeys(one.preset for _, one in named)]
    named = [(os.fspath(given) if isinstance(given, str | os.PathLike) else str(one), one) for given, one in named]
    found = {one: _Findings() for _, one in named}
    matches = {(one, ""): planned(_ForecasterSpec(), _ForecasterSpec(), one, games, seed, _Observer) for one in found}
    matches |= {(one, "skill_"): planned(_MASTER, _WEAKER, one, games, seed, None) for one in found}
    for (one, which), played in play_all(matches, workers, progress):
        found[one].tallies[f"{which}cut_off"] += Tally.of(played.winners.ravel() == NONE)
        if which:
            found[one].tallies["skill"] += Tally.of(game_scores(played.winners).mean(axis=1))
        else:
            found[one].add(played.findings)
    rows = [_row(str(name), one, found[one]) for name, one in named]
    by_name = {row["name"]: row for row in rows}
    rows = [row | {"differences": _differences(row, by_name[row["preset"]])} for row in rows]
    lows = {one: (str(name), found[one].low_point) for name, one in named}
    comebacks = [_comeback(name, one, low) for one, (name, low) in lows.items() if low.chance < _LOW_POINT / one.teams]
    return BalanceResult(seed, rows, comebacks)
