"""Which agent each level is."""

import copy

from marbles_envs import Rules

from ..agent import Agent
from ..search.searcher import SearchAgent
from ..shipped.masters import load_shipped_master
from ..value.agent import Master
from .noisy import NoisyAgent

LEVEL_NAMES = ("Beginner", "Novice", "Casual", "Regular", "Skilled", "Strong", "Master", "Grandmaster")
LEVELS = tuple(f"level:{number}" for number in range(1, len(LEVEL_NAMES) + 1))
MASTERS_LEVEL = 7
# Of levels 1 to 6, from scripts/levels.py. Where there are more choices in a turn, errors cost more.
TEMPERATURES = {
    "tock": (5.8, 3.7, 2.3, 1.35, 0.72, 0.3),
    "jokers": (2.5, 1.75, 1.2, 0.77, 0.48, 0.22),
    "keezen": (10.0, 5.8, 3.3, 1.8, 0.88, 0.33),
    "dog": (2.2, 1.6, 1.1, 0.71, 0.42, 0.19),
    "french-tock": (5.0, 3.2, 2.0, 1.15, 0.6, 0.25),
}


def temperatures_for(rules: Rules) -> tuple[float, ...]:
    """Those of the nearest game. Only jokers has no rounds, and so a full hand in every turn."""
    return TEMPERATURES.get(rules.game if rules.deals else "jokers", TEMPERATURES["tock"])


def load_level(number: int, rules: Rules, seed: int) -> Agent:
    return level_on(load_shipped_master("master", rules), number, seed)


def level_on(master: Agent, number: int, seed: int) -> Agent:
    """A level that is made from this master, which stays as it is."""
    name = LEVELS[number - 1]
    if number < MASTERS_LEVEL:
        return NoisyAgent(name, master, temperatures_for(master.rules)[number - 1], seed)
    agent = copy.copy(master) if number == MASTERS_LEVEL else SearchAgent(master, seed=seed)
    agent.name = name
    return agent


def temperature_of(agent: Agent) -> float | None:
    """If the agent is a master in kernels, or one made noisy. The kernel `decide` then plays its whole turns."""
    if isinstance(agent, NoisyAgent) and isinstance(agent.master, Master):
        return agent.temperature
    return 0.0 if isinstance(agent, Master) else None
