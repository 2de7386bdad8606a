"""Seeded rules, positions and moments of play for property tests. Extremes come up often."""

import copy
import random

import numpy as np
import reference

from marbles_envs import CARDS, InputError, load_rules
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.rules import CHOICES, GAMES, RANGES

TABLES = [(players, teams) for players in range(2, 9) for teams in range(2, players + 1) if players % teams == 0]


def between(rng, low, high):
    return rng.choice([low, high, rng.randint(low, high), rng.randint(low, high)])


def some_power(rng, seven):
    counts = [between(rng, 1, 20), rng.randint(1, 13), -between(rng, 1, 9), f"sweep {between(rng, 2, 20)}"]
    return rng.choice([*counts, *counts[:3], "out", seven, "swap", "leap", "wild"])


def some_household(rng):
    """Any preset with any of the family's options, until they go together."""
    players, teams = rng.choice([*TABLES, *[(4, 2)] * 4, (2, 2), (6, 2), (6, 2), (8, 2), (8, 2)])
    values = {name: between(rng, *RANGES[name]) for name in ("section", "marbles", "entrance", "copies", "jokers")}
    values |= {name: rng.choice(choices) for name, choices in CHOICES.items()}
    flags = ("centre", "swap_guarded", "knock_own", "back_past_entrance", "short_win", "joker_optional", "exchange")
    values |= {name: rng.random() < 0.5 for name in (*flags, "jack_moves", "open_hands")}
    values["corner"] = between(rng, 0, values["section"] - values["entrance"] - 1)
    values["deals"] = [between(rng, 1, 7) for _ in range(rng.choice([0, 1, 2, 3, 5, 14]))]
    values["forget_draw"] = rng.choice([0, 0, 0, 0.1])
    seven = rng.choice(["steps", "split"])
    changed = rng.sample(CARDS, rng.choice([0, 1, 3, 6, 14]))
    cards = {card: [some_power(rng, seven) for _ in range(rng.choice([0, 1, 1, 2, 4]))] for card in changed}
    share = rng.choice([0.2, 0.5, 1])
    options = {name: value for name, value in values.items() if rng.random() < share}
    try:
        return load_rules(rng.choice(list(GAMES)), players=players, teams=teams, cards={"7": seven} | cards, **options)
    except InputError:
        return some_household(rng)


def some_rules(rng, game):
    """`game` is "family" for any rules at all; otherwise they are of the first release."""
    if game == "family":
        return some_household(rng)
    section, entrance = between(rng, 10, 24), between(rng, 1, 6)
    options = {"section": section, "entrance": entrance, "marbles": between(rng, 1, 5)}
    if game == "tock":
        options |= {
            "corner": between(rng, 0, section - entrance - 1),
            "centre": rng.random() < 0.8,
            "deals": rng.choice([[5, 5, 4], [7, 7], [1] * 14, [2, 7, 1, 4]]),
            "help_partner": rng.choice(["entered", "entered", "home", "never"]),
        }
        flags = ("knock_own", "jack_moves", "back_past_entrance", "open_hands")
    else:
        players, teams = rng.choice([*TABLES, (4, 2), (6, 2), (6, 2), (8, 2), (8, 2)])
        options |= {
            "players": players,
            "teams": teams,
            "decks": rng.randint(2, 4),
            "home_entry": rng.choice(["optional", "forced"]),
            "forget_draw": rng.choice([0, 0, 0.1, 1]),
        }
        flags = ("joker_optional", "open_hands")
    return load_rules(game, **options, **{flag: rng.random() < 0.5 for flag in flags})


def _busy_holes(rng, rules):
    """Where a board's marbles gather: anywhere, in one crowd, or around the holes that have rules of their own."""
    colours = range(rules.players)
    entrances = [reference.entrance(rules, colour) for colour in colours]
    special = entrances + reference.corners(rules) + [reference.start(rules, colour) for colour in colours]
    hub = rng.choice(special)
    holes = rng.choice(
        [
            range(rules.track),
            range(hub - 8, hub + 6),
            [hole + offset for hole in special for offset in (-3, -2, -1, 0, 0, 1, 3)],
            entrances * 4 + [hole - rng.randint(1, 7) for hole in entrances * 2],  # chains of bumps
        ]
    )
    return [hole % rules.track for hole in holes]


def some_marbles(rng, rules):
    """A board on which no team has won."""
    busy, taken, marbles = _busy_holes(rng, rules), set(), []
    home_share, base_share = rng.choice([(0, 0), (0.2, 0.2), (0.5, 0), (0.5, 0.2), (0.9, 0), (0.9, 0.3)])
    for colour in range(rules.players):
        count = sum(rng.random() < home_share for _ in range(rules.marbles))
        depths = range(rules.marbles, 0, -1)
        holes = [f"home{n}" for n in (depths[:count] if rng.random() < 0.6 else rng.sample(depths, count))]
        approach = [(reference.entrance(rules, colour) - back) % rules.track for back in range(6)]
        while len(holes) < rules.marbles:
            choices = approach if rng.random() < home_share / 1.5 else ["centre"] if rng.random() < 0.1 else busy
            free = [hole for hole in choices if hole not in taken and (rules.centre or hole != "centre")]
            free = free or [hole for hole in range(rules.track) if hole not in taken]
            holes.append("base" if rng.random() < base_share or not free else rng.choice(free))
            taken.add(holes[-1])
        marbles.append(holes)
    won = any(reference.has_won(rules, marbles, team) for team in range(rules.teams))
    return some_marbles(rng, rules) if won else marbles


def some_position(rng, rules, sevens=0.5):
    """A position as a person would type it: only the mover's hand is known."""
    seat, size = rng.randrange(rules.players), rng.randint(1, max(rules.deals, default=6))
    hand = rng.sample([card for card in CARDS[: 13 + bool(rules.jokers)] if card != "7"], size)
    if rng.random() < sevens:
        hand[0] = "7"
    hands = [hand if other == seat else None for other in range(rules.players)]
    marbles = some_marbles(rng, rules)
    position = {"rules": rules.spelling(), "to_move": seat, "marbles": marbles, "hands": hands}
    if rules.fresh_matters:
        on_start = [colour for colour, holes in enumerate(marbles) if reference.start(rules, colour) in holes]
        position["fresh"] = [colour for colour in on_start if rng.random() < 0.6]
    return position


def random_actions(rng, games):
    return [rng.choice(np.flatnonzero(mask)) for mask in games.observe()[1]]


def moments(game, seeds, length):
    """(rng, one game) at each of up to `length` decisions per seed, and after the last. Do not change the game."""
    for seed in seeds:
        rng = random.Random(seed)
        rules = some_rules(rng, game)
        if seed % 4 == 0:
            games = Games.new(load_rules(rules, max_turns=rng.randint(1, 2 * length)), [seed])
        else:
            games = read_position(some_position(rng, rules, sevens=0.8), seed=seed)
        for _ in range(length):
            yield rng, games
            if games.over[0]:
                break
            games.step(random_actions(rng, games))


ODD_VALUES = (
    *(None, True, -1, 0, 1, 2, 5, 6, 7, 255, 10**30, 10**5000, 0.5, float("nan"), float("inf")),
    *(
        "",
        " ",
        "7",
        "K",
        "base",
        "centre",
        "home0",
        "home1",
        "-",
        "1e999",
        "\0.toml",
        "\ud800.toml",
        "\x1b[2J/",
        "9" * 5000,
    ),
    *([], [[]], [0], [0, 3], ["7"], {}, {"steps_left": 3}, {"preset": "tock"}, {1: 2}),
)


def mutate(rng, value):
    """Change, remove or repeat one thing, at any depth."""
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and rng.random() < 0.7:
        mutate(rng, value[key])
    elif rng.random() < 0.3:
        del value[key]
    elif isinstance(value, list) and rng.random() < 0.3:
        value.append(copy.deepcopy(value[key]))
    else:
        value[key] = copy.deepcopy(rng.choice(ODD_VALUES))
