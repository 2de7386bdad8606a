"""What a run returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from marbles_agents import Agent

from ..arena import MatchResult
from .recipe import Recipe


@dataclass(frozen=True)
class TrainResult:
    """`match` is the best policy against `expert` on seeds of its own; a run that was interrupted has none."""

    recipe: Recipe
    folder: Path
    policy: Path  # the last
    best: Path
    samples: int
    seconds: float
    phases: dict[str, float]  # seconds by phase, since this process began
    finished: bool
    match: MatchResult | None
    agent: Agent = field(repr=False)  # the best

    @property
    def samples_per_second(self) -> float:
        return self.samples / self.seconds if self.seconds else 0.0

    def as_json(self) -> dict[str, Any]:
        result = {
            name: getattr(self, name) for name in ("samples", "samples_per_second", "seconds", "phases", "finished")
        }
        result["seed"] = self.recipe.seed
        result |= {name: str(getattr(self, name)) for name in ("folder", "policy", "best")}
        if self.match:
            result |= {name: getattr(self.match, name) for name in ("games", "win_rate", "low", "high")}
        return result
