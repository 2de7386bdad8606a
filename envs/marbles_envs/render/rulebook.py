"""The rules in force, as a player reads them: a sentence or two for each option."""

import textwrap
from collections.abc import Sequence

from ..engine.structs import HAND
from ..engine.tables import tables_for
from ..position.words import counted, listed
from ..rules import Rules
from ..rules.cards import CARDS, JACK
from ..rules.powers import SWEEPS, Power

WIDTH = 100
Sections = dict[str, str | list[str]]  # under each heading a paragraph, or lines that are not to be wrapped

_POWERS: dict[Power, str] = {
    "out": "bring a marble out",
    "steps": "seven single steps forward, shared among marbles",
    "split": "forward 7, or split between two marbles",
    "swap": "swap two marbles",
    "leap": "leap onto another colour's marble",
    "wild": "do what any other card of the pack does",
}
_HELPING = {
    "entered": "While none of yours is in base, you also move your partner's, and must if you have no other move.",
    "home": "Once they are all home, you move those of the next partner to your left who has some to go.",
    "never": "You never move your partner's.",
}
_PASSING = {
    "none": "No marble passes another.",
    "others": "A marble may pass other colours, but never its own.",
    "all": "On the track a marble may pass any other.",
}
_GUARDS = {
    "start": "A marble on its own start is guarded.",
    "fresh": "A marble that has come out and not yet left its start is guarded.",
}
_ENTRY = {
    "strict": "must turn into its home, and cannot move if the count does not fit",
    "forced": "must turn into its home if the count fits, and otherwise carries on round the track",
    "optional": "may turn into its home if the count fits, or carry on round the track",
}


def _sentences(*sentences: object) -> str:
    """Those that apply: anything false stands for one that does not."""
    return " ".join(str(sentence) for sentence in sentences if sentence)


def power_words(power: Power) -> str:
    if isinstance(power, int):
        return f"forward {power}" if power > 0 else f"backward {-power}"
    return _POWERS.get(power) or f"sweep forward {SWEEPS[power]}"


def card_powers(rules: Rules, card: int) -> tuple[Power, ...]:
    """As a player is told them: with `jack_moves` added, and "wild" as one power."""
    if "wild" not in rules.cards[card]:
        return rules.powers[card]
    return (*[11] * (card == JACK and rules.jack_moves and 11 not in rules.cards[card]), *rules.cards[card])


def _cards_with(rules: Rules, *powers: Power) -> list[str]:
    """Those of the pack, wild ones aside."""
    return [name for card, name in enumerate(CARDS) if rules.pack[card] and {*powers} & {*card_powers(rules, card)}]


def _players(rules: Rules, names: Sequence[str] | None) -> str:
    if rules.team_size == 1:
        return f"{rules.players} players, each for themselves. The first with every marble home wins."
    sides = [range(team, rules.players, rules.teams) for team in range(rules.teams)]
    teams = "; ".join(listed(names[seat] for seat in side) if names else f"seats {listed(side)}" for side in sides)
    sight = "see each other's cards" if rules.open_hands else "do not see each other's cards"
    return f"{rules.players} players in {rules.teams} teams: {teams}. Partners {sight}. " + (
        "The first team with every marble home wins."
    )


def _board(rules: Rules, names: Sequence[str] | None) -> str:
    tables = tables_for(rules)[0]
    holes = tables["hole_of"][: rules.players]
    order = f"For {listed(names)} in turn" if names else "Seat by seat"
    return _sentences(
        f"The track has {rules.track} holes, numbered from 0. Each player has {counted(rules.marbles, 'marble')}, a "
        f"base and a home of {counted(rules.marbles, 'hole')}. {order}, marbles come out on the starts "
        f"{listed(holes[:, tables['start_spot']])}, and turn home from the entrances {listed(holes[:, rules.track])}. "
        "A marble at home is safe, and moves only forward, by an exact count.",
        rules.centre
        and f"The corners are {listed(tables['corners'][: rules.players])}, and the centre lies between them.",
    )


def _dealing(rules: Rules) -> str:
    pack = f"The pack has {rules.copies} of each card from A to K, and {counted(rules.jokers, 'joker')}."
    if not rules.deals:
        return (
            f"{pack} Each player gets {HAND} cards, and the one left of the dealer begins. When the stock has fewer "
            f"than {rules.players} cards, the played ones are shuffled under it."
        )
    return _sentences(
        f"{pack} It is dealt in rounds of {listed(rules.deals)} cards each, over and over, whenever every hand is "
        "empty.",
        "When the stock runs short, the played cards are shuffled under it.",
        "The player left of the dealer leads every round.",
        f"After {'each' if rules.dealer_moves == 'round' else 'the last'} round the deal moves left.",
    )


def _exchange(rules: Rules) -> str:
    return _sentences(
        rules.exchange
        and "After each deal every player picks a card for the next partner to the left. The cards change hands "
        "together, face down, after the last pick."
    )


def _turn(rules: Rules) -> str:
    fold = "fold: lay your hand face up and wait for the next round"
    has_jokers = rules.jokers and rules.powers[-1]
    return _sentences(
        "Play one card" if rules.deals else "Draw a card, then play one",
        "and make its whole move, however bad.",
        f"If no card has a legal move, {fold if rules.stuck == 'fold' else 'discard any one, face up'}.",
        has_jokers
        and "If jokers are your only playable cards, "
        + (f"you may {rules.stuck} instead." if rules.joker_optional else "you must play one."),
        rules.forget_draw
        and f"On each turn there is a {rules.forget_draw * 100:g}% chance that you forget to draw, and play on with "
        "one card fewer for good. A player with no cards always draws.",
    )


def _cards(rules: Rules) -> list[str]:
    return [
        f"{name:<6} {', or '.join(map(power_words, card_powers(rules, card))) or 'has no move'}"
        for card, name in enumerate(CARDS)
        if rules.pack[card]
    ]


def _whose_marbles(rules: Rules) -> str:
    return _sentences(
        "You move your own marbles.",
        rules.team_size > 1 and _HELPING.get(rules.help_partner, _HELPING["home"]),
        rules.team_size > 1 and rules.help_partner == "seven" and "A seven may always move any marble of your team.",
    )


def _meeting(rules: Rules) -> str:
    bumps = rules.partner_hit == "entrance" and rules.team_size > 1
    victim = "an opponent" if bumps else "another colour" + ", even a partner's," * (rules.team_size > 1)
    return _sentences(
        _PASSING[rules.passing],
        f"A marble that ends its move on {victim} sends it to base.",
        "So does one that ends on its own colour, outside home."
        if rules.knock_own
        else "It may not end on its own colour.",
        bumps
        and "Landing on a partner sends it to its entrance, where it bumps whatever stands there in the same way. The "
        "move is illegal if a bumped partner is on its entrance already, or would land on its own colour there.",
    )


def _guards(rules: Rules) -> str:
    if rules.guard == "none":
        return ""
    return _sentences(
        _GUARDS[rules.guard],
        "No marble, not even one of its own colour, may pass it in either direction, land on it or take it.",
        _cards_with(rules, "swap") and f"It may {'still' if rules.swap_guarded else 'not'} begin a swap itself.",
    )


def _going_home(rules: Rules) -> str:
    backs = any(isinstance(power, int) and power < 0 for powers in rules.powers for power in powers)
    return _sentences(
        f"Going forward from its entrance a marble {_ENTRY[rules.home_entry]}.",
        rules.entrance == 0 and "The entrance is the start, but a marble that has just come out cannot turn in.",
        backs
        and f"A backward move never enters a home, and {'may' if rules.back_past_entrance else 'may not'} back onto "
        "or past the marble's own entrance.",
    )


def _centre(rules: Rules) -> str:
    return _sentences(
        rules.centre
        and "The last step of a move may go from any corner to the centre. In a later turn, the marble's first step "
        "goes to any corner, and the rest follow the track. It may not return in the turn that it left."
    )


def _special_powers(rules: Rules) -> Sections:
    """Under the names of the cards that have them."""
    short = "A total below 7 is legal only if it wins the game."
    total = short if rules.short_win else "All seven must be made, even when fewer would win."
    own = "its own colour too" if rules.knock_own else "but it cannot pass its own colour"
    paragraphs: dict[tuple[Power, ...], str] = {
        ("steps",): "Each step is a move of its own, which may knock a marble off, and whose marbles you move is "
        f"decided anew before each. {total}",
        ("split",): "One marble goes 7, or one goes 1 to 6 and a different one goes the rest. Whose marbles you move "
        f"is decided anew between the two. {total}",
        tuple(SWEEPS): f"A sweep sends to base every marble that it passes on the track, {own}.",
        ("swap",): "Swap a marble that you may move with one of another colour. Neither may be in base or at home.",
        ("leap",): "Take a marble from base or the track, and land it on any track marble of another colour.",
    }
    sections: Sections = {}
    for powers, paragraph in paragraphs.items():
        if cards := _cards_with(rules, *powers):
            heading = f"The {listed(cards)}"
            sections[heading] = _sentences(sections.get(heading), paragraph)
    return sections


def rule_sections(rules: Rules, names: Sequence[str] | None = None) -> Sections:
    """With `names`, the players are called by those in place of their seats' numbers."""
    sections: Sections = {
        "Players": _players(rules, names),
        "Board": _board(rules, names),
        "Dealing": _dealing(rules),
        "The exchange": _exchange(rules),
        "A turn": _turn(rules),
        "Cards": _cards(rules),
        "Whose marbles": _whose_marbles(rules),
        "Meeting marbles": _meeting(rules),
        "Guards": _guards(rules),
        "Going home": _going_home(rules),
        "The centre": _centre(rules),
        **_special_powers(rules),
        "Length": f"A game is cut off with no winner after {counted(rules.max_turns, 'turn')} in all.",
    }
    return {heading: body for heading, body in sections.items() if body}


def rulebook(rules: Rules, names: Sequence[str] | None = None) -> str:
    """The rules as plain text, under headings."""
    blocks = [f"The rules of {rules.game if names else rules}"]
    for heading, body in rule_sections(rules, names).items():
        lines = textwrap.wrap(body, WIDTH - 2) if isinstance(body, str) else body
        blocks.append("\n  ".join([heading, *lines]))
    return "\n\n".join(blocks)
