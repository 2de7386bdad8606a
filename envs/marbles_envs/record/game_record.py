"""Game records: a game's rules, seed, players and every turn. A .json file holds one, and a .jsonl file many."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.structs import BOARD, MOVE, NONE, Array
from ..games import Games
from ..layout import ENCODING_VERSION
from ..position import KEYS as POSITION_KEYS
from ..position import read_position, write_position
from ..position.holes import marble_names
from ..position.turns import Part, Turn
from ..rules import MAX_TURNS, PRESETS, Rules, RulesLike, load_rules
from ..rules.cards import CARDS, read_card
from ..util import typed
from ..util.errors import InputError, blame, show
from ..util.files import atomic_file, read_json, read_json_lines, write_atomically

FORMAT_VERSION = 1
MAX_CHARACTERS = 20_000_000  # of one record: about 100,000 turns
MAX_NAME = 5_000
_REQUIRED = ("format_version", "rules", "seed", "agents", "turns")
_KEYS = (*_REQUIRED, "encoding_version", "position", "draws_by_hand", "result", "turn_in_progress")
_MOST_ACTIONS = 7


@dataclass(frozen=True, eq=False)
class PlayedTurn(Turn):
    """A turn as it was played. `drew` is None unless the player had a card to draw by hand."""

    drew: bool | None = None

    @property
    def seat(self) -> int:
        return self.parts[0].seat


class Record:
    """A game and how it came about. Play on through `draw` and `step`; `games` is the game now, and is only to be read.

    `agents` names each seat's player. With a `position` the game starts there, and `seed` deals what comes later.
    In jokers, the seats in `draws_by_hand` draw only through `draw`.
    """

    def __init__(
        self,
        rules: RulesLike,
        seed: int,
        agents: Sequence[str],
        position: Any = None,
        draws_by_hand: Sequence[int] = (),
    ) -> None:
        self.rules = load_rules(rules)
        self.seed = typed.whole(seed, "seed", 0, typed.MAX_SEED)
        self.agents = _names(self.rules, agents)
        seats = typed.listed(draws_by_hand, "draws_by_hand", self.rules.players)
        self.draws_by_hand = sorted({typed.whole(s, "each of draws_by_hand", 0, self.rules.players - 1) for s in seats})
        with blame("position"):
            self.position = None if position is None else write_position(read_position(position, self.rules, self.seed))
        self.games = self.start()
        self.turns: list[PlayedTurn] = []
        self.parts: list[Part] = []  # of a 7 in progress
        self.drew: bool | None = None  # in the turn in progress

    def __repr__(self) -> str:
        return f"<Record of {self.rules}, seed {self.seed}, {len(self.turns)} turns>"

    def start(self) -> Games:
        """A new copy of the game as it began."""
        if self.position is None:
            return Games.new(self.rules, [self.seed], self.draws_by_hand)
        games = read_position(self.position, self.rules, self.seed)
        games.state["draws_by_hand"][:, self.draws_by_hand] = 1
        return games

    @property
    def over(self) -> bool:
        return bool(self.games.over[0])

    @property
    def winner(self) -> int | None:
        """The winning team; None while the game goes on, or if it was cut off."""
        return None if self.games.winner[0] == NONE else int(self.games.winner[0])

    def draw(self) -> None:
        """Draw the card of a mover who draws by hand."""
        self.games.draw(0)
        self.drew = True

    def step(self, action: int) -> PlayedTurn | None:
        """Take an action, and return the turn if that ended it. An illegal one raises and changes nothing."""
        games, actions = self.games, np.array([typed.whole(action, "action", 0, self.games.layout.actions - 1)])
        move = _copied(games.legal["items"][0, games.find(actions, games.everyone)[0]], MOVE)
        seat, before = int(games.to_move[0]), _copied(games.state["board"], BOARD)
        if games.state["undrawn"][0]:
            self.drew = False
        games.step(actions)
        after = _copied(games.state["board"], BOARD)
        self.parts.append(Part(self.rules, seat, move, before, after))
        if after["steps_left"]:
            return None
        self.turns.append(PlayedTurn(tuple(self.parts), self.drew))
        self.parts, self.drew = [], None
        return self.turns[-1]

    def play(self, actions: Iterable[int], drew: bool | None = None) -> None:
        """Draw if `drew`, then take each action in order."""
        if drew:
            self.draw()
        for action in actions:
            self.step(action)

    def until(self, turns: int) -> "Record":
        """A new record of the first `turns` turns, to take a move back or to play on in another way."""
        record = Record(self.rules, self.seed, self.agents, self.position, self.draws_by_hand)
        for turn in self.turns[: typed.whole(turns, "turns", 0, len(self.turns))]:
            record.play(turn.actions, turn.drew)
        return record

    def replay(self) -> Iterator[tuple[Games, PlayedTurn]]:
        """Each turn, with a copy of the game just before its card was played, and so after any draw."""
        for games, turn, part in self._decisions():
            if part is turn.parts[0]:
                yield games.take(0), turn

    def _decisions(self) -> Iterator[tuple[Games, PlayedTurn, Part]]:
        games = self.start()
        for turn in self.turns:
            if turn.drew:
                games.draw(0)
            for part in turn.parts:
                yield games, turn, part
                games.step([part.action])

    def arrays(self) -> dict[str, Array]:
        """One row for each action of a whole turn. See `record_arrays`."""
        layout, parts = self.games.layout, [part for turn in self.turns for part in turn.parts]
        observations = np.empty((len(parts), layout.observation_size), np.float32)
        masks = np.empty((len(parts), layout.actions), np.int8)
        for row, (games, _, _) in enumerate(self._decisions()):
            observations[row : row + 1], masks[row : row + 1] = games.observe()
        seats, teams = np.array([part.seat for part in parts], np.int64), self.rules.teams
        decided = np.full(len(parts), self.winner is not None)
        rewards = np.where(seats % teams == self.games.winner[0], 1, -1 / (teams - 1))
        return {
            "observations": observations,
            "masks": masks,
            "actions": np.array([part.action for part in parts], np.int64),
            "seats": seats,
            "outcomes": np.where(decided, rewards, 0).astype(np.float32),
            "decided": decided,
        }

    def result(self) -> dict[str, Any]:
        """How the game stands: `status` is "won", "cut off" or "unfinished"."""
        status = "won" if self.winner is not None else "cut off" if self.over else "unfinished"
        marbles = marble_names(self.rules, self.games.state["board"][0])
        return {"status": status, "winner": self.winner, "turns": len(self.turns), "marbles": marbles}

    def as_json(self) -> dict[str, Any]:
        """The record as plain JSON types."""
        data: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "encoding_version": ENCODING_VERSION,
            "rules": self.rules.options(),
            "seed": self.seed,
            "agents": list(self.agents),
        }
        if self.position is not None:
            data["position"] = self.position | {"rules": self.rules.options()}
        if self.draws_by_hand:
            data["draws_by_hand"] = list(self.draws_by_hand)
        data |= {"result": self.result(), "turns": [_turn_as_json(turn) for turn in self.turns]}
        if self.parts or self.drew:
            data["turn_in_progress"] = {"drew": self.drew, "actions": [part.action for part in self.parts]}
        return data

    @classmethod
    def from_json(cls, data: object) -> "Record":
        """Replay what `as_json` gave, and check it at every turn."""
        if not (isinstance(data, dict) and "turns" in (str(key).strip().lower() for key in data)):
            raise InputError(f"this is not a game record, which is an object with {', '.join(map(show, _REQUIRED))}")
        typed.format_version(
            data.get("format_version", FORMAT_VERSION), FORMAT_VERSION
        )  # before any key of a later one
        given = _given(data, _KEYS, _REQUIRED)
        typed.format_version(given["format_version"], FORMAT_VERSION)
        typed.version(given.get("encoding_version", 1), "encoding_version", ENCODING_VERSION)
        rules, position = _rules_within(given["rules"]), given.get("position")
        if position is not None:
            with blame("position"):
                position = _given(position, POSITION_KEYS, ())
                position["rules"] = _rules_within(position.get("rules", rules.options()))
        record = cls(rules, given["seed"], given["agents"], position, given.get("draws_by_hand", ()))
        for number, turn in enumerate(typed.listed(given["turns"], "turns", MAX_TURNS), start=1):
            with blame(f"turn {number}"):
                _replay_turn(record, turn)
        if "turn_in_progress" in given:
            with blame("turn_in_progress"):
                if _replay_actions(record, _given(given["turn_in_progress"], ("drew", "actions"), ("actions",))):
                    raise InputError('it is a whole turn, and belongs in "turns"')
        with blame("result"):
            _check_result(record, given.get("result", {}))
        return record

    def text(self) -> str:
        """The record as a .json file holds it, with a line for each turn."""
        data = self.as_json()
        turns = ",".join(f"\n  {json.dumps(turn)}" for turn in data["turns"])
        values = {key: f"[{turns}\n ]" if key == "turns" else json.dumps(value) for key, value in data.items()}
        return "{\n" + ",\n".join(f' "{key}": {value}' for key, value in values.items()) + "\n}\n"

    def line(self) -> str:
        """The record as a line of a .jsonl file."""
        return json.dumps(self.as_json()) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file of this one game, atomically."""
        write_atomically(path, self.line() if holds_many(path) else self.text())


def _copied(record: Any, kind: np.dtype[Any]) -> Any:
    return np.frombuffer(bytearray(record.tobytes()), kind)[0]


def _names(rules: Rules, agents: object) -> list[str]:
    names = typed.listed(agents, "agents", rules.players)
    if len(names) != rules.players or not all(isinstance(name, str) and len(name) <= MAX_NAME for name in names):
        raise InputError(f"agents must be {rules.players} names of at most {MAX_NAME:,} characters, got {show(agents)}")
    return names


def _turn_as_json(turn: PlayedTurn) -> dict[str, Any]:
    drew = {} if turn.drew is None else {"drew": turn.drew}
    return {"seat": turn.seat, **drew, "card": turn.card, "actions": turn.actions, "text": turn.words()}


def _given(data: object, keys: Sequence[str], required: Sequence[str]) -> dict[str, Any]:
    given = {key: value for key, value in typed.keyed(data, "key", keys).items() if value is not None}
    for key in required:
        if key not in given:
            raise InputError(f'"{key}" is missing')
    return given


def _rules_within(value: Any) -> Rules:
    """A record stands alone, so it never sends its reader to another file."""
    with blame("rules"):
        return load_rules(value if isinstance(value, dict) else typed.word(value, "preset", PRESETS))


def _replay_actions(record: Record, given: dict[str, Any]) -> PlayedTurn | None:
    if typed.flag(given.get("drew", False), "drew"):
        record.draw()
    turn = None
    for action in typed.listed(given["actions"], "actions", _MOST_ACTIONS):
        if turn is not None:
            raise InputError(f"the turn is over before action {show(action)}")
        turn = record.step(action)
    return turn


def _replay_turn(record: Record, data: object) -> None:
    given = _given(data, ("seat", "drew", "card", "actions", "text"), ("seat", "actions"))
    if record.over:
        raise InputError("the game is already over")
    seat, mover = typed.whole(given["seat"], "seat", 0, record.rules.players - 1), record.games.to_move[0]
    if seat != mover:
        raise InputError(f"it is played by seat {seat}, and seat {mover} is to move")
    turn = _replay_actions(record, given)
    if turn is None:
        raise InputError("its actions do not finish the turn")
    if "card" in given and CARDS[read_card(given["card"])] != turn.card:
        raise InputError(f"its card is {show(given['card'])}, and its actions are {show(turn.words())}")


def _check_result(record: Record, data: object) -> None:
    def plain(value: object) -> str:
        return json.dumps(value).replace('"', "").replace(".0", "").replace(" ", "").lower()

    replayed = record.result()
    for key, value in typed.keyed(data, "key", replayed).items():
        if plain(value) != plain(replayed[key]):
            raise InputError(f'"{key}" is {show(value)}, and replaying the turns gives {show(replayed[key])}')


def holds_many(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".jsonl", ".ndjson")


def _entries(path: str | os.PathLike[str]) -> Iterator[tuple[object, Any]]:
    """Each record's JSON, with where it was found."""
    if holds_many(path):
        yield from ((f"{path}: line {line}", data) for line, data in read_json_lines(path, MAX_CHARACTERS))
    else:
        yield path, read_json(path, MAX_CHARACTERS)


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Stream the game in a .json file, or each game in a .jsonl file."""
    for where, data in _entries(path):
        with blame(where):
            record = Record.from_json(data)
        yield record


def read_record(path: str | os.PathLike[str], game: int = 1) -> Record:
    """One game of a file, counting from 1. The games before it are not replayed."""
    game, count = typed.whole(game, "game", 1, 10**9), 0
    for count, (where, data) in enumerate(_entries(path), start=1):
        if count == game:
            with blame(where):
                return Record.from_json(data)
    raise InputError(f"{path}: there is no game {game:,}, as the file holds {count:,}")


@contextmanager
def record_file(path: str | os.PathLike[str]) -> Iterator[Callable[[str], object]]:
    """A function that takes each `Record.line()`. The .jsonl file appears whole at the end, or not at all."""
    target = Path(path)
    if not holds_many(target):
        raise InputError(f"{target}: a file of many games must end in .jsonl")
    if target.is_dir():
        raise InputError(f"{target}: this is a folder")
    with atomic_file(target) as file:
        yield lambda line: file.write(line.encode())


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write a .jsonl file, atomically."""
    with record_file(path) as write:
        for record in records:
            write(record.line())


def record_arrays(records: str | os.PathLike[str] | Iterable[Record]) -> dict[str, Array]:
    """A file or some records under the same rules, as arrays with one row for each action.

    observations: float32[rows, observation], and masks: int8[rows, actions], as the mover saw them.
    actions, seats: int64[rows]. games: int64[rows], which record a row is from, counting from 0.
    outcomes: float32[rows], the mover's reward at the end. decided: bool[rows], false where nobody won.
    """
    pieces, rules = [], None
    for game, record in enumerate(read_records(records) if isinstance(records, str | os.PathLike) else records):
        if rules not in (None, record.rules):
            raise InputError(f"game {game + 1} is {record.rules} and those before it are {rules}. Load them apart")
        rules, arrays = record.rules, record.arrays()
        pieces.append(arrays | {"games": np.full(len(arrays["actions"]), game)})
    if not pieces:
        raise InputError("there are no games to load")
    return {key: np.concatenate([piece[key] for piece in pieces]) for key in pieces[0]}
