"""A comparison as one page that needs no other file."""

import os
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from ..arena.pages import drawing, embedded, render_page
from ..arena.writing import label

_LONGEST_LABEL = 48
_COLOURS = 10  # in matplotlib's cycle. After them, the lines change
_LINES = ("-", "--", ":", "-.")


def comparison_page(comparison: Any) -> str:
    rows = comparison.runs
    with drawing():
        plots = {
            "strength": _strength_plot(rows, comparison.against),
            "samples": _curves_plot(rows, "samples", "samples"),
            "cpu_seconds": _curves_plot(rows, "cpu_seconds", "CPU time, in seconds"),
        }
    return render_page(__package__, "comparison.html", result=comparison, plots=plots)


def _labels(rows: list[dict[str, Any]]) -> list[str]:
    """Without the folders that all are in."""
    shared = os.path.commonprefix([row["run"] for row in rows]).rfind(os.sep) + 1  # noqa: RUF071
    return [label(row["run"][shared:], _LONGEST_LABEL) for row in rows]


def _tidy(axes: Any, rates: Any) -> None:
    rates.set_major_formatter(PercentFormatter(1))
    axes.grid(color="0.9")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _strength_plot(rows: list[dict[str, Any]], against: str) -> str:
    figure = Figure(figsize=(6.5, 0.6 + 0.4 * len(rows)))
    axes = figure.subplots()
    for place, row in enumerate(rows):
        colour = f"C{place}"
        axes.plot([row["low"], row["high"]], [place, place], color=colour)
        axes.plot(row["by_seed"], np.full(len(row["by_seed"]), place), "|", color=colour, markersize=10)
        axes.plot(row["win_rate"], place, "o", color=colour)
    axes.set_yticks(range(len(rows)), _labels(rows))
    axes.set(xlabel=f"wins against {label(against)}", ylim=(len(rows) - 0.5, -0.5))
    _tidy(axes, axes.xaxis)
    return embedded(figure)


def _curves_plot(rows: list[dict[str, Any]], by: str, words: str) -> str:
    figure = Figure(figsize=(6.5, 3.6))
    axes = figure.subplots()
    lines = []
    for place, row in enumerate(rows):
        curve = row["curve"]
        style = _LINES[place // _COLOURS % len(_LINES)]
        lines += axes.plot(curve[by], curve["win_rate"], style, color=f"C{place}", marker=".")
        axes.fill_between(curve[by], curve["low"], curve["high"], color=f"C{place}", alpha=0.15, linewidth=0)
    axes.set(xlabel=words, ylabel="wins at each rating", xlim=(0, None))
    if by == "samples":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.legend(lines, _labels(rows), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    _tidy(axes, axes.yaxis)
    return embedded(figure)
