"""Many games as two arrays, and every operation on them. Each environment, agent and screen is built on this."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .engine import kernels
from .engine.notes import NOTE, recall
from .engine.structs import GAME, NONE, Array, moves_struct
from .engine.tables import tables_for
from .layout import Layout, layout_for
from .rules import Rules
from .util.errors import InputError, show
from .util.locks import Lock, Locked

NO_GAMES = np.zeros(0, GAME)
_NO_RINGS = np.zeros((0, 0), NOTE)
_NO_MASKS = np.zeros((0, 0), np.int8)


class Shown(NamedTuple):
    """Where `kernels.advance` writes what a step shows, with a row for each game."""

    observations: Array
    masks: Array
    movers: Array
    terminated: Array
    truncated: Array
    rewards: Array

    @classmethod
    def new(cls, layout: Layout, games: int) -> "Shown":
        # One allocation for the large ones, so that the C library recycles it and no page is faulted in afresh.
        split = games * layout.observation_size * 4
        block = np.empty(split + games * layout.actions, np.int8)
        return cls(
            np.ndarray((games, layout.observation_size), np.float32, block),
            np.ndarray((games, layout.actions), np.int8, block, split),
            np.zeros(games, np.int64),
            np.zeros(games, bool),
            np.zeros(games, bool),
            np.zeros((games, layout.rules.players), np.float32),
        )


def game_seeds(seed: int, count: int, *stream: int) -> Array:
    """`count` seeds for games. Each `stream` key gives unrelated ones, and a larger count only adds to the end."""
    return np.random.SeedSequence(seed, spawn_key=stream).generate_state(count, np.uint64)


def short_seeds(seed: int, count: int, *stream: int) -> Array:
    """`game_seeds` below 2**53, for any that is shown or stored: JSON's readers round a larger number."""
    return game_seeds(seed, count, *stream) >> np.uint64(11)


def next_seed(seed: int) -> int:
    """The seed of the game that a reset without one deals next."""
    return int(game_seeds(seed, 1)[0])


def take_structs(structs: Array, index: Any) -> Array:
    """`structs[index]` for an array of indices, as one copy per struct where numpy would copy field by field."""
    taken = np.ascontiguousarray(structs.view(f"V{structs.itemsize}")[index])
    return np.ndarray(taken.shape, structs.dtype, taken)  # a second view would be checked field by field


@dataclass
class Games(Locked):
    """Games under one set of rules. A finished game stays finished, and has no legal move.

    Wherever a method takes `index`, an array of distinct game numbers, None means every game. Threads take turns in the
    methods; to read or write the arrays while another thread may be playing, hold `lock`.
    """

    rules: Rules
    state: Array  # GAME[games]
    legal: Array  # a `moves_struct` for each game, kept in step with `state`

    def __post_init__(self) -> None:
        self.lock = Lock()
        self.tables = tables_for(self.rules)
        self.layout: Layout = layout_for(self.rules)
        self.lists = self.legal.view(np.uint8).reshape(len(self.legal), self.legal.itemsize)  # as kernels take it
        self.everyone = np.arange(len(self.state))
        self._unshown = _unshown(self.layout)
        self.rings = _NO_RINGS  # NOTE[games, turns + 1] after `keep_history`

    def __len__(self) -> int:
        return len(self.state)

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:
            return _restore, (self.rules, self.state.tobytes(), self.rings.copy())

    @classmethod
    def of(cls, rules: Rules, state: Array) -> "Games":
        """Games from GAME structs, which must be sound: kernels check no bounds."""
        games = cls(rules, state, _no_moves(rules, len(state)))
        games.refresh()
        return games

    @classmethod
    def new(cls, rules: Rules, seeds: Any, draws_by_hand: Any = ()) -> "Games":
        """One fresh game per seed. Without rounds, the seats in `draws_by_hand` draw only through `draw`."""
        games = cls(rules, np.zeros(len(seeds), GAME), _no_moves(rules, len(seeds)))
        games.state["draws_by_hand"][:, list(draws_by_hand)] = 1
        games.start(seeds)
        return games

    @classmethod
    def guessed(cls, rules: Rules, observations: Array, seeds: Any) -> "Games":
        """For each observation a game that fits it, with the observer in seat 0 and hidden cards drawn by seed."""
        observations = checked_observations(rules, observations)
        state = np.zeros(len(observations), GAME)
        kernels.seed_games(state, np.arange(len(state)), _seed_array(seeds, len(state)))
        refuse_row(rules, kernels.guess_games(tables_for(rules), observations, state))
        return cls.of(rules, state)

    def keep_history(self, turns: int) -> None:
        """From now on, note each game's latest `turns` turns. To store them, take `rings.view(np.uint8)`."""
        with self.lock:
            self.rings = np.zeros((len(self), turns + 1), NOTE) if turns else _NO_RINGS

    def history(self, index: Any = None, seats: Any = NONE) -> Array:
        """uint8[games, turns, fields] for `seats`, by default each game's mover."""
        rows = self._rows(index)
        with self.lock:
            if not len(self.rings):
                raise InputError("no history is kept. Pass history=K")
            notes = np.empty((len(rows), self.rings.shape[1] - 1), NOTE)
            recall(self.tables, self.state, self.rings, rows, self._seats(seats, len(rows)), notes)
        return notes.view(np.uint8).reshape(*notes.shape, NOTE.itemsize)

    def _forget(self, rows: Array) -> None:
        if len(self.rings):
            self.rings.view(np.uint8)[rows] = 0

    def _seats(self, seats: Any, count: int) -> Array:
        seat_of = np.empty(count, np.int64)
        seat_of[:] = seats
        if seats is not NONE and count and not NONE <= seat_of.min() <= seat_of.max() < self.rules.players:
            raise InputError(f"seats go from 0 to {self.rules.players - 1}")
        return seat_of

    def _rows(self, index: Any) -> Array:
        return self.everyone if index is None else self.everyone[np.array(index, ndmin=1)]

    def start(self, seeds: Any, index: Any = None) -> None:
        """Deal anew."""
        rows = self._rows(index)
        with self.lock:
            self.state["seed"][rows] = _seed_array(seeds, len(rows))
            self._forget(rows)
            self.advance(rows, np.full(len(rows), kernels.DEAL))

    def put(self, state: Array, index: Any = None) -> None:
        """Replace some games with these GAME structs."""
        rows = self._rows(index)
        with self.lock:
            self.state[rows] = state
            self._forget(rows)
            self.refresh(rows)

    def refresh(self, index: Any = None) -> None:
        """List the legal moves again, after `state` was written to."""
        rows = self._rows(index)
        with self.lock:
            self.advance(rows, np.full(len(rows), kernels.STAY))

    def advance(self, rows: Array, choices: Array, skip_forced: bool = False, ended: Array = NO_GAMES) -> None:
        """Make the moves that `find` gave, without letting go of `lock` in between. Nothing is checked."""
        mode = kernels.SKIP_FORCED if skip_forced else kernels.ONE_MOVE
        kernels.advance(self.tables, self.state, self.lists, rows, choices, ended, self.rings, mode, *self._unshown)

    def take(self, index: Any) -> "Games":
        """A copy of some games. The same one may be taken many times."""
        with self.lock:
            state = take_structs(self.state, self._rows(index))
        return Games.of(self.rules, state)

    @property
    def to_move(self) -> Array:
        return self.state["to_move"]

    @property
    def over(self) -> Array:
        return self.state["over"] != 0

    @property
    def winner(self) -> Array:
        """The winning team; -1 while the game goes on, or if it was cut off."""
        return self.state["winner"]

    def moves(self, game: int) -> Array:
        """One game's legal moves, as MOVE structs."""
        with self.lock:
            return self.legal["items"][game, : self.legal["count"][game]].copy()

    def find(self, actions: Any, rows: Array) -> Array:
        """Where each action stands among its game's legal moves. Raises ValueError if one is illegal.

        The answer holds only for as long as the caller holds `lock`.
        """
        numbers = np.asarray(actions)
        if numbers.shape != rows.shape or (numbers.dtype.kind not in "iu" and len(rows)):
            raise InputError(f"expected {len(rows)} whole numbers as actions, got {numbers.dtype} {numbers.shape}")
        found = np.empty(len(rows), np.int64)
        with self.lock:
            # astype copies, so a caller who writes to `actions` meanwhile cannot reach the kernel.
            bad = kernels.find_moves(self.lists, rows, numbers.astype(np.int64), found)
            if bad != NONE:
                raise self.illegal(numbers[bad].item(), rows[bad])
        return found

    def illegal(self, action: object, game: int) -> InputError:
        where = f" in game {game}" if len(self) > 1 else ""
        legal = sorted(self.moves(game)["action"].tolist())
        why = f"The mask allows {', '.join(map(str, legal))}" if legal else "The game is over"
        return InputError(f"action {show(action)} is illegal for player_{self.to_move[game]}{where}. {why}")

    def step(self, actions: Any, index: Any = None, skip_forced: bool = False, ended: Array = NO_GAMES) -> None:
        """Take one action in each game, or if any is illegal raise ValueError and change nothing.

        With `skip_forced`, each game then plays on for as long as it has just one legal move.
        With GAME[games] `ended`, a game that ends is copied to its place there, and starts anew.
        """
        rows = self._rows(index)
        with self.lock:
            self.advance(rows, self.find(actions, rows), skip_forced, ended)

    def draw(self, game: int) -> None:
        """Draw the card of a mover who draws by hand."""
        with self.lock:
            if not self.state["undrawn"][game] or self.state["over"][game]:
                raise InputError("there is no card to draw now")
            kernels.draw_card(self.tables, self.state, int(self.everyone[game]))
            self.refresh(game)

    def observe(self, index: Any = None, seats: Any = NONE) -> tuple[Array, Array]:
        """(float32[games, observation], int8[games, actions]) for `seats`, by default each game's mover."""
        rows = self._rows(index)
        seat_of = self._seats(seats, len(rows))
        views = np.empty((len(rows), self.layout.observation_size), np.float32)
        masks = np.empty((len(rows), self.layout.actions), np.int8)
        with self.lock:
            kernels.observe(self.tables, self.state, self.lists, rows, seat_of, views, masks)
        return views, masks

    def all_hands_state(self, index: Any = None) -> Array:
        """float32[games, state]: the mover's observation, then every hand, then the mover's seat. For critics."""
        rows = self._rows(index)
        states = np.empty((len(rows), self.layout.state_size), np.float32)
        with self.lock:
            kernels.observe(self.tables, self.state, self.lists, rows, np.full(len(rows), NONE), states, _NO_MASKS)
        return states


def _no_moves(rules: Rules, games: int) -> Array:
    return np.zeros(games, _list_struct(rules))


@functools.lru_cache(maxsize=256)
def _list_struct(rules: Rules) -> np.dtype[Any]:
    return moves_struct(int(tables_for(rules)["most_moves"][0]))


@functools.lru_cache(maxsize=256)
def _unshown(layout: Layout) -> Shown:
    return Shown.new(layout, 0)


def _restore(rules: Rules, state: bytes, rings: Array) -> Games:
    games = Games.of(rules, np.frombuffer(bytearray(state), GAME))
    games.rings = np.require(rings, NOTE, ("C", "A", "W"))
    return games


def _seed_array(seeds: Any, count: int) -> Array:
    array = np.array(seeds, np.uint64)
    if array.shape != (count,):
        raise InputError(f"expected {count} seeds, got an array of shape {array.shape}")
    return array


def checked_observations(rules: Rules, observations: Any) -> Array:
    """`observations` as the float32[rows, observation] that kernels take."""
    array = np.ascontiguousarray(observations, np.float32)
    size = layout_for(rules).observation_size
    if array.ndim != 2 or array.shape[1] != size:
        raise InputError(f"under {rules} an observation has {size} values, and this one has shape {array.shape[1:]}")
    return array if array.flags.carray else array.copy()  # kernels take it aligned and writable


def refuse_row(rules: Rules, row: int) -> None:
    """Raise if a kernel that decodes observations reported a row."""
    if row != NONE:
        raise InputError(f"observation {row} does not come from a game of {rules}")
