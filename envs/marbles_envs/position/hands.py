"""The cards of a typed position: check those that are given, and fill in the rest."""

from typing import Any

import numpy as np

from ..engine.moves.jokers import HAND
from ..engine.structs import MAX_CARDS
from ..engine.tables import tables_for
from ..rules import Rules
from ..rules.cards import CARDS, RANKS, read_card
from ..util import typed
from ..util.errors import InputError, blame


def place_cards(rules: Rules, game: Any, given: dict[str, Any], random: np.random.Generator) -> None:
    """Set the hands, stock, played pile and round of `game`, whose other fields are already set."""
    left = tables_for(rules)[0]["copies"].astype(int)
    total = int(left.sum())
    with blame("hands"):
        hands, sizes = _read_hands(rules, given["hands"], _largest_hands(rules, game), left)
    if rules.game == "tock":
        _check_folds(game, sizes)
    piles = {}
    for key in ("stock", "played"):
        if key in given:
            with blame(key):
                piles[key] = _read_cards(rules, given[key], MAX_CARDS, left)
    stock, played = piles.get("stock"), piles.get("played", [])
    if game["board"]["steps_left"] and "played" not in given:
        with blame("seven"):
            played = _read_cards(rules, ["7"], 1, left)

    if rules.game == "tock":
        game["round"], stock_size = _tock_round(rules, stock, played, sizes, game["to_move"])
        usual = _usual_in_tock(rules, game, sizes)
    else:
        stock_size = len(stock or ())
        usual = _largest_hands(rules, game)
    held = [usual[seat] if size is None else size for seat, size in enumerate(sizes)]
    spare = total - stock_size - len(played) - sum(held)
    if rules.game == "tock":
        spare = _fit_unknown_hands(rules, game, sizes, held, spare, exact="played" in given)
    if spare < 0:
        raise InputError(f"hands: with the stock and the played cards they need {total - spare} cards, of {total}")
    if spare and stock is not None and "played" in given:
        raise InputError(f"stock: with the hands and the played cards it leaves {spare} of {total} cards missing")
    if not (held[game["to_move"]] or game["board"]["steps_left"] or game["over"]):
        raise InputError(f"hands: seat {game['to_move']} is to move, and holds no card")

    rest = random.permutation(np.repeat(np.arange(RANKS), left)).tolist()
    for seat, hand in enumerate(hands):
        hand += [rest.pop() for _ in range(held[seat] - len(hand))]
        game["hands"][seat] = np.bincount(hand, minlength=RANKS)
        game["hand_sizes"][seat] = len(hand)
    if stock is None:
        stock = [rest.pop() for _ in range(stock_size if rules.game == "tock" else len(rest))]
    played = rest + played
    game["stock"][: len(stock)] = stock[::-1]
    game["stock_size"] = len(stock)
    game["played"][: len(played)] = played
    game["played_size"] = len(played)
    game["played_counts"] = np.bincount(played, minlength=RANKS)


def _read_cards(rules: Rules, names: object, most: int, left: Any) -> list[int]:
    names = typed.listed(names, "it", most)
    cards = [read_card(typed.plain(name) if isinstance(name, str) else name) for name in names]
    for card in cards:
        left[card] -= 1
        if left[card] < 0:
            copies = tables_for(rules)[0]["copies"][card]
            raise InputError(f'one "{CARDS[card]}" too many: the game has only {copies}')
    return cards


def _largest_hands(rules: Rules, game: Any) -> list[int]:
    if rules.game == "tock":
        return [max(rules.deals)] * rules.players
    has_drawn = not (game["undrawn"] or game["board"]["steps_left"])  # in a 7, the sixth card is on the table
    return [HAND + int(has_drawn and seat == game["to_move"]) for seat in range(rules.players)]


def _check_folds(game: Any, sizes: list[int | None]) -> None:
    for seat in np.flatnonzero(game["passed"]):
        if sizes[seat] or seat == game["to_move"]:
            raise InputError(f"passed: seat {seat} has folded, so it holds no card and is not to move")


def _read_hands(rules: Rules, value: object, largest: list[int], left: Any) -> tuple[list[list[int]], list[int | None]]:
    """Each seat's known cards, and how many it holds if that is known."""
    entries = typed.listed(value, "it", rules.players)
    if len(entries) != rules.players:
        raise InputError(f"there must be an entry for each of {rules.players} seats, and there are {len(entries)}")
    hands: list[list[int]] = [[] for _ in entries]
    sizes: list[int | None] = [None] * rules.players
    for seat, (entry, most) in enumerate(zip(entries, largest, strict=True)):
        with blame(f"seat {seat}"):
            if isinstance(entry, list | tuple | np.ndarray):
                hands[seat] = _read_cards(rules, entry, most, left)
                sizes[seat] = len(hands[seat])
            elif entry is not None:
                sizes[seat] = typed.whole(entry, "a hand that is not a list of cards", 0, most)
    return hands, sizes


def _tock_round(
    rules: Rules, stock: list[int] | None, played: list[int], sizes: list[int | None], mover: int
) -> tuple[int, int]:
    """The round and the length of its stock. Without a stock, the first round that the other cards fit."""
    lengths = (rules.players * (14 - np.cumsum(rules.deals))).tolist()
    largest = max(size or 0 for size in sizes)
    if stock is not None:
        if len(stock) not in lengths:
            raise InputError(f"stock: it holds {len(stock)} cards, and after a deal it holds one of {lengths}")
        round_ = lengths.index(len(stock))
        if largest > rules.deals[round_]:
            raise InputError(f"hands: this round dealt {rules.deals[round_]} cards each, and one holds {largest}")
        return round_, len(stock)
    out = len(played) + sum(size or 0 for size in sizes) + (sizes[mover] is None)
    for round_, length in enumerate(lengths):
        if out <= 56 - length and largest <= rules.deals[round_]:
            return round_, length
    raise InputError(f"played: no round of the deal has {len(played)} cards played beside these hands")


def _usual_in_tock(rules: Rules, game: Any, sizes: list[int | None]) -> list[int]:
    """As many as the mover began its turn with, and one fewer for those who came before it in this lap."""
    mover = int(game["to_move"])
    dealt = rules.deals[game["round"]]
    own = sizes[mover]
    laid = int(game["board"]["steps_left"] > 0)
    began = dealt if own is None else min(dealt, own + laid)
    order = (np.arange(rules.players) - game["dealer"] - 1) % rules.players
    usual = np.maximum(began - (order < order[mover]), 0) * (1 - game["passed"][: rules.players])
    usual[mover] = max(began - laid, 0)
    return [int(size) for size in usual]


def _fit_unknown_hands(
    rules: Rules, game: Any, sizes: list[int | None], held: list[int], spare: int, exact: bool
) -> int:
    """Let hands of unknown size give or take cards until the count comes out. Returns the cards still spare."""
    unknown = [seat for seat, size in enumerate(sizes) if size is None and not game["passed"][seat]]
    for seat in unknown * rules.deals[game["round"]]:
        if spare < 0 and held[seat] > (seat == game["to_move"]):
            held[seat], spare = held[seat] - 1, spare + 1
        elif spare > 0 and exact and held[seat] < rules.deals[game["round"]]:
            held[seat], spare = held[seat] + 1, spare - 1
    return spare
