"""Who sits where in training games, and the rated pool of past policies."""

from dataclasses import dataclass, field

import numpy as np

from marbles_envs.engine.structs import Array

from ..arena.ratings import fit_ratings
from ..job.recipe import Recipe

LEARNER, PAST, EXPERT, GREEDY = range(4)  # a recipe's frozen opponent takes the role of PAST
ROLES = 4
_GREEDY_SHARE = 0.2  # of scripted players; the rest are experts


def draw_roles(recipe: Recipe, games: int, random: np.random.Generator) -> Array:
    """int8[games, seats]. One seat is always the learner's; its opponents or its partners may be others."""
    rules, seats = recipe.rules, np.arange(recipe.rules.players)
    own = random.integers(rules.players, size=(games, 1))
    opponents = (seats - own) % rules.teams != 0
    if recipe.opponent:
        return np.where(opponents, PAST, LEARNER).astype(np.int8)
    partners = ~opponents & (seats != own)
    shares = recipe.past_opponents, recipe.past_partners, recipe.scripted_opponents, recipe.scripted_partners
    kind = np.searchsorted(np.cumsum(shares), random.random((games, 1)), side="right")
    scripted = np.where(random.random((games, 1)) < _GREEDY_SHARE, GREEDY, EXPERT)
    cases = [(kind == index) & who for index, who in enumerate((opponents, partners, opponents, partners))]
    return np.select(cases, [PAST, PAST, scripted, scripted], LEARNER).astype(np.int8)


@dataclass
class Pool:
    """Past policies, oldest first. Member 0 is the one that the run began with, and is not rated.

    results: (member, member or 0 for the yardstick, win rate) for each rating match.
    """

    weights: list[dict[str, Array]]
    results: list[tuple[int, int, float]] = field(default_factory=list)

    def ratings(self, teams: int, deals: int) -> list[float]:
        """Elo above the yardstick, of members 1 and up."""
        if not self.results:
            return []
        rates = np.array([[rate] * deals for _, _, rate in self.results])
        elo = fit_ratings([(first, second) for first, second, _ in self.results], rates, teams).elo
        return [float(value) for value in elo[1:] - elo[0]]
