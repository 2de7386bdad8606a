"""One game as a PettingZoo AEC environment, in which the players act one after another."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from .engine.structs import NONE, Array
from .events import Event, Log
from .games import Games, next_seed
from .history import history_length, history_space
from .layout import ENCODING_VERSION, layout_for
from .one_game import OneGame
from .position import read_position, write_position
from .render.scene import Scene
from .render.text import ansi_picture
from .render.window import Window, can_open_window
from .rules import MAX_TURNS, RulesLike, load_rules
from .util import typed
from .util.errors import InputError, blame
from .util.locks import Lock, Locked

Observation = dict[str, Array]
FORFEIT_REWARD = -1.0  # no loss costs more, so giving up never pays
# Always the same words, so that Python shows them once and not for every game.
FORFEIT_NOTICE = 'An illegal action has forfeited a game. Choose by the action mask, or pass illegal_action="raise"'


def forfeits(illegal_action: object) -> bool:
    """Whether this value of the `illegal_action` argument asks for a forfeit, and not for an error."""
    return typed.word(illegal_action, "illegal_action", ("forfeit", "raise")) == "forfeit"


def usable_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """An environment's own copy, with the render modes that this installation can show. Checkers try each one."""
    modes = [mode for mode in metadata["render_modes"] if mode != "human" or can_open_window()]
    return metadata | {"render_modes": modes}


def observation_space(rules: RulesLike, history: int = 0) -> spaces.Dict:
    layout = layout_for(load_rules(rules))
    space = spaces.Dict(
        observation=spaces.Box(np.float32(0), layout.highest(layout.observation_size), dtype=np.float32),
        action_mask=spaces.Box(0, 1, (layout.actions,), np.int8),
    )
    if history:
        space["history"] = history_space(layout.rules, history)
    return space


class _Turns(AECIterable[str, Observation, Any]):
    """PettingZoo's own iterator takes four times as long as a generator."""

    def __iter__(self) -> Iterator[str]:
        env, left = self.env, self.max_iter
        while env.agents and left > 0:
            left -= 1
            yield env.agent_selection


class MarblesEnv(Locked, AECEnv[str, Observation, Any]):
    """One game as a PettingZoo AEC environment. `env` makes one, and says what the arguments mean.

    The agents are `player_0`, `player_1` and so on. An observation is `{"observation": float32[n], "action_mask":
    int8[actions]}`, and `layout` names its parts. An action is one `Discrete`; a 7 may take several by one player.
    Rewards come at the end: 1 for each winner and `-1 / (teams - 1)` for each loser, or 0 after `max_turns`.
    Threads may share it, and it may be copied, pickled or forked at any moment. `with env.lock:` joins several calls.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": f"marbles_v{ENCODING_VERSION - 1}",
        "render_modes": ["ansi", "rgb_array", "human"],
        "is_parallelizable": False,
        "render_fps": 2,
    }

    def __init__(
        self,
        rules: RulesLike = "tock",
        render_mode: str | None = None,
        *,
        illegal_action: str = "raise",
        max_cycles: int | None = None,
        history: int | None = 0,
        **options: Any,
    ) -> None:
        super().__init__()
        self.lock = Lock()
        self.rules = load_rules(rules, **options)
        self.layout = layout = layout_for(self.rules)
        self.history = history_length(history)
        self._forfeits = forfeits(illegal_action)
        self.max_cycles = None if max_cycles is None else typed.whole(max_cycles, "max_cycles", 1, MAX_TURNS)
        modes = self.metadata["render_modes"]
        self.render_mode = None if render_mode is None else typed.word(render_mode, "render_mode", modes)
        self.metadata = usable_metadata(self.metadata)
        self._window = Window() if self.render_mode == "human" else None
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self.observation_spaces = {agent: observation_space(self.rules, self.history) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(layout.actions) for agent in self.possible_agents}
        self.state_space = spaces.Box(np.float32(0), layout.highest(layout.state_size), dtype=np.float32)
        self._one: OneGame | None = None
        self._next_seed: int | None = None
        self._playing = False
        # The mover's observation, made ahead by a step. Whoever asks first takes it, and needs no lock for that.
        self._ready: dict[str, Observation] = {}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def _game(self) -> Games:
        if self._one is None:
            raise RuntimeError("call reset() first")
        return self._one.games

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal a new game, or set up `options["position"]`. Without a seed, go on from the last one."""
        position = options.get("position") if options else None
        with self.lock:
            seed = typed.seed(self._next_seed if seed is None else seed)
            if self._one and position is None:
                self._one.deal(seed)
            else:
                self._one = OneGame(self._new_game(seed, position))
            one, game = self._one, self._one.games.state[0]
            self._log = Log(one.games)
            self._next_seed = next_seed(seed)
            self._first_turn, won, over = int(game["turn"]), int(game["winner"]) != NONE, int(game["over"]) != 0
            self.agents = self.possible_agents[:]
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
            self.terminations = dict.fromkeys(self.agents, won)
            self.truncations = dict.fromkeys(self.agents, over and not won)
            # TorchRL needs every key of an info from the reset on.
            self.infos = {agent: {"illegal_action": False} if self._forfeits else {} for agent in self.agents}
            self._skip_agent_selection = None
            self.agent_selection = self.agents[one.mover[0]]
            self._ready, self._playing = {}, not over
            if self._window:
                self.render()

    def _new_game(self, seed: int, position: Any) -> Games:
        with blame("position"):
            games = Games.new(self.rules, [seed]) if position is None else read_position(position, self.rules, seed)
        games.keep_history(self.history)
        return games

    def agent_iter(self, max_iter: int = 2**63) -> AECIterable[str, Observation, Any]:
        """The agent to act, again and again, until all have left or after `max_iter` times."""
        return _Turns(self, max_iter)

    def observe(self, agent: str) -> Observation:
        """What this agent knows. Its mask is all zeros unless it is to move."""
        return self._ready.pop(agent, None) or self._observe(agent)

    def _observe(self, agent: str) -> Observation:
        seat = self._seat(agent)
        with self.lock:
            observations, masks = self._game.observe(seats=seat)
            observation = {"observation": observations[0], "action_mask": masks[0]}
            if not self._playing:  # the engine knows nothing of a forfeit, or of `max_cycles`
                masks.fill(0)
            if self.history:
                observation["history"] = self._game.history(seats=seat)[0]
            return observation

    def _seat(self, agent: str) -> int:
        agents = self.possible_agents
        return agents.index(agent if agent in agents else typed.word(agent, "agent", agents))

    def events(self, agent: str, first: int = 0) -> list[Event]:
        """Each whole turn since the reset as this agent saw it, leaving out the `first` so many."""
        with self.lock:
            if self._one is None:
                raise RuntimeError("call reset() first")
            return self._log.events(self._seat(agent), typed.whole(first, "first", 0, MAX_TURNS))

    def step(self, action: Any) -> None:
        """Play an action. An illegal one raises ValueError and changes nothing, unless it is to forfeit."""
        with self.lock:
            one = self._one
            if one is None:
                raise RuntimeError("call reset() first")
            agent = self.agent_selection
            if not self.agents:
                raise InputError("the game is over. Call reset()")
            if self.terminations[agent] or self.truncations[agent]:
                self._was_dead_step(action)
                return
            try:
                one.action[0] = NONE if type(action) is bool else action
            except (TypeError, ValueError):
                raise one.games.illegal(action, 0) from None
            finished = one.play()
            if finished == NONE:
                if not (self._forfeits and 0 <= one.action[0] < self.layout.actions):
                    raise one.games.illegal(action, 0)
                self._forfeit()
                return
            self._log.actions.append(one.action[0])
            self.agent_selection = agent = self.possible_agents[one.mover[0]]
            if finished or (self.max_cycles and self._cycles() >= self.max_cycles):
                self._end(one.rewards(), terminated=bool(one.shown.terminated[0]))
            else:
                observation = {"observation": one.observation.copy(), "action_mask": one.mask.copy()}
                if self.history:
                    observation["history"] = one.games.history()[0]
                self._ready = {agent: observation}
            if self._window:
                self.render()

    def _cycles(self) -> int:
        """A cycle is as many whole turns as there are players."""
        return (int(self._game.state["turn"][0]) - self._first_turn) // self.rules.players

    def _forfeit(self) -> None:
        """The mover's team loses, and the others share what it pays."""
        warnings.warn(FORFEIT_NOTICE, stacklevel=3)
        teams = self.rules.teams
        losers = int(self._game.to_move[0]) % teams
        share = -FORFEIT_REWARD / (teams - 1)
        rewards = [FORFEIT_REWARD if seat % teams == losers else share for seat in range(self.rules.players)]
        self.infos[self.agent_selection] = {"illegal_action": True}
        self._end(rewards, terminated=True)

    def _end(self, rewards: list[float], terminated: bool) -> None:
        self._ready, self._playing = {}, False
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, not terminated)
        self._accumulate_rewards()

    def state(self) -> Array:
        """The mover's observation followed by every hand. For critics, never for players."""
        with self.lock:
            return self._game.all_hands_state()[0]

    def position(self) -> dict[str, Any]:
        """The game as plain JSON types, hidden cards included. `reset` takes it back."""
        with self.lock:
            return write_position(self._game)

    def _scene(self) -> Scene:
        with self.lock:
            return Scene(self._game)

    def render(self) -> Any:
        """What an onlooker sees, so no hand: text, uint8[640, 640, 3], or None after drawing in the window."""
        if self.render_mode is None:
            logger.warn("render() does nothing without a render_mode")
            return None
        if self._window:
            with self.lock:
                self._window.show(self._scene(), self.metadata["render_fps"])
            return None
        if self.render_mode == "ansi":
            return ansi_picture(self._scene())
        from .render.pixels import picture

        return np.array(picture(self._scene()))

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the environment as its board."""
        from .render.pixels import png

        return None if self._one is None else png(self._scene())

    def close(self) -> None:
        if self._window:
            with self.lock:
                self._window.close()


def env(rules: RulesLike = "tock", render_mode: str | None = None, **options: Any) -> MarblesEnv:
    """A PettingZoo AEC environment, such as `env("jokers", players=6)`.

    `rules` is a preset, a TOML file or a mapping, and any option of the rules also goes as a keyword. `render_mode` is
    "ansi" for text, "rgb_array" for pixels, or "human" for a window, which needs the `window` extra.

    With `illegal_action="forfeit"`, an action that the mask forbids loses the game for the mover's team, and sets
    `info["illegal_action"]`; with "raise", the default, it raises ValueError. `history=K`, up to 256, adds the latest
    turns to each observation. `max_cycles` truncates an episode after that many turns for each player.
    """
    return MarblesEnv(rules, render_mode, **options)
