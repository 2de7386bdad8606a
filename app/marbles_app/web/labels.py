"""What the set-up form calls each option, and an error about rules in those words."""

import re

LABELS = {
    "marbles": "Marbles each",
    "open_hands": "Partners see each other's cards",
    "exchange": "Partners exchange a card after each deal",
    "help_partner": "Moving a partner's marbles",
    "passing": "Passing other marbles",
    "guard": "Guarded marbles",
    "swap_guarded": "A guarded marble may begin a swap",
    "knock_own": "Landing on your own marble knocks it off",
    "partner_hit": "Landing on a partner",
    "home_entry": "Turning into your home",
    "back_past_entrance": "A marble may back over its own entrance",
    "short_win": "A seven may stop short to win",
    "jack_moves": "A J may also go forward 11",
    "stuck": "With no legal move",
    "joker_optional": "A Joker need not be played as a last resort",
    "deals": "Cards dealt in each round",
    "dealer_moves": "The deal moves on",
    "forget_draw": "Chance that a draw is forgotten, unless drawn by hand",
    "decks": "Packs of cards",
    "copies": "Copies of each card",
    "jokers": "Jokers in the pack",
    "centre": "The board has a centre",
    "section": "Track holes for each player",
    "entrance": "Holes from the entrance to the start",
    "corner": "Holes from the start to the black corner",
    "max_turns": "Turns before the game is cut off",
}
CHOICE_LABELS = {
    "help_partner": {
        "entered": "once none of yours is in base",
        "home": "once all of yours are home",
        "seven": "once yours are home, or by a seven",
        "never": "never",
    },
    "passing": {"none": "never", "others": "only other colours", "all": "always allowed"},
    "guard": {"none": "none", "start": "any on its own start", "fresh": "one that has just come out"},
    "partner_hit": {"base": "sends it to base", "entrance": "sends it to its entrance"},
    "home_entry": {
        "optional": "is up to you",
        "forced": "is a must, if the count fits",
        "strict": "is the only way on",
    },
    "stuck": {"fold": "fold the hand", "discard": "discard one card"},
    "dealer_moves": {"cycle": "after the last round", "round": "after each round"},
}
_NAMED = LABELS | {"players": "Players", "teams": "Teams"}
_KEYS = "|".join(_NAMED)
_VALUES = {"true": "on", "false": "off", "[]": "nothing"}
_SETTING = re.compile(rf'(?P<verb>\b[Ss]et )?\b(?P<key>{_KEYS}) = (?P<value>"\w+"|\[\]|\w+)')
# Several keys are plain words too, and are known for keys only by the words around them.
_BARE_KEY = re.compile(
    rf"(?:^|(?<=each of )|(?<=[Ss]et )|(?<=Raise )|(?<=give )|(?<= - ))(?:{_KEYS})\b"
    rf"|\b(?:{_KEYS})(?= - | gives )"
    rf"|\b(?=[a-z]+_)(?:{_KEYS})\b"
)
_CARD = re.compile(r"^cards: (\w+):|(?<=on )card (\w+)")


def card_label(card: str) -> str:
    return f"Card {card}"


def value_words(name: str, value: object) -> str:
    """An option's value, to follow its label."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    return CHOICE_LABELS[name][value] if isinstance(value, str) else str(value)


def _setting(found: re.Match[str]) -> str:
    key = found["key"]
    value = found["value"]
    choice = CHOICE_LABELS.get(key, {}).get(value.strip('"'))
    words = f"“{choice}”" if choice else _VALUES.get(value, value)
    return f"{found['verb']}“{_NAMED[key]}” to {words}" if found["verb"] else f"“{_NAMED[key]}” ({words})"


def in_labels(message: str) -> str:
    """The page marks each field whose label it finds between curly quotes."""
    message = _SETTING.sub(_setting, message)
    message = _BARE_KEY.sub(lambda found: f"“{_NAMED[found[0]]}”", message)
    message = _CARD.sub(lambda found: f"“{card_label(found[1] or found[2])}”{':' if found[1] else ''}", message)
    return message.removeprefix("cards: ")
