"""Checkpoints of format version 1, which held each game as the raw bytes of the engine's struct."""

from typing import Any

import numpy as np

from .tensors import Tensors, fields_of, under

# The structs as they were then. These never change, whatever becomes of the engine's.
_BOARD = np.dtype(
    [
        ("spots", "<i2", (8, 5)),
        ("barred", "<i2"),
        ("steps_left", "i1"),
        ("centre_locked", "i1"),
        ("at_home", "i1", (8,)),
        ("colour_at", "i1", (240,)),
    ],
    align=True,
)
_GAME = np.dtype(
    [
        ("seed", "<u8"),
        ("card_stream", "<u8"),
        ("chance_stream", "<u8"),
        ("turn", "<i4"),
        ("stock_size", "<i2"),
        ("played_size", "<i2"),
        ("to_move", "i1"),
        ("dealer", "i1"),
        ("round", "i1"),
        ("winner", "i1"),
        ("over", "i1"),
        ("undrawn", "i1"),
        ("draws_by_hand", "i1", (8,)),
        ("passed", "i1", (8,)),
        ("hand_sizes", "i1", (8,)),
        ("played_counts", "i1", (14,)),
        ("hands", "i1", (8, 14)),
        ("board", _BOARD),
        ("stock", "i1", (216,)),
        ("played", "i1", (216,)),
    ],
    align=True,
)


def from_version_1(tensors: Tensors, state: dict[str, Any]) -> tuple[Tensors, dict[str, Any]]:
    rows = tensors.pop("games/all")  # uint8[games, bytes]: the struct, and then each seat's role
    games = rows[:, : _GAME.itemsize].copy().view(_GAME).ravel()
    tensors |= under("games", fields_of(games))
    tensors["league/roles"] = rows[:, _GAME.itemsize :].astype(np.int8)
    # No game had a past policy of its own, so each goes on with the newest.
    tensors["league/members"] = np.full(len(rows), len(state["members"]))
    del state["metrics_size"]
    last_row_waits = bool(state["row"])
    state["metrics"] = {"written": state["samples"] - last_row_waits, "waiting": []}
    return tensors, state
