"""Installs a large library when it is first imported. scripts/run.py has Python load this, through PYTHONPATH.

A command's words do not tell whether it needs torch: a run's folder may hold a master or a policy, and a user's module
may import anything.
"""

import importlib
import subprocess
import sys
from pathlib import Path

STAMP = Path(sys.prefix, "marbles-rl.stamp")


class Installer:
    def __init__(self, missing: set[str]) -> None:
        self.missing = missing

    def find_spec(self, name: str, *_: object) -> None:
        """Python's own finders go on from here, and raise if the installation failed."""
        if name in self.missing:
            self.missing.remove(name)
            subprocess.call(
                [sys.executable, Path(__file__).parents[1] / "run.py", "install", name], stdin=subprocess.DEVNULL
            )
            importlib.invalidate_caches()


if STAMP.exists():  # a bot may run under another Python
    sys.meta_path.insert(0, Installer({"torch", "matplotlib"} - set(STAMP.read_text().split())))
