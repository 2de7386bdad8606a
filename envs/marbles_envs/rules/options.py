"""Rules as data: one frozen, validated value, and the ways to spell it."""

import functools
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

from ..util import typed
from ..util.errors import InputError, blame, show, unknown
from ..util.parsing import read_toml
from .cards import CARDS, JACK, RANKS
from .powers import Cards, in_order, read_cards, with_wilds_spelt_out
from .presets import FIRST_OPTIONS, GAMES, PRESETS, WITH_SPARE_COLUMNS
from .refusals import refusals

FORMAT_VERSION = 1
MAX_TURNS = 1_000_000
MAX_ROUNDS, MAX_HAND = 14, 7

RANGES = {
    "players": (2, 8),
    "teams": (2, 8),
    "section": (10, 24),
    "marbles": (1, 5),
    "entrance": (0, 6),
    "corner": (0, 23),
    "decks": (2, 4),
    "copies": (1, 16),
    "jokers": (0, 16),
    "max_turns": (1, MAX_TURNS),
}
CHOICES = {
    "passing": ("none", "others", "all"),
    "guard": ("none", "start", "fresh"),
    "partner_hit": ("base", "entrance"),
    "home_entry": ("optional", "forced", "strict"),
    "help_partner": ("entered", "home", "never", "seven"),
    "dealer_moves": ("cycle", "round"),
    "stuck": ("fold", "discard"),
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """The rules of a game: every option in force, as one frozen value. Get one from `load_rules`.

    `game` is the preset that the options were laid over. Rules are equal if that and all their options are.
    """

    game: str
    players: int
    teams: int
    open_hands: bool
    section: int
    marbles: int
    entrance: int
    corner: int
    centre: bool
    passing: str
    guard: str
    swap_guarded: bool
    knock_own: bool
    partner_hit: str
    home_entry: str
    back_past_entrance: bool
    help_partner: str
    short_win: bool
    copies: int
    jokers: int
    deals: tuple[int, ...]
    dealer_moves: str
    stuck: str
    joker_optional: bool
    forget_draw: float
    exchange: bool
    jack_moves: bool
    max_turns: int
    cards: Cards  # as written; `powers` has what they come to

    def __post_init__(self) -> None:
        object.__setattr__(self, "game", typed.word(self.game, "game", GAMES))
        for name in _OPTIONS:
            object.__setattr__(self, name, _read_option(name, getattr(self, name)))
        if refusal := next(refusals(self), None):
            raise InputError(refusal)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return load_rules, (self._as_given,)

    @functools.cached_property
    def _as_given(self) -> str | dict[str, Any]:
        """The preset and the options that were named, which `load_rules` sets. All the others are defaults."""
        return self.spelling()

    @functools.cached_property
    def _hash(self) -> int:
        """Kept, since every call of an agent finds its tables by it."""
        return hash(tuple(getattr(self, field.name) for field in fields(self)))

    @property
    def preset(self) -> str:
        """The preset that the options were laid over, such as "jokers-solo"."""
        given = self._as_given
        return given if isinstance(given, str) else given["preset"]

    @property
    def track(self) -> int:
        """The number of holes on the track."""
        return self.players * self.section

    def receiver(self, giver: int) -> int:
        """The seat that gets this one's gift: its next partner to the left."""
        return (giver + self.teams) % self.players

    @property
    def team_size(self) -> int:
        """The number of players in a team."""
        return self.players // self.teams

    @property
    def decks(self) -> int:
        """How many packs of 52 with two jokers the cards are. 1 if they are no such thing."""
        decks = self.copies // 4
        return decks if decks and (self.copies, self.jokers) == (4 * decks, 2 * decks) else 1

    @property
    def pack(self) -> tuple[int, ...]:
        """The copies of each of CARDS."""
        return (*[self.copies] * (RANKS - 1), self.jokers)

    @functools.cached_property
    def powers(self) -> Cards:
        """All that each of CARDS can do, with `jack_moves` added and "wild" spelt out."""
        cards = list(self.cards)
        cards[JACK] = in_order((*cards[JACK], *[11] * self.jack_moves))
        return with_wilds_spelt_out(tuple(cards), self.pack)

    @property
    def seven(self) -> str | None:
        """The game's kind of seven, "steps" or "split", if any card has one."""
        return next((kind for kind in ("steps", "split") if any(kind in powers for powers in self.cards)), None)

    @property
    def fresh_matters(self) -> bool:
        """Whether it makes a difference that a marble has not moved since it came out."""
        return self.guard == "fresh" or self.entrance == 0

    @property
    def spare_columns(self) -> bool:
        """Whether actions are numbered for the partner's marbles and the centre even if no rule has use for them."""
        return self.game in WITH_SPARE_COLUMNS

    @property
    def of_first_release(self) -> bool:
        """Whether the first release could play these rules."""
        if self.game not in FIRST_OPTIONS or not self._changes().keys() <= FIRST_OPTIONS[self.game]:
            return False
        usual = GAMES[self.game]
        same_cycle = sum(self.deals) == sum(usual["deals"])
        same_entry = (self.home_entry == "strict") == (usual["home_entry"] == "strict")
        return same_cycle and same_entry and self.entrance > 0 and self.help_partner != "seven"

    def options(self) -> dict[str, Any]:
        """`preset` and every option, as plain JSON types. The pack is `decks` if it can be."""
        values = {"preset": self.game} | {name: getattr(self, name) for name in _OPTIONS}
        values["deals"] = list(self.deals)
        values["cards"] = dict(zip(CARDS, map(list, self.cards), strict=True))
        if self.decks > 1:
            values = {
                "decks" if name == "copies" else name: value for name, value in values.items() if name != "jokers"
            }
            values["decks"] = self.decks
        return values

    def _changes(self) -> dict[str, Any]:
        """The options that differ from the game's, and of the cards those that do."""
        usual = _defaults(self.game, self.players, self.teams)
        usual |= {name: GAMES[self.game][name] for name in ("players", "teams")}
        own = self.options()
        del own["preset"]
        if (self.copies, self.jokers) == (usual["copies"], usual["jokers"]):
            own.pop("decks", None)
        own["cards"] = {name: powers for name, powers in own["cards"].items() if powers != usual["cards"][name]}
        return {name: value for name, value in own.items() if value not in ({}, usual.get(name))}

    def spelling(self) -> str | dict[str, Any]:
        """The shortest way to give these rules: a preset's name, or a mapping of what differs from the game's."""
        for name, preset in _PRESET_RULES.items():
            if self == preset:
                return name
        return {"preset": self.game} | self._changes()

    def __str__(self) -> str:
        spelling = self.spelling()
        if isinstance(spelling, str):
            return spelling
        cards = [f"{name}={json.dumps(powers)}".replace('"', "") for name, powers in spelling.pop("cards", {}).items()]
        changes = [f"{key}={str(value).lower()}" for key, value in spelling.items() if key != "preset"]
        return f"{self.game} ({', '.join(changes + cards)})"

    def __repr__(self) -> str:
        return f"load_rules({self.spelling()!r})"


RulesLike: TypeAlias = Rules | str | os.PathLike[str] | Mapping[str, Any]
_OPTIONS = tuple(field.name for field in fields(Rules)[1:])
OPTION_NAMES = (*_OPTIONS, "decks")
_KEYS = ("preset", "format_version", *OPTION_NAMES)


def _read_option(name: str, value: Any) -> Any:
    if name in RANGES:
        return typed.whole(value, name, *RANGES[name])
    if name in CHOICES:
        return typed.word(value, name, CHOICES[name])
    if name == "forget_draw":
        return typed.number(value, name, 0, 1)
    if name == "deals":
        rounds = typed.listed(value, name, MAX_ROUNDS)
        return tuple(typed.whole(cards, "each of deals", 1, MAX_HAND) for cards in rounds)
    if name == "cards":
        return tuple(read_cards(dict(zip(CARDS, value, strict=True))).values())
    return typed.flag(value, name)


def _at_table(values: Mapping[str, Any], players: int) -> dict[str, Any]:
    return {name: value(players) if callable(value) else value for name, value in values.items()}


def _defaults(game: str, players: int, teams: int) -> dict[str, Any]:
    values = _at_table(GAMES[game], players) | {"game": game, "players": players, "teams": teams}
    return values | {"exchange": values["exchange"] and teams < players}


def _from_mapping(given: Mapping[str, Any]) -> Rules:
    options = typed.keyed(given, "option", _KEYS)
    typed.format_version(options.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
    if "preset" not in options:
        raise InputError(f'"preset" is missing. Set it to one of: {", ".join(PRESETS)}')
    preset_name = typed.word(options.pop("preset"), "preset", PRESETS)
    preset = PRESETS[preset_name]
    usual = GAMES[preset["game"]] | preset
    players = _read_option("players", options.get("players", usual["players"]))
    teams = _read_option("teams", options.get("teams", _at_table(usual, players)["teams"]))
    values = _defaults(preset["game"], players, teams)
    if "decks" in options:
        decks = _read_option("decks", options.pop("decks"))
        options = {"copies": 4 * decks, "jokers": 2 * decks} | options
    cards = read_cards(options.pop("cards", {}))
    values |= options | {"cards": tuple(cards.get(name, values["cards"][name]) for name in CARDS)}
    rules = Rules(**values)
    named = {name: getattr(rules, name) for name in options}
    vars(rules)["_as_given"] = {"preset": preset_name, "cards": cards} | named
    return rules


def _laid_over(options: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A change to some cards keeps the others, and `decks` replaces the whole pack."""
    if "decks" in changes:
        options = {name: value for name, value in options.items() if name not in ("copies", "jokers")}
    if "cards" in options and "cards" in changes:
        changes = changes | {"cards": read_cards(options["cards"]) | read_cards(changes["cards"])}
    return options | changes


_PRESET_RULES = {name: _from_mapping({"preset": name}) for name in PRESETS}


def load_rules(rules: RulesLike = "tock", /, **options: Any) -> Rules:
    """The rules that a preset's name, a TOML file's path or a mapping spells, with `options` laid over them.

    A file or a mapping has `preset`, and any options. Given a `Rules`, it is as if all were named in one call: what
    was left to its default, such as the pack or the teams of "jokers-solo", follows a new number of players.
    Raises InputError for an unknown option, a value out of range, or options that do not go together.
    """
    changes = typed.keywords(options, "option", _KEYS)
    if isinstance(rules, Rules):
        return load_rules(rules._as_given, **changes) if changes else rules
    if isinstance(rules, Mapping):
        return _from_mapping(_laid_over(typed.keyed(rules, "option", _KEYS), changes))
    if not isinstance(rules, str | os.PathLike):
        raise InputError(f"rules must be a preset's name, a TOML file or a mapping, got {show(rules)}")
    if isinstance(rules, str):
        if name := typed.word_among(rules, PRESETS):
            return _from_mapping({"preset": name} | changes) if changes else _PRESET_RULES[name]
        if not (Path(rules).suffix or len(Path(rules).parts) > 1 or os.path.isfile(rules)):
            raise unknown("preset", rules, PRESETS)
    table = read_toml(rules)
    with blame(rules):
        return load_rules(table, **changes)


def rules_named_in(file: str | os.PathLike[str], rules: Any) -> Any:
    """`rules` as written inside `file`: a relative path there means the file beside it, if there is one."""
    if isinstance(rules, str) and not typed.word_among(rules, PRESETS):
        beside = Path(file).parent / rules.strip()
        if os.path.isfile(beside):
            return beside
    return rules
