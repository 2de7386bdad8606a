"""The table's page, in real Chromium."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from pages import DUEL, LIT, MIDDLE, PATIENCE, SETTLED, STOP_THE_CLOCK, actions_saved, program
from tables import ROSTER, action, begin, position, serving, table_at

import marbles_agents
from marbles_app.table.coach import Coach
from marbles_app.table.playback import Playback
from marbles_app.table.saves import Saves
from marbles_app.table.session import Session
from marbles_app.web.replay_api import ReplayApi
from marbles_envs import load_rules

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need: pip install playwright")
expect = playwright.expect

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
PEOPLE = ["person"] * 4
PHONE = {"width": 360, "height": 680}
PAIR = 650  # milliseconds, after which a press in the same place is one of its own


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since opening a tab costs more than most of them. Each loads the page anew."""
    chromium = program("chromium", "chromium-browser", "google-chrome", "chrome")
    expect.set_options(timeout=1000 * PATIENCE)
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=chromium, args=FLAGS) as browser,
    ):
        page = browser.new_page(has_touch=True)
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script("if (location.host) localStorage.speed = 'instant'")
        faults = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Failed to load" in message.text or faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page, faults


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
    page.locator(SETTLED).wait_for()


def anew(page):
    """Any other key tells the page that the next press is not the second of a pair, and is quicker than waiting."""
    page.keyboard.press("Shift")


def press(page, name):
    anew(page)
    page.get_by_role("button", name=name).click()
    settle(page)


def card(page, name):
    anew(page)
    page.locator(f"[data-card='{name}']").first.click()
    settle(page)


def hole(page, *names):
    for name in names:
        anew(page)
        page.click(f".spot[data-hole='{name}']")
        settle(page)


def keys(page, *names):
    for name in names:
        anew(page)
        page.keyboard.press(name)
        settle(page)


def middle(page, *selectors):
    return page.evaluate(MIDDLE, selectors)


def marbles(page, colour):
    holes = page.eval_on_selector_all(f"[data-colour='{colour}']", "all => all.map(marble => marble.dataset.at)")
    return set(holes) - {"base"}


def hand(page):
    return page.locator(".hand .rank").all_inner_texts()


def focus(page):
    return page.evaluate("document.activeElement.textContent")


def by_mouse(page):
    anew(page)
    page.mouse.click(*middle(page, *LIT))


def by_touch(page):
    page.wait_for_timeout(PAIR)
    page.touchscreen.tap(*middle(page, *LIT))


def play_to_the_end(page, press_once):
    settle(page)
    while not page.locator("a", has_text="Review the game").count():
        press_once(page)
        settle(page)


def test_a_whole_game_is_set_up_clicked_through_and_reviewed_and_the_set_up_is_kept(page, tmp_path):
    with table_at(tmp_path, seed=4) as address:
        page.goto(address)
        expect(page.get_by_label("Blue's player")).to_have_value("level:2")
        page.check("[value=jokers]")
        page.get_by_label("Players", exact=True).select_option(label="2 players, each for themselves")
        expect(page.locator(".seating select")).to_have_count(2)
        page.get_by_label("Computer players").select_option(label="Casual (level 3)")
        page.get_by_label("Red's name").fill("<img src=x>Ann")
        page.get_by_text("House rules").click()
        page.get_by_label("Marbles each").fill("9")
        page.keyboard.press("Enter")
        expect(page.locator(".note")).to_contain_text("“Marbles each” must be a whole number from 1 to 5")
        expect(page.locator(".note")).to_be_in_viewport(ratio=1)
        expect(page.get_by_label("Marbles each")).to_have_attribute("aria-invalid", "true")
        page.get_by_label("Marbles each").fill("1")
        page.keyboard.press("Enter")
        expect(page.locator(".note")).to_be_hidden()
        assert Saves(tmp_path).names() == []
        page.get_by_role("button", name="Deal").dblclick(delay=30)
        play_to_the_end(page, by_mouse)
        [name] = Saves(tmp_path).names()
        record, _ = Saves(tmp_path).read(name)
        assert (record.rules.marbles, record.agents[1], record.winner is not None) == (1, "level:3", True)
        expect(page.locator(".prompt")).to_contain_text(re.compile(f"Won by .* after {len(record.turns)} turns"))
        assert marbles(page, record.winner) == {"home1"}
        expect(page.locator(".log")).to_contain_text("<img src=x>Ann plays")
        assert page.locator("main img").count() == 0

        anew(page)
        page.get_by_role("link", name="Review the game").click()
        expect(page.locator(".review h3")).to_be_visible()
        points = page.get_attribute(".chart polyline", "points").split()
        assert len(points) == sum(turn.seat == 0 for turn in record.turns)
        level = re.search(r"\(level (\d)\)", page.inner_text(".next"))[1]
        page.get_by_role("link", name="Set it up").click()
        expect(page.get_by_label("Blue's player")).to_have_value(f"level:{level}")
        expect(page.get_by_label("Red's name")).to_have_value("<img src=x>Ann")
        expect(page.get_by_label("Marbles each")).to_have_value("1")
        expect(page.locator(".results")).to_contain_text(f"Casual (level 3)won {int(record.winner == 0)}")


def test_a_game_is_finished_by_touch_alone(page, sit):
    page.set_viewport_size(PHONE)
    session = sit(position(DUEL, [[2], [12]], ["2", "7", "K", "8", "3"]))
    play_to_the_end(page, by_touch)
    assert session.saves.read(session.name)[0].winner is not None


def twice(page, way, selector):
    """Two presses, the second as soon as the page has answered the first."""
    anew(page)
    point = middle(page, selector)
    if way == "Enter":
        page.locator(selector).last.focus()
    presses = {"mouse": lambda: page.mouse.click(*point), "touch": lambda: page.touchscreen.tap(*point)}
    press_once = presses.get(way, lambda: page.keyboard.press(way))
    page.evaluate(STOP_THE_CLOCK)
    for _ in range(2):
        press_once()
        settle(page)


@pytest.mark.parametrize("way", ["mouse", "touch", "Enter"])
def test_a_second_press_uncovers_no_hand_and_makes_no_move(page, sit, way):
    page.set_viewport_size(PHONE)
    session = sit(position("tock", [[], [20, 30], [40]], ["5", "9"], ["2", "7"], ["3"]), PEOPLE)
    twice(page, way, ".uncover")
    assert (hand(page), actions_saved(session)) == (["5", "9"], 0)
    twice(page, way, ".pass")
    assert (hand(page), actions_saved(session)) == ([], 1)
    twice(page, way, ".uncover")
    twice(page, way, "[data-card='7']")
    assert (page.inner_text(".prompt"), actions_saved(session)) == ("Pick a marble", 1)
    twice(page, way, ".choices .move")
    assert (page.inner_text(".prompt"), actions_saved(session)) == ("Pick a move", 1)
    twice(page, way, ".choices .move:first-child")
    assert actions_saved(session) == 2
    hole(page, 20, 21)
    twice(page, way, "#take-back")
    assert actions_saved(session) == 2


def test_a_tap_near_two_lit_holes_asks_which_and_a_slip_can_be_taken_back(page, sit):
    page.set_viewport_size(PHONE)
    session = sit(position({"preset": "jokers", "players": 6}, [[1, 20]], ["7", "2", "3", "4", "5"]))
    card(page, "7")
    hole(page, 1)
    anew(page)
    page.touchscreen.tap(*middle(page, ".spot[data-hole='8']"))
    expect(page.locator(".note")).to_contain_text("close to more than one hole")
    assert actions_saved(session) == 0
    assert 1 < page.locator(".choices .move").count() < 7
    press(page, "forward 7 to 8")
    assert marbles(page, 0) == {"8", "20"}
    press(page, "Take back")
    assert marbles(page, 0) == {"1", "20"}
    expect(page.locator(".log li")).to_have_text([re.compile("Red took this turn back")])


def test_in_strict_jokers_the_keyboard_comes_to_draw_first(page, sit):
    sit(position("jokers", [], ["2", "3", "4", "5", "6"], undrawn=True, stock=["9"]), strict=True)
    assert focus(page) == "Draw"
    keys(page, "Enter")
    assert (len(hand(page)), page.locator(".hand :focus").count()) == (6, 1)


def test_the_rules_in_force_are_on_the_page_and_on_the_cards(page, sit):
    sit(position({"preset": "tock", "jack_moves": True}, [[1]], ["4", "5", "J", "K"]))
    faces = [face.split("\n") for face in page.locator(".card small").all_inner_texts()]
    assert faces == [["back 4"], ["forward 5"], ["forward 11", "swap"], ["come out", "forward 13"]]
    page.get_by_role("button", name="Rules").dblclick()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Jforward 11, or swap"))
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_play_goes_on_while_a_hint_is_awaited_and_a_late_hint_is_dropped(page, sit):
    sit(position("tock", [[1]], ["2", "3"]))
    held = []
    page.route("**/hint", lambda route: held.append((route, route.fetch(timeout=1000 * PATIENCE))), times=1)
    press(page, "Hint")
    expect(page.locator(".hints")).to_have_text("Thinking…")
    while not held:
        page.wait_for_timeout(20)
    card(page, "2")
    hole(page, 3)
    with page.expect_response("**/hint"):
        held[0][0].fulfill(response=held[0][1])
    card(page, "3")
    expect(page.locator(".hints")).to_be_hidden()


def test_a_hint_leads_to_its_move(page, sit):
    sit(position("tock", [[1, 10]], ["2", "3"], [], [], []))
    press(page, "Hint")
    hinted = page.locator(".hints button span").first.inner_text()
    anew(page)
    page.locator(".hints button").first.click()
    expect(page.locator(".choices .move")).to_have_text([re.compile(hinted.split(": ")[1], re.IGNORECASE)])


def test_the_list_of_moves_begins_at_its_top_for_each_card(page, sit):
    sit(position("tock", [[1], [20, 22, 24, 26], [30, 32, 34, 36]], ["7", "J"]))
    card(page, "J")
    assert page.eval_on_selector(".choices", "list => (list.scrollTop = 99, list.scrollTop)") > 0
    card(page, "7")
    assert page.eval_on_selector(".choices", "list => list.scrollHeight > list.clientHeight")
    assert page.eval_on_selector(".choices", "list => list.scrollTop") == 0


def test_the_review_gives_its_reason_and_leads_to_the_turn(page, folder, address):
    session = begin(folder, position(DUEL, [[14], [4]], ["2", "9"], ["2"] * 5), ["person", "person"])
    session.play(action(session, "forward 9"))
    session.play(action(session, "to home1"))
    page.goto(f"{address}/#review/{session.name}")
    expect(page.locator(".review li")).to_contain_text(["Turn 1 misses a move that wins the game."])
    page.locator(".review li button").click()
    expect(page.locator(".prompt")).to_contain_text("Turn 1:")


def test_the_ninth_saved_game_is_within_reach(page, tmp_path):
    first, *_ = (begin(tmp_path, DUEL, ["person"] * 2) for _ in range(9))
    with table_at(tmp_path, new=True) as address:
        page.goto(address)
        page.get_by_role("button", name="Show all 9 games").dblclick()
        expect(page.locator(".saved li")).to_have_count(9)
        anew(page)
        page.click(f".saved a[href='#game/{first.name}']")
        expect(page.locator(".prompt")).to_contain_text("Pass the screen")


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


def test_a_households_game_is_set_up_on_the_form(page, tmp_path):
    with table_at(tmp_path) as address:
        page.goto(address)
        page.check("[value=keezen]")
        expect(page.get_by_label("Card K")).to_have_value("out")
        page.get_by_text("What the cards do").click()
        page.get_by_label("Card K").fill("out, fly")
        page.keyboard.press("Tab")
        expect(page.get_by_label("Card K")).to_have_attribute("aria-invalid", "true")
        page.get_by_label("Card K").fill("out, Sweep 13")
        page.get_by_text("House rules").click()
        anew(page)
        page.get_by_label("Partners exchange a card").check()
        page.get_by_label("Packs of cards").select_option("2")
        expect(page.get_by_label("Jokers in the pack")).to_have_value("4")
        press(page, "Deal")
        record, _ = Saves(tmp_path).read(Saves(tmp_path).names()[0])
    assert record.rules == load_rules("keezen", exchange=True, decks=2, cards={"K": ["out", "sweep 13"]})


def test_a_card_is_given_under_cover_and_a_wild_one_is_played_by_its_power_past_no_guard(page, sit):
    hands = ["2", "Joker"], ["Q", "Q"], ["9", "9"], ["8", "8"]
    sit(position("dog", [[10], [16]], *hands, giving=True), ["person", "greedy", "person"])
    assert page.get_attribute(".shield", "data-hole") == "16"
    press(page, "Show Red's cards")
    expect(page.locator(".prompt")).to_have_text("Red, pick a card for Yellow")
    card(page, "2")
    press(page, "Give the 2 to Yellow")
    assert (hand(page), page.locator(".small-card").count(), page.inner_text(".news")) == ([], 0, "")
    press(page, "Show Yellow's cards")
    assert hand(page) == ["9", "9"]
    card(page, "9")
    press(page, "Give the 9 to Red")
    press(page, "Show Red's cards")
    expect(page.locator(".news")).to_contain_text("You gave Yellow the 2. Yellow gave you the 9.")
    card(page, "Joker")
    powers = page.locator(".powers button").all_inner_texts()
    assert powers == ["Back 4", "Come out", *(f"Forward {count}" for count in range(1, 6))]
    press(page, re.compile("^Back 4"))
    hole(page, 6)
    assert marbles(page, 0) == {"6"}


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
    before = page.locator(".turn .head").inner_html()
    press(page, "Draw")
    assert page.locator(".turn .head").inner_html() == before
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
    anew(page)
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
    expect(page.locator(".latest")).to_contain_text("Red had no card to play, and sits out until the next deal.")
    assert hand(page) == []
    assert [seat["hand"] for seat in answer.value.json()["seats"]] == [None] * 4
    press(page, "Show Blue's cards")
    assert hand(page) == ["Q", "K"]


def test_a_hint_and_a_split_seven_need_only_the_keyboard(page, sit):
    sit(position("tock", [[1, 10]], ["2", "7"], [], [], []))

    keys(page, "ArrowUp", "Enter")
    expect(page.locator(".hints li").first).to_contain_text(re.compile(r"\d+%"))
    keys(page, "ArrowDown", "Enter", "Escape")
    expect(page.locator(".prompt")).to_have_text("Red, pick a card")
    keys(page, "ArrowRight", "Enter", "ArrowDown", "Enter", "ArrowDown", "Enter")
    assert marbles(page, 0) == {"1", "12"}
    keys(page, "ArrowUp")
    assert focus(page).startswith("7")
    keys(page, "ArrowDown", "Enter", *["ArrowDown"] * 4, "Enter")
    assert marbles(page, 0) == {"6", "12"}


def test_on_a_phone_eight_players_fit_have_marks_of_their_own_and_a_near_tap_counts(page, sit):
    page.set_viewport_size(PHONE)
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
    page.set_viewport_size(PHONE)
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
    anew(page)
    page.click(".spot[data-hole='15']")
    expect(page.locator("#trouble")).to_contain_text("Nothing is lost")
    with marbles_play(tmp_path, address.strip("/").split(":")[-1]):
        settle(page)
        expect(page.locator(".prompt")).to_have_text("5 steps of the 7 left")
        hole(page, 10, 15)
    assert Session.resume(Saves(tmp_path), ROSTER, session.name).log[0].text.endswith("on 10 forward 5 to 15")


def test_a_record_is_stepped_through(page, tmp_path):
    session = begin(tmp_path, position("tock", [[1], [20]], ["2", "3"], ["5", "6"]), ["greedy"])
    session.advance()
    session.advance()
    with serving(ReplayApi(Playback(session.record), Coach(lambda: marbles_agents.load("greedy")))) as address:
        page.goto(address)
        expect(page.locator(".prompt")).to_contain_text("Turn 1:")
        assert (marbles(page, 0), page.locator(".seats .small-card").count()) == ({"1"}, 0)
        press(page, "Play")
        expect(page.locator(".prompt")).to_contain_text("Turn 3:")
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".prompt")).to_contain_text("Turn 2:")
        expect(page.locator(".latest")).to_contain_text(session.log[0].text)
        assert marbles(page, 1) == {"20"}
