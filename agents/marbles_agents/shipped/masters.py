"""The masters that ship in the package: one for each game, whatever its table and house rules."""

from pathlib import Path

from marbles_envs import InputError, Rules

from ..value.agent import Master, load_master
from ..weights import train_command

NEWEST = "master-1"
NAMES = ("master", NEWEST)  # a numbered name keeps its weights for good, and the plain one is the newest


def is_master_name(spelling: str) -> bool:
    return spelling.lower() in NAMES


def master_path(rules: Rules) -> Path | None:
    path = Path(__file__).with_name(f"{NEWEST}-{rules.game}.safetensors")
    return path if path.is_file() else None


def needed_master_path(rules: Rules) -> Path:
    path = master_path(rules)
    if path is None:
        raise InputError(f"no master fits {rules}. Train one with: {train_command(rules, '--algorithm td')}")
    return path


def load_shipped_master(name: str, rules: Rules) -> Master:
    return load_master(needed_master_path(rules), rules, name)
