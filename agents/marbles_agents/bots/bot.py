"""The agent: it asks its program for a whole turn, and plays that action by action."""

import copy
import itertools
import json
import os
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.position.turns import WholeTurns, whole_turns
from marbles_envs.record.json_form import MOST_ACTIONS
from marbles_envs.util import typed
from marbles_envs.util.errors import show
from marbles_envs.util.locks import Lock

from ..agent import Agent, AgentError
from .program import Program, ProgramError, find_program
from .request import position_of

MOVE_SECONDS = 60.0  # unless the user sets a limit
START_SECONDS = 10.0  # more for the first answer
_PLANNED = 4_096  # later parts of sevens that one object remembers


class _Line:
    """The way to a bot's program, which all its seats share. It starts when it is first asked, also in a copy."""

    def __init__(self, words: Sequence[str], move_seconds: float = MOVE_SECONDS) -> None:
        self.words = words
        self.move_seconds = move_seconds
        self.lock = Lock()
        self._program: Program | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Line, (self.words, self.move_seconds)

    def program(self) -> Program:
        if self._program is None or self._program.owner != os.getpid():
            self._program = Program(self.words)
            self._stop = weakref.finalize(self, self._program.stop)  # also when the bot is dropped, or Python exits
        return self._program

    def hang_up(self) -> Program | None:
        with self.lock:
            program, self._program = self._program, None
            if program:
                self._stop()
            return program


class Bot(Agent):
    """One program plays all its seats and games. Without `begin` it is seat 0 and has no history."""

    def __init__(self, name: str, rules: Rules, words: Sequence[str]) -> None:
        super().__init__(name, rules)
        try:
            self._line = _Line([find_program(words[0]), *words[1:]])
        except ProgramError as error:
            raise InputError(f"agent {show(name)}: {error}") from None
        self.begin(0)

    @property
    def one_by_one(self) -> bool:
        return True

    def close(self) -> None:
        self._line.hang_up()

    def limit_moves(self, seconds: float) -> bool:
        self._line.move_seconds = seconds
        return True

    def spawn(self, seed: int) -> "Bot":
        return copy.copy(self)

    def begin(self, seat: int) -> None:
        self._seat = seat
        self._history: list[Event] = []
        self._plan: dict[bytes, int] = {}  # the rest of a seven, by observation

    def observe(self, event: Event) -> None:
        self._history.append(event)
        self._plan.clear()

    def choose(self, observations: Array, masks: Array) -> Array:
        actions = np.where(masks.any(axis=1), masks.argmax(axis=1), NONE)
        for row in np.flatnonzero(np.count_nonzero(masks, axis=1) > 1).tolist():
            planned = self._plan.pop(observations[row].tobytes(), None)
            try:
                actions[row] = self._begin_turn(observations[row]) if planned is None else planned
            except AgentError as error:
                error.row = row
                raise
            if not masks[row, actions[row]]:
                raise AgentError(f"agent {self.name} is offered every legal turn, so its mask cannot be narrowed", row)
        return actions

    def _begin_turn(self, observation: Array) -> int:
        position = position_of(self.rules, observation, self._seat, self._history)
        games = read_position(position)
        turns = whole_turns(games)
        answer = self._ask({"position": position, "moves": turns.as_json(), "history": self._history})
        actions = _way_to(games, turns, answer)
        if len(self._plan) > _PLANNED:
            self._plan.clear()
        for done, following in itertools.pairwise(actions):
            games.step([done])
            self._plan[games.observe()[0].tobytes()] = following
        return actions[0]

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        with self._line.lock:
            try:
                return _read_answer(self._exchange(request), len(request["moves"]))
            except ProgramError as error:
                program = self._line.hang_up()
                if program is None:
                    raise AgentError(f"agent {self.name} {error}") from None
                words = program.last_words()
                tail = f"Its standard error ends with:\n{words}" if words else "It wrote nothing to standard error."
                position = json.dumps(request["position"])
                raise AgentError(f"agent {self.name} {error}.\nIt was sent the position {position}\n{tail}") from None
            except BaseException:  # its late answer must not be taken for that of the next request
                self._line.hang_up()
                raise

    def _exchange(self, request: dict[str, Any]) -> bytes:
        program = self._line.program()
        limit = self._line.move_seconds
        seconds = limit + (0 if program.answered else START_SECONDS)
        line = program.ask(json.dumps(request).encode() + b"\n", seconds)
        if line is None:
            way_out = "It must end each answer with a new line and flush it. --move-seconds sets the limit"
            raise ProgramError(f"took more than {limit:g} s for a move. {way_out}")
        return line


def _read_answer(line: bytes, count: int) -> dict[str, Any]:
    text = line.decode("utf-8-sig", errors="replace").strip()
    answer = None
    with suppress(ValueError, RecursionError):
        answer = json.loads(text)
    if isinstance(answer, dict) and "move" not in answer and "error" in answer:
        raise ProgramError(f"answered with the error {str(answer['error'])[:500]!r}")
    move = answer.get("move") if isinstance(answer, dict) else None
    if not isinstance(answer, dict) or isinstance(move, bool) or move not in range(count):
        raise ProgramError(f'printed {show(text)}, and the answer is {{"move": N}} with N from 0 to {count - 1}')
    return answer


def _way_to(games: Games, turns: WholeTurns, answer: dict[str, Any]) -> list[int]:
    """The actions of the chosen turn. A seven has many ways to one outcome, and `marbles serve` tells its agent's."""
    row = int(answer["move"])
    listed = turns[row].actions
    with suppress(InputError):
        given = typed.listed(answer.get("actions", listed), "actions", MOST_ACTIONS)
        own = [typed.whole(action, "action", 0, games.layout.actions - 1) for action in given]
        if own != listed and turns.row_of(own) == row:
            return own
    return listed
