"""Records as arrays to learn from."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..engine.structs import Array
from ..util.errors import InputError
from .record import Record
from .storing import read_records


def record_arrays(
    records: str | os.PathLike[str] | Iterable[Record], values: Any = None, history: int = 0
) -> dict[str, Array]:
    """A file or some records under the same rules, as arrays with one row for each action, forced ones too.

    - `observations`, float32[rows, n], and `masks`, int8[rows, actions]: as the mover saw them.
    - `actions`, `seats` and `games`, int64[rows]: what was played, by whom, and in which record, counting from 0.
    - `deals`, int64[rows]: games that were dealt the same cards share a number. Split a data set by these.
    - `outcomes`, float32[rows]: the mover's reward at the end. `decided`, bool[rows], is false where nobody won.

    Args:
        records: a .json or .jsonl file, or `Record`s.
        values: a loaded agent with a network. It adds its chance that the mover's team wins: `values`, float32[rows],
            and after each action `action_values`, float32[rows, actions], which is NaN for an illegal one.
        history: adds `history`, uint8[rows, turns, fields], with so many of the latest turns as the mover saw them.
    """
    columns: dict[str, bytearray] = defaultdict(bytearray)  # they grow in place, where joining pieces would take twice
    deals: dict[str, int] = {}
    rules = None
    for game, record in enumerate(read_records(records) if isinstance(records, str | os.PathLike) else records):
        if rules not in (None, record.rules):
            raise InputError(f"game {game + 1} is {record.rules} and those before it are {rules}. Load them apart")
        rules = record.rules
        arrays = record.arrays(values, history)
        numbers = {"games": game, "deals": deals.setdefault(record.deal, len(deals))}
        arrays |= {key: np.full(len(arrays["actions"]), number, np.int64) for key, number in numbers.items()}
        for key, array in arrays.items():
            columns[key] += array.tobytes()
    if rules is None:
        raise InputError("there are no games to load")
    return {key: np.frombuffer(columns[key], last.dtype).reshape(-1, *last.shape[1:]) for key, last in arrays.items()}
