"""The trained policies that ship in the package, one for each preset of the first release."""

from pathlib import Path

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import PRESETS

from ..policy import load_policy
from ..policy.scoring import ScoringAgent
from ..policy.storing import fits
from ..weights import train_command


def champion_path(rules: Rules) -> Path | None:
    """The champion whose layout fits these rules, if one does."""
    if not rules.of_first_release:
        return None
    paths = (Path(__file__).with_name(f"{name}.safetensors") for name in PRESETS if fits(load_rules(name), rules))
    return next((path for path in paths if path.is_file()), None)


def needed_champion_path(rules: Rules) -> Path:
    path = champion_path(rules)
    if path is None:
        raise InputError(
            f"no champion fits {rules}. Use master or expert, or train a policy with: {train_command(rules)}"
        )
    return path


def load_champion(rules: Rules) -> ScoringAgent:
    return load_policy(needed_champion_path(rules), rules, name="champion")
