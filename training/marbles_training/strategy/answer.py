"""An answer is a list of sections, from which both its text and its page are made."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from marbles_envs.render.scene import Scene
from marbles_envs.render.text import ansi_picture

from ..arena.intervals import Estimate
from ..arena.writing import printable, table_lines, write_page
from .exhibits import Exhibit

FORMAT_VERSION = 1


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


class Answer(ABC):
    """A result that `print` shows as text. Rates, shares and losses in its fields go from 0 to 1."""

    command: str

    @abstractmethod
    def as_json(self) -> dict[str, Any]:
        """The result as plain JSON types."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """The result in words. The first heading is its title."""

    def __str__(self) -> str:
        return "\n\n".join(section.text() for section in self.sections())

    def write_report(self, where: str | os.PathLike[str]) -> Path:
        """Write report.html and the result as JSON to a folder, or only the page to a name that ends in .html."""
        from .page import answer_page

        return write_page(where, answer_page(self.sections()), f"{self.command}.json", self.as_json())
