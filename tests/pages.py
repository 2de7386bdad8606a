"""What the tests of the page share, in whatever browser."""

import shutil

import pytest

PATIENCE = 60  # seconds; a first game may have kernels to compile
SETTLED = ".table:not([aria-busy]) .prompt:not(:empty)"
DUEL = {"preset": "jokers", "players": 2, "marbles": 1, "section": 10}
# What a player presses next: whatever is lit, then a card, and last a fold or a discard.
LIT = [".uncover", ".note:not(:empty) ~ .choices .move", ".spot.target", ".spot.movable", ".choices .move"]
LIT += ["button.card:not(.dull)", ".pass"]
# The middle of the last element that is found by the first selector to find any.
MIDDLE = """selectors => {
    const element = selectors.map(selector => [...document.querySelectorAll(selector)].pop()).find(Boolean);
    element.scrollIntoView({block: "nearest"});
    const {x, y, width, height} = element.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""
# Every event then has the same time, so that a slow machine cannot pull a pair of presses apart.
STOP_THE_CLOCK = "Object.defineProperty(Event.prototype, 'timeStamp', {get: () => 0, configurable: true}); 0"


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"this test needs {names[0]} on PATH")


def actions_saved(session):
    record, _ = session.saves.read(session.name)
    return sum(len(turn.parts) for turn in record.turns) + len(record.parts)
