"""The manual's links lead somewhere, its Python runs, its commands parse, and its site is whole and self-contained."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from release.test_names import NAMES

from marbles_app import cli

ROOT = Path(__file__).parents[1]
GUIDE = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*GUIDE, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/reference/*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert [page.name for page in GUIDE[1:] if f"(docs/{page.name}" not in text(GUIDE[0])] == []


def test_the_guide_stays_short():
    assert sum(len(text(page).split()) for page in GUIDE) < 22_000


@pytest.mark.parametrize("page", [page for page in GUIDE if blocks(page, "python")], ids=name)
def test_the_python_in_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {"__name__": "page"})


def test_every_command_in_the_guide_parses(monkeypatch):
    monkeypatch.chdir(ROOT)
    lines = [line for page in GUIDE for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("marbles ")]
    assert {cli._parser(words).parse_args(words).command for words in commands} == set(cli.COMMANDS) - {"moves"}


def test_the_built_site_has_every_released_name_and_loads_nothing_from_outside(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "-qd", tmp_path], cwd=ROOT, check=True)
    reference = "".join(map(text, tmp_path.glob("reference/*.html")))
    listed = set(re.findall(r'id="(marbles_[\w.]+)"', reference))
    listed |= {path.replace("marbles_training.arena.", "marbles_training.") for path in listed}
    released = {f"{module}.{one}" for module in NAMES if "strangers" not in module for one in NAMES[module].split()}
    assert released - listed == set()
    assert all(words in reference for words in ("--move-seconds", "gae_lambda", "td_lambda", "held_out"))
    outside = re.compile(r"""(?:\bsrc=|<link[^>]*\bhref=|url\(|@import )["']?(?:https?:)?//""")
    assert [
        path.name for kind in ("*.html", "*.css") for path in tmp_path.rglob(kind) if outside.search(text(path))
    ] == []
