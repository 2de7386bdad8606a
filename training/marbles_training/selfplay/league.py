"""Who sits where in training games."""

from typing import Any

import numpy as np

from marbles_envs.engine.structs import Array

from ..job.tensors import Tensors
from .config import LeagueConfig

LEARNER, PAST, EXPERT, GREEDY = range(4)  # a recipe's frozen opponent takes the role of PAST
_FIRST_LISTED = 4  # then a role for each of the recipe's `opponents` and `partners`
_GREEDY_SHARE = 0.2  # of scripted players; the rest are experts
# Each past policy at the tables costs a forward pass in every step, so new games get the same one for this many steps.
_STEPS_PER_MEMBER = 512


def named_players(recipe: LeagueConfig) -> dict[int, str]:
    """The agents that the recipe names, by role."""
    listed = dict(enumerate((*(recipe.opponents or ()), *(recipe.partners or ())), _FIRST_LISTED))
    return {PAST: recipe.opponent} | listed if recipe.opponent else listed


def count_roles(recipe: LeagueConfig) -> int:
    return max([GREEDY, *named_players(recipe)]) + 1


def draw_roles(recipe: LeagueConfig, num_envs: int, random: np.random.Generator) -> Array:
    """int8[games, seats]. One seat is always the learner's; its opponents or its partners may be others."""
    rules = recipe.rules
    seats = np.arange(rules.players)
    own = random.integers(rules.players, size=(num_envs, 1))
    opponents = (seats - own) % rules.teams != 0
    usual = np.where(opponents & bool(recipe.opponent), PAST, LEARNER)
    if recipe.opponent and not recipe.partners:
        return usual.astype(np.int8)
    partners = ~opponents & (seats != own)
    kind = np.searchsorted(np.cumsum(recipe.shares()), random.random((num_envs, 1)), side="right")
    lots = random.random((num_envs, 1))
    opponent = _drawn(lots, recipe.opponents, _FIRST_LISTED)
    partner = _drawn(lots, recipe.partners, _FIRST_LISTED + len(recipe.opponents or ()))
    cases = [(kind == index) & who for index, who in enumerate((opponents, partners, opponents, partners))]
    return np.select(cases, [PAST, PAST, opponent, partner], usual).astype(np.int8)


def _drawn(lots: Array, listed: tuple[str, ...] | None, first_role: int) -> Array:
    """The role that each lot, from 0 to 1, falls on."""
    if listed:
        return first_role + (lots * len(listed)).astype(int)
    return np.where(lots < _GREEDY_SHARE, GREEDY, EXPERT)


def member_key(member: Any) -> Any:
    """A number for a member of the pool that no role has."""
    return -1 - member


class League:
    """The players of some games. A game keeps its own from the deal to the end."""

    def __init__(self, recipe: LeagueConfig, num_envs: int, random: np.random.Generator) -> None:
        self._recipe = recipe
        self.roles = draw_roles(recipe, num_envs, random)  # int8[games, seats]
        self.members = np.zeros(num_envs, np.int64)  # the member of the pool that plays a game's PAST seats
        self._next_member = 0
        self._pool_size = 1

    def choose_next_member(self, iteration: int, steps: int, pool_size: int, random: np.random.Generator) -> None:
        """Call this before each rollout. Member 0, which is untrained, plays only while there is no other."""
        drawn = int(random.integers(min(1, pool_size - 1), pool_size))
        due = iteration * steps % _STEPS_PER_MEMBER < steps
        if due or pool_size != self._pool_size:
            self._next_member = drawn
        self._pool_size = pool_size

    def members_needed(self) -> set[int]:
        """Those that may play in the next rollout."""
        seated = (self.roles == PAST).any(axis=1)
        return {self._next_member, *self.members[seated].tolist()}

    def seats(self) -> Array:
        """`roles`, but with `member_key` of its member for a past policy."""
        return np.where(self.roles == PAST, member_key(self.members[:, None]), self.roles)

    def reseat(self, ended: Array, random: np.random.Generator) -> None:
        """Draw players for the games where bool[games] is true."""
        self.roles[ended] = draw_roles(self._recipe, int(ended.sum()), random)
        self.members[ended] = self._next_member

    def tensors(self) -> Tensors:
        """Each has a row for every game, so that they join and split as the games do."""
        choice = np.tile([self._next_member, self._pool_size], (len(self.roles), 1))
        return {"roles": self.roles, "members": self.members, "choice": choice}

    def restore(self, tensors: Tensors) -> None:
        self.roles = tensors["roles"].copy()
        self.members = tensors["members"].copy()
        if "choice" in tensors:
            self._next_member, self._pool_size = tensors["choice"][0].tolist()
