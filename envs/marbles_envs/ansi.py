"""A position as text."""

from typing import Any

from .rules import Rules


def ansi_picture(rules: Rules, position: dict[str, Any]) -> str:
    return "\n".join(f"seat {seat}: {marbles}" for seat, marbles in enumerate(position["marbles"]))
