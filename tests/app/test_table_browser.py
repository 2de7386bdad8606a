"""The table's page, in real Chromium."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from tables import BENCH, begin, position, serving, table_at

import marbles_agents
from marbles_app.table.playback import Playback
from marbles_app.table.saves import Saves
from marbles_app.table.session import Session
from marbles_app.table.web.api import ReplayApi

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need: pip install playwright")
expect = playwright.expect

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
PATIENCE = 60_000  # milliseconds; a first game may have kernels to compile
PEOPLE = ["person"] * 4

pytestmark = pytest.mark.skipif(BROWSER is None, reason="the browser tests need chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


@pytest.fixture(scope="module")
def address(folder):
    with table_at(folder) as address:
        yield address


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, since opening a tab costs more than most of them. Each loads the page anew."""
    page = browser.new_page(has_touch=True)
    page.set_default_timeout(PATIENCE)
    page.add_init_script("if (location.host) localStorage.speed = 'instant'")
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Failed to load" in message.text or faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    return page, faults


@pytest.fixture
def page(tab):
    """Every test also holds that the page throws nothing, breaks no policy, and asks nothing of another host."""
    page, faults = tab
    faults.clear()
    page.set_viewport_size({"width": 1000, "height": 700})
    yield page
    page.goto("about:blank")
    assert faults == []


@pytest.fixture
def sit(page, folder, address):
    def sit(start, players=("person",), **how):
        session = begin(folder, start, players, **how)
        page.goto(f"{address}/#game/{session.name}")
        settle(page)
        return session

    return sit


def settle(page):
    page.locator(".table:not([aria-busy]) .prompt:not(:empty)").wait_for()


def press(page, name):
    page.get_by_role("button", name=name).click()
    settle(page)


def card(page, name):
    page.locator(f"[data-card='{name}']").first.click()
    settle(page)


def hole(page, *names):
    for name in names:
        page.click(f".spot[data-hole='{name}']")
        settle(page)


def marbles(page, colour):
    holes = page.eval_on_selector_all(f"[data-colour='{colour}']", "all => all.map(marble => marble.dataset.at)")
    return set(holes) - {"base"}


def hand(page):
    return page.locator(".hand .rank").all_inner_texts()


def click_a_turn(page):
    """Whatever is lit comes first: a hole to go to, a marble, a card, and last the fold or a discard."""
    order = [".spot.target", ".spot.movable", ".choices .move", "button.card:not(.dull)", ".pass"]
    middle_of_the_first = """order => {
        const element = order.map(selector => [...document.querySelectorAll(selector)].pop()).find(Boolean);
        element.scrollIntoView({block: "nearest"});
        const {x, y, width, height} = element.getBoundingClientRect();
        return [x + width / 2, y + height / 2];
    }"""
    page.mouse.click(*page.evaluate(middle_of_the_first, order))
    settle(page)


@pytest.mark.parametrize(("game", "table"), [("tock", None), ("jokers", "2 players, each for themselves")])
def test_a_whole_game_is_set_up_clicked_through_and_reviewed(page, tmp_path, game, table):
    with table_at(tmp_path, seed=4) as address:
        page.goto(address)
        page.check(f"[value={game}]")
        if table:
            page.get_by_label("Players", exact=True).select_option(label=table)
        expect(page.locator(".seating select")).to_have_count(2 if table else 4)
        for seat in page.locator(".seating select").all()[1:]:
            seat.select_option("expert")
        page.get_by_label("Red's name").fill("<img src=x>Ann")
        page.get_by_text("House rules").click()
        page.get_by_label("Marbles each").fill("9")
        page.keyboard.press("Tab")
        expect(page.locator(".note")).to_contain_text("Marbles must be a whole number from 1 to 5")
        page.get_by_label("Marbles each").fill("1")
        page.keyboard.press("Enter")
        settle(page)
        while not page.locator("a", has_text="Review the game").count():
            click_a_turn(page)
        record, _ = Saves(tmp_path).read(Saves(tmp_path).names()[0])
        assert (record.rules.game, record.rules.marbles, record.winner is not None) == (game, 1, True)
        expect(page.locator(".prompt")).to_contain_text(re.compile(f"Won by .* after {len(record.turns)} turns"))
        assert marbles(page, record.winner) == {"home1"}
        expect(page.locator(".log")).to_contain_text("<img src=x>Ann plays")
        assert page.locator("main img").count() == 0

        page.get_by_role("link", name="Review the game").click()
        expect(page.locator(".review h3")).to_be_visible()
        points = page.get_attribute(".chart polyline", "points").split()
        assert len(points) == sum(turn.seat == 0 for turn in record.turns)
        costliest = page.locator(".review li button").first
        costliest.click()
        expect(page.locator(".prompt")).to_contain_text(re.search(r"Turn \d+", costliest.inner_text())[0] + ": <img")


def test_a_seven_is_split_taken_back_and_survives_a_reload(page, sit):
    sit(position("tock", [[1, 10], [3]], ["7", "2"]), PEOPLE)
    press(page, "Show Red's cards")
    card(page, "7")
    hole(page, 1, 4)
    expect(page.locator(".prompt")).to_have_text("4 steps of the 7 left")
    assert (marbles(page, 0), marbles(page, 1)) == ({"4", "10"}, set())
    press(page, "Take back")
    assert (marbles(page, 0), marbles(page, 1)) == ({"1", "10"}, {"3"})
    card(page, "7")
    hole(page, 1, 2)
    page.reload()
    press(page, "Show Red's cards")
    expect(page.locator(".prompt")).to_have_text("6 steps of the 7 left")
    hole(page, 10, 16)
    assert (marbles(page, 0), marbles(page, 1)) == ({"2", "16"}, {"3"})
    expect(page.locator(".log")).to_contain_text("on 1 forward 1 to 2; then move the marble on 10 forward 6 to 16")


def test_a_jack_swaps(page, sit):
    sit(position("tock", [[1, 10], [30], [40]], ["J"]), PEOPLE)
    page.select_option("#speed", "fast")
    press(page, "Show Red's cards")
    card(page, "J")
    hole(page, 10, 30)
    assert (marbles(page, 0), marbles(page, 1)) == ({"1", "30"}, {"10"})


def test_a_marble_goes_into_the_centre_and_out_by_any_corner(page, sit):
    sit(position("tock", [[3]], ["3", "2"], [], [], []))
    card(page, "3")
    hole(page, "centre")
    assert marbles(page, 0) == {"centre"}
    card(page, "2")
    targets = page.eval_on_selector_all(".spot.target", "all => all.map(spot => spot.dataset.hole)")
    assert targets == ["6", "20", "34", "48"]
    hole(page, 48)
    expect(page.locator(".log")).to_contain_text("move the marble in the centre forward 2 to 48")


def test_a_joker_bumps_a_partner_to_its_entrance_and_the_marbles_are_seen_to_fly(page, sit):
    sit(position("jokers", [[2], [31], [9]], ["Joker"]), PEOPLE)
    page.select_option("#speed", "fast")
    page.evaluate("""() => {
        const animate = Element.prototype.animate;
        window.flown = [];
        Element.prototype.animate = function (...how) {
            flown.push(`${this.dataset.colour} to ${this.dataset.at}`);
            return animate.apply(this, how);
        };
    }""")
    press(page, "Show Red's cards")
    card(page, "Joker")
    hole(page, "base", 9)
    assert [marbles(page, colour) for colour in range(3)] == [{"2", "9"}, set(), {"31"}]
    assert sorted(page.evaluate("flown")) == ["0 to 9", "1 to base", "2 to 31"]
    expect(page.locator(".latest")).to_contain_text("sending Yellow's marble on 9 to its entrance (31)")


def test_strict_mode_binds_a_laid_card_and_gives_no_warning_to_draw(page, sit):
    sit(
        position("jokers", [[1]], ["2", "3", "4", "5", "6"], *[["9"]] * 3, stock=["10"] * 8 + ["9"] * 5, undrawn=True),
        strict=True,
    )
    before = page.locator(".head").inner_html()
    press(page, "Draw")
    assert page.locator(".head").inner_html() == before
    page.reload()
    settle(page)
    assert len(hand(page)) == 6
    card(page, "2")
    page.reload()
    card(page, "3")
    expect(page.locator(".note")).to_have_text("The 2 is laid, and must be played.")
    hole(page, 3)
    card(page, "3")
    press(page, "Draw")
    expect(page.locator(".note")).to_contain_text("too late to draw")
    page.locator(".choices .move").first.click()
    settle(page)
    assert len(hand(page)) == 4


def test_a_fold_is_explained_shown_face_up_and_the_next_hand_stays_covered(page, sit):
    sit(position("tock", [], ["5", "9"], ["K", "Q"]), PEOPLE)
    assert hand(page) == []
    press(page, "Show Red's cards")
    card(page, "5")
    expect(page.locator(".note")).to_contain_text("only A, K or Joker brings a marble out")
    with page.expect_response("**/play") as answer:
        press(page, "Fold")
    assert page.locator(".seats .shown .small-card").all_inner_texts() == ["5", "9"]
    page.get_by_role("button", name="Show Blue's cards").dispatch_event("click", {"detail": 2})
    settle(page)
    assert hand(page) == []
    assert [seat["hand"] for seat in answer.value.json()["seats"]] == [None] * 4
    press(page, "Show Blue's cards")
    assert hand(page) == ["Q", "K"]


def test_a_hint_and_a_split_seven_need_only_the_keyboard(page, sit):
    sit(position("tock", [[1, 10]], ["2", "7"], [], [], []))

    def keys(*names):
        for name in names:
            page.keyboard.press(name)
            settle(page)

    keys("Shift+Tab", "Enter")
    expect(page.locator(".hints li").first).to_contain_text(re.compile(r"\d+%"))
    keys("Tab", "Enter", "Escape")
    expect(page.locator(".prompt")).to_have_text("Red, pick a card")
    keys("ArrowRight", "Enter", "ArrowDown", "Enter", "ArrowDown", "Enter")
    assert marbles(page, 0) == {"1", "12"}
    keys("Enter", "ArrowUp", "ArrowUp", "ArrowUp", "Enter")
    assert marbles(page, 0) == {"6", "12"}


def test_on_a_phone_eight_players_fit_have_marks_of_their_own_and_a_near_tap_counts(page, sit):
    page.set_viewport_size({"width": 360, "height": 680})
    sit(position({"preset": "jokers", "players": 8}, [[1]], ["2", "3", "4", "5", "6", "9"]), ["person"] * 8)
    press(page, "Show Red's cards")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator(".hand")).to_be_in_viewport(ratio=1)
    marks = page.eval_on_selector_all(".marbles polygon", "all => all.map(mark => mark.getAttribute('points'))")
    assert len(set(marks)) == 8
    card(page, "9")
    box = page.locator(".spot.target").bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] - 14)
    expect(page.locator(".latest")).to_contain_text("forward 9 to 10")


def test_zoom_keeps_the_choice_in_view(page, sit):
    page.set_viewport_size({"width": 360, "height": 680})
    sit(position({"preset": "jokers", "players": 8}, [[125]], ["2"]))
    card(page, "2")
    small = page.locator(".spot.target").bounding_box()["width"]
    press(page, "Zoom")
    expect(page.locator(".spot.target")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".spot.target").bounding_box()["width"] > 2 * small


def test_the_page_says_when_expert_sits_in(page, sit):
    sit({"preset": "jokers", "players": 3, "teams": 3}, ["person", "champion", "champion"])
    expect(page.locator(".notices")).to_have_text("No champion fits these rules, so expert sits in.")


@contextmanager
def marbles_play(folder, port):
    """The real command, killed with no chance to tidy up."""
    words = ["-m", "marbles_app", "play", "--no-browser", "--saves", str(folder), "--port", str(port)]
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def test_killing_the_server_in_mid_turn_loses_nothing(page, tmp_path):
    session = begin(tmp_path, position("tock", [[1, 10]], ["7", "2"]))
    with marbles_play(tmp_path, 0) as address:
        page.goto(address)
        card(page, "7")
        hole(page, 1, 3, 10)
    page.click(".spot[data-hole='15']")
    expect(page.locator("#trouble")).to_contain_text("Nothing is lost")
    with marbles_play(tmp_path, address.strip("/").split(":")[-1]):
        settle(page)
        expect(page.locator(".prompt")).to_have_text("5 steps of the 7 left")
        hole(page, 10, 15)
    assert Session.resume(Saves(tmp_path), BENCH, session.name).log[0].text.endswith("on 10 forward 5 to 15")


def test_a_record_is_stepped_through(page, tmp_path):
    session = begin(tmp_path, position("tock", [[1], [20]], ["2", "3"], ["5", "6"]), ["greedy"])
    session.advance()
    session.advance()
    with serving(ReplayApi(Playback(session.record), lambda: marbles_agents.load("greedy"))) as address:
        page.goto(address)
        expect(page.locator(".prompt")).to_contain_text("Turn 1:")
        assert (marbles(page, 0), page.locator(".seats .small-card").count()) == ({"1"}, 0)
        press(page, "Play")
        expect(page.locator(".prompt")).to_contain_text("Turn 3:")
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".prompt")).to_contain_text("Turn 2:")
        expect(page.locator(".latest")).to_contain_text(session.log[0].text)
        assert marbles(page, 1) == {"20"}
