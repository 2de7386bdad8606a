"""Rules as data: one frozen, validated value, and the ways to spell it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

from ..util import typed
from ..util.errors import InputError, blame, show
from ..util.files import read_toml

FORMAT_VERSION = 1
MAX_TURNS = 1_000_000

PRESETS: dict[str, dict[str, Any]] = {
    "tock": {"game": "tock"},
    "jokers": {"game": "jokers"},
    "jokers-solo": {"game": "jokers", "teams": "players"},
    "jokers-3v3": {"game": "jokers", "players": 6},
}

_SHARED = {"players": 4, "teams": 2, "open_hands": False}
# Each game's options. None stands for a default that depends on the number of players.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "tock": {
        **_SHARED,
        "section": 14,
        "marbles": 4,
        "entrance": 2,
        "corner": 5,
        "centre": True,
        "deals": (5, 5, 4),
        "help_partner": "entered",
        "knock_own": False,
        "jack_moves": False,
        "back_past_entrance": True,
        "max_turns": None,
    },
    "jokers": {
        **_SHARED,
        "section": 18,
        "marbles": 5,
        "entrance": 5,
        "decks": None,
        "home_entry": "optional",
        "joker_optional": False,
        "forget_draw": 0.0,
        "max_turns": None,
    },
}
_RANGES = {
    "players": (2, 8),
    "teams": (2, 8),
    "section": (10, 24),
    "marbles": (1, 5),
    "entrance": (1, 6),
    "corner": (0, 22),
    "decks": (2, 4),
    "max_turns": (1, MAX_TURNS),
}
CHOICES = {"help_partner": ("entered", "home", "never"), "home_entry": ("optional", "forced")}


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """Every option in force. Get one from `load_rules`. An option that the game lacks keeps the value below."""

    game: str
    players: int
    teams: int
    section: int
    marbles: int
    entrance: int
    corner: int = 0
    centre: bool = False
    deals: tuple[int, ...] = ()
    decks: int = 1
    help_partner: str = "home"
    knock_own: bool = False
    jack_moves: bool = False
    back_past_entrance: bool = True
    home_entry: str = "forced"
    joker_optional: bool = False
    forget_draw: float = 0.0
    open_hands: bool = False
    max_turns: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "game", typed.word(self.game, "game", _DEFAULTS))
        for field in fields(self)[1:]:
            value = getattr(self, field.name)
            if field.name in _DEFAULTS[self.game]:
                object.__setattr__(self, field.name, _read_option(field.name, value))
            elif value != field.default:
                raise _not_an_option(field.name, self.game)
        if self.game == "tock" and (self.players, self.teams) != (4, 2):
            raise InputError("tock always has players = 4 and teams = 2. For other tables, play jokers")
        if self.players % self.teams:
            fitting = " or ".join(str(n) for n in range(2, self.players + 1) if self.players % n == 0)
            raise InputError(f"teams = {self.teams} does not divide players = {self.players}. Set teams to {fitting}")
        limit = self.section - self.entrance
        if self.corner >= limit:
            raise InputError(f"corner must be less than section - entrance, which is {limit}; got {self.corner}")

    @property
    def track(self) -> int:
        """The number of holes on the track."""
        return self.players * self.section

    @property
    def team_size(self) -> int:
        """The number of players in a team."""
        return self.players // self.teams

    def options(self) -> dict[str, Any]:
        """`preset` and every option of this game, as plain JSON types."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name in _DEFAULTS[self.game]}
        return {"preset": self.game} | {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}

    def spelling(self) -> str | dict[str, Any]:
        """The shortest way to give these rules: a preset's name, or a mapping of what differs from the game's."""
        for name, preset in _PRESET_RULES.items():
            if self == preset:
                return name
        usual = _DEFAULTS[self.game] | _by_players(self.game, self.players)
        return {k: v for k, v in self.options().items() if k == "preset" or getattr(self, k) != usual[k]}

    def __str__(self) -> str:
        spelling = self.spelling()
        if isinstance(spelling, str):
            return spelling
        changes = (f"{key}={str(value).lower()}" for key, value in spelling.items() if key != "preset")
        return f"{self.game} ({', '.join(changes)})"

    def __repr__(self) -> str:
        return f"load_rules({self.spelling()!r})"


RulesLike: TypeAlias = Rules | str | os.PathLike[str] | Mapping[str, Any]
_KEYS = ("preset", "format_version", *(field.name for field in fields(Rules)[1:]))


def _read_option(name: str, value: object) -> Any:
    if name in _RANGES:
        return typed.whole(value, name, *_RANGES[name])
    if name in CHOICES:
        return typed.word(value, name, CHOICES[name])
    if name == "forget_draw":
        return typed.number(value, name, 0, 1)
    if name == "deals":
        deals = tuple(typed.whole(cards, "each of deals", 1, 7) for cards in typed.listed(value, name, 14))
        if sum(deals) != 14:
            raise InputError(f"deals must sum to 14, and {list(deals)} sums to {sum(deals)}")
        return deals
    return typed.flag(value, name)


def _not_an_option(name: str, game: str) -> InputError:
    return InputError(f'"{name}" is not an option of {game}. Its options are: {", ".join(_DEFAULTS[game])}')


def _by_players(game: str, players: int) -> dict[str, int]:
    decks = {"decks": max(2, (players + 1) // 2)} if "decks" in _DEFAULTS[game] else {}
    return decks | {"max_turns": 1000 * players}


def _from_mapping(given: Mapping[str, Any]) -> Rules:
    options = typed.keyed(given, "option", _KEYS)
    typed.format_version(options.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
    if "preset" not in options:
        raise InputError(f'"preset" is missing. Set it to one of: {", ".join(PRESETS)}')
    preset = PRESETS[typed.word(options.pop("preset"), "preset", PRESETS)]
    game = preset["game"]
    for name in options:
        if name not in _DEFAULTS[game]:
            raise _not_an_option(name, game)
    values = _DEFAULTS[game] | preset
    players = _read_option("players", options.get("players", values["players"]))
    if values["teams"] == "players":
        values["teams"] = players
    values |= _by_players(game, players)
    return Rules(**values | options)


_PRESET_RULES = {name: _from_mapping({"preset": name}) for name in PRESETS}


def load_rules(rules: RulesLike = "tock", /, **options: Any) -> Rules:
    """The rules that a preset's name, a TOML file's path or a mapping spells, with `options` laid over them."""
    changes = typed.keywords(options, "option", _KEYS)
    if isinstance(rules, Rules):
        return load_rules(rules.spelling(), **changes) if changes else rules
    if isinstance(rules, Mapping):
        return _from_mapping(typed.keyed(rules, "option", _KEYS) | changes)
    if not isinstance(rules, str | os.PathLike):
        raise InputError(f"rules must be a preset's name, a TOML file or a mapping, got {show(rules)}")
    if isinstance(rules, str):
        try:
            name = typed.word(rules, "preset", PRESETS)
        except InputError:
            if not (Path(rules).suffix or len(Path(rules).parts) > 1 or os.path.isfile(rules)):
                raise
        else:
            return _from_mapping({"preset": name} | changes) if changes else _PRESET_RULES[name]
    table = read_toml(rules)
    with blame(rules):
        return load_rules(table, **changes)


def rules_named_in(file: str | os.PathLike[str], rules: Any) -> Any:
    """`rules` as written inside `file`: a relative path there means the file beside it, if there is one."""
    if isinstance(rules, str) and rules not in PRESETS:
        beside = Path(file).parent / rules.strip()
        if os.path.isfile(beside):
            return beside
    return rules
