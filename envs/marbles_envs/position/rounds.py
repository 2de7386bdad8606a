"""Which round a typed position is in, and how many cards a hand then usually holds."""

from typing import Any

import numpy as np

from ..rules import Rules
from ..util import typed
from ..util.errors import InputError


def stock_lengths(rules: Rules) -> list[int] | None:
    """After each deal, if the rounds use up the pack exactly. Then the stock tells the round."""
    lengths = (sum(rules.pack) - rules.players * np.cumsum(rules.deals, dtype=int)).tolist()
    return lengths if lengths and lengths[-1] == 0 else None


def find_round(
    rules: Rules, game: Any, given: dict[str, Any], stock: list[int] | None, played: list[int], sizes: list[int | None]
) -> tuple[int, int | None]:
    """The round, and the length of the stock if that is known. `sizes` count a picked card as still in its hand."""
    known = [size for size in sizes if size is not None]
    out = len(played) + sum(known) + (sizes[game["to_move"]] is None)
    lengths = stock_lengths(rules)

    def misfit(index: int) -> str | None:
        dealt = rules.deals[index]
        wrong = [size for size in known if size > dealt or (game["giving"] and size != dealt)]
        return f"hands: this round dealt {dealt} cards each, and one holds {max(wrong)}" if wrong else None

    def has_room(index: int) -> bool:
        return lengths is None or out <= sum(rules.pack) - lengths[index]

    if "round" in given:
        index = typed.whole(given["round"], "round", 0, len(rules.deals) - 1)
    elif stock is not None and lengths:
        if len(stock) not in lengths:
            raise InputError(f"stock: it holds {len(stock)} cards, and after a deal it holds one of {lengths}")
        index = lengths.index(len(stock))
    else:
        fitting = [index for index in range(len(rules.deals)) if not misfit(index)]
        if not fitting:
            raise InputError(f"hands: during the exchange each is as it was dealt, one of {list(rules.deals)} cards")
        if not (fitting := list(filter(has_room, fitting))):
            raise InputError(f"played: no round of the deal has {len(played)} cards played beside these hands")
        index = fitting[0]
    if problem := misfit(index):
        raise InputError(problem)
    if stock is not None:
        return index, len(stock)
    return index, lengths[index] if lengths and has_room(index) else None


def _has_folded(rules: Rules, game: Any) -> Any:
    return (game["passed"][: rules.players] != 0) & (rules.stuck == "fold")


def check_folds(rules: Rules, game: Any, sizes: list[int | None]) -> None:
    for seat in np.flatnonzero(_has_folded(rules, game)):
        if sizes[seat] or seat == game["to_move"] or game["giving"]:
            raise InputError(f"passed: seat {seat} has folded, so it holds no card and is not to move")


def usual_sizes(rules: Rules, game: Any, sizes: list[int | None]) -> list[int]:
    """As many as the mover began its turn with, and one fewer for those who came before it in this lap."""
    mover = int(game["to_move"])
    dealt = rules.deals[game["round"]]
    own = sizes[mover]
    laid = int(game["board"]["steps_left"] > 0)
    began = dealt if own is None else min(dealt, own + laid)
    order = (np.arange(rules.players) - game["dealer"] - 1) % rules.players
    usual = np.maximum(began - (order < order[mover]), 0) * ~_has_folded(rules, game)
    usual[mover] = max(began - laid, 0)
    return [int(size) for size in usual]


def fit_unknown_hands(
    rules: Rules, game: Any, sizes: list[int | None], held: list[int], spare: int, exact: bool
) -> int:
    """Let hands of unknown size give or take cards until the count comes out. Returns the cards still spare."""
    folded = _has_folded(rules, game)
    unknown = [seat for seat, size in enumerate(sizes) if size is None and not folded[seat]]
    for seat in unknown * rules.deals[game["round"]]:
        if spare < 0 and held[seat] > (seat == game["to_move"]):
            held[seat], spare = held[seat] - 1, spare + 1
        elif spare > 0 and exact and held[seat] < rules.deals[game["round"]]:
            held[seat], spare = held[seat] + 1, spare - 1
    return spare
