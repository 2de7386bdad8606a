"""`review`: one player's games, added up.

A search values the turns of every position that the player met. Each level is then shown those same positions, and is
judged by those same values. So the level that a review names rests on nothing that was fitted beforehand.
"""

import functools
import heapq
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from marbles_agents import Agent, load
from marbles_agents.habits.moves import KINDS
from marbles_agents.levels.ladder import LEVEL_NAMES, LEVELS, MASTERS_LEVEL, level_on
from marbles_agents.search.core import Config, search
from marbles_agents.search.reading.reader import HandReader, beliefs_of, reader_for
from marbles_agents.search.root import Root
from marbles_envs import CARDS, InputError, Rules
from marbles_envs.engine.structs import FOLD, GAME, Array
from marbles_envs.events import Event
from marbles_envs.games import Games, game_seeds
from marbles_envs.position.turns import WholeTurns, whole_turns
from marbles_envs.position.words import counted
from marbles_envs.record import PlayedTurn, Record
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show

from ..arena.intervals import Estimate, Tally
from ..arena.matches import games_bar
from ..arena.workers import worker_count
from .answer import FORMAT_VERSION, Answer
from .exhibits import Exhibit, contrast, turns_by
from .gathering import MAX_FILES, Entry, Gathered, Source
from .playing import one_or_more
from .sections import A_POINT, FINE_POINTS, INTERVALS, Plot, Section, estimate_in

BUDGET, MAX_BUDGET = 128, 16_384  # rollouts for each position
_TRIES = 3  # of each level in each position, each with errors of its own
_SHOWN, _CANDIDATES = 5, 10
_AT_ONCE = 256  # positions, each with room for a list of moves
_PLAUSIBLE_LOSS = 0.05
_KIND_NAMES = {kind: name for name, kind in KINDS.items()} | {FOLD: "fold"}
_NUMBERS = range(1, MASTERS_LEVEL + 1)  # the search of the level above is too like the judge's


class _Mistake(NamedTuple):
    loss: float
    title: str
    rules: Rules
    state: bytes  # a GAME struct
    best: list[int]
    played: list[int]
    history: list[Event]


@dataclass
class _Findings:
    """`tallies` are of losses: of all turns, and by ("card", name), ("kind", name) and ("level", number)."""

    tallies: defaultdict[Any, Tally] = field(default_factory=lambda: defaultdict(Tally))
    mistakes: list[_Mistake] = field(default_factory=list)
    choices: int = 0
    forgotten_draws: int = 0

    def add(self, other: "_Findings") -> None:
        for key, tally in other.tallies.items():
            self.tallies[key] += tally
        self.mistakes = heapq.nlargest(_CANDIDATES, self.mistakes + other.mistakes, key=lambda mistake: mistake.loss)
        self.choices += other.choices
        self.forgotten_draws += other.forgotten_draws


class _Judge:
    """It may be shared among threads."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.levels = functools.lru_cache(maxsize=4)(self._load_levels)
        self.stopped = threading.Event()

    def _load_levels(self, rules: Rules) -> list[Agent]:
        """_TRIES of each level. The last is the master."""
        master, seeds = load("master", rules), game_seeds(self._config.seed, _TRIES).tolist()
        return [level_on(master, number, seed) for number in _NUMBERS for seed in seeds]

    def game(self, entry: Entry) -> _Findings:
        with blame(entry.where):
            record = Record.from_json(entry.data)
        own = {number: turn for number, turn in enumerate(record.turns, start=1) if turn.seat in entry.seats}
        master = self.levels(record.rules)[-1]
        readers = {seat: (reader_for(master, seat), record.events(seat)) for seat in entry.seats}
        found = _Findings(forgotten_draws=sum(turn.drew is False for turn in own.values()))
        losses = np.zeros((len(own), 1 + len(_NUMBERS)))  # the player's, and then each level's
        for row, (number, position, tried) in enumerate(self._positions(record.rules, own)):
            if len(turns := whole_turns(position)) == 1 or self.stopped.is_set():
                continue
            played, (reader, events) = own[number].actions, readers[own[number].seat]
            for event in events[len(reader.history) : number - 1]:
                reader.observe(event)
            lost, best = self._losses(position, turns, master, reader)
            by_actions = {actions: lost[turns.row_of(list(actions))] for actions in {tuple(played), *tried}}
            losses[row, 0] = loss = by_actions[tuple(played)]
            losses[row, 1:] = np.reshape([by_actions[actions] for actions in tried], (-1, _TRIES)).mean(axis=1)
            found.choices += 1
            if loss:
                title, state, history = f"{entry.where}, turn {number}", position.state.tobytes(), events[: number - 1]
                found.mistakes.append(_Mistake(loss, title, record.rules, state, turns[best].actions, played, history))
        found.tallies = _tallies(losses, list(own.values()))
        return found

    def _losses(self, position: Games, turns: WholeTurns, master: Agent, reader: HandReader) -> tuple[Array, int]:
        """What each turn loses against the best, and which that is."""
        root = Root.of(position, turns)
        values, best = search(root, master, beliefs_of([reader], root.observations)[0], self._config)
        return np.maximum(values["value"][best] - values["value"], 0), best

    def _positions(
        self, rules: Rules, own: dict[int, PlayedTurn]
    ) -> Iterator[tuple[int, Games, list[tuple[int, ...]]]]:
        """Each turn's number and position, with the actions of each of `levels` there."""
        numbers = iter(own)
        while some := list(islice(numbers, _AT_ONCE)):
            positions = [own[number].before for number in some]
            games = Games.of(rules, np.concatenate([position.state for position in positions], dtype=GAME))
            by_level = [turns_by(level, games) for level in self.levels(rules)]
            for number, position, *tried in zip(some, positions, *by_level, strict=True):
                yield number, position, list(map(tuple, tried))


def _tallies(losses: Array, turns: list[PlayedTurn]) -> defaultdict[Any, Tally]:
    values: defaultdict[Any, list[float]] = defaultdict(list)
    for turn, (loss, *by_level) in zip(turns, losses.tolist(), strict=True):
        for key in ("all", ("card", turn.card), ("kind", _KIND_NAMES[int(turn.parts[0].move["kind"])])):
            values[key].append(loss)
        for number, level_loss in zip(_NUMBERS, by_level, strict=True):
            values["level", number].append(level_loss)
    return defaultdict(Tally, {key: Tally.of(np.array(own), np.zeros(len(own))) for key, own in values.items()})


def _in_threads(
    work: Callable[[Entry], _Findings], entries: Iterable[Entry], workers: int, stop: Callable[[], None]
) -> Iterator[_Findings]:
    """In order, and with only a few games read ahead. A search runs without the GIL."""
    sent: deque[Future[_Findings]] = deque()
    with ThreadPoolExecutor(workers, thread_name_prefix="marbles-review") as pool:
        try:
            for entry in entries:
                sent.append(pool.submit(work, entry))
                if len(sent) > 2 * workers:
                    yield sent.popleft().result()
            while sent:
                yield sent.popleft().result()
        finally:
            stop()
            pool.shutdown(cancel_futures=True)


def _figures(tally: Tally) -> dict[str, Any]:
    return {"turns": tally.count} | tally.mean(_PLAUSIBLE_LOSS).as_json("loss_per_turn")


def _levels_like(loss: Estimate, by_level: list[float]) -> tuple[int, int, int]:
    """The level whose loss is nearest, and the lowest and the highest that are nearest somewhere in the interval."""
    ladder = np.maximum.accumulate(by_level[::-1])[::-1]  # a lower level loses no less, but by chance

    def nearest(value: float) -> list[int]:
        away = abs(ladder - value)
        return (1 + np.flatnonzero(away == away.min())).tolist()

    return nearest(loss.value)[-1], nearest(loss.high)[0], nearest(loss.low)[-1]


@dataclass(frozen=True, kw_only=True)
class ReviewResult(Answer):
    """One player's games. `loss_per_turn` is the chance of winning that their best turn would have added, on average.

    It is over all `turns`, of which `choices` could be played in more than one way. `by_card` and `by_kind` have it by
    what was played, with each one's `share` of all that was lost. `levels` has what each level loses in the same
    positions, and `level` is the nearest of those, up to 7. Each has an interval, from `NAME_low` to `NAME_high`.
    `costliest` are positions, and `left_out` counts the games that were not reviewed, by the reason. `forgotten_draws`
    are counted, and are no part of the losses.
    """

    command = "review"
    player: str
    seed: int
    budget: int
    games: int
    left_out: dict[str, int]
    turns: int
    choices: int
    forgotten_draws: int
    loss_per_turn: float
    loss_per_turn_low: float
    loss_per_turn_high: float
    level: int
    level_low: int
    level_high: int
    by_card: dict[str, dict[str, Any]]
    by_kind: dict[str, dict[str, Any]]
    levels: dict[str, dict[str, Any]]
    costliest: list[dict[str, Any]]
    _exhibits: list[Exhibit] = field(repr=False, compare=False)

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | {key: one for key, one in vars(self).items() if key[0] != "_"}

    def _summary(self) -> list[str]:
        size = f"{counted(self.games, 'game')} and {counted(self.turns, 'turn')}, {self.choices:,} with a choice"
        lines = [f"{size}. {INTERVALS}"]
        lines += [f"Left out: {counted(count, 'game')} {why}." for why, count in self.left_out.items()]
        loss = FINE_POINTS.words(estimate_in(vars(self), "loss_per_turn"))
        lines.append(f"Points lost for each turn: {loss}. {A_POINT}")
        if self.forgotten_draws:
            lines.append(
                f"That leaves out {counted(self.forgotten_draws, 'forgotten draw')}, each of which lost a card."
            )
        name = LEVEL_NAMES[self.level - 1] + (" or better" if self.level == MASTERS_LEVEL else "")
        within = f" ({self.level_low} to {self.level_high})" if self.level_low < self.level_high else ""
        return [*lines, f"The play is like level {self.level}{within}, {name}."]

    def sections(self) -> list[Section]:
        loss = estimate_in(vars(self), "loss_per_turn")
        rows = [(self.player, loss), *((name, estimate_in(row, "loss_per_turn")) for name, row in self.levels.items())]
        table = [["In the same positions", "Points lost for each turn"]]
        table += [[name, FINE_POINTS.words(one)] for name, one in rows[1:]]
        plot = Plot("points lost for each turn, in the same positions", FINE_POINTS, rows, loss.value)
        none = [] if self._exhibits else ["No turn was clearly a mistake."]
        return [
            Section(f"The games of {self.player}", self._summary(), table, [plot]),
            _breakdown("By the card played", "Card", self.by_card, loss.value),
            _breakdown("By the kind of move", "Move", self.by_kind, loss.value),
            Section("The costliest turns", none, exhibits=self._exhibits),
        ]


def _breakdown(heading: str, column: str, rows: dict[str, dict[str, Any]], usual: float) -> Section:
    losses = {name: estimate_in(row, "loss_per_turn") for name, row in rows.items()}
    table = [[column, "Turns", "Points lost for each", "Of all that was lost"]]
    table += [
        [name, f"{row['turns']:,}", FINE_POINTS.words(losses[name]), f"{row['share']:.0%}"]
        for name, row in rows.items()
    ]
    return Section(
        heading,
        (),
        table,
        [Plot("points lost for each turn", FINE_POINTS, list(losses.items()), usual)] if rows else [],
    )


def _by(key: str, names: Iterable[str], tallies: dict[Any, Tally]) -> dict[str, dict[str, Any]]:
    seen = {name: tallies[key, name] for name in names if (key, name) in tallies}
    return {name: _figures(one) | {"share": one.total / (tallies["all"].total or 1)} for name, one in seen.items()}


def _costliest(mistakes: list[_Mistake], judge: _Judge) -> list[Exhibit]:
    confirmed = []
    for _, title, rules, state, best, played, history in mistakes:
        games = Games.of(rules, np.frombuffer(bytearray(state), GAME))
        if found := contrast(games, best, played, judge.levels(rules)[-1], history):
            confirmed.append((found.gap.value, Exhibit(title, games, found, ("Best", "Played"))))
    return [exhibit for _, exhibit in heapq.nlargest(_SHOWN, confirmed, key=lambda pair: pair[0])]


def review(
    records: Source | Iterable[Source],
    player: str | None = None,
    seed: int = 0,
    *,
    budget: int = BUDGET,
    threads: int | None = 1,
    progress: bool = False,
) -> ReviewResult:
    """Add up what one player's turns lost against the best, by what that player could see.

    Args:
        records: up to 100,000 files of records, folders of them, or `Record`s, under any rules. A saved table is one.
        player: a name in the records' `agents`. It may be left out if all seats have the same.
        seed: fixes the result.
        budget: the search's rollouts for each position, up to 16,384.
        threads: how many cores to use, None for up to 8. It never changes the result.
        progress: show a bar on standard error.
    """
    seed, workers, budget = typed.seed(seed), worker_count(threads), typed.whole(budget, "budget", 1, MAX_BUDGET)
    gathered = Gathered(one_or_more(records, "records", MAX_FILES), player)
    judge, found = _Judge(Config(rollouts=budget, thorough=True, seed=seed)), _Findings()
    with games_bar(gathered.games, progress) as bar:
        for of_game in _in_threads(judge.game, gathered, workers, judge.stopped.set):
            found.add(of_game)
            bar.update()
    if not found.choices:
        raise InputError(f"{show(gathered.player)} never had a choice in these games. Play on, or give more records")
    tallies, exhibits = found.tallies, _costliest(found.mistakes, judge)
    levels = {LEVELS[number - 1]: _figures(tallies["level", number]) for number in _NUMBERS}
    loss = tallies["all"].mean(_PLAUSIBLE_LOSS)
    level, level_low, level_high = _levels_like(loss, [row["loss_per_turn"] for row in levels.values()])
    return ReviewResult(
        player=gathered.player,
        seed=seed,
        budget=budget,
        games=gathered.games,
        left_out=dict(+gathered.left_out),
        choices=found.choices,
        forgotten_draws=found.forgotten_draws,
        **_figures(tallies["all"]),
        level=level,
        level_low=level_low,
        level_high=level_high,
        by_card=_by("card", CARDS, tallies),
        by_kind=_by("kind", _KIND_NAMES.values(), tallies),
        levels=levels,
        costliest=[exhibit.as_json() for exhibit in exhibits],
        _exhibits=exhibits,
    )
