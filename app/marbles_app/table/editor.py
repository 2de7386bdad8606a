"""Positions as people put them together, and what was assumed about one, in a player's words."""

import re
from collections.abc import Sequence
from typing import Any

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import BASE, HAND, MAX_CARDS
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.position.holes import hole_name, read_hole
from marbles_envs.position.words import counted, listed
from marbles_envs.render.geometry import COLOURS
from marbles_envs.util import typed

_KEY = re.compile(r"^(?:marbles|hands|played): (?:seat \d: )?")


def _hole_names(rules: Rules, colour: int, holes: object) -> list[Any]:
    who = COLOURS[colour].name
    names = []
    for given in typed.listed(holes, f"the list of {who}'s marbles", rules.marbles):
        hole = typed.whole(given, "a hole", 0, BASE)
        names.append(hole_name(rules, hole))
        if read_hole(rules, colour, names[-1]) != hole:
            raise InputError(f"a marble of {who}'s is in another colour's home")
    return names + ["base"] * (rules.marbles - len(names))


def edited_position(rules: Rules, edited: object) -> dict[str, Any]:
    """A position from the editor's, whose holes are the board's numbers. With no hand, the mover's is left open."""
    given = typed.given_keys(edited, ("toMove", "marbles", "hand", "played"), ("toMove", "marbles"))
    mover = typed.whole(given["toMove"], "toMove", 0, rules.players - 1)
    marbles = typed.listed(given["marbles"], "marbles", rules.players)
    hand = typed.listed(given.get("hand", []), "the hand", MAX_CARDS)
    most = max(rules.deals) if rules.deals else HAND + 1
    if len(hand) > most:
        raise InputError(f"a hand has at most {counted(most, 'card')} in this game")
    position = {
        "rules": rules.spelling(),
        "to_move": mover,
        "marbles": [_hole_names(rules, colour, holes) for colour, holes in enumerate(marbles)],
        "hands": [hand or None if seat == mover else None for seat in range(rules.players)],
    } | ({"played": given["played"]} if given.get("played") else {})
    try:
        over = read_position(position).over[0]
    except InputError as error:
        words = re.sub(r"\bseat (\d)", lambda found: COLOURS[int(found[1])].name, _KEY.sub("", str(error)))
        raise InputError(words) from None
    if over:
        raise InputError("one side has every marble home, so this game is over")
    return position


def assumptions(game: Games, assumed: Sequence[str], names: Sequence[str]) -> list[str]:
    """A clause for each key that a position left out. `game` is the position as it was filled in."""
    rules, state = game.rules, game.state[0]
    others = [seat for seat in range(rules.players) if seat != state["to_move"]]
    sizes = listed(f"{state['hand_sizes'][seat]} for {names[seat]}" for seat in others)
    passed = [names[seat] for seat in range(rules.players) if state["passed"][seat]]
    words = {
        "hands": f"the others hold unknown cards: {sizes}",
        "played": "any of the cards that are not named may have been played",
        "gave": "the cards of the exchange are unknown",
        "dealer": f"{names[state['dealer']]} dealt",
        "round": f"this is round {state['round'] + 1} of {len(rules.deals)}",
        "passed": f"{listed(passed or ['nobody'])} has {'folded' if rules.stuck == 'fold' else 'just discarded'}",
        "fresh": "each marble on its own start has just come out",
        "gifts_held": "the card that was given away is still held, unless one like it has been played",
    }
    return [words[key] for key in assumed]
