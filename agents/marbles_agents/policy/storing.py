"""Policy files: what their metadata says, and which games they fit. Nothing here needs torch."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from marbles_envs import ENCODING_VERSION, InputError, Rules, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.layout import layout_for
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show

from ..features import FEATURES_VERSION, FeatureSet, feature_set_named
from ..features.own import OWN
from ..features.sets import read_turns
from ..weights import read_weights, train_command, weights_file, write_weights

FORMAT_VERSION = 1
KIND = "policy"  # of a file that names none
_LAYOUT = ("game", "players", "teams", "marbles")


@dataclass(frozen=True)
class PolicyFile:
    """`about` has the architecture, and for a trained policy its recipe, samples and time."""

    path: Path
    rules: Rules
    feature_set: FeatureSet
    about: dict[str, Any]
    weights: dict[str, Array]


def stamp(rules: Rules, feature_set: FeatureSet) -> dict[str, Any]:
    """The metadata that says which games a policy can play, and what it must be told of them."""
    versions = {"encoding_version": ENCODING_VERSION, "features_version": FEATURES_VERSION}
    features = {"features": feature_set.name, "foresight": feature_set.name == "foresight"}  # both are documented
    if feature_set.history:
        features["history"] = feature_set.history
    return {"format_version": FORMAT_VERSION, **versions, **features, "rules": rules.options()}


def read_stamp(about: object, own: FeatureSet | None = None) -> tuple[Rules, FeatureSet]:
    """The rules and the feature set in a `stamp` that this release can honour. No file holds a user's `own` set."""
    if not (isinstance(about, dict) and isinstance(about.get("rules"), dict)):
        raise InputError("this is not a marbles policy. Give a run's folder, or the best.safetensors in it")
    if about.get("kind", KIND) != KIND:
        raise InputError(f"it is a {show(about['kind'])}, and a PPO policy is needed here")
    typed.format_version(about.get("format_version"), FORMAT_VERSION)
    typed.version(about.get("encoding_version"), "encoding_version", ENCODING_VERSION)
    typed.version(about.get("features_version"), "features_version", FEATURES_VERSION)
    rules = load_rules(about["rules"])
    turns = read_turns(about.get("history"))
    if about.get("features") != OWN:
        name = about.get("features") or ("foresight" if about.get("foresight") else "basic")  # as in the first files
        return rules, feature_set_named(name).with_history(turns)
    if own is None or own.name != OWN:
        raise InputError(
            "it was trained on features of your own. Pass them as `features` to load_policy or train. "
            "To play it from the command line, name a module:factory that calls load_policy"
        )
    return rules, own.with_history(turns)


def fits(trained: Rules, rules: Rules) -> bool:
    """Whether observations, actions and features are laid out alike under both."""
    same_table = all(getattr(trained, name) == getattr(rules, name) for name in _LAYOUT)
    return same_table and layout_for(trained).is_like(layout_for(rules))


def check_fit(name: str, trained: Rules, rules: Rules) -> None:
    """Refuse a policy whose layout differs, and give notice if only house rules do."""
    if not fits(trained, rules):
        raise InputError(
            f"it was trained for {trained}, and cannot play {rules}. Train one with: {train_command(rules)}"
        )
    if load_rules(trained, max_turns=rules.max_turns) != rules:
        warnings.warn(f"{name} was trained for {trained}. It plays {rules} too, but maybe less well", stacklevel=2)


def write_policy(
    path: str | os.PathLike[str],
    rules: Rules,
    about: dict[str, Any],
    weights: dict[str, Array],
    feature_set: FeatureSet,
) -> None:
    write_weights(path, stamp(rules, feature_set) | about, weights)


def read_policy(where: str | os.PathLike[str], own: FeatureSet | None = None) -> PolicyFile:
    """A policy file, or the best policy in a run's folder. `own` is used only if it was trained on a user's set."""
    with blame(where):
        path = weights_file(where)
        about, weights = read_weights(path, KIND, FORMAT_VERSION)
        rules, feature_set = read_stamp(about, own)
        return PolicyFile(path, rules, feature_set, about, weights)
