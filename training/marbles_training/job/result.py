"""What a run returns."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from marbles_agents import Agent
from marbles_agents.weights import BEST, LAST
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.files import read_json, write_atomically

from ..arena import MatchResult
from .folder import RESULT
from .recipe import Recipe

FORMAT_VERSION = 1
_PATHS = ("folder", "policy", "best")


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
        result |= {name: str(getattr(self, name)) for name in _PATHS}
        if self.match:
            result |= {name: getattr(self.match, name) for name in ("games", "win_rate", "low", "high")}
        return result


def write_result(result: TrainResult) -> None:
    """Without its paths, since a folder may be moved."""
    stored = {name: value for name, value in result.as_json().items() if name not in _PATHS}
    write_atomically(result.folder / RESULT, json.dumps({"format_version": FORMAT_VERSION} | stored, indent=2))


def read_result(folder: Path) -> dict[str, Any] | None:
    """What `as_json` gave when the run finished. None if it has not, or if an earlier release finished it."""
    if not (folder / RESULT).exists():
        return None
    stored = read_json(folder / RESULT)
    with blame(folder / RESULT):
        if not isinstance(stored, dict):
            raise InputError("this is not the result of a run. Remove it, and --resume writes it again")
        typed.format_version(stored.pop("format_version", None), FORMAT_VERSION)
        stored |= {name: typed.number(stored.get(name), name, 0, 1) for name in ("win_rate", "low", "high")}
        stored |= {name: typed.whole(stored.get(name), name, 0, 10**15) for name in ("samples", "games")}
    return stored | dict(zip(_PATHS, map(str, (folder, folder / LAST, folder / BEST)), strict=True))
