"""Self-play PPO, and the arena. torch is imported only once a network is needed."""

from .arena import match, tournament
from .exploiting import exploit
from .job.recipe import Recipe, load_recipe
from .training import train

__all__ = ["Recipe", "exploit", "load_recipe", "match", "tournament", "train"]
