"""What the results of `habit`, `balance` and `review` share."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from ..arena.writing import write_page
from .sections import Section

FORMAT_VERSION = 1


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
