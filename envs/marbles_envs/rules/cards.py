"""The cards. In arrays a card is its index in `CARDS`."""

from ..util import typed
from ..util.errors import unknown

CARDS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "Joker")
RANKS = len(CARDS)
ACE, FOUR, SEVEN, EIGHT, JACK, QUEEN, KING, JOKER = map(CARDS.index, ("A", "4", "7", "8", "J", "Q", "K", "Joker"))

_SPELLINGS = {name.lower(): card for card, name in enumerate(CARDS)} | {
    "ace": ACE,
    "jack": JACK,
    "queen": QUEEN,
    "king": KING,
}


def read_card(value: object) -> int:
    """The card that a person means by `value`, such as 7, "7" or "joker"."""
    if isinstance(value, str):
        text = typed.plain(value)
    else:
        text = next((name for name in CARDS[1:10] if isinstance(value, int | float) and value == int(name)), "")
    if text not in _SPELLINGS:
        raise unknown("card", value, CARDS)
    return _SPELLINGS[text]
