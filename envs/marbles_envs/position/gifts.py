"""The exchange in a position: `giving`, `gave` and `gifts_held`."""

from typing import Any, TypeAlias

import numpy as np

from ..rules import Rules
from ..rules.cards import CARDS, RANKS, read_card
from ..util import typed
from ..util.errors import InputError, blame

KEYS = ("giving", "gave", "gifts_held")
UNKNOWN = RANKS  # a card that is picked, but not named
Picks: TypeAlias = list[int | None]  # for each seat a card, UNKNOWN, or None if it has picked nothing


def write_gifts(rules: Rules, game: Any) -> dict[str, Any]:
    if not rules.exchange:
        return {}
    gave = [CARDS[card - 1] if card else None for card in game["gave"][: rules.players]]
    return {"giving": bool(game["giving"]), "gave": gave, "gifts_held": np.flatnonzero(game["gift_held"]).tolist()}


def _read_pick(value: object) -> int | None:
    if value is None or value is False:
        return None
    return UNKNOWN if value is True else read_card(value)


def read_picks(rules: Rules, game: Any, given: dict[str, Any]) -> Picks:
    """Also sets `giving`, and the dealer if only the picks tell who that is."""
    game["giving"] = typed.flag(given.get("giving", False), "giving")
    with blame("gave"):
        picks = list(map(_read_pick, typed.listed(given.get("gave", [None] * rules.players), "it", rules.players)))
        if len(picks) != rules.players:
            raise InputError(f"there must be an entry for each of {rules.players} seats, and there are {len(picks)}")
    picked = {seat for seat, pick in enumerate(picks) if pick is not None}
    if not rules.exchange and (game["giving"] or picked):
        raise InputError(f"{'giving' if game['giving'] else 'gave'}: {rules} has no exchange. Leave it out")
    if not game["giving"]:
        return picks
    if "seven" in given:
        raise InputError("giving: no card is played during the exchange, so leave out seven")
    mover = int(game["to_move"])
    if "dealer" not in given:
        game["dealer"] = (mover - 1 - len(picked)) % rules.players
    leader = int(game["dealer"]) + 1
    earlier = {(leader + turn) % rules.players for turn in range((mover - leader) % rules.players)}
    if "gave" not in given:
        return [UNKNOWN if seat in earlier else None for seat in range(rules.players)]
    if picked != earlier:
        raise InputError(
            f"gave: seats pick in turn from the dealer's left, so with seat {mover} to move those that have picked "
            f"are {sorted(earlier)}, and not {sorted(picked)}"
        )
    return picks


def gifts_held(
    rules: Rules, game: Any, given: dict[str, Any], picks: Picks, sizes: list[int], played: Any
) -> list[int]:
    """The seats that know their gift to be in their partner's hand. If not given, judged from what all can see."""
    known = [] if game["giving"] else [seat for seat, pick in enumerate(picks) if pick is not None]
    if "gifts_held" in given:
        seats = typed.listed(given["gifts_held"], "gifts_held", rules.players)
        named = {typed.whole(seat, "each of gifts_held", 0, rules.players - 1) for seat in seats}
        return [seat for seat in known if seat in named]

    def is_held(seat: int) -> bool:
        size = sizes[(seat + rules.teams) % rules.players]
        return size == rules.deals[game["round"]] or (size > 0 and "played" in given and picks[seat] not in played)

    return list(filter(is_held, known))
