"""The agents that a recipe names, seated in a batch of training games."""

import numpy as np

from marbles_agents.parts import OwnPart
from marbles_agents.seated import Seated
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, take_structs

from ..job.parts import agent_of
from ..job.tensors import Tensors
from .config import LeagueConfig
from .league import guests_of


class Guests:
    """Each thread needs its own, since an agent with a random stream or a process cannot be shared."""

    def __init__(self, recipe: LeagueConfig, num_games: int, seed: int) -> None:
        self.rules = recipe.rules
        self._spelled = [role for role, given in guests_of(recipe).items() if not isinstance(given, OwnPart)]
        self.by_role = {
            role: Seated(agent_of(given, recipe.rules, seed), num_games, recipe.seed)
            for role, given in guests_of(recipe).items()
        }
        self._with_state = {role: seated for role, seated in self.by_role.items() if seated.has_state}

    def reseed(self, random: np.random.Generator) -> None:
        """So that a checkpoint has no streams to keep. An object with a state is seeded by its game."""
        for seated in self.by_role.values():
            if not seated.has_state:
                seated.agent.reseed(int(random.integers(2**53)))

    def remember(self, roles: Array) -> Array:
        """bool[games]: where an agent with a state sits, by int[games, seats] `roles`."""
        return np.isin(roles, list(self._with_state)).sum(axis=1) > 0

    def begin(self, rows: Array, games: Games, roles: Array) -> None:
        """These of the games have just been dealt."""
        for role, seated in self._with_state.items() if len(rows) else ():
            seated.begin(rows, take_structs(games.state, rows), roles[rows] == role)

    def follow(self, rows: Array, actions: Array) -> None:
        """These actions have been taken, and the forced ones after them."""
        for seated in self._with_state.values():
            seated.follow(rows, actions, skip_forced=True)

    def pasts(self) -> Tensors:
        """By role, int32[games, actions]: what those with a state have been told. `padded` makes them equally long."""
        return {str(role): seated.past() for role, seated in self._with_state.items()}

    def restore(self, games: Games, roles: Array, pasts: Tensors) -> None:
        """Tell new objects each game again, from its deal."""
        for role, seated in self._with_state.items():
            dealt = Games.new(self.rules, games.state["seed"])
            if str(role) not in pasts:  # release 0.1.0 kept none for a search, so those games begin again
                rows = np.flatnonzero((roles == role).any(axis=1))
                games.put(take_structs(dealt.state, rows), rows)
            past = pasts.get(str(role), np.zeros((len(games), 0)))
            seated.begin(dealt.everyone, dealt.state, roles == role, past.astype(np.int64))

    def close(self) -> None:
        for role in self._spelled:
            self.by_role[role].agent.close()


def must_take_turns(recipe: LeagueConfig) -> bool:
    """An agent that was given as an object is the same one for every thread."""
    return any(isinstance(guest, OwnPart) for guest in guests_of(recipe).values())


def padded(past: Array, length: int) -> Array:
    return np.pad(past, ((0, 0), (0, length - past.shape[1])), constant_values=NONE)
