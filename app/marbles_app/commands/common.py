"""Flags that mean the same in every command. Values stay text here; the code that uses them checks them."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.rules import PRESETS, rules_named_in
from marbles_envs.util.errors import blame
from marbles_envs.util.files import read_json, read_json_lines

RULES_HELP = f"a preset ({', '.join(PRESETS)}) or a TOML file"


def add_rules(parser: argparse.ArgumentParser, default: str | None = "tock") -> None:
    parser.add_argument("--rules", metavar="R", default=default, help=f"{RULES_HELP}; default: tock")


def add_seed(parser: argparse.ArgumentParser, default: int | None = 0) -> None:
    parser.add_argument("--seed", metavar="S", default=default, help="the same seed gives the same result; default: 0")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_json(result: Any) -> None:
    print(json.dumps(result, allow_nan=False), flush=True)


def positions_in(file: str, seed: int = 0) -> Iterator[tuple[str, Games]]:
    """Stream the position in a .json file, or each in a .jsonl file, with where it was found."""
    many = Path(file).suffix.lower() in (".jsonl", ".ndjson")
    for line, position in read_json_lines(file) if many else [(0, read_json(file))]:
        where = f"{file}: line {line}" if many else file
        if isinstance(position, dict):
            position = {k: rules_named_in(file, v) if k.strip().lower() == "rules" else v for k, v in position.items()}
        with blame(where):
            games = read_position(position, seed=seed)
        yield where, games
