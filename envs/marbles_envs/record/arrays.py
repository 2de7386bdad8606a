"""Records as arrays to learn from."""

import os
from collections.abc import Iterable

import numpy as np

from ..engine.structs import Array
from ..util.errors import InputError
from .record import Record
from .storing import read_records


def record_arrays(records: str | os.PathLike[str] | Iterable[Record]) -> dict[str, Array]:
    """A file or some records under the same rules, as arrays with one row for each action, forced ones too.

    - `observations`, float32[rows, n], and `masks`, int8[rows, actions]: as the mover saw them.
    - `actions`, `seats` and `games`, int64[rows]: what was played, by whom, and in which record, counting from 0.
    - `outcomes`, float32[rows]: the mover's reward at the end. `decided`, bool[rows], is false where nobody won.
    """
    pieces = []
    rules = None
    for game, record in enumerate(read_records(records) if isinstance(records, str | os.PathLike) else records):
        if rules not in (None, record.rules):
            raise InputError(f"game {game + 1} is {record.rules} and those before it are {rules}. Load them apart")
        rules = record.rules
        arrays = record.arrays()
        pieces.append(arrays | {"games": np.full(len(arrays["actions"]), game)})
    if not pieces:
        raise InputError("there are no games to load")
    return {key: np.concatenate([piece[key] for piece in pieces]) for key in pieces[0]}
