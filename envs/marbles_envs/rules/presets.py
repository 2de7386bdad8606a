"""The games, as data. A new one is an entry in GAMES."""

from typing import Any

from .cards import CARDS

_COUNTS = {name: [int(name)] for name in CARDS[1:10]}
# What every game has unless it says otherwise. A function gives a default that depends on the number of players.
_USUAL: dict[str, Any] = {
    "players": 4,
    "teams": 2,
    "marbles": 4,
    "corner": 5,
    "centre": False,
    "passing": "all",
    "guard": "none",
    "swap_guarded": True,
    "knock_own": False,
    "partner_hit": "base",
    "back_past_entrance": True,
    "help_partner": "home",
    "short_win": False,
    "jack_moves": False,
    "dealer_moves": "cycle",
    "stuck": "fold",
    "joker_optional": False,
    "forget_draw": 0.0,
    "exchange": False,  # where it is true, it is so only at tables with partners
    "open_hands": False,
    "max_turns": lambda players: 1000 * players,
}


def _four_of_each(players: int) -> int:
    return 8 if players > 4 else 4


def _decks(players: int) -> int:
    return max(2, (players + 1) // 2)


GAMES: dict[str, dict[str, Any]] = {
    "tock": {
        **_USUAL,
        "section": 14,
        "entrance": 2,
        "centre": True,
        "passing": "none",
        "home_entry": "strict",
        "help_partner": "entered",
        "copies": _four_of_each,
        "jokers": _four_of_each,
        "deals": [5, 5, 4],
        "cards": _COUNTS
        | {"A": ["out", 1], "4": [-4], "7": ["steps"], "J": ["swap"], "Q": [12], "K": ["out", 13]}
        | {"Joker": ["out", 15]},
    },
    "jokers": {
        **_USUAL,
        "section": 18,
        "entrance": 5,
        "marbles": 5,
        "passing": "others",
        "partner_hit": "entrance",
        "home_entry": "optional",
        "short_win": True,
        "copies": lambda players: 4 * _decks(players),
        "jokers": lambda players: 2 * _decks(players),
        "deals": [],
        "stuck": "discard",
        "cards": _COUNTS
        | {"A": ["out", 1], "7": ["split"], "8": [-8], "J": ["out", 10], "Q": ["out", 10], "K": ["out", 10]}
        | {"Joker": ["leap"]},
    },
    "keezen": {
        **_USUAL,
        "section": 16,
        "entrance": 1,
        "guard": "start",
        "knock_own": True,
        "home_entry": "strict",
        "copies": lambda players: players,
        "jokers": 0,
        "deals": [5, 4, 4],
        "dealer_moves": "round",
        "cards": _COUNTS
        | {"A": ["out", 1], "4": [-4], "7": ["split"], "J": ["swap"], "Q": [12], "K": ["out"]}
        | {"Joker": []},
    },
    "dog": {
        **_USUAL,
        "section": 16,
        "entrance": 0,
        "guard": "fresh",
        "swap_guarded": False,
        "knock_own": True,
        "home_entry": "optional",
        "copies": 8,
        "jokers": 6,
        "deals": [6, 5, 4, 3, 2],
        "dealer_moves": "round",
        "exchange": True,
        "cards": _COUNTS
        | {"A": ["out", 1, 11], "4": [4, -4], "7": ["steps"], "J": ["swap"], "Q": [12], "K": ["out", 13]}
        | {"Joker": ["wild"]},
    },
    "french-tock": {
        **_USUAL,
        "section": 18,
        "entrance": 2,
        "guard": "fresh",
        "knock_own": True,
        "home_entry": "optional",
        "copies": _four_of_each,
        "jokers": 0,
        "deals": [5, 4, 4],
        "stuck": "discard",
        "exchange": True,
        "cards": _COUNTS
        | {"A": ["out", 1], "4": [-4], "7": ["steps"], "J": ["swap"], "Q": [12], "K": ["out", "sweep 13"]}
        | {"Joker": []},
    },
}

# Each game is a preset, and so are some of its tables.
PRESETS: dict[str, dict[str, Any]] = {
    "tock": {"game": "tock"},
    "jokers": {"game": "jokers"},
    "jokers-solo": {"game": "jokers", "teams": lambda players: players},
    "jokers-3v3": {"game": "jokers", "players": 6},
    **{game: {"game": game} for game in GAMES},
}

WITH_SPARE_COLUMNS = ("tock",)  # stored games and policies rest on its action numbers, whatever its house rules

# What the first release could vary in each game. Its agents and layouts are frozen under these rules.
_ALWAYS = ("section", "marbles", "entrance", "open_hands", "max_turns")
FIRST_OPTIONS = {
    "tock": {*_ALWAYS, "corner", "centre", "deals", "help_partner", "knock_own", "jack_moves", "back_past_entrance"},
    "jokers": {*_ALWAYS, "players", "teams", "decks", "home_entry", "joker_optional", "forget_draw"},
}
