"""Answering the protocol's requests with any agent, for `marbles serve`."""

import functools
import json
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.position.turns import WholeTurns
from marbles_envs.rules import PRESETS, RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.view import View, read_view

from .agent import Agent, Evaluator, Player
from .levels.deciding import DIGITS, ONLY_SCORE, Decision, decide_turn
from .levels.ladder import LEVELS, level_on, temperature_of
from .search.searcher import SearchAgent
from .search.turns import compiled_network
from .spec import parse_agent
from .value.agent import Master

MOST_SCORED = 1000  # turns, by a network that does not run in kernels
_KEPT = 8  # sets of rules whose agents stay loaded
_MOST_OBSERVATIONS = 64  # that such a network is asked about for the scores, unless one way needs more


class Server:
    """One agent, under whatever rules a request has. Without `reads_files`, a request cannot name a rules file."""

    def __init__(self, spelling: str, seed: int = 0, reads_files: bool = True) -> None:
        self._seed = typed.seed(seed)
        self._reads_files = reads_files
        self._usual_rules: Rules | None = None
        self._agent_for = functools.lru_cache(_KEPT)(functools.partial(parse_agent(spelling).load, seed=self._seed))
        self._master_for = functools.lru_cache(_KEPT)(parse_agent("master").load)

    def prepare(self, rules: RulesLike | None = None) -> None:
        """Load the agent for these rules, which positions may then leave out, or for the first preset that it fits."""
        self._usual_rules = load_rules(rules) if rules else None
        errors = []
        for one in [self._usual_rules] if self._usual_rules else PRESETS:
            try:
                with warnings.catch_warnings(record=not rules) as notices:
                    self._warm_up(self._agent_for(load_rules(one)))
                if notices:  # of rules that nobody has asked for. A request under them loads anew, and is told
                    self._agent_for.cache_clear()
            except InputError as error:
                errors.append(error)
            else:
                return
        raise errors[0]

    def _warm_up(self, agent: Agent) -> None:
        if temperature_of(agent) is None:
            agent.warm_up()
        else:
            self.answer({"position": write_position(Games.new(agent.rules, [0]))})

    def answer(self, request: object) -> dict[str, Any]:
        """The agent's whole turn. A bad request raises InputError."""
        if not isinstance(request, Mapping):
            raise InputError(f'a request is an object with "position", got {show(request)}')
        if request.get("position") is None:
            raise InputError('the request has no "position". Send {"position": {"to_move": ...}}')
        for key in ("moves", "history"):
            if not isinstance(request.get(key), list | None):
                raise InputError(f'"{key}" must be a list, or be left out, got {show(request[key])}')
        view = read_view(self._with_rules(request["position"]), request.get("history"), self._seed)
        turns = WholeTurns(view.rules, view.state[:1])
        if not turns:
            raise InputError("position: the game is over")
        rows, offered = _offered(turns, request.get("moves"))
        row, actions, scores = self._decide(self._agent(view.rules, request.get("level")), view, turns, offered)
        answer = {"move": rows.index(row), **turns.one_as_json(row), "actions": actions}
        if scores[row] is not None:
            answer["win_chance"] = scores[row]
        if None not in (listed := [scores[one] for one in rows]):
            answer["scores"] = listed
        return answer | {"assumed": view.assumed} if view.assumed else answer

    def _with_rules(self, position: Any) -> Any:
        """Reading a table of options takes longer than a decision, and a game sends the same one every time."""
        if not isinstance(position, Mapping):
            return position
        if self._usual_rules and "rules" not in map(typed.plain, position):
            return {**position, "rules": self._usual_rules}
        for key in () if self._reads_files else position:
            if typed.plain(key) == "rules" and isinstance(position[key], str):
                with blame("position: rules (over HTTP, a preset or an object of options)"):
                    typed.word(position[key], "preset", PRESETS)
        if isinstance(rules := position.get("rules"), dict) or (isinstance(rules, str) and rules in PRESETS):
            with suppress(TypeError, ValueError, RecursionError):  # the reader will say what is wrong
                return {**position, "rules": _rules_in(json.dumps(rules))}
        return position

    def _agent(self, rules: Rules, level: object) -> Agent:
        """A level is made from the agent's own network, if that is a master's."""
        if level is None:
            return self._agent_for(rules)
        number = typed.whole(level, "level", 1, len(LEVELS))
        with suppress(InputError):  # the agent may not play under these rules
            if isinstance(own := self._agent_for(rules).evaluator, Master):
                return level_on(own, number, self._seed)
        return level_on(self._master_for(rules), number, self._seed)

    def _decide(self, agent: Agent, view: View, turns: WholeTurns, offered: Array) -> Decision:
        network, temperature = compiled_network(agent), temperature_of(agent)
        if network and temperature is not None:
            return decide_turn(network, view.state, turns, offered, temperature, self._seed)
        player: Player = agent
        if agent.has_state:
            events = view.events
            player = agent.player(view.seat, self._seed)
            for event in events:
                player.observe(event)
        if type(player) is SearchAgent and not offered.all():  # one that keeps a habit must narrow the masks itself
            actions = turns[player.best_among(view.games, turns, np.flatnonzero(offered))].actions
        else:
            actions = _play_turn(player, view.games.take(None))
        if not offered[turns.row_of(actions)]:
            actions = _play_turn(player, view.games.take(None), turns.actions[offered])
        row, scores = turns.row_of(actions), np.full(len(turns), None)
        if network:
            scores[:] = decide_turn(network, view.state, turns, offered, ONLY_SCORE, 0).scores
        elif evaluator := player.evaluator:
            scored = np.flatnonzero(offered) if offered.sum() <= MOST_SCORED else np.array([row])
            scores[scored] = _scores(evaluator, view.games, turns.actions[scored]).round(DIGITS)
        return Decision(row, actions, scores.tolist())


@functools.lru_cache(maxsize=_KEPT)
def _rules_in(text: str) -> Rules:
    return load_rules(json.loads(text))


def _offered(turns: WholeTurns, moves: list[Any] | None) -> tuple[Sequence[int], Array]:
    """The row of each of a request's moves, and bool[turns]: which rows are among those."""
    if moves is None:
        return range(len(turns)), np.ones(len(turns), bool)
    with blame("moves"):
        if not moves:
            raise InputError("it is empty. List at least one legal turn, or leave the key out")
        rows, offered = turns.rows_of(moves), np.zeros(len(turns), bool)
    offered[rows] = True
    return rows.tolist(), offered


def _play_turn(player: Player, fillings: Games, allowed: Array | None = None) -> list[int]:
    """The actions of the mover's turn: any, or one of int[turns, parts] `allowed`. A forced one is taken unasked."""
    turn = fillings.state["turn"][0]
    actions: list[int] = []
    while fillings.state["turn"][0] == turn:
        observations, masks = fillings.observe()
        if allowed is not None:
            allowed = allowed[(allowed[:, : len(actions)] == actions).all(axis=1)]
            masks[:] = np.isin(np.arange(masks.shape[1]), allowed[:, len(actions)])
        forced = np.count_nonzero(masks[0]) == 1
        actions.append(int(masks[0].argmax()) if forced else player.act_in_doubt(observations, masks))
        fillings.step(np.full(len(fillings), actions[-1]))
    return actions


def _scores(evaluator: Evaluator, fillings: Games, turns: Array) -> Array:
    """float[turns], from int[turns, parts]: the value of each one's last action, as a mean over some fillings."""
    earlier, last = turns.copy(), (np.arange(len(turns)), (turns != NONE).sum(axis=1) - 1)
    earlier[last] = NONE
    beginnings, beginning_of = np.unique(earlier, axis=0, return_inverse=True)
    ways = min(len(fillings), max(_MOST_OBSERVATIONS // len(beginnings), 1))
    games = fillings.take(np.arange(ways).repeat(len(beginnings)))
    for actions in np.tile(beginnings, (ways, 1)).T:
        games.step(actions[actions != NONE], np.flatnonzero(actions != NONE))
    values = evaluator.action_values(games.observe()[0]).reshape(ways, len(beginnings), -1)
    return values[:, beginning_of.ravel(), turns[last]].mean(axis=0, dtype=float)
