"""Install marbles-rl as a user would, from a wheel and from git, then train, play and export outside the checkout.

Each install goes into a scratch environment that borrows this one's libraries, so nothing is downloaded. Each compiles
the kernels afresh. The git install takes the last commit, and the wheel the working tree.
"""

import argparse
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPILING = "Compiling"
WHOLE_GAME = """
import { load } from "./opponent/marbles.js";
const engine = await load(), game = engine.newGame({ seed: 1 });
while (!game.over) game.play(engine.choose({ position: game.position(game.toMove) }));
console.log(game.winner);
"""


def expect(holds: object, problem: str) -> None:
    if not holds:
        raise SystemExit(f"check_install: {problem}")


def run(*command: object, cwd: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    words = [str(word) for word in command]
    print(" ", *words, file=sys.stderr)
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace")
    expect(done.returncode == 0, f"that command exited with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def package_files() -> set[str]:
    """What an install must hold: all that lies in the packages but caches, and each one's py.typed."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    names = set()
    for package in (ROOT / name for name in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]):
        for path in (package / "py.typed", *filter(Path.is_file, package.rglob("*"))):
            name = path.relative_to(package.parent)
            if not any(part == "__pycache__" or part.startswith(".") for part in name.parts):
                names.add(name.as_posix())
    return names


def build_wheel(folder: Path) -> Path:
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def install(source: object, folder: Path) -> tuple[Path, Path]:
    """Returns the scratch environment's folders for commands and for packages."""
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(folder)
    python = builder.ensure_directories(folder).env_exe
    asking = "import json, sysconfig; print(json.dumps(sysconfig.get_paths()))"
    paths = json.loads(run(python, "-c", asking, cwd=folder).stdout)
    packages = Path(paths["purelib"])
    # A path in a .pth file is searched for modules, but not for more .pth files, such as our editable install's.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", source, cwd=folder)
    found = run(python, "-c", "import marbles_app; print(marbles_app.__file__)", cwd=folder).stdout.strip()
    expect(Path(found).resolve().is_relative_to(packages.resolve()), f"the package is imported from {found}")
    return Path(paths["scripts"]), packages


def train_and_play(commands: Path, folder: Path) -> None:
    command = shutil.which("marbles", path=commands)
    expect(command, "the marbles command was not installed")

    def marbles(words: str) -> subprocess.CompletedProcess[str]:
        return run(command, *words.split(), "--json", cwd=folder, MARBLES_CACHE=str(folder / "cache"))

    trained = marbles("train --samples 30000 --out run")
    expect(COMPILING in trained.stderr, "the first compilation gave no notice")
    expect((folder / json.loads(trained.stdout)["policy"]).is_file(), "training left no policy")
    expect(json.loads(marbles("match run random --games 20").stdout)["games"] == 20, "the new policy did not play")
    expect(COMPILING not in marbles("match run random --games 20").stderr, "the kernels were compiled again")
    played = marbles("match champion random --games 100")
    expect(json.loads(played.stdout)["low"] > 0.5, "the champion did not beat random")


def export_for_the_web(commands: Path, folder: Path) -> None:
    """With nothing but our own commands on the path: no linker, and no Node.js until the export is asked."""
    words = ["export", "master", "opponent", "--web", "--rules", "keezen"]
    run(
        shutil.which("marbles", path=commands),
        *words,
        cwd=folder,
        MARBLES_CACHE=str(folder / "cache"),
        PATH=str(commands),
    )
    for name in ("index.html", "LICENSE", "marbles.d.ts"):
        expect((folder / "opponent" / name).read_bytes(), f"the export's {name} is empty")
    played = run("node", "--input-type=module", "--eval", WHOLE_GAME, cwd=folder)
    expect(played.stdout.strip() in ("0", "1"), "the export did not play a game to its end")


def check(kind: str, folder: Path) -> None:
    source = build_wheel(folder) if kind == "wheel" else f"git+{ROOT.as_uri()}"
    commands, packages = install(source, folder / "environment")
    missing = sorted(name for name in package_files() if not (packages / name).is_file())
    expect(not missing, f"the install lacks {', '.join(missing)}")
    train_and_play(commands, folder)
    export_for_the_web(commands, folder)
    cached = list(packages.rglob("__pycache__/kernels"))
    expect(not cached, "kernels were cached in the install folder, which may be read-only")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["wheel", "git"])
    only = parser.parse_args().only
    for kind in [only] if only else ["wheel", "git"]:
        with tempfile.TemporaryDirectory(prefix="marbles-install-") as scratch:
            check(kind, Path(scratch))
        print(f"The {kind} install trains, plays and exports.")
