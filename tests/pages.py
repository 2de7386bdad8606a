"""What the tests of the page share, in whatever browser."""

import shutil
from contextlib import contextmanager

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

# No name is looked up, and no address but this machine's is let through.
CHROMIUM_FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic"]
CHROMIUM_FLAGS += ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
FIREFOX_PREFS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"this test needs {names[0]} on PATH")


@contextmanager
def chromium():
    """The system's Chromium, as Playwright's browser."""
    playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need: pip install playwright")
    path = program("chromium", "chromium-browser", "google-chrome", "chrome")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def firefox(folder):
    """The system's Firefox, which Playwright cannot drive, as a session of Marionette. Its profile goes in `folder`."""
    driver = pytest.importorskip("marionette_driver", reason="these tests need: pip install marionette-driver")
    options = {"headless": True, "workspace": str(folder), "gecko_log": str(folder), "app": "fxdesktop", "port": 0}
    browser = driver.marionette.Marionette(bin=program("firefox-esr", "firefox"), prefs=FIREFOX_PREFS, **options)
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()


def actions_saved(session):
    record, _ = session.saves.read(session.name)
    return sum(len(turn.parts) for turn in record.turns) + len(record.parts)
