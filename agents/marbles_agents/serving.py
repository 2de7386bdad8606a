"""Answering the protocol's requests with any agent, for `marbles serve`."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from marbles_envs import InputError, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.events import read_history
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.rules import PRESETS, RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show

from .advice import without_hidden_hands
from .agent import Agent, ValuedAgent
from .levels.fallible import Fallible
from .search.searcher import SearchAgent
from .spec import load
from .value.agent import Master

_KEPT = 32  # sets of rules whose agents stay loaded
_DIGITS = 4  # of a chance


class Server:
    """One agent, under whatever rules a request has. Without `reads_files`, a request cannot name a rules file."""

    def __init__(self, spelling: str, seed: int = 0, reads_files: bool = True) -> None:
        self._seed = typed.seed(seed)
        self._reads_files = reads_files
        self._agent_for = functools.lru_cache(_KEPT)(lambda rules: load(spelling, rules, self._seed))

    def prepare(self, rules: RulesLike | None = None) -> None:
        """Load the agent for these rules, or else for the first preset that it fits."""
        errors = []
        for one in [rules] if rules else PRESETS:
            try:
                self._agent_for(load_rules(one))
            except InputError as error:
                errors.append(error)
            else:
                return
        raise errors[0]

    def answer(self, request: object) -> dict[str, Any]:
        """The agent's whole turn. A bad request raises InputError."""
        if not isinstance(request, Mapping) or request.get("position") is None:
            raise InputError(f'a request is an object with "position", got {show(request)}')
        for key in ("moves", "history"):
            if not isinstance(request.get(key), list | None):
                raise InputError(f'"{key}" must be a list, or be left out, got {show(request[key])}')
        with blame("position"):
            games = self._read(request["position"])
        turns = whole_turns(games)
        agent = self._agent_for(games.rules)
        player = self._told(agent, games, request.get("history") or []) if agent.has_state else agent
        actions, observations = _play_turn(player, games)
        row = turns.row_of(actions)
        turn = turns[row].as_json()
        move = row if request.get("moves") is None else _place_among(request["moves"], turn, row)
        return {"move": move, **turn, "actions": actions} | _win_chance(agent, observations, actions[-1])

    def _read(self, position: Any) -> Games:
        if not self._reads_files and isinstance(position, Mapping):
            for key, value in position.items():
                if typed.plain(key) == "rules" and isinstance(value, str):
                    with blame("rules (over HTTP, a preset or an object of options)"):
                        typed.word(value, "preset", PRESETS)
        games = read_position(position, seed=self._seed)
        if games.over[0]:
            raise InputError("the game is over")
        hands = position.get("hands")
        if hands is None or sum(isinstance(hand, list) for hand in hands) > 1:
            games = read_position(without_hidden_hands(position, games), seed=self._seed)
        return games

    def _told(self, agent: Agent, games: Games, history: list[Any]) -> Any:
        """A new object for each request, which is told the game so far."""
        with blame("history"):
            events = read_history(games.rules, history)
        player: Any = agent.spawn(self._seed)
        player.begin(int(games.to_move[0]))
        for event in events:
            player.observe(event)
        return player


def _play_turn(player: Agent, games: Games) -> tuple[list[int], Array]:
    """The actions of the mover's turn, and the observation before the last. A forced one is taken without asking."""
    turn = games.state["turn"][0]
    actions = []
    while True:
        observations, masks = games.observe()
        forced = games.legal["count"][0] == 1
        actions.append(int(masks.argmax() if forced else player.act_batch(observations, masks)[0]))
        games.step(actions[-1:])
        if games.state["turn"][0] != turn:
            return actions, observations


def _place_among(moves: list[Any], turn: dict[str, Any], usual: int) -> int:
    """Where a request has this turn, though it may list the turns, and each seat's marbles, in another order."""
    if moves[usual : usual + 1] == [turn]:
        return usual
    wanted = _outcome(turn)
    for place, move in enumerate(moves):
        if isinstance(move, dict) and _outcome(turn | {"card": None, "marbles": None} | move) == wanted:
            return place
    way_out = "List every turn as marbles moves --json does, or leave the key out"
    raise InputError(f'"moves" lacks the turn that was chosen ({turn["text"]}). {way_out}')


def _outcome(move: dict[str, Any]) -> tuple[Any, ...]:
    marbles = move["marbles"] if isinstance(move["marbles"], list) else []
    holes = [sorted(map(str, own)) if isinstance(own, list) else None for own in marbles]
    return move["kind"], str(move["card"]), holes, move.get("fresh")


def _win_chance(agent: Agent, observations: Array, action: int) -> dict[str, float]:
    """A master judges the very move that was chosen, and a policy the position that it was chosen in."""
    judge = agent.agent if isinstance(agent, SearchAgent) else agent
    judge = judge.master if isinstance(judge, Fallible) else judge
    if isinstance(judge, Master):
        chance = 1 / (1 + np.exp(-float(judge.log_odds(observations)[0, action])))
    elif isinstance(judge, ValuedAgent):
        chance = judge.win_chances(observations)[0][0]
    else:
        return {}
    return {"win_chance": round(float(chance), _DIGITS)}
