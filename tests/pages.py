"""What the tests of the page share, in whatever browser."""

import shutil
from contextlib import contextmanager

import pytest
from node_tools import node_file

PATIENCE = 60  # seconds; a first game may have kernels to compile
DUEL = {"preset": "jokers", "players": 2, "marbles": 1, "section": 10}
PHONE = {"width": 375, "height": 667}
# Where a player presses next, or null if it is not their turn: Confirm, a lit hole, a choice, and last a card.
NEXT_PRESS = """() => {
    if (!document.querySelector("header.yours:not([aria-busy=true])")) return null;
    const lit = ["#uncover", "#confirm:not([aria-disabled])", ".chip.move", ".chip.marble", ".chip.power"];
    const wanted = [...lit, ".card:not(.dull)", ".card"].map(one => [...document.querySelectorAll(one)].pop());
    const element = wanted.find(Boolean);
    element.scrollIntoView({block: "nearest"});
    const {x, y, width, height} = element.getBoundingClientRect();
    return [Math.round(x + width / 2), Math.round(y + height / 2)];
}"""
SERIOUS_FINDINGS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .map(({id, nodes}) => `${id}: ${nodes.map(node => node.html.slice(0, 120))}`)"""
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


def _is_fault(message):
    """A request may fail, and axe-core, whose script has no address, does break the page's policy on styles."""
    return bool(message.location["url"]) and "Failed to load" not in message.text


@contextmanager
def device(browser, viewport=PHONE, **options):
    """A Chromium page with storage of its own. It must throw nothing, break no policy and ask no other host."""
    faults = []
    with browser.new_context(viewport=viewport, has_touch=True, **options) as context:
        page = context.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: _is_fault(message) and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
    assert not faults, faults


def serious_findings(page):
    """What axe-core finds on the screen as it is."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(node_file("axe-core/axe.min.js").read_text(encoding="utf-8") + "; 0")
    return page.evaluate(SERIOUS_FINDINGS)


def marbles(page, colour):
    """The holes in which the board shows a colour's marbles, but for its base."""
    holes = page.eval_on_selector_all(f"[data-colour='{colour}']", "all => all.map(marble => marble.dataset.at)")
    return set(holes) - {"base"}


def settle(page):
    """Wait until all that the page has sent is answered and shown."""
    page.locator("header[aria-busy=false]").wait_for()


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name).first.click()
        settle(page)


def card(page, name):
    page.locator(f"[data-card='{name}']").first.click()


def middle(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def holes(page, *names):
    for name in names:
        page.touchscreen.tap(*middle(page, f".spot[data-hole='{name}']"))


def hand(page):
    return page.locator(".hand .rank").all_inner_texts()
