"""The rules in force, as a player reads them. Counts and holes come from the engine's own tables."""

import textwrap
from collections.abc import Iterable

from ..engine.moves.jokers import HAND
from ..engine.tables import tables_for
from ..rules import Rules
from ..rules.cards import CARDS, SEVEN

WIDTH = 100
Sections = dict[str, str | list[str]]  # under each heading a paragraph, or lines that are not to be wrapped


def _and(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _players(rules: Rules) -> str:
    if rules.team_size == 1:
        return f"{rules.players} players, each for themselves. The first with every marble home wins."
    teams = "; ".join(f"seats {_and(range(team, rules.players, rules.teams))}" for team in range(rules.teams))
    sight = "see each other's cards" if rules.open_hands else "do not see each other's cards"
    return f"{rules.players} players in {rules.teams} teams: {teams}. Partners {sight}. " + (
        "The first team with every marble home wins."
    )


def _board(rules: Rules) -> str:
    tables = tables_for(rules)[0]
    holes = tables["hole_of"][: rules.players]
    text = (
        f"The track has {rules.track} holes, numbered from 0. Each player has {_count(rules.marbles, 'marble')}, a "
        f"base and a home of {_count(rules.marbles, 'hole')}. Seat by seat, marbles come out on the starts "
        f"{_and(holes[:, tables['start_spot']])}, and turn home from the entrances {_and(holes[:, rules.track])}. "
        "A marble at home is safe, and moves only forward, by an exact count."
    )
    return text + f" The corners are {_and(tables['corners'])}, and the centre lies between them." * rules.centre


def _cards(rules: Rules, seven: str, targeted: str) -> list[str]:
    tables = tables_for(rules)[0]
    lines = []
    for card, name in enumerate(CARDS):
        uses = {
            "bring a marble out": tables["brings_out"][card],
            targeted: card == tables["target_card"],
            f"forward {tables['forward'][card]}": tables["forward"][card],
            f"backward {tables['back_steps']}": card == tables["back_card"],
            seven: card == SEVEN,
        }
        lines.append(f"{name:<6} {', or '.join(use for use, applies in uses.items() if applies)}")
    return lines


def _tock(rules: Rules) -> Sections:
    helping = {
        "entered": "While none of yours is in base, you also move your partner's, and must if you have no other move.",
        "home": "Once all of yours are home, you move your partner's.",
        "never": "You never move your partner's.",
    }
    own = (
        "So does one that ends on its own colour, outside home"
        if rules.knock_own
        else "It may not end on its own colour"
    )
    centre = (
        "The last step of a move may go from any corner to the centre. In a later turn, the marble's first step goes "
        "to any corner, and the rest follow the track. It may not return in the turn that it left."
    )
    return {
        "Dealing": f"One pack with four jokers is dealt in rounds of {_and(rules.deals)} cards each. The player left "
        "of the dealer leads every round. After the last round the deal moves left.",
        "A turn": "Play one card and make its whole move, however bad. If no card has a legal move, fold: lay your "
        "hand face up and wait for the next round.",
        "Cards": _cards(rules, "seven single steps forward, shared among marbles", "swap two marbles"),
        "Whose marbles": f"You move your own marbles. {helping[rules.help_partner]}",
        "Meeting marbles": "No marble passes another. A marble that ends its move on another colour, even a "
        f"partner's, sends it to base. {own}.",
        "Going home": "Going forward from its entrance a marble must turn into its home, and cannot move if the count "
        f"does not fit. A 4 never enters a home, and {'may' if rules.back_past_entrance else 'may not'} back onto or "
        "past the marble's own entrance.",
        "The centre": centre * rules.centre,
        "The 7": "Each step is a move of its own, which may knock a marble off, and whose marbles you move is decided "
        "anew before each. All seven must be made, even when fewer would win.",
        "The J": "Swap a marble that you may move with one of another colour. Neither may be in base or at home.",
    }


def _jokers(rules: Rules) -> Sections:
    partners = rules.team_size > 1
    forgetting = (
        f" On each turn there is a {rules.forget_draw * 100:g}% chance that you forget to draw, and play on with one "
        "card fewer for good. A player with no cards always draws."
    )
    helping = " Once they are all home, you move those of the next partner to your left who has some to go."
    bumping = (
        " Landing on a partner sends it to its entrance, where it bumps whatever stands there in the same way. The "
        "move is illegal if a bumped partner is on its entrance already, or would land on its own colour there."
    )
    entry = "must turn into its home if the count fits, and otherwise carries on"
    if rules.home_entry == "optional":
        entry = "may turn into its home if the count fits, or carry on"
    last_resort = "you may discard any card instead" if rules.joker_optional else "you must play one"
    return {
        "Dealing": f"{rules.decks} packs with two jokers each; {HAND} cards to each player. The player left of the "
        f"dealer begins. When the stock has fewer than {rules.players} cards, the played ones are shuffled under it.",
        "A turn": "Draw a card, then play one and make its whole move, however bad. If no card has a legal move, "
        "discard any one, face up." + forgetting * (rules.forget_draw > 0),
        "Cards": _cards(rules, "forward 7, or split between two marbles", "leap onto another colour's marble"),
        "Whose marbles": "You move your own marbles." + helping * partners,
        "Meeting marbles": "A marble may pass other colours, but never passes or lands on its own. Landing on an "
        "opponent sends it to base." + bumping * partners,
        "Going home": f"Going forward from its entrance a marble {entry} round the track. An 8 never enters a home, "
        "and may back past the entrance.",
        "The 7": "One marble goes 7, or one goes 1 to 6 and a different one goes the rest. Whose marbles you move is "
        "decided anew between the two. A total below 7 is legal only if it wins the game.",
        "The Joker": "Take a marble from base or the track, and land it on any track marble of another colour. If "
        f"jokers are your only playable cards, {last_resort}.",
    }


_OWN_SECTIONS = {"tock": _tock, "jokers": _jokers}


def rulebook(rules: Rules) -> str:
    """The rules as plain text, under headings."""
    sections: Sections = {"Players": _players(rules), "Board": _board(rules), **_OWN_SECTIONS[rules.game](rules)}
    sections["Length"] = f"A game is cut off with no winner after {_count(rules.max_turns, 'turn')} in all."
    blocks = [f"The rules of {rules}"]
    for heading, body in sections.items():
        if lines := textwrap.wrap(body, WIDTH - 2) if isinstance(body, str) else body:
            blocks.append("\n  ".join([heading, *lines]))
    return "\n\n".join(blocks)
