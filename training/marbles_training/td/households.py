"""Rules as households have them: a game, a table, and some options and cards changed."""

from contextlib import suppress
from typing import Any

import numpy as np

from marbles_agents.value.mixture import Mixture, drawn_from
from marbles_envs import CARDS, InputError, Rules, load_rules
from marbles_envs.rules import CHOICES, GAMES

# The players and teams, and how often each table is drawn. A game's share of the run falls with its size besides.
_TABLES = {
    (4, 2): 14, (2, 2): 1, (3, 3): 1.5, (4, 4): 4, (5, 5): 2.5, (6, 2): 3, (6, 3): 4.5, (6, 6): 3.5, (7, 7): 1.5,
    (8, 2): 3, (8, 4): 3.5, (8, 8): 2,
}  # fmt: skip
_FLAGS = ("centre", "knock_own", "exchange", "swap_guarded", "back_past_entrance", "short_win")
_OPTIONS: dict[str, Any] = {
    **CHOICES,
    **dict.fromkeys(_FLAGS, (False, True)),
    "marbles": (1, 2, 3, 3, 3, 4, 4, 5, 5, 5),
    "section": (10, 12, 14, 14, 14, 16, 16, 16, 18, 18, 18, 20, 24),
    "deals": ([], [], [5, 5, 4], [5, 4, 4], [6, 5, 4, 3, 2], [4], [5], [6], [7, 6], [4, 3, 3, 3]),
}
_RARE_OPTIONS: dict[str, Any] = {
    **dict.fromkeys(("open_hands", "joker_optional", "jack_moves"), (True,)),
    "entrance": range(7),
    "corner": range(3, 8),
    "jokers": (0, 2, 4, 8),
    "copies": (4, 6, 8, 12),
}
_ZEAL = (0, 0.05, 0.1, 0.1, 0.15, 0.2, 0.3)  # a household's chance of changing each option
_TRIES = 10  # for each household
_PLAIN_CARDS = ("2", "3", "5", "6", "8", "9")  # which few households change


def _powers(card: str, random: np.random.Generator) -> list[Any]:
    """Mostly its own count, and up to two other powers."""
    count = CARDS.index(card) + 1 if card != "Joker" else int(random.integers(14, 21))
    back = -count if count < 10 and random.random() < 0.7 else -int(random.choice([1, 1, 2, 3, 4, 5, 8]))
    others = ["out", "out", "out", back, back, "swap", "leap", f"sweep {max(count, 2)}", 11, random.integers(1, 16)]
    others += {"Joker": ["wild"] * 6 + ["leap"] * 3, "7": ["steps", "split"] * 5, "J": ["swap"] * 8}.get(card, [])
    chosen = [others[index] for index in random.integers(len(others), size=random.choice([0, 1, 1, 1, 1, 2]))]
    return [str(power) for power in chosen + [count] * (not chosen or random.random() < 0.55)]


def draw_households(count: int, random: np.random.Generator, own: Mixture | None = None) -> list[Rules]:
    """Up to `count`, of every game; or else changes to the rules of `own`, with the values that its `vary` allows."""
    drawn: list[Rules] = []
    shares = np.array(list(_TABLES.values())) / sum(_TABLES.values())
    for _ in range(_TRIES * count):
        players, teams = list(_TABLES)[random.choice(len(shares), p=shares)]
        game, zeal = own.rules.spelling() if own else list(GAMES)[len(drawn) % len(GAMES)], random.choice(_ZEAL)
        options: dict[str, Any] = {"players": players, "teams": teams}
        for choices, chance in ((_OPTIONS, zeal), (_RARE_OPTIONS, zeal / 3)):
            options |= {
                name: own[random.integers(len(own))] for name, own in choices.items() if random.random() < chance
            }
        changed = [card for card in CARDS if random.random() < zeal / (6 if card in _PLAIN_CARDS else 1)]
        options["cards"] = {card: _powers(card, random) for card in changed}
        with suppress(InputError):
            drawn.append(load_rules(game, **options | drawn_from(own.vary if own else {}, random)))
        if len(drawn) == count:
            break
    return drawn
