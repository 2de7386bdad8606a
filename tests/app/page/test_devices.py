"""A shared table, with each person in a browser of their own: Chromium and Firefox.

The whole games are shortened by their rules and a starting position, unless MARBLES_WHOLE_GAMES=1.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from pages import DUEL, NEXT_PRESS, PATIENCE, card, device, firefox, hand, holes, marbles, press, serious_findings
from tables import begin, position, table_at

from marbles_app.table.saves import Saves

expect = pytest.importorskip("playwright.sync_api", reason="the browser tests need: pip install playwright").expect
Keys = pytest.importorskip("marionette_driver", reason="these tests need: pip install marionette-driver").keys.Keys

PAGE_ERRORS = """return Services.console.getMessageArray()
    .filter(message => message instanceof Ci.nsIScriptError && !(message.flags & Ci.nsIScriptError.warningFlag))
    .filter(message => message.sourceName.startsWith(arguments[0]))
    .map(String)"""


class Fox:
    """As much of Playwright's page as these tests need of Firefox."""

    def __init__(self, browser):
        self.browser = browser

    def evaluate(self, function, *arguments):
        return self.browser.execute_script(f"return ({function})(...arguments)", arguments, sandbox=None)

    def inner_text(self, selector):
        return self.evaluate("selector => document.querySelector(selector)?.innerText ?? ''", selector)

    def wait_for(self, selector):
        until(lambda: self.evaluate("selector => Boolean(document.querySelector(selector))", selector))

    def keys(self, *keys):
        for key in keys:
            self.browser.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    def click(self, x, y):
        mouse = self.browser.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(x, y, duration=0).click().perform()

    def join(self, link, name):
        """By keyboard, in the first free seat."""
        self.browser.navigate(link)
        self.wait_for(".offers button")
        self.keys(*name)
        self.evaluate("() => document.querySelector('.offers button:not([aria-disabled])').focus()")
        self.keys(Keys.ENTER)
        self.wait_for(".hand")

    def errors(self, origin):
        with self.browser.using_context("chrome"):
            return self.browser.execute_script(PAGE_ERRORS, [origin])


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def fox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield Fox(browser)


@pytest.fixture
def shared(tmp_path):
    with table_at(tmp_path, share=True, seed=1) as site:
        yield site


@pytest.fixture
def phone(browser, shared):
    """Makes another device."""
    with ExitStack() as held:
        yield lambda: held.enter_context(device(browser))


def deal(site, rules, players, **more):
    """A seat is an agent's, the host's, or with None free."""
    seats = [{"player": "person", "device": one} if one in (None, "host") else {"player": one} for one in players]
    site.host.post("games", game=None, rules=rules, seats=seats, **more).raise_for_status()


def join(page, link, name, button):
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name=button).click()
    return page


@pytest.mark.parametrize(
    ("rules", "players"),
    [
        ({"preset": "dog"}, [None, "level:3", "level:3", None]),
        ({"preset": "jokers", "players": 6}, [None, "level:3", None, "level:3", "host", "level:3"]),
    ],
    ids=["dog", "jokers"],
)
def test_a_whole_game_in_separate_browsers_ends_with_the_winner_on_every_screen(
    page, fox, shared, phone, rules, players
):
    if os.environ.get("MARBLES_WHOLE_GAMES"):
        deal(shared, rules, players)
    else:
        near_home = [[(10 * seat - 7) % (10 * len(players))] for seat in range(len(players))]
        start = {"toMove": 0, "marbles": near_home, "hand": ["2", "3", "5", "6", "7"]}
        deal(shared, rules | {"marbles": 1, "section": 10}, players, position=start)
    page.goto(shared.address)
    fox.join(shared.link, "Ann")
    bob = join(phone(), shared.link, "Bob", ["Play Yellow", "Play Green"][players[3] is None])
    presses = {page: page.mouse.click, fox: fox.click, bob: bob.touchscreen.tap}
    while not shared.room.table.moment.record.over:
        turn = until(lambda: shared.room.table.moment.record.over or next_press(presses))
        if turn is not True:
            turn()
    moment = shared.room.table.moment
    winners = moment.names[moment.record.winner :: moment.rules.teams]
    for screen in presses:
        until(lambda screen=screen: " win" in screen.inner_text(".prompt"))
        said = screen.inner_text(".prompt small")
        assert [name for name in moment.names if name in said] == list(winners)
    assert ("You win!" in fox.inner_text(".prompt")) == (moment.record.winner == 0)
    assert fox.errors(shared.origin) == []


def next_press(presses):
    for screen, press_at in presses.items():
        if point := screen.evaluate(NEXT_PRESS):
            return lambda: press_at(*point)
    return None


def test_in_firefox_a_turn_needs_only_the_keyboard_and_a_second_press_does_nothing(fox, tmp_path):
    begin(tmp_path, position(DUEL, [[2], [12]], ["3"], ["4"]), ["person"] * 2)
    with table_at(tmp_path) as site:
        fox.browser.navigate(site.address)
        fox.wait_for("#uncover")
        fox.keys(Keys.ARROW_DOWN, Keys.SPACE)
        fox.wait_for(".card:focus")
        fox.keys(Keys.SPACE, Keys.SPACE, Keys.ARROW_UP, Keys.SPACE)
        fox.wait_for("#uncover")
        fox.keys(Keys.SPACE, Keys.ENTER)
        fox.wait_for("header[aria-busy=false]")
        assert (fox.inner_text(".hand"), len(site.room.table.moment.log)) == ("Show Blue's cards", 1)
        assert fox.errors(site.origin) == []


def test_guests_join_are_seated_and_give_at_once_while_a_screen_shows_only_the_board(page, shared, phone):
    page.goto(shared.address)
    expect(page.locator(".link")).to_have_text(shared.link)
    ann, screen = phone(), phone()
    ann.goto(shared.link)
    ann.get_by_role("button", name="Join, and wait").click()
    expect(ann.locator(".note")).to_have_text("Type your name first.")
    assert serious_findings(ann) == []
    ann.get_by_label("Your name").fill("<b>Ann")
    ann.get_by_role("button", name="Join, and wait").click()
    expect(ann.locator("h1")).to_have_text("Welcome, <b>Ann")
    join(screen, shared.link, "", "Show only the board")
    expect(page.locator(".seat-row option:checked", has_text="<b>Ann's device")).to_have_count(1)
    page.get_by_label("Computer players").select_option("level:1")
    page.check("[value=dog]")
    press(page, "Deal")

    for player in (ann, page):
        expect(player.locator("header.yours")).to_contain_text("Pick a card for")
        player.locator(".card").first.click()
    assert serious_findings(ann) == []
    press(ann, "Confirm")
    expect(screen.locator(".prompt")).to_contain_text("Waiting for Red")
    assert (len(hand(ann)), hand(screen), serious_findings(screen)) == (5, [], [])
    press(page, "Confirm")  # what was picked has outlasted Ann's gift
    expect(ann.locator(".tray")).to_contain_text("gave you")


def test_the_host_lends_a_seat_to_an_agent_moves_it_forbids_hints_and_removes_a_guest(page, shared, phone):
    start = {"toMove": 0, "marbles": [[1], [20], [], []], "hand": ["2", "3"]}
    deal(shared, {"preset": "tock"}, [None, "host", "level:1", "level:1"], position=start)
    link = shared.link
    ann, bob = join(phone(), link, "Ann", "Play Red"), join(phone(), link, "Bob", "Join, and wait")
    expect(ann.locator(".hand .rank")).to_have_text(["2", "3"])
    ann.goto(link)  # scanned again
    expect(ann.locator(".hand .rank")).to_have_text(["2", "3"])
    page.goto(shared.address)
    press(page, "Menu")
    page.get_by_label("Allow hints").click()
    expect(ann.locator("#hint")).to_be_disabled()
    page.get_by_label("Red's player").select_option(label="Bob's device")
    assert serious_findings(page) == []
    press(page, "Apply")
    expect(bob.locator(".hand .rank")).to_have_text(["2", "3"])
    expect(ann.locator(".hand")).to_have_count(0)
    page.get_by_label("Red's player").select_option("agent level:1")
    press(page, "Apply")
    expect(ann.locator(".prompt")).to_contain_text("Blue's turn")
    page.get_by_label("Guest", exact=True).select_option(label="Ann")
    page.get_by_role("button", name="Remove").dblclick()
    expect(ann.locator("main")).to_contain_text("removed")
    assert [guest.name for guest in shared.room.guests.values()] == ["Bob"]


@contextmanager
def marbles_play(folder, port):
    """The real command, killed with no chance to tidy up."""
    words = ["-m", "marbles_app", "play", "--no-browser", "--saves", str(folder), "--port", str(port)]
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def test_a_page_carries_on_by_itself_after_the_server_is_killed_in_a_seven(page, tmp_path):
    table = begin(tmp_path, position("tock", [[1, 10]], ["7", "2"]))
    with marbles_play(tmp_path, 0) as address:
        page.goto(address)
        card(page, "7")
        holes(page, 1, 3)
        press(page, "Confirm")
    expect(page.locator("#trouble")).to_contain_text("Nothing is lost")
    holes(page, 10, 15)
    press(page, "Confirm")
    assert marbles(page, 0) == {"3", "10"}
    with marbles_play(tmp_path, address.split("/")[2].split(":")[1]):
        expect(page.locator("#trouble")).to_be_hidden()
        holes(page, 10, 15)
        press(page, "Confirm")
    assert len(Saves(tmp_path).read(table.name)[0].turns[0].parts) == 2
