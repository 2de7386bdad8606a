"""Options that do not go together. Each refusal names those at fault, and what to change."""

from collections.abc import Iterator
from typing import Any

from .cards import CARDS
from .powers import SWEEPS, Power, goes_forward

MAX_CARDS = 216
_CARDS_EACH_WITHOUT_ROUNDS = 7


def refusals(rules: Any) -> Iterator[str]:
    """What is wrong with a `Rules` whose options are each sound."""
    yield from _table(rules)
    yield from _powers(rules)
    yield from _dealing(rules)


def _table(rules: Any) -> Iterator[str]:
    if rules.players % rules.teams:
        fitting = " or ".join(str(n) for n in range(2, rules.players + 1) if rules.players % n == 0)
        yield f"teams = {rules.teams} does not divide players = {rules.players}. Set teams to {fitting}"
    limit = rules.section - rules.entrance
    if rules.centre and rules.corner >= limit:
        yield f"corner must be less than section - entrance, which is {limit}; got {rules.corner}"


def _card_with(rules: Any, *powers: Power) -> str | None:
    """The first card that has one of these powers, in the pack or not, in words."""
    cards = zip(CARDS, rules.cards, strict=True)
    return next((f'"{power}" on card {name}' for name, own in cards for power in own if power in powers), None)


def _powers(rules: Any) -> Iterator[str]:
    steps, split = _card_with(rules, "steps"), _card_with(rules, "split")
    if steps and split:
        yield f"cards: a game has one kind of seven, and this has {steps} and {split}. Change one to the other"
    if rules.partner_hit == "entrance":
        clashes = (
            rules.guard != "none" and f'guard = "{rules.guard}"',
            rules.knock_own and "knock_own = true",
            rules.centre and "centre = true",
            rules.entrance == 0 and "entrance = 0",
            steps,
            _card_with(rules, *SWEEPS),
        )
        if clashing := " or ".join(filter(None, clashes)):
            yield f'partner_hit = "entrance" does not go with {clashing}. Change that, or set partner_hit = "base"'
    in_pack = [power for powers, copies in zip(rules.powers, rules.pack, strict=True) if copies for power in powers]
    if "out" not in in_pack:
        yield 'cards: no card in the pack brings a marble out. Give one the power "out"'
    if not any(map(goes_forward, in_pack)):
        yield "cards: no card in the pack moves a marble forward. Give one a count, such as 5"


def _dealing(rules: Any) -> Iterator[str]:
    size = sum(rules.pack)
    pack = f"copies = {rules.copies} and jokers = {rules.jokers} make a pack of {size}"
    if size > MAX_CARDS:
        yield f"{pack}, and the limit is {MAX_CARDS}. Lower one of them"
    if rules.exchange and rules.team_size == 1:
        yield f"exchange needs partners, and with teams = {rules.teams} nobody has one. Set exchange = false"
    if rules.deals:
        if rules.forget_draw:
            yield "forget_draw is for games without rounds, and deals gives some. Set forget_draw = 0, or deals = []"
        needed = max(rules.deals) * rules.players
        if needed > size:
            yield f"deals: a round of {max(rules.deals)} each takes {needed} cards, and {pack}. Raise copies"
        return
    if rules.exchange:
        yield "exchange follows a deal, and with deals = [] there are no rounds. Set exchange = false, or give deals"
    if rules.stuck == "fold":
        yield 'stuck = "fold" lasts a round, and with deals = [] there are none. Set stuck = "discard", or give deals'
    needed = _CARDS_EACH_WITHOUT_ROUNDS * rules.players
    if needed > size:
        yield f"with deals = [], {rules.players} players need {needed} cards, and {pack}. Raise copies"
