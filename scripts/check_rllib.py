"""Run examples/rllib_ppo.py briefly. Ray pins an older Gymnasium than ours, so the tests cannot install it.

python scripts/check_rllib.py

Ray and that Gymnasium go into a folder of their own, in front of this Python's packages, which stay as they are.
"""

import argparse
import importlib.metadata
import os
import subprocess
import sys
import tempfile
from pathlib import Path

RAY = "ray[rllib]==2.61.0"
EXAMPLE = Path(__file__).parents[1] / "examples" / "rllib_ppo.py"


def install(packages: Path) -> None:
    same_numpy = f"numpy=={importlib.metadata.version('numpy')}"  # numba and torch were installed for this one
    subprocess.check_call(
        [sys.executable, "-m", "pip", "install", "--no-compile", "--target", packages, RAY, same_numpy]
    )


def check(packages: Path) -> int:
    paths = filter(None, [str(packages.absolute()), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    return subprocess.call([sys.executable, EXAMPLE, "--batches", "2", "--games", "20"], env=environment)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--packages", type=Path, help="keep Ray in this folder, and use it if it is there already")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        packages = arguments.packages or Path(folder, "packages")
        if not (packages / "ray").is_dir():
            install(packages)
        sys.exit(check(packages))
