"""Self-play training, studies and the arena. torch is imported only once a network is needed."""

from typing import TYPE_CHECKING, Any

from .arena import match, tournament
from .exploiting import exploit
from .imitation import imitate
from .imitation.config import ImitationConfig
from .job.algorithm import Job, Learner
from .job.config import RunConfig, number, setting, whole, word
from .ppo.config import PolicyConfig, PPOConfig
from .recipes import Recipe, load_recipe
from .strategy import balance, habit, review
from .studies import compare, sweep, teamwork
from .td.config import TDConfig
from .training import train

if TYPE_CHECKING:
    from .ppo.policy_learner import PolicyLearner

__all__ = [
    "ImitationConfig",
    "Job",
    "Learner",
    "PPOConfig",
    "PolicyConfig",
    "PolicyLearner",
    "Recipe",
    "RunConfig",
    "TDConfig",
    "balance",
    "compare",
    "exploit",
    "habit",
    "imitate",
    "load_recipe",
    "match",
    "number",
    "review",
    "setting",
    "sweep",
    "teamwork",
    "tournament",
    "train",
    "whole",
    "word",
]


def __getattr__(name: str) -> Any:
    if name != "PolicyLearner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .ppo.policy_learner import PolicyLearner

    return PolicyLearner
