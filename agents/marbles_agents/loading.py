"""From an agent's spelling to the agent."""

from marbles_envs import load_rules, typed
from marbles_envs.rules import RulesLike

from .agent import Agent
from .scripted import SCRIPTED


def load(spelling: str, rules: RulesLike = "tock", seed: int = 0) -> Agent:
    return SCRIPTED[typed.word(spelling, "agent", SCRIPTED)](load_rules(rules), typed.seed(seed))
