"""The agents that a recipe names, to be seated in training games."""

import numpy as np

from marbles_agents.parts import OwnPart
from marbles_agents.seating import Seating
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games

from ..job.parts import agent_of
from .config import LeagueConfig
from .league import named_players


class FixedPlayers:
    """Each thread needs its own, since an agent with a random stream or a process cannot be shared."""

    def __init__(self, recipe: LeagueConfig, seed: int) -> None:
        self._recipe = recipe
        self.agents = {role: agent_of(given, recipe.rules, seed) for role, given in named_players(recipe).items()}

    def reseed(self, random: np.random.Generator) -> None:
        """So that a checkpoint has no streams to keep. An agent that hears events is seeded by its game."""
        for agent in self.agents.values():
            if not agent.hears_events:
                agent.reseed(int(random.integers(2**53)))

    def seat(self, games: Games, roles: Array) -> Seating:
        """In games that begin as they now stand, by int[games, seats] `roles`."""
        seating = Seating(games, self.agents, roles, self._recipe.seed)
        seating.begin(games.everyone)
        return seating

    def close(self) -> None:
        """An agent that was given as an object stays its owner's."""
        for role, given in named_players(self._recipe).items():
            if not isinstance(given, OwnPart):
                self.agents[role].close()


def must_take_turns(recipe: LeagueConfig) -> bool:
    """An agent that was given as an object is the same one for every thread."""
    return any(isinstance(given, OwnPart) for given in named_players(recipe).values())
