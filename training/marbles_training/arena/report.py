"""A tournament's report: one page that needs no other file, and its tables as CSV and JSON."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from marbles_envs.util.writing import write_atomically

from .pages import drawing, embedded, render_page
from .ratings import OPEN_NOTE, interval_words
from .writing import label, printable

_BLUE = "#2166ac"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*(?:[=+\-@＝＋－＠]|[\d.][\d.,:/e%\s+-]*$|(?:true|false)$)", re.IGNORECASE)  # noqa: RUF001


def write_report(result: Any, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "tournament.json", json.dumps(result.as_json(), indent=1, allow_nan=False) + "\n")
    for name in ("ratings", "matches", "cross_play"):
        if rows := getattr(result, name):
            write_atomically(folder / f"{name}.csv", _csv(rows))
        else:
            (folder / f"{name}.csv").unlink(missing_ok=True)  # an earlier report's would pass for this one's
    write_atomically(folder / "report.html", _page(result))
    return folder / "report.html"


def _csv(rows: list[dict[str, Any]]) -> bytes:
    def cell(value: Any) -> Any:
        return "'" * bool(_NOT_TEXT.match(value)) + printable(value) if isinstance(value, str) else value

    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([list(rows[0]), *([cell(value) for value in row.values()] for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads a legacy code page


def _page(result: Any) -> str:
    names = [row["agent"] for row in result.ratings]
    par = 1 / result.rules.teams
    wins = {(row["a"], row["b"]): row["win_rate"] for row in result.matches}
    wins = {(b, a): 1 - rate for (a, b), rate in wins.items()} | wins  # with more than two teams both were played
    together = {(row["agent"], row["partner"]): row["win_rate"] for row in result.cross_play}
    together |= {(partner, agent): rate for (agent, partner), rate in together.items()}
    with drawing():
        plots = {"ratings": _ratings_plot(result.ratings), "matches": _grid_plot(names, wins, par, "against")}
        if together:
            plots["cross_play"] = _grid_plot([n for n in names if (n, n) in together], together, par, "with partner")
    words = {"interval": interval_words, "open_note": OPEN_NOTE}
    return render_page(__package__, "report.html", result=result, plots=plots, par=par, **words)


def _ratings_plot(rows: list[dict[str, Any]]) -> str:
    figure = Figure(figsize=(6.5, 0.6 + 0.4 * len(rows)))
    axes = figure.subplots()
    elo, low, high = (np.array([row[key] for row in rows]) for key in ("elo", "low", "high"))
    axes.errorbar(elo, range(len(rows)), xerr=[elo - low, high - elo], fmt="o", color=_BLUE)
    for place, row in enumerate(rows):
        axes.plot(row["low"], place, marker="<" if row["open_low"] else "|", color=_BLUE)
        axes.plot(row["high"], place, marker=">" if row["open_high"] else "|", color=_BLUE)
    axes.set_yticks(range(len(rows)), [label(row["agent"]) for row in rows])
    axes.set(xlabel="Elo rating, with its 95% interval", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    return embedded(figure)


def _grid_plot(names: list[str], rates: dict[tuple[str, str], float], par: float, columns: str) -> str:
    grid = np.array([[rates.get((row, column), np.nan) for column in names] for row in names])
    shades = np.interp(grid, [0, par, 1], [-1, 0, 1])
    figure = Figure(figsize=(1 + 0.8 * len(names), 0.6 + 0.5 * len(names)))
    axes = figure.subplots()
    places = np.arange(len(names))
    axes.pcolormesh(places, places, shades, cmap="RdBu", vmin=-1.2, vmax=1.2, edgecolors="white")
    for row, column in np.argwhere(~np.isnan(grid)).tolist():
        ink = "white" if abs(shades[row, column]) > 0.7 else "black"
        axes.text(column, row, f"{grid[row, column]:.1%}", ha="center", va="center", color=ink, size=9)
    axes.set_xticks(places, map(label, names), rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, map(label, names))
    axes.set(xlabel=columns, ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return embedded(figure)
