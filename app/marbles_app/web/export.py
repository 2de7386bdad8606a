"""`marbles export --web`: a folder that is an npm package, a static site, and an opponent for any JavaScript."""

import hashlib
import json
import os
import re
from importlib import metadata
from pathlib import Path

from marbles_agents.onnx_export import load_for_export
from marbles_agents.spec import Builtin, File, parse_agent
from marbles_agents.value.agent import Master
from marbles_agents.value.kind import MASTER
from marbles_agents.web_engine.files import engine_files
from marbles_envs import InputError, Rules
from marbles_envs.render.rulebook import rulebook
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.parsing import read_json
from marbles_envs.util.writing import write_atomically

from .views import board_view

FORMAT_VERSION = 1
RECORD = "export.json"  # what was exported, and a digest of each file, by which a later export knows them for its own
_HERE = Path(__file__).parent
_PAGE = {"": _HERE / "example", "drawing/": _HERE / "page" / "drawing"}
_README = """\
# An opponent for {title}

`{agent}`, exported by marbles-rl {version} for these rules: {rules}.

```js
import {{ load }} from "./marbles.js";

const engine = await load();
const game = engine.newGame({{ seed: 1 }});
game.play(engine.choose({{ position: game.position(game.toMove), level: 5 }}));
```

`marbles.d.ts` describes the whole interface. The engine is `marbles.js`, `engine.wasm` and `weights.bin`, which belong
together. The rest is an example: put this folder on any static host, and open `index.html` from there.

The code and the networks that marbles-rl ships are under the MIT licence, which is in `LICENSE`.

## The rules

```text
{book}
```
"""


def export_web(agent: str, folder: str | os.PathLike[str], rules: RulesLike | None = None) -> Rules:
    """Write `master`, or a run or file of td's built-in network, into `folder`. Returns the rules that it plays."""
    target = Path(folder)
    if not os.fspath(folder).strip() or (target.exists() and not target.is_dir()):
        raise InputError(f"{show(os.fspath(folder))} is not a folder. Name a new one, or an earlier export")
    master = _master(agent, rules)
    files = _files(master, _package_name(target))
    written = _written_before(target)
    _refuse_overwriting(target, files, written)
    _remove(target, {name: digest for name, digest in written.items() if name not in files})
    for name, content in files.items():  # the record last, so that an export which breaks off can be made again
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target / name, content)
    return master.rules


def _master(spelling: str, rules: RulesLike | None) -> Master:
    spec = parse_agent(spelling)
    may_be_master = isinstance(spec, Builtin | File) and spec.kind in (MASTER, None)  # no other is ever started
    agent = load_for_export(spec, rules) if may_be_master else None
    if not isinstance(agent, Master):
        way_out = "Export master, or a run or file of --algorithm td with its built-in network. Each has all 8 levels"
        raise InputError(f"{show(spelling)} cannot be exported for the web. {way_out}")
    return agent


def _package_name(folder: Path) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-") or "opponent"


def _files(master: Master, name: str) -> dict[str, bytes]:
    rules, ours, board = master.rules, metadata.distribution("marbles-rl"), board_view(master.rules)
    agent = Path(master.name).name or master.name  # a path may tell more about its owner than they would publish
    files = engine_files(master, board)
    for prefix, source in _PAGE.items():
        files |= {prefix + path.name: path.read_bytes() for path in sorted(source.glob("[!.]*.*"))}
    readme = _README.format(title=board["title"], agent=agent, version=ours.version, rules=rules, book=rulebook(rules))
    (licence,) = (file for file in ours.files or () if file.name == "LICENSE")
    files |= {"README.md": readme.encode(), "LICENSE": licence.read_binary()}
    package = {
        "name": name,
        "version": ours.version,
        "description": f"An opponent for {board['title']}",
        "license": "MIT",
        "type": "module",
        "types": "./marbles.d.ts",
        "exports": {".": {"types": "./marbles.d.ts", "default": "./marbles.js"}, "./*": "./*"},
        "engines": {"node": ">=18"},
        "files": sorted([*files, "package.json", RECORD]),
    }
    files["package.json"] = _as_json(package)
    record = {"format_version": FORMAT_VERSION, "marbles_rl": ours.version, "agent": agent, "rules": rules.options()}
    return files | {RECORD: _as_json(record | {"sha256": {name: _digest(one) for name, one in files.items()}})}


def _as_json(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _refuse_overwriting(folder: Path, files: dict[str, bytes], written: dict[str, str]) -> None:
    """Only a file that is as an export left it may be replaced."""
    for name, content in files.items():
        path = folder / name
        if path.is_file() and not path.is_symlink():
            known = _digest(path.read_bytes()) in (written.get(name), _digest(content))
            ours = known or bool(name == RECORD and written)
        else:
            ours = not os.path.lexists(path) and (path.parent.is_dir() or not os.path.lexists(path.parent))
        if not ours:
            whose = "has changed since it was exported" if name in written else "is not from an export"
            raise InputError(f"{path} {whose}, so nothing was written. Move it away, or name another folder")


def _remove(folder: Path, outdated: dict[str, str]) -> None:
    """What an earlier release wrote and this one lacks, unless it has been changed."""
    for prefix in _PAGE:
        for path in list((folder / prefix).glob("*")):
            name = prefix + path.name
            if name in outdated and path.is_file() and _digest(path.read_bytes()) == outdated[name]:
                path.unlink()


def _written_before(folder: Path) -> dict[str, str]:
    try:
        record = read_json(folder / RECORD)
    except (InputError, OSError):
        return {}
    if not (isinstance(record, dict) and "marbles_rl" in record and isinstance(record.get("sha256"), dict)):
        return {}
    with blame(folder / RECORD):
        typed.format_version(record.get("format_version"), FORMAT_VERSION)
    return record["sha256"]
