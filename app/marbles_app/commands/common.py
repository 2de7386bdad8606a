"""Flags that mean the same in every command. Values stay text here; the code that uses them checks them."""

import argparse
from collections.abc import Iterator
from typing import Any

from marbles_envs.record.json_form import holds_many
from marbles_envs.rules import PRESETS, rules_named_in
from marbles_envs.util.parsing import read_json, read_json_lines

RULES_HELP = f"a preset ({', '.join(PRESETS)}) or a TOML file"


def add_rules(parser: argparse.ArgumentParser, default: str | None = "tock") -> None:
    parser.add_argument("--rules", metavar="R", default=default, help=f"{RULES_HELP}; default: tock")


def add_seed(parser: argparse.ArgumentParser, default: int | None = 0) -> None:
    parser.add_argument("--seed", metavar="S", default=default, help="the same seed gives the same result; default: 0")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def typed_positions_in(file: str) -> Iterator[tuple[str, Any]]:
    """Stream the position in a .json file, or each in a .jsonl file, as it was typed and with where it was found."""
    many = holds_many(file)
    for line, position in read_json_lines(file) if many else [(0, read_json(file))]:
        if isinstance(position, dict):
            position = {
                key: rules_named_in(file, value) if key.strip().lower() == "rules" else value
                for key, value in position.items()
            }
        yield f"{file}: line {line}" if many else file, position
