"""Hooks for MkDocs: the tables of commands and settings, and the files that the manual links to outside docs/."""

import argparse
import importlib
import re
from functools import partial
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

import marbles_training
from marbles_app.cli import COMMANDS
from marbles_training.job.config import help_of

ROOT = Path(__file__).parents[2]
OUTER_PAGES = {"index.md": "README.md", "changelog.md": "CHANGELOG.md"}
LINKED = ("LICENSE", "CITATION.cff", "configs/**/*.toml", "examples/*.*", "notebooks/*.ipynb")


def command(name: str) -> str:
    formatter = partial(argparse.HelpFormatter, width=110)
    parser = argparse.ArgumentParser(f"marbles {name}", description=COMMANDS[name], formatter_class=formatter)
    add_arguments = importlib.import_module(f"marbles_app.commands.{name}").add_arguments
    add_arguments(parser, []) if name == "train" else add_arguments(parser)
    return f"## marbles {name}\n\n```text\n{parser.format_help()}```\n"


def settings(name: str) -> str:
    """A config's own, without those of every run."""
    config, shared = getattr(marbles_training, name), marbles_training.RunConfig
    known = shared.settings() if issubclass(config, shared) and config is not shared else {}
    rows = [f"| `{key}` | {help_of(field)} |" for key, field in config.settings().items() if key not in known]
    return "\n".join(["| Setting | Meaning |", "|---|---|", *rows])


def on_files(files: Files, config: Any) -> None:
    for page, source in OUTER_PAGES.items():
        text = (ROOT / source).read_text(encoding="utf-8").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text.replace("](CHANGELOG.md", "](changelog.md")))
    for path in (path for pattern in LINKED for path in ROOT.glob(pattern)):
        files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """The site has the repository's other files beside the guide, and not above it."""
    if "/" not in page.file.src_uri:
        return markdown.replace("](../CHANGELOG.md", "](changelog.md").replace("](../", "](")
    markdown = re.sub(r"^The \[built reference].*", "", markdown, flags=re.MULTILINE)  # for readers of the source
    markdown = markdown.replace("<!-- commands -->", "\n".join(map(command, COMMANDS)))
    return re.sub(r"<!-- settings of (\w+) -->", lambda found: settings(found[1]), markdown)
