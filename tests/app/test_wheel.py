import runpy
import zipfile
from pathlib import Path

from marbles_envs.rules import GAMES

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_install.py"


def test_the_wheel_holds_the_packages_with_their_data_and_nothing_else(tmp_path):
    script = runpy.run_path(str(SCRIPT))
    with zipfile.ZipFile(script["build_wheel"](tmp_path)) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert names == script["package_files"]()
    assert {f"marbles_{package}/py.typed" for package in ("envs", "agents", "training", "app")} <= names
    shipped = ["tock", "jokers", "jokers-solo", "jokers-3v3", *(f"master-1-{game}" for game in GAMES)]
    assert {f"marbles_agents/shipped/{name}.safetensors" for name in shipped} <= names
