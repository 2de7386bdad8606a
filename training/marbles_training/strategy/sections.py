"""The sections of an answer, from which both its text and its page are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from marbles_envs.render.scene import Scene
from marbles_envs.render.text import ansi_picture

from ..arena.intervals import Estimate
from ..arena.writing import printable, table_lines
from .exhibits import Exhibit


class Unit(NamedTuple):
    """How a figure is written: times `scale`, in the format `form`."""

    scale: int
    form: str

    def number(self, value: float) -> str:
        return self.form.format(self.scale * value)

    def words(self, estimate: Estimate) -> str:
        return "{} ({} to {})".format(*map(self.number, estimate))


PERCENT, POINTS, FINE_POINTS = Unit(100, "{:.1f}%"), Unit(100, "{:z.1f}"), Unit(100, "{:.2f}")
COUNT, WHOLE = Unit(1, "{:,.1f}"), Unit(1, "{:,.0f}")
INTERVALS = "Figures in brackets are 95% intervals."
A_POINT = "A point is one percent of the chance of winning."


def estimate_in(row: Mapping[str, Any], name: str) -> Estimate:
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])


class Plot(NamedTuple):
    """Estimates with their names, one under another. `mark` is a value to draw a line at."""

    label: str
    unit: Unit
    rows: Sequence[tuple[str, Estimate]]
    mark: float | None = None


@dataclass(frozen=True)
class Section:
    """The first row of `table` has its headings. Text has no plots, and draws only the first of the exhibits."""

    heading: str
    lines: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    plots: Sequence[Plot] = ()
    exhibits: Sequence[Exhibit] = ()

    def text(self) -> str:
        lines = [printable(line) for line in (self.heading, *self.lines)]
        if self.table:
            lines += ["", *table_lines([[printable(cell) for cell in row] for row in self.table])]
        for place, exhibit in enumerate(self.exhibits):
            lines += ["", *(f"  {printable(line)}" for line in exhibit.lines())]
            if place == 0:
                lines += ["", ansi_picture(Scene(exhibit.games))]
        return "\n".join(lines)
