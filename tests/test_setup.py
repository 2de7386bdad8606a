"""scripts/run.py, with stand-ins for venv and pip, and the rule that CI skips nothing."""

import importlib.util
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SMALL = {Requirement(one).name for one in PROJECT["dependencies"]} - {"torch", "matplotlib", "scipy", "tensorboard"}


class Checkout:
    """A copy of what the script reads. `calls` lists what it then asks of venv and pip, and `asked` the libraries."""

    def __init__(self, root, monkeypatch):
        spec = importlib.util.spec_from_file_location("run", ROOT / "scripts" / "run.py")
        self.root = root
        self.script = importlib.util.module_from_spec(spec)
        self.online = True
        self.no_wheel = None  # a pin
        spec.loader.exec_module(self.script)
        for name in ("pins.txt", "pyproject.toml"):
            shutil.copy(ROOT / name, root)
        monkeypatch.setattr(subprocess, "call", self._call)
        monkeypatch.setattr(subprocess, "run", self._dry_run)
        monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def _dry_run(self, command, **_):
        said = f"The user requested (constraint) {self.no_wheel}" if self.no_wheel in self.pins else "no network"
        return subprocess.CompletedProcess(command, 1, said, "")

    def _call(self, command, **_):
        if command[2] == "pip" and "--no-deps" in command:
            return int(not self.online)
        self.calls.append(command[2])
        if command[2] == "pip":
            place = command.index("--constraint")
            self.pins = Path(command[place + 1]).read_text().splitlines()
            self.asked = {Requirement(word).name for word in command[place + 2 :]}
            return int(not self.online or self.no_wheel in self.pins)
        if command[2] == "venv":
            python = Path(self.script.program(Path(command[-1]), "python"))
            python.parent.mkdir()  # fails unless the old environment was cleared
            python.touch()
        return 0

    def prepare(self, command="play"):
        self.calls, self.pins, self.asked = [], [], set()
        self.venv = self.script.prepare(self.root, self.script.needs(command.split()))
        return self.calls


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    return Checkout(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("command", "large"),
    [
        ("play --seats person champion", set()),
        ("serve", set()),
        ("train --help", set()),
        ("balance house.toml", {"scipy"}),
        ("train --algorithm td", {"scipy", "tensorboard"}),
        ("install torch", {"torch"}),
        ("install", {"torch", "matplotlib", "scipy", "tensorboard"}),
    ],
)
def test_a_command_brings_only_the_large_libraries_that_it_is_sure_to_use(checkout, command, large):
    checkout.prepare(command)
    assert checkout.asked - SMALL == large
    assert checkout.asked >= SMALL


def test_each_library_is_installed_once_and_testing_brings_them_all(checkout):
    calls = [checkout.prepare(command) for command in ("play", "play", "match", "play", "test")]
    assert calls == [["venv", "pip"], [], ["pip"], [], ["pip"]]
    assert checkout.asked > {"torch", "pytest"}
    assert [checkout.prepare(command) for command in ("lint", "train", "install")] == [[], [], []]


def test_other_pins_make_the_environment_anew(checkout):
    checkout.prepare("install")
    (checkout.root / "pins.txt").write_text("numpy==2.0.0\n")
    assert checkout.prepare() == ["venv", "pip"]
    assert checkout.prepare("install torch") == ["pip"]


def test_a_failed_installation_is_not_trusted_and_spoils_nothing_that_worked(checkout):
    for command, then in [("play", ["venv", "pip"]), ("install torch", [])]:
        checkout.online = False
        with pytest.raises(SystemExit, match=r"again(.|\n)*Python 3\.11 to"):
            checkout.prepare(command)
        checkout.online = True
        assert checkout.prepare() == then
    assert checkout.prepare("install torch") == ["pip"]


def test_only_the_pin_that_cannot_be_met_is_dropped_and_aloud(checkout, capsys):
    pins = (ROOT / "pins.txt").read_text().splitlines()
    checkout.no_wheel = next(pin for pin in pins if pin.startswith("psutil=="))
    checkout.prepare()
    assert set(pins) - set(checkout.pins) == {checkout.no_wheel}
    assert f"without the pin of {checkout.no_wheel}" in capsys.readouterr().err
    assert checkout.prepare() == []


def test_a_python_that_keeps_no_bytecode_gets_it_with_the_installation(checkout, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert checkout.prepare() == ["venv", "pip", "compileall"]


def test_torch_is_installed_when_it_is_first_imported_and_not_before(tmp_path, monkeypatch):
    calls = []
    (tmp_path / "marbles-rl.stamp").write_text("matplotlib")
    monkeypatch.setattr(subprocess, "call", lambda command, **_: calls.append(command[1:]))
    with monkeypatch.context() as briefly:
        briefly.setattr(sys, "prefix", str(tmp_path))
        briefly.setattr(sys, "meta_path", list(sys.meta_path))
        runpy.run_path(str(ROOT / "scripts" / "on_demand" / "sitecustomize.py"))
        installer = sys.meta_path[0]
    for name in ("numpy", "matplotlib", "torch", "torch.nn", "torch"):
        installer.find_spec(name, None)
    assert calls == [[ROOT / "scripts" / "run.py", "install", "torch"]]


def test_a_users_own_venv_is_left_alone(checkout):
    own = checkout.root / ".venv" / "pyvenv.cfg"
    own.parent.mkdir()
    own.touch()
    checkout.prepare()
    assert (checkout.venv.name, list(own.parent.iterdir())) == (".venv-marbles", [own])


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
def test_the_pins_meet_our_ranges_and_those_of_every_installed_library(platform):
    def wanted(texts):
        system = {"linux": "Linux", "win32": "Windows", "darwin": "Darwin"}[platform]
        machine = {"sys_platform": platform, "platform_system": system, "extra": ""}
        return [one for one in map(Requirement, texts) if not one.marker or one.marker.evaluate(machine)]

    lines = [line for line in (ROOT / "pins.txt").read_text().splitlines() if not line.startswith("#")]
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in wanted(lines)}
    extras = [name for extra, names in PROJECT["optional-dependencies"].items() if extra != "peers" for name in names]
    ours = wanted(PROJECT["dependencies"] + extras)
    installed = [found for one in ours for found in metadata.distributions(name=one.name)]
    theirs = [one for found in installed for one in wanted(found.requires or ()) if canonicalize_name(one.name) in pins]
    for requirement in ours + theirs:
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
