"""The engine's four files, for one master under its rules."""

import hashlib
import json
import zlib
from importlib import resources
from typing import Any

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler.webassembly import module_of
from marbles_envs.engine.structs import MAX_CARDS, MAX_HAND, MAX_MARBLES, Array
from marbles_envs.position import given, refusals
from marbles_envs.position.effects import EVENT_KINDS
from marbles_envs.position.expansion import too_many_ways
from marbles_envs.position.holes import holes_by_name
from marbles_envs.position.seeing import ASSUMABLE

from ..levels.deciding import ONLY_SCORE
from ..levels.ladder import LEVEL_NAMES, MASTERS_LEVEL, level_on, temperature_of
from ..scripted.distance import distances_for
from ..search.core import kernel_race
from ..search.searcher import SearchAgent
from ..value.agent import Master
from .machine import DATA, MACHINE, MOST_WAYS, REQUESTS, SHARED, call
from .spellings import all_options, needed_options

_PLACEHOLDER = "const ABOUT = null;"
_STACK_TOP = 2**20  # the module's constants and its stack lie below, and MACHINE above
_PAGE = 2**16
_LARGE = 255


def engine_files(master: Master, board: dict[str, Any]) -> dict[str, bytes]:
    """Each file's content by its name. `board` becomes `engine.board`."""
    weights, packing = _packed(_data(master), master.compiled[2])
    binaries = {"engine.wasm": module_of(call, MACHINE), "weights.bin": weights}
    about = _about_rules(master.rules) | _about_memory(master) | {"packing": packing, "board": board}
    about["files"] = {name: [len(content), zlib.adler32(content)] for name, content in binaries.items()}
    script, types = (
        resources.files(__package__).joinpath(name).read_bytes() for name in ("marbles.js", "marbles.d.ts")
    )
    about["version"] = hashlib.sha256(json.dumps(about).encode() + script).hexdigest()[:16]
    filled = f"const ABOUT = {json.dumps(about, separators=(',', ':'))};"
    return binaries | {"marbles.js": script.replace(_PLACEHOLDER.encode(), filled.encode()), "marbles.d.ts": types}


def _packed(data: Array, embedding: Array) -> tuple[bytes, dict[str, int]]:
    """Deflated: DATA, the weights that need 16 bits, which rows are not 0, and a byte for each weight of those rows.

    A weight's sign is its lowest bit, and a byte of 255 stands for the next of the large ones.
    """
    used = embedding.any(axis=1)
    folded = (embedding[used] << 1 ^ embedding[used] >> 15).view(np.uint16)
    large = folded[folded >= _LARGE]
    content = b"".join(part.tobytes() for part in (data, large, used, np.minimum(folded, _LARGE).astype(np.uint8)))
    packer = zlib.compressobj(9, strategy=zlib.Z_RLE)  # weights have runs of zeros, and no other repeats
    return packer.compress(content) + packer.flush(), {"size": len(content), "rows": used.size, "larges": len(large)}


def _data(master: Master) -> Array:
    data = np.zeros(1, DATA)
    data["tables"], data["inputs"], embedding, data["head"] = master.compiled
    data["distances"] = distances_for(master.rules)
    data["rows"], data["width"] = embedding.shape
    for place in range(len(LEVEL_NAMES)):
        level = level_on(master, place + 1, 0)
        data["temperatures"][0, place] = ONLY_SCORE if isinstance(level, SearchAgent) else temperature_of(level)
        if isinstance(level, SearchAgent):
            data["race"] = kernel_race(level.config)
    return data


def _about_rules(rules: Rules) -> dict[str, Any]:
    return {
        "rules": rules.options(),
        "spelling": rules.spelling(),
        "neededOptions": needed_options(rules),
        "allOptions": all_options(rules),
        "hasFresh": rules.fresh_matters,
        "holes": [list(holes.values()) for holes in holes_by_name(rules)],
        "names": refusals.names(rules) | {"kind": EVENT_KINDS, "assumed": ASSUMABLE},
        "refusals": refusals.WORDINGS,
        "tooManyWays": too_many_ways(MOST_WAYS),
        "formatVersion": given.FORMAT_VERSION,
        "keys": {"numbers": given.NUMBERS, "flags": given.FLAGS, "seats": given.SEAT_SETS},
        "most": {"ways": MOST_WAYS, "cards": MAX_CARDS, "hand": MAX_HAND, "marbles": MAX_MARBLES},
        "levels": LEVEL_NAMES,
        "usualLevel": MASTERS_LEVEL,
    }


def _about_memory(master: Master) -> dict[str, Any]:
    embedding, at = master.compiled[2], {name: _STACK_TOP + place for name, place in given.offsets(MACHINE).items()}
    return {
        "requests": {name: number for number, name in enumerate(REQUESTS)},
        "pages": -(-(at["embedding"] + embedding.nbytes) // _PAGE),
        "stackTop": _STACK_TOP,
        "data": [at["data"], DATA.itemsize],
        "embedding": [at["embedding"], embedding.size],
        "shared": _views(SHARED, at["shared"]),
    }


def _views(kind: np.dtype[Any], address: int) -> Any:
    """For an array of numbers its type, address and length. For a struct those of each field, and of its `bytes`."""
    if not kind.base.names:
        return [kind.base.str[1:], address, kind.itemsize // kind.base.itemsize]
    fields = {name: _views(kind.base[name], address + offset) for name, offset in given.offsets(kind.base).items()}
    return fields | {"bytes": ["i1", address, kind.itemsize]}
