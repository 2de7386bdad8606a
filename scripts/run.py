"""Run marbles-rl from a checkout, in an environment of its own made from pins.txt.

    python scripts/run.py train [flags]        or any other `marbles` command
    python scripts/run.py test [pytest args]
    python scripts/run.py lint
    python scripts/run.py docs                 build the manual, in site/
    python scripts/run.py install [torch]      all that `pip install .` brings, or one large library

It needs only Python 3.11 or later. A large library is installed only once a command uses it, and the table never
installs one. On Linux the usual torch is a CUDA build of several GB. For the small CPU build, first set
PIP_EXTRA_INDEX_URL to the CPU index that PyTorch's installation page gives.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
STAMP = "marbles-rl.stamp"  # marks an environment as ours, and says what is installed there in full
LOCK = ".venv.lock"
WINDOWS = os.name == "nt"
LARGE = ("torch", "matplotlib", "scipy", "tensorboard")
TABLE = ("play", "replay")
NO_STATISTICS = (*TABLE, "serve", "advise", "moves", "rules", "export", "--version")
TRAINING = ("train", "imitate", "exploit")
TOOLS = {
    "lint": [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]],
    "docs": [["mkdocs", "build", "--strict"]],
}
NO_INSTALL = """pip could not finish, for the reason above. If the network was at fault, run the same command again.
marbles-rl needs wheels of numba, and for PPO of torch. Python 3.11 to 3.14 have them on Linux, Windows and Apple
silicon, and an Intel Mac has none. To choose a Python, start this script with it: python3.12 scripts/run.py"""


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


def project(root: Path) -> dict[str, Any]:
    import tomllib  # here, so that an older Python gets as far as our message

    return tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def fingerprint(root: Path) -> str:
    """Changes whenever the environment must be made anew: other pins, other dependencies or a moved checkout."""
    inputs = str(root), project(root), (root / "pins.txt").read_text(encoding="utf-8")
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def name_in(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower()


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


def pip_install(root: Path, venv: Path, words: list[str]) -> None:
    """At the pinned versions. A pin that cannot be met on this machine gives way to the range in pyproject.toml."""
    pins = (root / "pins.txt").read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder, "pins.txt")
        # Building torch or LLVM from source would take an hour to fail. Python byte-compiles a module on first use.
        flags = ["--disable-pip-version-check", "--only-binary=:all:", "--no-compile", "--no-warn-conflicts"]
        pip = [program(venv, "python"), "-m", "pip", "install", *flags, "--constraint", str(constraints), *words]
        while True:
            constraints.write_text("\n".join(pins), encoding="utf-8")
            if not subprocess.call(pip, cwd=root, stdout=sys.stderr):
                return
            said = subprocess.run([*pip, "--dry-run"], cwd=root, capture_output=True, text=True, errors="replace")
            blamed = set(map(name_in, re.findall(r"\(constraint\) (\S+)", said.stdout + said.stderr)))
            refused = [pin for pin in pins if name_in(pin) in blamed]
            if not refused:
                sys.exit(NO_INSTALL)
            say(f"Trying again without the pin of {', '.join(refused)}.")
            pins = [pin for pin in pins if pin not in refused]


def byte_compile(venv: Path) -> None:
    """On every core, and without the libraries' own tests. A file that does not compile is one that nobody imports."""
    command = [program(venv, "python"), "-m", "compileall", "-qq", "-j", "0", "-x", r"site-packages.*[/\\]tests[/\\]"]
    subprocess.call([*command, str(venv)], stderr=subprocess.DEVNULL)


def prepare(root: Path, wanted: Iterable[str]) -> Path:
    """An environment that can show the table, with the `wanted` libraries of LARGE, and for "dev" the tools."""
    with locked(root / LOCK):
        venv = choose_folder(root)
        stamp = venv / STAMP
        has = set(stamp.read_text().split()) if stamp.exists() and os.path.exists(program(venv, "python")) else set()
        base = fingerprint(root)
        missing = {base, *wanted} - (has if base in has else set())
        if not missing:
            return venv
        say(f"Installing into {venv}. This may take a few minutes, once.")
        if base in missing:
            has = set()
            venv.mkdir(exist_ok=True)
            stamp.write_text("")  # until pip has finished, nothing here can be trusted
            create(venv)
            pip_install(root, venv, ["--no-deps", "--editable", "."])
        words = [one for one in project(root)["dependencies"] if name_in(one) not in set(LARGE) - missing]
        pip_install(root, venv, words + (project(root)["optional-dependencies"]["dev"] if "dev" in missing else []))
        if sys.dont_write_bytecode:  # then every import of torch would compile it again
            byte_compile(venv)
        stamp.write_text(" ".join(sorted(has | missing)))
        return venv


def needs(words: list[str]) -> Iterable[str]:
    """What a command is sure to use. on_demand/ brings torch and matplotlib to the others that import them."""
    if words[0] in ("test", *TOOLS):
        return [*LARGE, "dev"]
    if words[0] == "install":
        if not set(words[1:]) <= set(LARGE):
            say(f"install takes any of {', '.join(LARGE)}, or nothing for all of them.")
            sys.exit(2)
        return words[1:] or LARGE
    if words[0] in NO_STATISTICS or {"-h", "--help"} & set(words):
        return []
    return ["scipy", "tensorboard"] if words[0] in TRAINING else ["scipy"]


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
    venv = prepare(ROOT, needs(words))
    if words[0] == "install":
        return 0
    python = program(venv, "python")
    on_path = shutil.which("marbles")
    os.environ["PATH"] = os.pathsep.join([str(Path(python).parent), os.environ.get("PATH", "")])
    if words[0] in TOOLS:
        return max(subprocess.call([program(venv, name), *flags], cwd=ROOT) != 0 for name, *flags in TOOLS[words[0]])
    if words[0] == "test":
        os.chdir(ROOT)
        subprocess.call([python, "scripts/warm_up.py"])  # the tests will report any fault
        return hand_over([python, "-m", "pytest", "--numprocesses=2", "--dist=worksteal", *words[1:]])
    script = f"{'python' if WINDOWS else 'python3'} {sys.argv[0]}"
    os.environ["MARBLES_INSTALL"] = f"{script} install"
    if not on_path:  # so that the commands which `marbles` suggests can be pasted
        os.environ["MARBLES_COMMAND"] = script
    if words[0] not in TABLE:
        paths = [str(ROOT / "scripts" / "on_demand"), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return hand_over([program(venv, "marbles"), *words])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        say("Stopped. Run the same command again to go on.")
        sys.exit(130)
    except OSError as error:
        sys.exit(f"{error}. If the environment is damaged, delete it and run the same command again.")
