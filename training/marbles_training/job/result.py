"""What a run returns."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from marbles_agents import Agent
from marbles_agents.spec import spell_path
from marbles_agents.weights import BEST, LAST
from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.parsing import read_json
from marbles_envs.util.writing import write_atomically

from ..arena import MatchResult
from .folder import RESULT

FORMAT_VERSION = 1
_PATHS = ("folder", "policy", "best")


@dataclass(frozen=True)
class TrainResult:
    """What a run came to.

    Attributes:
        recipe: every setting of the run and of its algorithm.
        folder: the run's, which is an agent too: the best.
        policy: the file of the last weights.
        best: the file of the best.
        samples: the decisions learned from.
        seconds: spent on training.
        phases: seconds by phase, since this process began.
        finished: false if it was interrupted.
        match: the best against `expert`, or against `opponent`, on fresh deals. None if it was interrupted.
        agent: the best, loaded.
    """

    recipe: Any
    folder: Path
    policy: Path
    best: Path
    samples: int
    seconds: float
    phases: dict[str, float]
    finished: bool
    match: MatchResult | None
    agent: Agent = field(repr=False)

    @property
    def samples_per_second(self) -> float:
        return self.samples / self.seconds if self.seconds else 0.0

    def as_json(self) -> dict[str, Any]:
        result = {
            name: getattr(self, name) for name in ("samples", "samples_per_second", "seconds", "phases", "finished")
        }
        result["seed"] = self.recipe.seed
        result |= {name: spell_path(getattr(self, name)) for name in _PATHS}
        if self.match:
            result |= {name: getattr(self.match, name) for name in ("games", "cut_off", "win_rate", "low", "high")}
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
        cut_off = stored.get("cut_off")  # unknown if the file does not say
        stored["cut_off"] = None if cut_off is None else typed.whole(cut_off, "cut_off", 0, stored["games"])
    return stored | dict(zip(_PATHS, map(spell_path, (folder, folder / LAST, folder / BEST)), strict=True))
