"""Self-play training, studies and the arena. torch is imported only once a network is needed."""

from typing import TYPE_CHECKING, Any

from .arena import match, tournament
from .exploiting import exploit
from .imitation import imitate
from .job.algorithm import Job, Learner
from .job.recipe import Recipe, load_recipe
from .studies import compare, sweep, teamwork
from .training import train

if TYPE_CHECKING:
    from .ppo.policy_learner import PolicyLearner

__all__ = [
    "Job",
    "Learner",
    "PolicyLearner",
    "Recipe",
    "compare",
    "exploit",
    "imitate",
    "load_recipe",
    "match",
    "sweep",
    "teamwork",
    "tournament",
    "train",
]


def __getattr__(name: str) -> Any:
    if name != "PolicyLearner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .ppo.policy_learner import PolicyLearner

    return PolicyLearner
