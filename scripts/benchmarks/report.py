"""Findings as JSON and as Markdown, with the machine that they come from."""

import platform
import re
import statistics
from importlib import metadata
from pathlib import Path
from typing import Any

from marbles_envs.util.threads import usable_cores

from .timing import Findings, Sizes

FORMAT_VERSION = 3
LIBRARIES = ("marbles-rl", "numpy", "numba", "torch", "open_spiel", "pettingzoo", "sb3-contrib", "pgx", "jax")


def _processor() -> str:
    try:
        return re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))[0]
    except (OSError, IndexError):
        return platform.processor() or platform.machine()


def _versions() -> dict[str, str]:
    installed = {name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)}
    return {"Python": platform.python_version()} | installed


def as_json(found: Findings, sizes: Sizes) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "hardware": {"processor": _processor(), "cores": usable_cores(), "system": platform.system()},
        "versions": _versions(),
        "sizes": vars(sizes),
        "ratios": [ratio.summary() for ratio in found.ratios],
        "cold": found.cold,
        "notes": found.notes,
    }


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def _row(ratio: dict[str, Any]) -> str:
    ours, theirs = (_figure(statistics.median(ratio[key])) for key in ("ours", "theirs"))
    spread = f"{_figure(ratio['lowest'])} to {_figure(ratio['highest'])}" if len(ratio["ours"]) > 1 else ""
    figures = f"{ours} / {theirs} {ratio['unit']}", f"**{_figure(ratio['ratio'])}**"
    return f"| {' | '.join((ratio['measure'], ratio['against'], *figures, spread))} |"


def as_markdown(report: dict[str, Any]) -> str:
    lines = ["| Measure | Against | Medians | Ratio | Spread |", "|---|---|---|---|---|"]
    lines += map(_row, report["ratios"])
    if report["cold"]:
        lines += ["", "| From an empty cache | CPU seconds | Wall seconds |", "|---|---|---|"]
        for job, seconds in report["cold"].items():
            cpu, wall = (_figure(statistics.median(seconds[clock])) for clock in ("cpu", "wall"))
            lines.append(f"| {job} | {cpu} | {wall} |")
    machine = "{processor}, {cores} cores, {system}".format(**report["hardware"])
    versions = ", ".join(f"{name} {version}" for name, version in report["versions"].items())
    notes = [f"{machine}. {versions}.", *report["notes"]]
    return "\n".join([*lines, "", *(f"- {note}" for note in notes)])
