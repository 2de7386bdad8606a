"""One game and how it came about, which can be played on, replayed and taken back."""

import functools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine.structs import GAME, NONE, Array
from ..events import Event, Happening, Steps, take_steps
from ..games import Games, take_structs
from ..history import FIELDS, give_past, history_length
from ..position import read_position, write_position
from ..position.turns import Part, Turn
from ..rules import MAX_TURNS, Rules, RulesLike, load_rules
from ..rules.cards import CARDS, read_card
from ..util import typed
from ..util.errors import InputError, blame, show
from ..util.writing import write_atomically
from . import json_form

MAX_NAME = 5_000
_AT_ONCE = 64  # games that are observed together, each with room for a list of moves


@dataclass(frozen=True, eq=False)
class PlayedTurn(Turn):
    """A turn as it was played. `drew` is None unless the player had a card to draw by hand."""

    drew: bool | None
    steps: tuple[Steps, ...] = field(repr=False)  # one for each part

    @property
    def seat(self) -> int:
        return self.parts[0].seat

    @property
    def before(self) -> Games:
        """A copy of the game just before the card was played, and so after any draw."""
        return Games.of(self.parts[0].rules, take_structs(self.steps[0].before, [0]))

    @property
    def after(self) -> Games:
        """A copy of the game as the turn left it."""
        return Games.of(self.parts[0].rules, take_structs(self.steps[-1].after, [0]))

    @functools.cached_property
    def happening(self) -> Happening:
        last, effects = self.steps[-1], [part.effect for part in self.parts]
        return Happening(self.parts[0].rules, int(last.before["turn"][0]), last.notes.tobytes(), effects)


class Record:
    """A game's record: its rules, seed, players and every turn. Play on through `draw` and `step`.

    `turns` are those played so far, and `games` is the game now, which is only to be read.
    `agents` names each seat's player. With a `position` the game starts there, and `seed` deals what comes later.
    Without rounds, the seats in `draws_by_hand` draw only through `draw`.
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
        self._steps: list[Steps] = []  # likewise
        self.drew: bool | None = None  # in the turn in progress
        self.taken_back: list[int] = []  # the number of each turn that was taken back, in the order that it happened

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
        return bool(self.games.state["over"][0])

    @property
    def winner(self) -> int | None:
        """The winning team; None while the game goes on, or if it was cut off."""
        return None if self.games.winner[0] == NONE else int(self.games.winner[0])

    def draw(self) -> None:
        """Draw the card of a mover who draws by hand."""
        with self.games.lock:
            self.games.draw(0)
            self.drew = True

    def step(self, action: int) -> PlayedTurn | None:
        """Take an action, and return the turn if that ended it. An illegal one raises and changes nothing."""
        games = self.games
        actions = np.array([typed.whole(action, "action", 0, games.layout.actions - 1)])
        with games.lock:
            steps = take_steps(games, games.everyone, actions)
            before, after = steps.before[0], steps.after[0]
            if before["undrawn"]:
                self.drew = False
            self.parts.append(Part(self.rules, int(before["to_move"]), steps.moves[0], before["board"], after["board"]))
            self._steps.append(steps)
            if after["turn"] == before["turn"]:
                return None
            self.turns.append(PlayedTurn(tuple(self.parts), self.drew, tuple(self._steps)))
            self.parts, self._steps, self.drew = [], [], None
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
        record.turns = self.turns[: typed.whole(turns, "turns", 0, len(self.turns))]
        if record.turns:
            record.games = record.turns[-1].after
        record.taken_back = list(self.taken_back)
        return record

    def take_back(self, turn: int) -> "Record":
        """A new record that ends just before turn number `turn`, and is marked: its player has seen what came after."""
        number = typed.whole(turn, "turn", 1, len(self.turns))
        record = self.until(number - 1)
        record.taken_back.append(number)
        return record

    def replay(self) -> Iterator[tuple[Games, PlayedTurn]]:
        """Each turn, with a copy of the game just before its card was played, and so after any draw."""
        return ((turn.before, turn) for turn in self.turns)

    def events(self, seat: int, first: int = 0) -> list[Event]:
        """Each whole turn as this seat saw it, leaving out the `first` so many."""
        seat = typed.whole(seat, "seat", 0, self.rules.players - 1)
        return [turn.happening.seen_by(seat) for turn in self.turns[first:]]

    @property
    def deal(self) -> str:
        """The same for all games under these rules that are dealt the same cards."""
        return json.dumps([self.seed, self.position])

    def arrays(self, values: Any = None, history: int = 0) -> dict[str, Array]:
        """One row for each action of a whole turn. See `record_arrays`."""
        history = history_length(history)
        if values is not None:
            _check_judge(values, self.rules)
        parts = [part for turn in self.turns for part in turn.parts]
        recalled = max(history, values.history_turns if values is not None else 0)
        observations, masks, histories = self._views(recalled)
        seats = np.array([part.seat for part in parts], np.int64)
        teams = self.rules.teams
        decided = np.full(len(parts), self.winner is not None)
        rewards = np.where(seats % teams == self.games.winner[0], 1, -1 / (teams - 1))
        arrays = {
            "observations": observations,
            "masks": masks,
            "actions": np.array([part.action for part in parts], np.int64),
            "seats": seats,
            "outcomes": np.where(decided, rewards, 0).astype(np.float32),
            "decided": decided,
        }
        if values is not None:
            judge = values.recalling(histories)
            arrays["values"] = judge.win_chances(observations)[:, 0].astype(np.float32)
            arrays["action_values"] = judge.action_values(observations).astype(np.float32)
        return arrays | ({"history": histories[:, -history:]} if history else {})

    def _views(self, history: int) -> tuple[Array, Array, Array]:
        """The mover's observation, mask and history before each action of a whole turn."""
        layout = self.games.layout
        states = [steps.before.tobytes() for turn in self.turns for steps in turn.steps]
        observations = np.empty((len(states), layout.observation_size), np.float32)
        masks = np.empty((len(states), layout.actions), np.int8)
        histories = np.empty((len(states), history, FIELDS), np.uint8)
        noted = b"".join([bytes(history * FIELDS), *(turn.steps[-1].notes.tobytes() for turn in self.turns)])
        notes = np.frombuffer(noted, np.uint8).reshape(-1, FIELDS)
        turn_of = np.arange(len(self.turns)).repeat([len(turn.steps) for turn in self.turns])
        for first in range(0, len(states), _AT_ONCE):
            rows = slice(first, first + _AT_ONCE)
            games = Games.of(self.rules, np.frombuffer(bytearray().join(states[rows]), GAME))
            observations[rows], masks[rows] = games.observe()
            if history:
                games.keep_history(history)
                give_past(games, games.everyone, notes[turn_of[rows, None] + np.arange(history)])
                histories[rows] = games.history()
        return observations, masks, histories

    def result(self) -> dict[str, Any]:
        """How the game stands: `status` is "won", "cut off" or "unfinished"."""
        return json_form.result_json(self.games, 0, len(self.turns))

    def as_json(self) -> dict[str, Any]:
        """The record as plain JSON types."""
        data = json_form.heading_json(self.rules, self.seed, self.agents)
        if self.position is not None:
            data["position"] = self.position | {"rules": self.rules.options()}
        if self.draws_by_hand:
            data["draws_by_hand"] = list(self.draws_by_hand)
        if self.taken_back:
            data["taken_back"] = list(self.taken_back)
        data["result"] = self.result()
        data["turns"] = [
            json_form.turn_json(turn.seat, turn.card, turn.actions, turn.words(), turn.drew) for turn in self.turns
        ]
        if self.parts or self.drew:
            data["turn_in_progress"] = {"drew": self.drew, "actions": [part.action for part in self.parts]}
        return data

    @classmethod
    def from_json(cls, data: object) -> "Record":
        """Replay what `as_json` gave, and check it at every turn."""
        given = json_form.read_record_keys(data)
        record = cls(given["rules"], given["seed"], given["agents"], given["position"], given.get("draws_by_hand", ()))
        marks = typed.listed(given.get("taken_back", []), "taken_back", MAX_TURNS)
        record.taken_back = [typed.whole(mark, "each of taken_back", 1, MAX_TURNS) for mark in marks]
        for number, turn in enumerate(typed.listed(given["turns"], "turns", MAX_TURNS), start=1):
            with blame(f"turn {number}"):
                record._replay_turn(typed.given_keys(turn, json_form.TURN_KEYS, ("seat", "actions")))
        if "turn_in_progress" in given:
            with blame("turn_in_progress"):
                if record._replay_actions(
                    typed.given_keys(given["turn_in_progress"], ("drew", "actions"), ["actions"])
                ):
                    raise InputError('it is a whole turn, and belongs in "turns"')
        with blame("result"):
            json_form.check_result(given.get("result", {}), record.result())
        return record

    def _replay_turn(self, given: dict[str, Any]) -> None:
        if self.over:
            raise InputError("the game is already over")
        seat = typed.whole(given["seat"], "seat", 0, self.rules.players - 1)
        mover = self.games.to_move[0]
        if seat != mover:
            raise InputError(f"it is played by seat {seat}, and seat {mover} is to move")
        turn = self._replay_actions(given)
        if turn is None:
            raise InputError("its actions do not finish the turn")
        if "card" in given and CARDS[read_card(given["card"])] != turn.card:
            raise InputError(f"its card is {show(given['card'])}, and its actions are {show(turn.words())}")

    def _replay_actions(self, given: dict[str, Any]) -> PlayedTurn | None:
        if typed.flag(given.get("drew", False), "drew"):
            self.draw()
        turn = None
        for action in typed.listed(given["actions"], "actions", json_form.MOST_ACTIONS):
            if turn is not None:
                raise InputError(f"the turn is over before action {show(action)}")
            turn = self.step(action)
        return turn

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
        """Write a .json or .jsonl file of this one game, atomically."""
        write_atomically(path, self.line() if json_form.holds_many(path) else self.text())


def _check_judge(agent: Any, rules: Rules) -> None:
    if not hasattr(agent, "recalling"):
        raise InputError(
            f'values must be a loaded agent, such as marbles_agents.load("master", rules), got {show(agent)}'
        )
    if agent.rules != rules:
        raise InputError(f"{show(agent.name)} was loaded for {agent.rules}, and the game is {rules}. Load it for those")


def _names(rules: Rules, agents: object) -> list[str]:
    names = typed.listed(agents, "agents", rules.players)
    if len(names) != rules.players or not all(isinstance(name, str) and len(name) <= MAX_NAME for name in names):
        raise InputError(f"agents must be {rules.players} names of at most {MAX_NAME:,} characters, got {show(agents)}")
    return names
