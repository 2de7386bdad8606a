"""Answering the protocol's requests with any agent, for `marbles serve`."""

import functools
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from marbles_envs import InputError, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games
from marbles_envs.position.turns import whole_turns
from marbles_envs.rules import PRESETS, RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.view import read_view

from .agent import Player
from .spec import parse_agent

_KEPT = 8  # sets of rules whose agents stay loaded
_DIGITS = 4  # of a chance


class Server:
    """One agent, under whatever rules a request has. Without `reads_files`, a request cannot name a rules file."""

    def __init__(self, spelling: str, seed: int = 0, reads_files: bool = True) -> None:
        self._seed = typed.seed(seed)
        self._reads_files = reads_files
        self._agent_for = functools.lru_cache(_KEPT)(functools.partial(parse_agent(spelling).load, seed=self._seed))

    def prepare(self, rules: RulesLike | None = None) -> None:
        """Load the agent for these rules, or else for the first preset that it fits."""
        errors = []
        for one in [rules] if rules else PRESETS:
            try:
                with warnings.catch_warnings(record=not rules) as notices:
                    self._agent_for(load_rules(one)).warm_up()
                if notices:  # of rules that nobody has asked for. A request under them loads anew, and is told
                    self._agent_for.cache_clear()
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
            self._refuse_files(request["position"])
        view = read_view(request["position"], request.get("history"), self._seed)
        if view.game.over[0]:
            raise InputError("position: the game is over")
        turns = whole_turns(view.game)
        agent = self._agent_for(view.rules)
        player: Player = agent
        if agent.has_state:
            events = view.events
            player = agent.player(view.seat, self._seed)
            for event in events:
                player.observe(event)
        actions, observations = _play_turn(player, view.games)
        row = turns.row_of(actions)
        turn = turns[row].as_json()
        move = row if request.get("moves") is None else _place_among(request["moves"], turn, row)
        answer = {"move": move, **turn, "actions": actions}
        if evaluator := player.evaluator:
            answer["win_chance"] = round(float(evaluator.action_values(observations)[:, actions[-1]].mean()), _DIGITS)
        return answer | ({"assumed": view.assumed} if view.assumed else {})

    def _refuse_files(self, position: Any) -> None:
        if not self._reads_files and isinstance(position, Mapping):
            for key, value in position.items():
                if typed.plain(key) == "rules" and isinstance(value, str):
                    with blame("rules (over HTTP, a preset or an object of options)"):
                        typed.word(value, "preset", PRESETS)


def _play_turn(player: Player, fillings: Games) -> tuple[list[int], Array]:
    """The actions of the mover's turn, and the observations before the last. A forced one is taken without asking."""
    turn = fillings.state["turn"][0]
    actions = []
    while True:
        observations, masks = fillings.observe()
        forced = fillings.legal["count"][0] == 1
        actions.append(int(masks[0].argmax()) if forced else player.act_in_doubt(observations, masks))
        fillings.step(np.full(len(fillings), actions[-1]))
        if fillings.state["turn"][0] != turn:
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
