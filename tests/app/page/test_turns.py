"""Playing turns on a phone, in real Chromium."""

import re

import pytest
from pages import PATIENCE, card, hand, holes, marbles, middle, press, settle
from tables import position

from marbles_envs import load_rules
from marbles_envs.rules import PRESETS

expect = pytest.importorskip("playwright.sync_api", reason="the browser tests need: pip install playwright").expect

PEOPLE = ["person"] * 4
# Whatever of these is not wholly on the screen, or is cut by what it lies in.
OUT_OF_VIEW = """selector => [...document.querySelectorAll(selector)].filter(element => {
    const box = element.getBoundingClientRect();
    const floor = Math.min(innerHeight, element.closest(".tray")?.getBoundingClientRect().bottom ?? Infinity);
    const cut = element.matches(".card, #confirm span") && element.scrollHeight > element.clientHeight + 1;
    return cut || box.left < 0 || box.right > innerWidth || box.top < 0 || box.bottom > floor + 1;
}).map(element => element.outerHTML.slice(0, 80))"""


def move(page, *names):
    holes(page, *names)
    press(page, "Confirm")


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)
        settle(page)


def focus(page):
    return page.evaluate("document.activeElement.id || document.activeElement.textContent")


def out_of_view(page, more=""):
    assert page.evaluate("[scrollY, document.documentElement.scrollWidth - innerWidth]") == [0, 0]
    return page.evaluate(OUT_OF_VIEW, f".board, .card, .bar button, #confirm span{more}")


@pytest.mark.parametrize("preset", PRESETS)
def test_the_board_the_hand_and_the_move_to_confirm_are_in_view(page, sit, preset):
    rules = load_rules(preset)
    cards = ["A", "K", "Q", "J", "7", "4"][: max(rules.deals, default=6)]
    sit(position(preset, [[1, 9], [13]], cards))
    card(page, "7")
    holes(page, 9, 13)
    expect(page.locator("#confirm")).to_contain_text("forward 4 to 13, sending Blue's marble")
    assert out_of_view(page, ", .chip") == []
    assert page.locator(".window").bounding_box()["height"] >= 360


def test_they_are_in_view_on_other_screens_too(page, sit):
    sit(position("dog", [[1, 9], [13]], ["A", "K", "Q", "J", "7", "4"]))
    card(page, "7")
    holes(page, 9, 13)
    for width, height in [(375, 553), (390, 720), (667, 375), (1000, 700)]:
        page.set_viewport_size({"width": width, "height": height})
        assert out_of_view(page) == []


def test_a_wild_card_has_all_its_powers_in_view(page, sit):
    sit(position("dog", [[10, 20], [50]], ["2", "Joker"]))
    card(page, "Joker")
    assert page.locator(".chip.power").count() == 16
    assert out_of_view(page, ", .chip") == []
    press(page, "Back 4")
    move(page, 6)
    assert marbles(page, 0) == {"6", "20"}


def thrice(page, way, selector):
    """Three presses, each as soon as the page has answered the last, and by a pointer 10 pixels further down."""
    x, y = middle(page, selector)
    page.locator(selector).first.focus()
    for slip in (0, 10, 20):
        if way == "Enter":
            page.keyboard.press(way)
        elif way == "touch":
            page.touchscreen.tap(x, y + slip)
        else:
            page.mouse.click(x, y + slip)
        settle(page)


@pytest.mark.parametrize("way", ["mouse", "touch", "Enter"])
def test_a_slip_uncovers_no_hand_and_makes_no_move(page, sit, way):
    saved = sit(position("tock", [[], [20], [40]], ["5", "9"], ["2", "7"], ["3"]), PEOPLE)
    thrice(page, way, "#uncover")
    assert (hand(page), saved()) == (["5", "9"], 0)
    thrice(page, way, ".chip")
    assert saved() == 0
    thrice(page, way, "#confirm")
    keys(page, "Enter")
    assert (hand(page), saved()) == ([], 1)
    thrice(page, way, "#uncover")
    thrice(page, way, "[data-card='7']")
    thrice(page, way, "[title*='forward 6']")
    assert saved() == 1
    press(page, "forward 6")
    thrice(page, way, "#confirm")  # which leaves just one move
    assert (marbles(page, 1), saved()) == ({"26"}, 2)


def test_quick_presses_all_count_and_take_back_keeps_the_focus(page, sit):
    saved = sit(position("tock", [[1, 10]], ["7", "2"]), PEOPLE)
    press(page, "Show Red's cards")
    card(page, "7")
    for origin in (1, 2, 3):
        move(page, origin, origin + 1)
    page.reload()
    press(page, "Show Red's cards")
    expect(page.locator(".prompt")).to_contain_text("4 of the 7 left")
    page.locator("#take-back").click(click_count=3)
    settle(page)
    assert (marbles(page, 0), saved(), focus(page)) == ({"1", "10"}, 0, "take-back")


def test_the_board_only_picks_and_a_marble_that_is_also_a_target_is_picked_as_a_marble(page, sit):
    saved = sit(position({"preset": "french-tock", "knock_own": True}, [[1, 4]], ["7", "2"]))
    card(page, "7")
    holes(page, 1, 4, 5, 5, 6)
    assert (page.get_attribute(".spot.picked", "data-hole"), saved()) == ("4", 0)
    expect(page.locator("#confirm")).to_contain_text("on 4 forward 2 to 6")


def test_among_eight_a_near_tap_counts_and_zoom_keeps_the_choice_in_view(page, sit):
    sit(position({"preset": "jokers", "players": 8}, [[125, 60]], ["2", "3", "4", "5", "6", "9"]))
    marks = page.eval_on_selector_all(".marbles polygon", "all => all.map(mark => mark.getAttribute('points'))")
    assert len(set(marks)) == 8
    card(page, "9")
    x, y = middle(page, ".spot[data-hole='134']")
    page.touchscreen.tap(x, y - 20)
    expect(page.locator("#confirm")).to_contain_text("forward 9 to 134")
    small = page.locator(".spot.chosen").bounding_box()["width"]
    press(page, "Zoom")
    expect(page.locator(".spot.chosen")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".spot.chosen").bounding_box()["width"] > 2 * small


def test_a_knock_by_the_first_of_three_agents_is_in_view_at_ones_turn(page, sit):
    sit(position("tock", [[1, 22], [20], [30], [45]], ["3", "5"], ["2"], ["3"], ["3"]))
    card(page, "3")
    move(page, 4)
    expect(page.locator(".alarm")).to_have_text("Blue sent your marble from 22 to base.")
    expect(page.locator("header.yours")).to_contain_text("Your turn")
    assert out_of_view(page, ", .alarm, .told:has(.badge)") == []
    assert (page.locator(".trace .past").count(), page.title()) == (3, "Your turn · Marbles")


def test_a_hint_and_a_split_seven_need_only_the_keyboard(page, sit):
    sit(position("tock", [[1, 10]], ["2", "7"], [], [], []))
    keys(page, "ArrowDown", "ArrowUp", "Enter")
    expect(page.locator(".chip.hint").first).to_contain_text(re.compile(r"\d+%"))
    keys(page, "ArrowDown", "ArrowRight", "Enter", "ArrowDown", "Enter", "Escape", "Escape")
    assert (focus(page), page.locator(".chip").count()) == ("card-0", 0)
    keys(page, "ArrowRight", "Enter", "Escape")
    assert focus(page) == "card-1"
    keys(page, "Enter", "ArrowDown", "Enter", "ArrowRight", "Enter", "ArrowDown", "Enter")
    assert marbles(page, 0) == {"3", "10"}
    page.get_by_role("button", name="Rules").dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("Nothing is played until you press Confirm")
    keys(page, "Escape")
    expect(page.get_by_role("button", name="Rules")).to_be_focused()


def test_play_goes_on_while_a_hint_is_awaited_and_a_late_hint_is_dropped(page, sit):
    sit(position("tock", [[1]], ["2", "3"], [], [], []))
    held = []
    page.route("**/hint", lambda route: held.append((route, route.fetch(timeout=1000 * PATIENCE))), times=1)
    press(page, "Hint")
    expect(page.locator(".tray")).to_have_text("Thinking…")
    while not held:
        page.wait_for_timeout(20)
    card(page, "2")
    press(page, "Confirm")
    with page.expect_response("**/hint"):
        held[0][0].fulfill(response=held[0][1])
    card(page, "3")
    assert (marbles(page, 0), page.locator(".chip.hint").count()) == ({"3"}, 0)


def test_in_strict_jokers_a_hint_says_to_draw_and_then_plays_its_whole_turn(page, sit):
    start = position("jokers", [[1, 30]], ["7", "7", "7", "7", "7"], stock=["7"], undrawn=True)
    saved = sit(start, PEOPLE, strict=True)
    press(page, "Show Red's cards", "Hint")
    expect(page.locator(".tray .note")).to_contain_text("Draw first")
    press(page, "Draw")
    assert (len(hand(page)), out_of_view(page, ", #draw")) == (6, [])
    press(page, "Hint")
    page.locator(".chip.hint", has_text="…").first.click()
    press(page, "Confirm")
    assert saved() == 2


def test_strict_mode_binds_only_a_card_that_is_confirmed(page, sit):
    sit(position("jokers", [[1]], ["2", "3", "4", "5", "6"], undrawn=True), PEOPLE, strict=True)
    press(page, "Show Red's cards")
    card(page, "3")
    card(page, "2")
    assert page.locator(".spot").count() == 0
    press(page, "Confirm: lay the 2")
    card(page, "3")
    expect(page.locator(".tray .note")).to_have_text("The 2 is laid, and must be played.")
    move(page, 3)
    expect(page.locator(".tray")).to_contain_text("Red forgets to draw")


def test_a_fold_is_explained_and_shown_face_up(page, sit):
    sit(position("tock", [], ["5", "9"], ["K", "Q"]), PEOPLE)
    press(page, "Show Red's cards")
    card(page, "5")
    expect(page.locator(".tray .note")).to_contain_text("only A, K or Joker brings a marble out")
    press(page, "Confirm: fold")
    assert page.locator(".seats .shown .small-card").all_inner_texts() == ["5", "9"]
    press(page, "Show Blue's cards")
    assert hand(page) == ["Q", "K"]


def test_on_a_shared_screen_gifts_are_picked_under_cover(page, sit):
    hands = ["2", "K"], ["Q", "Q"], ["9", "9"], ["8", "8"]
    sit(position("dog", [[10], [16]], *hands, giving=True), ["person", "greedy", "person"])
    assert page.get_attribute(".shield", "data-hole") == "16"
    press(page, "Show Red's cards")
    card(page, "2")
    press(page, "Confirm: give the 2 to Yellow")
    assert (hand(page), page.locator(".small-card").count()) == ([], 0)
    assert "the 2" not in page.inner_text("main")
    press(page, "Show Yellow's cards")
    card(page, "9")
    press(page, "Confirm: give the 9 to Red", "Show Red's cards")
    expect(page.locator(".tray")).to_contain_text("You gave Yellow the 2. Yellow gave you the 9.")


def test_a_jack_swaps_and_a_marble_leaves_the_centre_by_any_corner(page, sit):
    sit(position("tock", [["centre", 10], [30], [40]], ["J", "2"], [], [], []))
    card(page, "J")
    move(page, 10, 30)
    assert (marbles(page, 0), marbles(page, 1)) == ({"centre", "30"}, {"10"})
    card(page, "2")
    holes(page, "centre")
    targets = page.eval_on_selector_all(".spot.target", "all => all.map(spot => spot.dataset.hole)")
    assert targets == ["6", "20", "34", "48"]


def test_a_joker_bumps_a_partner_to_its_entrance_and_the_marbles_are_seen_to_fly(page, sit):
    sit(position("jokers", [[2], [31], [9]], ["Joker"]), PEOPLE)
    page.evaluate("""() => {
        window.flown = [];
        Element.prototype.animate = function () { flown.push(`${this.dataset.colour} to ${this.dataset.at}`) };
    }""")
    press(page, "Menu")
    page.get_by_label("Speed of moves").select_option("fast")
    press(page, "Close", "Show Red's cards")
    card(page, "Joker")
    move(page, "base", 9)
    assert [marbles(page, colour) for colour in range(3)] == [{"2", "9"}, set(), {"31"}]
    assert sorted(page.evaluate("flown")) == ["0 to 9", "1 to base", "2 to 31"]
    press(page, "Menu")
    with page.expect_response("**/pace"):
        page.get_by_label("Speed of moves").select_option("instant")
