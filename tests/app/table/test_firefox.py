"""The table's page in the system's own Firefox, which Playwright cannot drive."""

import pytest
from pages import DUEL, MIDDLE, PATIENCE, SETTLED, STOP_THE_CLOCK, actions_saved, program
from tables import begin, position

marionette = pytest.importorskip("marionette_driver", reason="these tests need: pip install marionette-driver")
Keys = marionette.keys.Keys

PAGE_ERRORS = """return Services.console.getMessageArray()
    .filter(message => message instanceof Ci.nsIScriptError && !(message.flags & Ci.nsIScriptError.warningFlag))
    .filter(message => message.sourceName.startsWith(arguments[0]))
    .map(String)"""


class Tab:
    def __init__(self, browser):
        self.browser = browser

    def run(self, script, *arguments):
        return self.browser.execute_script(script, arguments, sandbox=None)

    def count(self, selector):
        return self.run("return document.querySelectorAll(arguments[0]).length", selector)

    def wait_for(self, selector):
        marionette.Wait(self.browser, timeout=PATIENCE, interval=0.02).until(lambda _: self.count(selector))

    def keys(self, *keys):
        for key in keys:
            self.browser.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()
        self.wait_for(SETTLED)

    def click(self, x, y):
        mouse = self.browser.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(round(x), round(y)).click().perform()
        self.wait_for(SETTLED)

    def errors(self, address):
        with self.browser.using_context("chrome"):
            return self.browser.execute_script(PAGE_ERRORS, [address])


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    workspace = str(tmp_path_factory.mktemp("firefox"))
    options = {"headless": True, "workspace": workspace, "gecko_log": workspace, "app": "fxdesktop", "port": 0}
    browser = marionette.marionette.Marionette(bin=program("firefox-esr", "firefox"), **options)
    try:
        browser.start_session()
        yield Tab(browser)
    finally:
        browser.cleanup()


@pytest.fixture
def sit(tab, folder, address):
    def sit(start, players=("person",)):
        session = begin(folder, start, players)
        tab.browser.navigate(f"{address}/?{session.name}#game/{session.name}")
        tab.run("document.getElementById('speed').value = 'instant'")
        tab.wait_for(SETTLED)
        return session

    yield sit
    assert tab.errors(address) == []


def test_a_game_is_finished_and_reviewed_by_keyboard_alone(tab, sit):
    session = sit(position(DUEL, [[2], [12]], ["2", "7", "K", "8", "3"]))
    while not tab.count("a.primary"):
        # Shift tells the page that this Enter is not the second of a pair, and is quicker than waiting.
        tab.keys(Keys.ARROW_DOWN if tab.count(".dull:focus") else Keys.SHIFT, Keys.ENTER)
    assert session.saves.read(session.name)[0].winner is not None
    tab.keys(Keys.SHIFT, Keys.ENTER)
    tab.wait_for(".review h3")


@pytest.mark.parametrize("way", ["mouse", "space"])
def test_a_second_press_uncovers_no_hand_and_makes_no_move(tab, sit, way):
    session = sit(position("tock", [[], [20]], ["5", "9"], ["2"]), ["person"] * 4)
    tab.run(STOP_THE_CLOCK)

    def twice(selector):
        tab.keys(Keys.SHIFT)
        point = tab.run(f"return ({MIDDLE})(arguments[0])", [selector])
        tab.run("document.querySelector(arguments[0]).focus()", selector)
        for _ in range(2):
            tab.click(*point) if way == "mouse" else tab.keys(Keys.SPACE)
        return tab.count(".hand .rank"), actions_saved(session)

    assert twice(".uncover") == (2, 0)
    assert twice(".pass") == (0, 1)
    assert twice(".uncover") == (1, 1)
    assert twice(".hand button") == (1, 1)
    assert twice(".choices .move") == (0, 2)
