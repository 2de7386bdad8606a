"""The JavaScript tools that tests/node/package.json pins."""

from pathlib import Path

import pytest

PACKAGES = Path(__file__).parent / "node" / "node_modules"


def node_file(name):
    """A file of an installed package, such as "axe-core/axe.min.js", "typescript/bin/tsc" or "vite/bin/vite.js"."""
    if not (PACKAGES / name).exists():
        pytest.skip(f"this test needs {name}: run `npm ci --prefix tests/node`")
    return PACKAGES / name
