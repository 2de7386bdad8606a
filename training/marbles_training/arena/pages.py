"""Pages that need no other file: a template that extends page.html, with its plots inside it."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from .writing import printable

# Names are drawn as they are, never read as TeX, and the same result gives the same bytes.
_STYLE = ["default", {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "marbles"}]


@contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.style.context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser draws the letters
        yield


def embedded(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"


def render_page(package: str, template: str, **values: Any) -> str:
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(name, "") for name in (package, __package__)])
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"printable": printable, "percent": "{:.1%}".format, "count": "{:,}".format}
    environment.filters["elo"] = lambda value: f"{round(value):+,}"
    return environment.get_template(template).render(version=version("marbles-rl"), **values)
