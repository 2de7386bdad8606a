"""Run marbles-rl from a checkout, in an environment of its own made from pins.txt.

    python scripts/run.py train [flags]        or any other `marbles` command
    python scripts/run.py test [pytest args]
    python scripts/run.py lint

It needs only Python 3.11 or later. Where the pinned versions have no wheels, it takes any that pyproject.toml allows.

On Linux the usual torch is a CUDA build of several GB. For the small CPU build, first set PIP_EXTRA_INDEX_URL to
the CPU index that PyTorch's installation page gives.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STAMP = "marbles-rl.stamp"  # marks an environment as ours, and says what is installed there in full
LOCK = ".venv.lock"
WINDOWS = os.name == "nt"
LINTERS = (["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"])
NO_INSTALL = """pip could not finish, for the reason above. If the network was at fault, run the same command again.
marbles-rl needs wheels of torch and numba. Python 3.11 to 3.14 have them on Linux, Windows and Apple silicon, and an
Intel Mac has none of torch 2.6 or later. To choose a Python, start this script with it: python3.12 scripts/run.py"""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def program(venv: Path, name: str) -> str:
    return str(venv / "Scripts" / f"{name}.exe" if WINDOWS else venv / "bin" / name)


def choose_folder(root: Path) -> Path:
    """`.venv`, unless that is somebody's own environment, which we must never clear."""
    for venv in (root / ".venv", root / ".venv-marbles"):
        if not venv.exists() or (venv / STAMP).exists() or (venv.is_dir() and not any(venv.iterdir())):
            return venv
    sys.exit(f"{root} has a .venv and a .venv-marbles that this script did not make. Rename one of them.")


def fingerprint(root: Path) -> str:
    """Changes whenever the environment must be made anew: other pins, other dependencies or a moved checkout."""
    import tomllib  # here, so that an older Python gets as far as our message

    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    inputs = str(root), settings["project"], (root / "pins.txt").read_text(encoding="utf-8")
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """One installation at a time. The system frees the lock however the process ends."""
    with open(path, "ab") as file:
        waited = False
        while True:
            try:
                if sys.platform == "win32":
                    import msvcrt

                    msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                else:
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except (BlockingIOError, PermissionError):
                if not waited:
                    say("Waiting for another installation to finish.")
                waited = True
                time.sleep(1)
        yield


def create(venv: Path) -> None:
    for entry in venv.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name != STAMP:
            entry.unlink()
    if subprocess.call([sys.executable, "-m", "venv", str(venv)], stdout=sys.stderr):
        sys.exit("Python could not make an environment. On Debian or Ubuntu, install python3-venv.")


def install(root: Path, venv: Path, tools: bool) -> None:
    """The pinned versions, or where they have no wheels, any that pyproject.toml allows."""
    python = program(venv, "python")
    # Building torch or LLVM from source would take an hour to fail. Python byte-compiles what it imports as it goes.
    pip = [python, "-m", "pip", "install", "--disable-pip-version-check", "--only-binary=:all:", "--no-compile"]
    project = ["--editable", ".[dev]" if tools else "."]
    if subprocess.call([*pip, "--constraint", "pins.txt", *project], cwd=root, stdout=sys.stderr):
        say("The versions in pins.txt could not be installed. Trying the ranges in pyproject.toml.")
        if subprocess.call([*pip, *project], cwd=root, stdout=sys.stderr):
            sys.exit(NO_INSTALL)
    if sys.dont_write_bytecode:  # then every import of torch would compile it again
        byte_compile(venv)


def byte_compile(venv: Path) -> None:
    """On every core, and without the libraries' own tests. A file that does not compile is one that nobody imports."""
    command = [program(venv, "python"), "-m", "compileall", "-qq", "-j", "0", "-x", r"site-packages.*[/\\]tests[/\\]"]
    subprocess.call([*command, str(venv)], stderr=subprocess.DEVNULL)


def prepare(root: Path, tools: bool) -> Path:
    """An environment with the runtime and, if asked, the tools for testing."""
    with locked(root / LOCK):
        venv = choose_folder(root)
        stamp = venv / STAMP
        runtime = fingerprint(root)
        everything = f"{runtime} dev"
        intact = stamp.exists() and os.path.exists(program(venv, "python"))
        has = stamp.read_text() if intact else ""
        wanted = everything if tools else runtime
        if has not in (wanted, everything):
            say(f"Installing into {venv}. This takes a few minutes, once.")
            venv.mkdir(exist_ok=True)
            stamp.write_text("")  # until pip has finished, nothing here can be trusted
            if has != runtime:
                create(venv)
            install(root, venv, tools)
            stamp.write_text(wanted)
        return venv


def hand_over(command: list[str]) -> int:
    """Let the command alone answer Ctrl-C, since training saves before it stops."""
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"marbles-rl needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if not words or words[0] in ("-h", "--help"):
        print(__doc__)
        return 0 if words else 2
    venv = prepare(ROOT, tools=words[0] in ("test", "lint"))
    python = program(venv, "python")
    on_path = shutil.which("marbles")
    os.environ["PATH"] = os.pathsep.join([str(Path(python).parent), os.environ.get("PATH", "")])
    if words[0] == "lint":
        return max(subprocess.call([program(venv, name), *flags], cwd=ROOT) != 0 for name, *flags in LINTERS)
    if words[0] == "test":
        os.chdir(ROOT)
        subprocess.call([python, "scripts/warm_up.py"])  # the tests will report any fault
        return hand_over([python, "-m", "pytest", "--numprocesses=2", "--dist=worksteal", *words[1:]])
    if not on_path:  # so that the commands which `marbles` suggests can be pasted
        os.environ["MARBLES_COMMAND"] = f"{'python' if WINDOWS else 'python3'} {sys.argv[0]}"
    return hand_over([program(venv, "marbles"), *words])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        say("Stopped. Run the same command again to go on.")
        sys.exit(130)
    except OSError as error:
        sys.exit(f"{error}. If the environment is damaged, delete it and run the same command again.")
