"""What earlier releases stored, brought up to date as it is read: recipes, studies and checkpoints."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents.shipped.masters import FIRST
from marbles_agents.spec import spell_path
from marbles_envs import InputError
from marbles_envs.util import typed

from .config import RunConfig, earlier_default
from .folder import SETTINGS, holds_run
from .tensors import Tensors, fields_of, under

RETIRED_SETTINGS = ("foresight",)
# A study without a plan: the settings of its runs, and of those that waited for their turn.
STUDY_FILES = (f"seed-*/{SETTINGS}", "planned/seed-*.json")


def upgraded_recipe(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`foresight = true` is `features = "foresight"`."""
    settings = dict(settings)
    if "foresight" in settings:
        foresight = typed.flag(settings.pop("foresight"), "foresight")
        features = settings["features"] = settings.get("features") or ("foresight" if foresight else "basic")
        if (typed.plain(str(features)) == "foresight") != foresight:
            raise InputError(f"features is {features}, but foresight is {str(foresight).lower()}. Leave out foresight")
    return settings


def upgraded_names(swept: list[Any]) -> list[str]:
    return ["features" if name in RETIRED_SETTINGS else str(name) for name in swept]


def with_todays_names(stored: Mapping[str, Any], digests: Mapping[str, Any]) -> dict[str, Any]:
    """Before format version 3, `master` was a folder of that name if it has a digest, or else `master-1`."""

    def renamed(label: str, spelling: Any) -> Any:
        was_folder = label in digests and str(spelling).lower() in ("master", FIRST)
        return spell_path(spelling) if was_folder else first_master(spelling)

    recipe = dict(stored)
    for name in recipe.keys() & {"start_from", "opponent", "opponents", "partners"}:
        if isinstance(listed := recipe[name], list):
            recipe[name] = [renamed(f"{name} {place}", each) for place, each in enumerate(listed, start=1)]
        else:
            recipe[name] = renamed(name, recipe[name])
    return recipe


def first_master(value: Any) -> Any:
    """A setting's value, with `master` as the one that it named in those settings."""
    if isinstance(value, tuple):
        return tuple(map(first_master, value))
    return "master-1" if isinstance(value, str) and typed.plain(value) == "master" else value


def as_it_ran(stored: Mapping[str, Any], config: type[RunConfig]) -> dict[str, Any]:
    """A stored run's recipe, without other algorithms' settings, and with those that have been added since."""
    return {name: stored.get(name, earlier_default(field)) for name, field in config.settings().items()}


def begin_planned_runs(study: Path) -> None:
    """Make each run that waits in a study's `planned` folder one that can be resumed."""
    for path in sorted(study.glob(STUDY_FILES[1])):
        if not holds_run(study / path.stem):
            (study / path.stem).mkdir(exist_ok=True)
            path.replace(study / path.stem / SETTINGS)
    with suppress(OSError):
        (study / "planned").rmdir()


# Checkpoints of format version 1 held each game as the raw bytes of the engine's struct.
# These never change, whatever becomes of the engine's.
_BOARD = np.dtype(
    [
        ("spots", "<i2", (8, 5)),
        ("barred", "<i2"),
        ("steps_left", "i1"),
        ("centre_locked", "i1"),
        ("at_home", "i1", (8,)),
        ("colour_at", "i1", (240,)),
    ],
    align=True,
)
_GAME = np.dtype(
    [
        ("seed", "<u8"),
        ("card_stream", "<u8"),
        ("chance_stream", "<u8"),
        ("turn", "<i4"),
        ("stock_size", "<i2"),
        ("played_size", "<i2"),
        ("to_move", "i1"),
        ("dealer", "i1"),
        ("round", "i1"),
        ("winner", "i1"),
        ("over", "i1"),
        ("undrawn", "i1"),
        ("draws_by_hand", "i1", (8,)),
        ("passed", "i1", (8,)),
        ("hand_sizes", "i1", (8,)),
        ("played_counts", "i1", (14,)),
        ("hands", "i1", (8, 14)),
        ("board", _BOARD),
        ("stock", "i1", (216,)),
        ("played", "i1", (216,)),
    ],
    align=True,
)


def from_version_1(tensors: Tensors, state: dict[str, Any]) -> tuple[Tensors, dict[str, Any]]:
    rows = tensors.pop("games/all")  # uint8[games, bytes]: the struct, and then each seat's role
    games = rows[:, : _GAME.itemsize].copy().view(_GAME).ravel()
    tensors |= under("games", fields_of(games))
    tensors["league/roles"] = rows[:, _GAME.itemsize :].astype(np.int8)
    # No game had a past policy of its own, so each goes on with the newest.
    tensors["league/members"] = np.full(len(rows), len(state["members"]))
    del state["metrics_size"]
    last_row_waits = bool(state["row"])
    state["metrics"] = {"written": state["samples"] - last_row_waits, "waiting": []}
    return tensors, state
