"""`habit`: what a rule of thumb costs against the master, and where it is right."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from marbles_agents import load
from marbles_agents.habits import Habit, HabitAgent, read_habit
from marbles_agents.habits.moves import mover_counts
from marbles_agents.spec import Builtin, HabitFile
from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import GAME, NONE, Array
from marbles_envs.games import Games
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from ..arena.batches import Played, game_scores
from ..arena.intervals import Estimate, Tally
from ..arena.matches import deals_for
from ..arena.workers import worker_count
from .answer import FORMAT_VERSION, Answer
from .exhibits import Exhibit, contrast, turns_by
from .playing import GAMES, one_or_more, planned, play_all
from .sections import A_POINT, COUNT, FINE_POINTS, INTERVALS, PERCENT, POINTS, Plot, Section, estimate_in

_SHOWN, _CANDIDATES = 2, 6  # positions in which it is right, and as many in which it is wrong
_OPEN = 0.1, 0.9  # the chances of a position worth showing. A move that settles the game teaches nothing
_PLAUSIBLE_COST = 0.05
_STANDINGS = ("behind", "level", "ahead")  # by whether the odds of winning are under half of par's, or over twice
_SITUATIONS = {"cards_held": "cards held", "in_base": "in base", "at_home": "at home", "standing": "standing"}


class _Candidate(NamedTuple):
    """`lead` is the value of the best move that keeps the habit, less that of the best that breaks it."""

    lead: float
    state: bytes  # a GAME struct


@dataclass
class _Findings:
    """`tallies` are by a figure's name, and for one situation by (name, key, value)."""

    tallies: defaultdict[Any, Tally] = field(default_factory=lambda: defaultdict(Tally))
    candidates: list[_Candidate] = field(default_factory=list)

    def add(self, other: "_Findings") -> None:
        for key, tally in other.tallies.items():
            self.tallies[key] += tally
        ranked = sorted(self.candidates + other.candidates)
        self.candidates = ranked[:_CANDIDATES] + ranked[_CANDIDATES:][-_CANDIDATES:]


class _Observer:
    """Asks the master about each choice in which the habit has a say."""

    def __init__(self, games: Games, agents: list[HabitAgent]) -> None:
        self._habit, self._master, self._rules = agents[0].habit, agents[0].master, games.rules
        self._choices: defaultdict[str, list[Array]] = defaultdict(list)
        self._says: defaultdict[str, list[Array]] = defaultdict(list)
        self._clearest: dict[tuple[int, bool], _Candidate] = {}  # of each deal, for and against
        self._deals = len(games) // games.rules.teams

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        teams = self._rules.teams
        rows = rows[((games.to_move[rows] - rows) % teams == 0) & (games.legal["count"][rows] > 1)]
        if not len(rows):
            return
        observations, masks = games.observe(rows)
        kept = self._habit.narrow(games, rows, masks)
        applies = (kept != masks).any(axis=1)
        self._choices["deal"].append(rows // teams)
        self._choices["applies"].append(applies)
        if applies.any():
            self._judge(games, rows[applies], self._master.action_values(observations[applies]), kept[applies] != 0)

    def _judge(self, games: Games, rows: Array, values: Array, kept: Array) -> None:
        teams = self._rules.teams
        keeping, breaking = (np.nanmax(np.where(side, values, np.nan), axis=1) for side in (kept, ~kept))
        chance, lead = np.maximum(keeping, breaking), keeping - breaking
        standing = np.digitize(chance, [odds / (odds + teams - 1) for odds in (0.5, 2)])
        columns = {"deal": rows // teams, "lead": lead, "standing": standing} | mover_counts(games, rows)
        for key, column in columns.items():
            self._says[key].append(column)
        showable = (_OPEN[0] < chance) & (chance < _OPEN[1]) & (games.state["board"]["steps_left"][rows] == 0)
        for row, own in zip(rows[showable].tolist(), lead[showable].tolist(), strict=True):
            place = row // teams, own > 0
            if place not in self._clearest or abs(own) > abs(self._clearest[place].lead):
                self._clearest[place] = _Candidate(own, games.state[row].tobytes())

    def after(self, games: Games, rows: Array) -> None:
        pass

    def findings(self) -> _Findings:
        found = _Findings()
        found.add(_Findings(candidates=list(self._clearest.values())))
        if self._choices:
            found.tallies["applies"] = Tally.of(*(np.concatenate(self._choices[key]) for key in ("applies", "deal")))
        deals = np.concatenate([np.zeros(0, int), *self._says["deal"]])
        found.tallies["times"] = Tally.of(np.bincount(deals, minlength=self._deals) / self._rules.teams)
        if len(deals):
            found.tallies |= _agreement({key: np.concatenate(columns) for key, columns in self._says.items()})
        return found


def _agreement(says: dict[str, Array]) -> dict[Any, Tally]:
    """From columns with a row for each choice in which the habit had a say."""
    tallies: dict[Any, Tally] = {}
    for name, values in (("agrees", says["lead"] >= 0), ("cost", np.maximum(-says["lead"], 0))):
        tallies[name] = Tally.of(values, says["deal"])
        for key in _SITUATIONS:
            for value in np.unique(says[key]).tolist():
                there = says[key] == value
                tallies[name, key, value] = Tally.of(values[there], says["deal"][there])
    return tallies


def _exhibits(habit: Habit, rules: Rules, candidates: list[_Candidate], right: bool) -> Iterator[Exhibit]:
    master = load("master", rules)
    keeper = HabitAgent(habit.name, master, habit)
    for lead, state in sorted(candidates, reverse=right):
        if (lead > 0) == right:
            games = Games.of(rules, np.frombuffer(bytearray(state), GAME))
            masks = games.observe()[1]
            breaking = masks - habit.narrow(games, games.everyone, masks)
            turns = {"The habit": turns_by(keeper, games)[0], "Breaking it": turns_by(master, games, breaking)[0]}
            better, worse = turns if right else reversed(turns)
            if found := contrast(games, turns[better], turns[worse], master):
                yield Exhibit("Right here" if right else "Wrong here", games, found, (better, worse))


def _figures(tallies: dict[Any, Tally], *situation: object) -> dict[str, Any]:
    agrees, cost = (tallies.get((name, *situation) if situation else name) for name in ("agrees", "cost"))
    if not (agrees and cost):
        return {"choices": 0} | {f"{name}{end}": None for name in ("agrees", "cost") for end in ("", "_low", "_high")}
    return {"choices": agrees.count} | agrees.share().as_json("agrees") | cost.mean(_PLAUSIBLE_COST).as_json("cost")


def _situations(tallies: dict[Any, Tally]) -> list[dict[str, Any]]:
    seen = sorted({key[1:] for key in tallies if isinstance(key, tuple)})
    return [
        {"when": when, "is": _STANDINGS[value] if when == "standing" else value} | _figures(tallies, when, value)
        for when in _SITUATIONS
        for key, value in seen
        if key == when
    ]


@dataclass(frozen=True)
class HabitResult(Answer):
    """What habits cost. `habits` has a row for each file, as `marbles habit --json` prints it.

    A row has `win_rate`, of the team that keeps the habit, from `low` to `high`. `applies` is the share of that team's
    choices in which the habit forbids some move, and `times` their number in a game. In the share `agrees` of those the
    master would have kept it anyway, and `cost` is the mean chance of winning that the master thinks is lost in one.
    Both are None if it never applies. `situations` has them by hand, base, home and standing, and `positions` has
    examples. Each figure has an interval, from `NAME_low` to `NAME_high`.
    """

    command = "habit"
    rules: Rules
    seed: int
    games: int
    habits: list[dict[str, Any]]
    _exhibits: list[list[Exhibit]] = field(repr=False, compare=False)

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "habits": self.habits}

    def sections(self) -> list[Section]:
        par = 1 / self.rules.teams
        rates = [(row["name"], Estimate(row["win_rate"], row["low"], row["high"])) for row in self.habits]
        how = f"One team keeps the habit, and otherwise plays like the master: {self.games:,} games, seed {self.seed}."
        table = [["Habit", "Wins", "Times in a game", "The master agrees"]]
        for row, (name, rate) in zip(self.habits, rates, strict=True):
            agrees = PERCENT.words(estimate_in(row, "agrees")) if row["choices"] else ""
            table.append([name, PERCENT.words(rate), COUNT.words(estimate_in(row, "times")), agrees])
        lines = [how, f"Par is {par:.1%}. {A_POINT} {INTERVALS}"]
        plot = Plot("wins against the master, in percent", PERCENT, rates, par)
        overview = Section(f"Habits against the master in {self.rules}", lines, table, [plot])
        return [overview, *map(_section, self.habits, self._exhibits)]


def _verdict(row: dict[str, Any]) -> str:
    lost = POINTS.words(Estimate(*(row["par"] - row[key] for key in ("win_rate", "high", "low"))))
    if row["high"] < row["par"]:
        return f"It costs points in a game: {lost}."
    if row["low"] > row["par"]:
        return f"It beats the master's own play: it wins {row['win_rate']:.1%}, where par is {row['par']:.1%}."
    return f"It makes no clear difference. The points that it costs in a game are {lost}."


def _section(row: dict[str, Any], exhibits: list[Exhibit]) -> Section:
    cut_off = [f"{row['cut_off']:,} games were cut off, and count as par."] if row["cut_off"] else []
    if not row["choices"]:
        never = f"It never applies: no choice in {row['games']:,} games had moves both to keep it and to break it."
        return Section(row["name"], [never, "Check that these rules have such a move.", *cut_off])
    applies, agrees = (PERCENT.words(estimate_in(row, key)) for key in ("applies", "agrees"))
    lines = [
        _verdict(row),
        f"It applies to {applies} of the team's choices, and the master agrees in {agrees} of those.",
    ]
    named = {f"{_SITUATIONS[one['when']]}: {one['is']}": one for one in row["situations"]}
    shares = {name: estimate_in(one, "agrees") for name, one in named.items()}
    # Only situations of one sort exclude each other, and so can be compared.
    pairs = [(one, other) for one in named for other in named if named[one]["when"] == named[other]["when"]]
    best, worst = max(pairs, key=lambda pair: shares[pair[0]].low - shares[pair[1]].high)
    if shares[best].low > shares[worst].high:
        lines.append(f'The master agrees more often at "{best}" than at "{worst}".')
    table = [["The mover's", "Choices", "The master agrees", "Points lost each time"]]
    for name, one in named.items():
        table.append(
            [name, f"{one['choices']:,}", PERCENT.words(shares[name]), FINE_POINTS.words(estimate_in(one, "cost"))]
        )
    plot = Plot("how often the master agrees, in percent", PERCENT, list(shares.items()), row["agrees"])
    return Section(row["name"], lines + cut_off, table, [plot], exhibits)


def _add(found: _Findings, played: Played) -> None:
    found.add(played.findings)
    found.tallies["win_rate"] += Tally.of(game_scores(played.winners).mean(axis=1))
    found.tallies["cut_off"] += Tally.of(played.winners.ravel() == NONE)


def _row(file: str, habit: Habit, tallies: dict[Any, Tally]) -> dict[str, Any]:
    row: dict[str, Any] = {"habit": file, "name": habit.name, "cut_off": round(tallies["cut_off"].total)}
    row |= dict(zip(("win_rate", "low", "high"), tallies["win_rate"].share(), strict=True))
    row |= (tallies["applies"].share() if "applies" in tallies else Estimate(0, 0, 1)).as_json("applies")
    return row | tallies["times"].mean().as_json("times") | _figures(tallies) | {"situations": _situations(tallies)}


def habit(
    files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    rules: RulesLike = "tock",
    games: int = GAMES,
    seed: int = 0,
    *,
    threads: int | None = 1,
    progress: bool = False,
) -> HabitResult:
    """What each of up to 20 habits costs against the master, how often it applies, and where it is right.

    All seats of one team keep the habit, in the games that `match("habit:FILE", "master")` plays. The other arguments
    are those of `match`.
    """
    rules, seed, workers = load_rules(rules), typed.seed(seed), worker_count(threads)
    games = deals_for(games, rules) * rules.teams
    given = one_or_more(files, "habits")
    if others := [file for file in given if not isinstance(file, str | os.PathLike)]:
        raise InputError(f"a habit is given by its file, got {show(others[0])}")
    habits = {os.fspath(file): read_habit(file, rules) for file in given}
    matches = {file: planned(HabitFile(file), Builtin("master"), rules, games, seed, _Observer) for file in habits}
    found = {file: _Findings() for file in habits}
    for file, played in play_all(matches, workers, progress):
        _add(found[file], played)
    shared = {"format_version": FORMAT_VERSION, "rules": rules.spelling(), "seed": seed, "games": games}
    rows, exhibits = [], []
    for file in map(os.fspath, given):
        sides = (_exhibits(habits[file], rules, found[file].candidates, right) for right in (True, False))
        exhibits.append([exhibit for side in sides for exhibit in islice(side, _SHOWN)])
        row = shared | {"par": 1 / rules.teams} | _row(file, habits[file], found[file].tallies)
        rows.append(row | {"positions": [exhibit.as_json() for exhibit in exhibits[-1]]})
    return HabitResult(rules, seed, games, rows, exhibits)
