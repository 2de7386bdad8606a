"""`train`: from a recipe to a folder with a trained policy."""

import json
import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marbles_agents import Agent, load
from marbles_agents.policy.files import PolicyFile, check_fit, read_policy
from marbles_agents.shipped.champions import needed_champion_path
from marbles_envs.util.errors import InputError, blame

from .job.folder import claimed, latest_folder, new_folder, settle_recipe
from .job.recipe import Recipe, RecipeLike, given_settings, load_recipe

if TYPE_CHECKING:
    from marbles_agents.policy.torch_agent import NetworkFactory

    from .arena import MatchResult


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
    match: "MatchResult | None"
    agent: Agent = field(repr=False)  # the best

    @property
    def samples_per_second(self) -> float:
        return self.samples / self.seconds if self.seconds else 0.0

    def as_json(self) -> dict[str, Any]:
        names = ("samples", "samples_per_second", "seconds", "phases", "finished")
        result = {name: getattr(self, name) for name in names} | {"seed": self.recipe.seed}
        result |= {name: str(getattr(self, name)) for name in ("folder", "policy", "best")}
        names_of_match = ("games", "win_rate", "low", "high") if self.match else ()
        return result | {name: getattr(self.match, name) for name in names_of_match}


def starting_policy(recipe: Recipe) -> PolicyFile | None:
    if recipe.start_from is None:
        return None
    with blame("start_from"):
        champion = recipe.start_from.lower() == "champion"
        file = read_policy(needed_champion_path(recipe.rules) if champion else recipe.start_from)
        check_fit(recipe.start_from, file.rules, recipe.rules)
    return file


def _checked(given: dict[str, Any]) -> Recipe:
    """A new run's recipe, with all that it names found, before any folder is made."""
    recipe = load_recipe(given)
    if file := starting_policy(recipe):
        if recipe.foresight and not (file.feature_set.name == "foresight"):
            raise InputError(f"{recipe.start_from} was trained without foresight. Leave out start_from or foresight")
        recipe = load_recipe(recipe, foresight=(file.feature_set.name == "foresight"))
    if recipe.opponent:
        with blame("opponent"):
            load(recipe.opponent, recipe.rules)
    if recipe.device != "cpu" or "WORLD_SIZE" in os.environ:
        from .job.ranks import check_hardware

        check_hardware(recipe)
    return recipe


def train(
    recipe: RecipeLike = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    network: "NetworkFactory | None" = None,
    progress: bool = False,
    **settings: Any,
) -> TrainResult | None:
    """Train by self-play PPO. Under `torchrun`, every process but the first returns None.

    recipe: a TOML file, a mapping or a `Recipe`; `settings` are laid over it.
    out: a new or empty folder; by default the next free one in runs/.
    resume: go on with the run in `out`, or the latest in runs/. Any settings given must be its own.
    network: makes your own policy network from (position features, move features, teams); see `Network`.
    """
    given, processes = given_settings(recipe, settings), int(os.environ.get("WORLD_SIZE", 1))
    with ExitStack() as stack:

        def claim() -> bytes:
            if resume:
                folder, wanted = latest_folder() if out is None else Path(out), given
            else:
                wanted = vars(_checked(given))
                rules = wanted["rules"]
                name = rules.spelling() if isinstance(rules.spelling(), str) else rules.game
                folder = new_folder(str(name)) if out is None else Path(out)
            stack.enter_context(claimed(folder, resume))
            return json.dumps([str(folder), settle_recipe(folder, wanted, processes).as_json()]).encode()

        claim_now = claim() if processes == 1 else None  # ahead of torch's slow import, so a kill finds a run to resume
        from .job.ranks import joined_ranks
        from .job.run import Run

        ranks = stack.enter_context(joined_ranks())
        folder, settled = json.loads(claim_now or ranks.from_leader(claim))
        return Run(load_recipe(settled), Path(folder), ranks, network, progress, stack).go()
