"""Why a position is refused. A kernel gives the reason's number and up to three numbers, and its caller words that."""

import re

from ..compiler import inner
from ..rules import Rules
from ..rules.cards import CARDS
from ..util.errors import InputError
from .given import KEYS, Reading
from .holes import hole_names

WORDINGS: list[str] = []  # {1} stands for the second number, and {1:card} for its name among `names(rules)["card"]`


def _reason(wording: str) -> int:
    WORDINGS.append(wording)
    return len(WORDINGS) - 1


OUT_OF_RANGE = _reason("{0:key} must be a whole number from 0 to {1}, got {2}")
NO_SUCH_SEAT = _reason("{0:key}: seats go from 0 to {1}")
NO_DRAW = _reason("undrawn: a card is drawn only in a game without rounds, and before any is played")
SHARED_HOLE = _reason("marbles: two marbles are in hole {0:hole}")
TWO_WINNERS = _reason("marbles: two teams have all their marbles home, but a game ends when the first has")
NOT_ON_START = _reason("fresh: seat {0} has no marble on its start, hole {1}")

SEVEN_AFTER_THE_END = _reason("seven: the game is over, so no 7 is being played")
NO_SEVEN = _reason("seven: no card of these rules is a seven")
STEPS_LEFT = _reason("seven: steps_left must be a whole number from 1 to 6, got {0}")
LOCKED_SPLIT = _reason('seven: centre_locked is for a seven of single steps. In a split, "barred" says all')
NOTHING_LOCKED = _reason("seven: centre_locked: no marble of the mover's team is in the centre")
NO_BARRED = _reason('seven: "barred" is missing. Set it to the [seat, hole] of the marble that made the first part')
WRONG_BARRED = _reason("seven: barred: seat {0} has no marble on {1:hole} that this 7 could have moved there")
ENDLESS_SEVEN = _reason("seven: this 7 cannot be finished")

NO_EXCHANGE = _reason("{0:key}: this game has no exchange. Leave it out")
SEVEN_IN_EXCHANGE = _reason("giving: no card is played during the exchange, so leave out seven")
EARLY_PICK = _reason("gave: seats pick in turn from the dealer's left, so seat {1} has not picked before seat {0}")
LATE_PICK = _reason("gave: seats pick in turn from the dealer's left, so seat {1} has picked before seat {0}")

LARGE_HAND = _reason("hands: seat {0}: it can hold at most {1} cards, got {2}")
EXTRA_IN_HAND = _reason('hands: seat {0}: one "{1:card}" too many: the game has only {2}')
EXTRA_CARD = _reason('{0:key}: one "{1:card}" too many: the game has only {2}')
FOLDED = _reason("passed: seat {0} has folded, so it holds no card and is not to move")
STOCK_SIZE = _reason("stock: it holds {0} cards, and no deal leaves so many. The first leaves {1}")
UNEVEN_EXCHANGE = _reason("hands: during the exchange each is as it was dealt, and no round deals these")
PILE_SIZE = _reason("played: no round of the deal has {0} cards played beside these hands")
NOT_AS_DEALT = _reason("hands: this round dealt {0} cards each, and one holds {1}")
TOO_FEW_CARDS = _reason("hands: with the stock and the played cards they need {0} cards, of {1}")
MISSING_CARDS = _reason("stock: with the hands and the played cards it leaves {0} of {1} cards missing")
EMPTY_HAND = _reason("hands: seat {0} is to move, and holds no card")
UNNAMED_HAND = _reason(
    'hands: seat {0} is to move, and its cards are not named. List them, as in ["7", "K"]. Seats count from 0'
)


@inner
def refuse(reading: Reading, reason: int, first: int = 0, second: int = 0, third: int = 0) -> bool:
    """Always False, which a check passes on."""
    reading.reason = reason
    reading.about[0], reading.about[1], reading.about[2] = first, second, third
    return False


def names(rules: Rules) -> dict[str, list[int | str]]:
    return {"key": list(KEYS), "card": list(CARDS), "hole": list(hole_names(rules))}


def refusal(rules: Rules, reading: Reading) -> InputError:
    def word(found: re.Match[str]) -> str:
        number = reading["about"][int(found[1])]
        return str(names(rules)[found[2]][number] if found[2] else number)

    return InputError(re.sub(r"\{(\d):?(\w*)\}", word, WORDINGS[reading["reason"]]))
