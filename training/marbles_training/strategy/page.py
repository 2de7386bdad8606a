"""An answer as one page that needs no other file."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from marbles_envs.engine.structs import FOLD
from marbles_envs.render.geometry import geometry_for
from marbles_envs.render.pixels import picture
from marbles_envs.render.scene import Scene

from ..arena.pages import drawing, embedded, render_page
from ..arena.writing import label
from .exhibits import Exhibit
from .sections import Plot, Section

_BLUE = "#2166ac"
_LONGEST_LABEL = 48
_MARGIN = 1.02  # of a picture round its board
_ARROWS = (("#0b6b2f", "-", 0.25), ("#a50f15", ":", -0.25))  # the better turn's and the worse's colour, line and bend


def answer_page(sections: Sequence[Section]) -> str:
    with drawing():
        return render_page(__package__, "answer.html", sections=sections, draw_plot=_plot, draw_board=_board)


def _plot(plot: Plot) -> str:
    figure = Figure(figsize=(6, 0.5 + 0.28 * len(plot.rows)))
    axes = figure.subplots()
    value, low, high = plot.unit.scale * np.array([estimate for _, estimate in plot.rows]).T
    places = np.arange(len(value))
    axes.hlines(places, low, high, _BLUE)
    axes.plot(value, places, "o", color=_BLUE)
    if plot.mark is not None:
        axes.axvline(plot.unit.scale * plot.mark, color="0.4", linestyle="--", linewidth=1)
    axes.set_yticks(places, [label(name, _LONGEST_LABEL) for name, _ in plot.rows])
    axes.set(xlabel=plot.label, ylim=(len(value) - 0.5, -0.5))
    axes.grid(axis="x", color="0.9")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return embedded(figure)


def _board(exhibit: Exhibit) -> str:
    """With an arrow for each marble that either turn plays."""
    board = geometry_for(exhibit.games.rules)
    figure = Figure(figsize=(5.5, 5.5))
    axes = figure.add_axes((0, 0, 1, 1))
    edge = _MARGIN * board.reach
    axes.imshow(picture(Scene(exhibit.games)), extent=(-edge, edge, edge, -edge), interpolation="none")
    axes.set_axis_off()
    for turn, (colour, line, bend) in zip((exhibit.contrast or ())[:2], _ARROWS, strict=False):
        for move in (part.move for part in turn.parts if part.move["kind"] < FOLD):
            base = board.places[move["colour"]].base_middle
            origin, target = (board.holes.get(int(move[end]), base) for end in ("origin", "target"))
            style = {"arrowstyle": "-|>", "color": colour, "linestyle": line, "linewidth": 2.5, "mutation_scale": 18}
            style["connectionstyle"] = f"arc3,rad={bend}"
            axes.annotate("", (target.real, target.imag), (origin.real, origin.imag), arrowprops=style)
    return embedded(figure)
