"""How long the command takes to start."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from .timing import Findings, Loop, Ratio, Sizes, inverses, rates

POSITION = {
    "rules": "tock",
    "to_move": 0,
    "marbles": [[3, "centre", "home4", "base"], [20, *["base"] * 3], [30, 31, "base", "base"], ["base"] * 4],
    "hands": [["7", "K"], None, None, None],
}


def _runs(*command: str) -> Loop:
    def run() -> int:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return 1

    return run


def startup(sizes: Sizes, found: Findings) -> None:
    """marbles --help and marbles moves against importing numpy."""
    installed = shutil.which("marbles", path=sysconfig.get_path("scripts"))
    marbles = [installed] if installed else [sys.executable, "-m", "marbles_app"]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "position.json")
        file.write_text(json.dumps(POSITION), encoding="utf-8")
        loops = {
            "numpy": _runs(sys.executable, "-c", "import numpy"),
            "--help": _runs(*marbles, "--help"),
            "moves": _runs(*marbles, "moves", str(file)),
        }
        taken = {name: inverses(rate, 1000) for name, rate in rates(loops, sizes, time.perf_counter).items()}
    for name in ("--help", "moves"):
        against = '`python -c "import numpy"`'
        found.ratios.append(Ratio(f"`marbles {name}`", against, "ms", taken[name], taken["numpy"]))
