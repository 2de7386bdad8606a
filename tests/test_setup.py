"""scripts/run.py, with stand-ins for venv and pip, and the rule that CI skips nothing."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


class Checkout:
    """A copy of what the script reads. `calls` lists what it then asks of venv and pip."""

    def __init__(self, root, monkeypatch):
        spec = importlib.util.spec_from_file_location("run", ROOT / "scripts" / "run.py")
        self.root = root
        self.script = importlib.util.module_from_spec(spec)
        self.pins_install = True
        self.ranges_install = True
        spec.loader.exec_module(self.script)
        for name in ("pins.txt", "pyproject.toml"):
            shutil.copy(ROOT / name, root)
        monkeypatch.setattr(subprocess, "call", self._call)
        monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def _call(self, command, **_):
        if command[2] == "pip":
            pinned = "pins.txt" in command
            self.calls.append(command[-1] if pinned else f"{command[-1]} unpinned")
            return int(not (self.pins_install if pinned else self.ranges_install))
        self.calls.append(command[2])
        if command[2] != "venv":
            return 0
        python = Path(self.script.program(Path(command[-1]), "python"))
        python.parent.mkdir()  # fails unless the old environment was cleared
        python.touch()
        return 0

    def prepare(self, tools=False):
        self.calls = []
        self.venv = self.script.prepare(self.root, tools)
        return self.calls


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    return Checkout(tmp_path, monkeypatch)


def test_training_installs_the_runtime_and_testing_adds_the_tools_each_once(checkout):
    calls = [checkout.prepare(tools) for tools in (False, False, True, True, False)]
    assert calls == [["venv", "."], [], [".[dev]"], [], []]


def test_other_pins_make_the_environment_anew(checkout):
    checkout.prepare()
    (checkout.root / "pins.txt").write_text("numpy==2.0.0\n")
    assert checkout.prepare() == ["venv", "."]


def test_an_unfinished_installation_is_never_trusted(checkout):
    checkout.prepare()
    checkout.pins_install = checkout.ranges_install = False
    with pytest.raises(SystemExit, match=r"again(.|\n)*Python 3\.11 to"):
        checkout.prepare(tools=True)
    checkout.pins_install = True
    assert checkout.prepare() == ["venv", "."]


def test_where_the_pins_have_no_wheels_the_declared_ranges_are_installed_once_and_aloud(checkout, capsys):
    checkout.pins_install = False
    assert [checkout.prepare(), checkout.prepare()] == [["venv", ".", ". unpinned"], []]
    assert "Trying the ranges" in capsys.readouterr().err


def test_a_python_that_keeps_no_bytecode_gets_it_with_the_installation(checkout, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert checkout.prepare() == ["venv", ".", "compileall"]


def test_a_users_own_venv_is_left_alone(checkout):
    own = checkout.root / ".venv" / "pyvenv.cfg"
    own.parent.mkdir()
    own.touch()
    checkout.prepare()
    assert (checkout.venv.name, list(own.parent.iterdir())) == (".venv-marbles", [own])


def test_every_dependency_has_a_pin_that_meets_it():
    lines = (ROOT / "pins.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [name for extra, names in project["optional-dependencies"].items() if extra != "peers" for name in names]
    for requirement in map(Requirement, project["dependencies"] + extras):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement


def test_a_skipped_test_or_module_fails_in_ci(tmp_path):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_one.py").write_text("import pytest\ndef test_one(): pytest.skip('no browser')")
    (tmp_path / "test_all.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    environment = os.environ | {"CI": "true", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "1 failed, 1 error" in result.stdout
