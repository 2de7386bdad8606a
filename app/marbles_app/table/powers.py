"""A card's powers in a word or two, as on its face, and which of them a move uses."""

from collections.abc import Sequence

from marbles_envs import CARDS, Rules
from marbles_envs.engine.structs import BACKWARD, FORWARD, LEAP, OUT, PART, SWAP, SWEEP
from marbles_envs.position.turns import Part
from marbles_envs.render.rulebook import card_powers
from marbles_envs.rules.powers import Power

_SHORT: dict[Power, str] = {"out": "come out", "steps": "share 7", "split": "split 7", "wild": "any card"}


def _short(power: Power) -> str:
    if isinstance(power, int):
        return f"forward {power}" if power > 0 else f"back {-power}"
    return _SHORT.get(power, power)


def faces(rules: Rules) -> dict[str, list[str]]:
    return {name: [*map(_short, card_powers(rules, card))] or ["no move"] for card, name in enumerate(CARDS)}


def power_used(part: Part) -> str:
    """Of a move that is a play."""
    steps = int(part.move["steps"])
    by_kind: dict[int, Power] = {
        OUT: "out",
        FORWARD: steps,
        BACKWARD: -steps,
        SWEEP: f"sweep {steps}",
        PART: str(part.rules.seven),
        SWAP: "swap",
        LEAP: "leap",
    }
    return _short(by_kind[int(part.move["kind"])])


def offer_words(part: Part, names: Sequence[str]) -> str:
    """A move in a list to choose from, where no two may read alike."""
    if part.kind == "give":
        return f"give the {part.card} to {names[part.rules.receiver(part.seat)]}"
    if part.kind == "discard":
        return f"discard {part.card}"
    begins_seven = part.move["kind"] == PART and not part.before["steps_left"]
    if begins_seven and len(part.rules.powers[part.move["card"]]) > 1:
        return f"as a seven, {part.words(names)}"
    return part.words(names)
