"""Which agent each level is."""

from marbles_envs import Rules

from ..agent import Agent
from ..search.searcher import SearchAgent
from ..shipped.masters import load_shipped_master
from .noisy import NoisyAgent

LEVEL_NAMES = ("Beginner", "Novice", "Casual", "Regular", "Skilled", "Strong", "Master", "Grandmaster")
LEVELS = tuple(f"level:{number}" for number in range(1, len(LEVEL_NAMES) + 1))
MASTERS_LEVEL = 7
# Of levels 1 to 6, from scripts/levels.py. A full hand gives more choices than a dwindling one, so errors cost more.
TEMPERATURES_WITH_ROUNDS = (4.8, 3.35, 2.2, 1.15, 0.65, 0.3)
TEMPERATURES_WITHOUT_ROUNDS = (2.2, 1.45, 0.96, 0.68, 0.45, 0.21)


def temperatures_for(rules: Rules) -> tuple[float, ...]:
    return TEMPERATURES_WITH_ROUNDS if rules.deals else TEMPERATURES_WITHOUT_ROUNDS


def load_level(number: int, rules: Rules, seed: int) -> Agent:
    name = LEVELS[number - 1]
    master = load_shipped_master("master", rules)
    if number < MASTERS_LEVEL:
        return NoisyAgent(name, master, temperatures_for(rules)[number - 1], seed)
    agent = master if number == MASTERS_LEVEL else SearchAgent(master, seed=seed)
    agent.name = name
    return agent
