"""The cards of a typed position: check those that are given, and fill in the rest."""

from typing import Any

import numpy as np

from ..engine.structs import HAND, MAX_CARDS
from ..engine.tables import tables_for
from ..rules import Rules
from ..rules.cards import CARDS, RANKS, read_card
from ..util import typed
from ..util.errors import InputError, blame
from . import rounds
from .gifts import UNKNOWN, Picks, gifts_held, read_picks


def place_cards(rules: Rules, game: Any, given: dict[str, Any], random: np.random.Generator) -> None:
    """Set the hands, stock, played pile, round and gifts of `game`, whose other fields are already set."""
    left = list(rules.pack)
    picks = read_picks(rules, game, given)
    aside = [bool(game["giving"]) and pick is not None for pick in picks]  # a picked card is in no hand
    with blame("hands"):
        hands, sizes = _read_hands(rules, given["hands"], _largest_hands(rules, game), left)
    rounds.check_folds(rules, game, sizes)
    stock, played = _read_piles(rules, game, given, left)
    if game["giving"]:
        with blame("gave"):
            _read_cards(rules, [CARDS[pick] for pick in picks if pick not in (None, UNKNOWN)], rules.players, left)
    held, stock_size = _count_cards(rules, game, given, stock, played, sizes, aside)
    for giver in gifts_held(rules, game, given, picks, held, played):
        game["gift_held"][giver] = 1
        receiver, card = (giver + rules.teams) % rules.players, picks[giver]
        if card is not None and card != UNKNOWN and left[card] and held[receiver] and not hands[receiver]:
            left[card] -= 1
            hands[receiver].append(card)

    rest = random.permutation(np.repeat(np.arange(RANKS), left)).tolist()
    for seat, hand in enumerate(hands):
        hand += [rest.pop() for _ in range(held[seat] - len(hand))]
        game["hands"][seat] = np.bincount(hand, minlength=RANKS)
        game["hand_sizes"][seat] = len(hand)
    _name_gifts(rules, game, picks, hands, rest)
    if stock is None:
        stock = [rest.pop() for _ in range(len(rest) if stock_size is None else stock_size)]
    played = rest + played
    game["stock"][: len(stock)] = stock[::-1]
    game["stock_size"] = len(stock)
    game["played"][: len(played)] = played
    game["played_size"] = len(played)
    game["played_counts"] = np.bincount(played, minlength=RANKS)


def _read_piles(rules: Rules, game: Any, given: dict[str, Any], left: list[int]) -> tuple[list[int] | None, list[int]]:
    piles = {}
    for key in ("stock", "played"):
        if key in given:
            with blame(key):
                piles[key] = _read_cards(rules, given[key], MAX_CARDS, left)
    if game["board"]["steps_left"] and "played" not in given:
        sevens = [card for card in range(RANKS) if rules.seven in rules.powers[card] and left[card]]
        usual = int(tables_for(rules)["seven_card"][0])
        with blame("seven"):
            piles["played"] = _read_cards(rules, [CARDS[usual if left[usual] or not sevens else sevens[0]]], 1, left)
    return piles.get("stock"), piles.get("played", [])


def _count_cards(
    rules: Rules,
    game: Any,
    given: dict[str, Any],
    stock: list[int] | None,
    played: list[int],
    sizes: list[int | None],
    aside: list[bool],
) -> tuple[list[int], int | None]:
    """How many cards each seat holds, and the stock; None if the stock is all the rest."""
    total = sum(rules.pack)
    if rules.deals:
        dealt = [None if size is None else size + picked for size, picked in zip(sizes, aside, strict=True)]
        game["round"], stock_size = rounds.find_round(rules, game, given, stock, played, dealt)
        usual = rounds.usual_sizes(rules, game, sizes)
    else:
        typed.whole(given.get("round", 0), "in a game without rounds, round", 0, 0)
        stock_size = None if stock is None else len(stock)
        usual = _largest_hands(rules, game)
    held = [usual[seat] if size is None else size for seat, size in enumerate(sizes)]
    spare = total - (stock_size or 0) - len(played) - sum(held) - sum(aside)
    if rules.deals and not game["giving"]:
        exact = "played" in given and stock_size is not None
        spare = rounds.fit_unknown_hands(rules, game, sizes, held, spare, exact)
    if spare < 0:
        raise InputError(f"hands: with the stock and the played cards they need {total - spare} cards, of {total}")
    if spare and stock is not None and "played" in given:
        raise InputError(f"stock: with the hands and the played cards it leaves {spare} of {total} cards missing")
    if not (held[game["to_move"]] or game["board"]["steps_left"] or game["over"]):
        raise InputError(f"hands: seat {game['to_move']} is to move, and holds no card")
    return held, stock_size


def _name_gifts(rules: Rules, game: Any, picks: Picks, hands: list[list[int]], rest: list[int]) -> None:
    """An unknown pick is one of the `rest`. After the exchange, it is a card that its receiver holds."""
    for giver, pick in enumerate(picks):
        hand = hands[(giver + rules.teams) % rules.players]
        if pick == UNKNOWN:
            pick = rest.pop() if game["giving"] else hand[0] if hand else None
        game["gave"][giver] = 0 if pick is None else 1 + pick
        game["gift_held"][giver] &= pick is not None


def _read_cards(rules: Rules, names: object, most: int, left: list[int]) -> list[int]:
    cards = [read_card(name) for name in typed.listed(names, "it", most)]
    for card in cards:
        left[card] -= 1
        if left[card] < 0:
            raise InputError(f'one "{CARDS[card]}" too many: the game has only {rules.pack[card]}')
    return cards


def _largest_hands(rules: Rules, game: Any) -> list[int]:
    if rules.deals:
        return [max(rules.deals)] * rules.players
    has_drawn = not (game["undrawn"] or game["board"]["steps_left"])  # in a seven, the sixth card is on the table
    return [HAND + int(has_drawn and seat == game["to_move"]) for seat in range(rules.players)]


def _read_hands(
    rules: Rules, value: object, largest: list[int], left: list[int]
) -> tuple[list[list[int]], list[int | None]]:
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
