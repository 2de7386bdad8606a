"""Tock and jokers as a PettingZoo AEC environment: a batch of one.

| Agents       | `player_0`, `player_1`, ...                                                    |
|--------------|--------------------------------------------------------------------------------|
| Observation  | `{"observation": float32[n], "action_mask": int8[actions]}`; see `Layout`      |
| Actions      | one `Discrete`; a 7 may take several by the same player                        |
| Rewards      | at the end: +1 to each winner, and each loser an equal share of the opposite   |
| Arguments    | `rules`, `render_mode`, and any option of the rules as a keyword               |
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import logger, spaces
from pettingzoo import AECEnv

from .engine import kernels
from .engine.structs import NONE, Array
from .games import NO_GAMES, Games, game_seeds
from .layout import ENCODING_VERSION, layout_for
from .position import read_position, write_position
from .render.scene import scene_of
from .render.text import ansi_picture
from .render.window import Window
from .rules import RulesLike, load_rules
from .util import typed
from .util.errors import InputError, blame

Observation = dict[str, Array]


def observation_space(rules: RulesLike) -> spaces.Dict:
    layout = layout_for(load_rules(rules))
    return spaces.Dict(
        observation=spaces.Box(np.float32(0), layout.highest(layout.observation_size), dtype=np.float32),
        action_mask=spaces.Box(0, 1, (layout.actions,), np.int8),
    )


class MarblesEnv(AECEnv[str, Observation, Any]):
    """One game. It checks the order of calls itself, since PettingZoo's wrappers would cost more than the game."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": f"marbles_v{ENCODING_VERSION - 1}",
        "render_modes": ["ansi", "rgb_array", "human"],
        "is_parallelizable": False,
        "render_fps": 2,
    }

    def __init__(self, rules: RulesLike = "tock", render_mode: str | None = None, **options: Any) -> None:
        super().__init__()
        self.rules = load_rules(rules, **options)
        self.layout = layout = layout_for(self.rules)
        modes = self.metadata["render_modes"]
        self.render_mode = None if render_mode is None else typed.word(render_mode, "render_mode", modes)
        self._window = Window() if self.render_mode == "human" else None
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self.observation_spaces = {agent: observation_space(self.rules) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(layout.actions) for agent in self.possible_agents}
        self.state_space = spaces.Box(np.float32(0), layout.highest(layout.state_size), dtype=np.float32)
        self._games: Games | None = None
        self._next_seed: int | None = None
        self._action, self._found = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self._outcome = np.zeros((1, 3 + self.rules.players), np.float32)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def _game(self) -> Games:
        if self._games is None:
            raise RuntimeError("call reset() first")
        return self._games

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal a new game, or set up `options["position"]`. Without a seed, go on from the last one."""
        seed = typed.seed(self._next_seed if seed is None else seed)
        if options and options.get("position") is not None:
            with blame("position"):
                self._games = read_position(options["position"], self.rules, seed)
        else:
            self._games = Games.new(self.rules, [seed])
        self._next_seed = int(game_seeds(seed, 1)[0])
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, bool(self._games.winner[0] != NONE))
        self.truncations = dict.fromkeys(self.agents, bool(self._games.over[0] and self._games.winner[0] == NONE))
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self.agent_selection = self._mover = self.agents[self._games.to_move[0]]
        self._view, self._mask = self._games.observe()
        if self._window:
            self.render()

    def observe(self, agent: str) -> Observation:
        games = self._game
        if agent == self._mover:
            return {"observation": self._view[0].copy(), "action_mask": self._mask[0].copy()}
        seat = self.possible_agents.index(typed.word(agent, "agent", self.possible_agents))
        views, masks = games.observe(seats=seat)
        return {"observation": views[0], "action_mask": masks[0]}

    def step(self, action: Any) -> None:
        """Play an action. An illegal one raises ValueError and changes nothing."""
        games, agent = self._game, self.agent_selection
        if not self.agents:
            raise InputError("the game is over. Call reset()")
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        try:
            self._action[0] = action.__index__()
        except (AttributeError, TypeError, OverflowError):
            raise games.illegal(action, 0) from None
        if isinstance(action, bool) or kernels.find_moves(games.legal, games.everyone, self._action, self._found) >= 0:
            raise games.illegal(action, 0)
        arrays = games.tables, games.state, games.legal, games.everyone, self._found, NO_GAMES
        kernels.advance(*arrays, False, self._view, self._mask, self._outcome)
        mover, terminated, truncated, *rewards = self._outcome[0].tolist()
        self.agent_selection = self._mover = self.possible_agents[int(mover)]
        if terminated or truncated:
            # Single precision would keep thirds from summing to 0.
            exact = [1 / round(1 / reward) if reward else 0.0 for reward in rewards]
            self.rewards = dict(zip(self.agents, exact, strict=True))
            self.terminations = dict.fromkeys(self.agents, bool(terminated))
            self.truncations = dict.fromkeys(self.agents, bool(truncated))
            self._accumulate_rewards()
        if self._window:
            self.render()

    def state(self) -> Array:
        """The mover's observation followed by every hand. For critics, never for players."""
        return self._game.all_hands_state()[0]

    def position(self) -> dict[str, Any]:
        """The game as plain JSON types, hidden cards included. `reset` takes it back."""
        return write_position(self._game)

    def render(self) -> Any:
        """What an onlooker sees, so no hand: text, uint8[640, 640, 3], or None after drawing in the window."""
        if self.render_mode is None:
            logger.warn("render() does nothing without a render_mode")
            return None
        scene = scene_of(self._game)
        if self._window:
            self._window.show(scene, self.metadata["render_fps"])
            return None
        if self.render_mode == "ansi":
            return ansi_picture(scene)
        from .render.pixels import picture

        return np.array(picture(scene))

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the environment as its board."""
        from .render.pixels import png

        return None if self._games is None else png(scene_of(self._games))

    def close(self) -> None:
        if self._window:
            self._window.close()


def env(rules: RulesLike = "tock", render_mode: str | None = None, **options: Any) -> MarblesEnv:
    """A PettingZoo AEC environment, such as `env("jokers", players=6)`."""
    return MarblesEnv(rules, render_mode, **options)
