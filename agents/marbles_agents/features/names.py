"""The names of the basic and the foresight features, in the order in which their kernels write them."""

from marbles_envs import CARDS, Rules

from .feature_set import Names

_MEASURES = (
    *("turns to go", "patient turns to go", "holes to go", "in base", "at home", "settled at home", "room at home"),
    *("risk", "lift by a partner", "chance to enter", "most exposed", "near home", "room ahead", "most room ahead"),
)
_PLAN = (
    *("first gain", "later gain", "best landing", "playable cards", "no move", "stranded cards"),
    *("can enter", "marbles entered", "useless cards"),
)
_MOVE_FACTS = (
    *("passes", "goes backward", "comes out", "moves at home", "leaves the centre", "enters the centre"),
    *("moves a partner", "steps left", "has steps left", "steps", "holes to go before", "holes to go after"),
    *("leaves the start", "ends behind the start", "ends on a corner", "wins"),
)
_REPLY = ("best gain", "harm", "chance to be stuck", "chance to enter", "all harm", "swap gain")
_HAND = ("best gain", "harm", "all gains", "idle cards", "entering cards")


def _of(owner: str, names: tuple[str, ...]) -> list[str]:
    return [f"{owner}: {name}" for name in names]


def basic_names(rules: Rules) -> Names:
    marbles = tuple(f"turns to go of marble {slot}" for slot in range(rules.marbles))
    position = []
    for seat in range(rules.players):
        position += _of(f"seat {seat}", (*_MEASURES, *marbles, "cards", "passed", "in the centre"))
    for cards in ("hand", "unseen", "partner's hand"):
        position += _of(cards, tuple(CARDS))
    position += _of("plan", _PLAN) + _of("partner's plan", _PLAN)
    position += ["round", "last round", "steps left", "has steps left"]
    if rules.fresh_matters:
        position += [f"seat {seat}: has a fresh marble" for seat in range(rules.players)]
    if rules.exchange:
        position += ["giving", "partner holds the gift", *_of("gave", tuple(CARDS)), *_of("got", tuple(CARDS))]

    move = _of("card", tuple(CARDS)) + list(_MOVE_FACTS)
    for side in ("own change", "partners' change", "opponents' change"):
        move += _of(side, _MEASURES)
    move += ["next seat's change: turns to go", "leader's change: turns to go"]
    move += _of("plan after", _PLAN)
    move += ["holds the card twice", "partner's plan after: gain", "partner's plan after: no move"]
    if rules.exchange:
        move += _of("partner's plan with the gift", _PLAN)
    return Names(position, move)


def foresight_names(rules: Rules) -> Names:
    position, move = basic_names(rules)
    shared = [name for seat in range(rules.players) for name in _of(f"reply of seat {seat}", _REPLY)]
    shared += _of("own hand", _HAND)
    position += shared + [f"seat {seat}: deals" for seat in range(rules.players)]
    move += [f"change in {name}" for name in shared] + ["gain of the rest of the 7"]
    return Names(position, move)
