"""Standard output holds only results."""

import json
import subprocess
import sys

import pytest

from marbles_app.cli import main

NOISY = """
import atexit, os, subprocess, sys

class Noisy:
    def act(self, observation):
        return int(observation["action_mask"].argmax())

def make(rules=None, seed=0):
    print("from Python")
    os.write(1, b"from compiled code\\n")
    subprocess.run([sys.executable, "-S", "-c", "print('from a child')"])
    atexit.register(print, "at the exit")
    return Noisy()
"""


def test_what_a_library_or_a_child_prints_goes_to_standard_error(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    command = [sys.executable, "-m", "marbles_app", "match", "noisy:make", "random", "--games", "2", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["games"] == 2
    assert {"from Python", "from compiled code", "from a child", "at the exit"} <= set(done.stderr.splitlines())


def test_a_script_that_calls_main_gets_its_standard_output_back():
    script = "import os; from marbles_app.cli import main; main(['rules', '--json']); os.write(1, b'after')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    result, after = done.stdout.splitlines()
    assert (json.loads(result)["players"], after) == (4, "after")


@pytest.mark.parametrize(("variable", "command"), [(None, "pip install"), ("run.py install", "run.py install")])
def test_a_library_that_was_left_out_is_named_with_the_command_that_installs_it(monkeypatch, capsys, variable, command):
    def needs_torch(_):
        raise ModuleNotFoundError(name="torch")

    monkeypatch.setattr("marbles_app.commands.rules.run", needs_torch)
    monkeypatch.delenv("MARBLES_INSTALL", raising=False)
    if variable:
        monkeypatch.setenv("MARBLES_INSTALL", variable)
    assert main(["rules"]) == 2
    assert capsys.readouterr().err.endswith(f"Install it with: {command} torch\n")
