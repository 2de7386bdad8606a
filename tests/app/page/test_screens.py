"""The screens around a game, in real Chromium: the set-up, the saved games, the editor, replays and the review."""

import re

import pytest
from pages import DUEL, NEXT_PRESS, hand, marbles, middle, press, serious_findings, settle
from tables import begin, let_agents_play, play, position, serving, table_at

import marbles_agents
from marbles_app.table.coach import Coach
from marbles_app.table.playback import Playback
from marbles_app.table.saves import Saves
from marbles_app.web.replay_api import ReplayApi
from marbles_envs import load_rules

expect = pytest.importorskip("playwright.sync_api", reason="the browser tests need: pip install playwright").expect

LAPTOP = {"width": 1000, "height": 700}


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def test_a_whole_game_is_set_up_clicked_through_and_reviewed_and_the_set_up_is_kept(page, tmp_path):
    page.set_viewport_size(LAPTOP)
    with table_at(tmp_path, seed=4) as site:
        page.goto(site.address)
        expect(page.get_by_label("Blue's player")).to_have_value("agent level:2")
        assert "key" not in page.url
        page.check("[value=jokers]")
        expect(page.locator(".prompt")).to_contain_text("Jokers")
        page.get_by_label("Players", exact=True).select_option(label="2 players, each for themselves")
        expect(page.locator(".seat-row")).to_have_count(2)
        page.get_by_label("Computer players").select_option(label="Casual (level 3)")
        page.get_by_label("Red's name").fill("<img src=x>Ann")
        page.get_by_text("Change the rules").click()
        page.get_by_label("Marbles each").fill("9")
        page.keyboard.press("Enter")
        expect(page.locator("section .note")).to_contain_text("“Marbles each” must be a whole number from 1 to 5")
        expect(page.locator("section .note")).to_be_in_viewport(ratio=1)
        expect(page.locator("[name=marbles]")).to_have_attribute("aria-invalid", "true")
        assert serious_findings(page) == []
        page.locator("[name=marbles]").fill("1")
        page.get_by_role("button", name="Deal").dblclick(delay=30)
        settle(page)
        while not page.get_by_role("link", name="Review the game").count():
            if point := page.evaluate(NEXT_PRESS):
                page.mouse.click(*point)
        [name] = Saves(tmp_path).names()
        record, _ = Saves(tmp_path).read(name)
        assert (record.rules.marbles, record.agents[1], marbles(page, record.winner)) == (1, "level:3", {"home1"})
        expect(page.locator(".log")).to_contain_text("<img src=x>Ann plays")
        assert (page.locator("main img").count(), serious_findings(page)) == (0, [])

        page.get_by_role("link", name="Review the game").click()
        expect(page.locator(".review h3")).to_be_visible()
        points = page.get_attribute(".chart polyline", "points").split()
        assert len(points) == sum(turn.seat == 0 for turn in record.turns)
        level = re.search(r"\(level (\d)\)", page.inner_text(".next"))[1]
        click(page, "Set it up")
        expect(page.get_by_label("Blue's player")).to_have_value(f"agent level:{level}")
        expect(page.get_by_label("Red's name")).to_have_value("<img src=x>Ann")
        expect(page.locator(".own")).to_contain_text("Marbles each: 1")
        expect(page.locator(".results")).to_contain_text(f"Casual (level 3)won {int(record.winner == 0)}")


def test_house_rules_are_shown_can_be_undone_and_outlast_another_game(page, tmp_path):
    with table_at(tmp_path) as site:
        page.goto(site.address)
        page.check("[value=keezen]")
        expect(page.locator("[name=card-K]")).to_have_value("out")
        page.get_by_text("What the cards do").click()
        page.fill("[name=card-K]", "out, Sweep 13")
        page.keyboard.press("Tab")
        expect(page.get_by_label("Use your house rules")).to_be_checked()
        expect(page.locator(".games label:has(:checked)")).to_contain_text("House rules")
        page.get_by_label("Use your house rules").click()
        expect(page.locator("[name=card-K]")).to_have_value("out")
        page.get_by_label("Use your house rules").click()
        expect(page.locator("[name=card-K]")).to_have_value("out, sweep 13")
        press(page, "Deal")
        assert site.room.table.moment.rules == load_rules("keezen", cards={"K": ["out", "sweep 13"]})
        page.goto(f"{site.origin}/#new")
        page.check("[value=tock]")
        press(page, "Deal")
        page.goto(f"{site.origin}/#new")
        page.locator(".saved li", has_text="Keezen").get_by_role("button", name="Play again").click()
        expect(page.locator("[name=card-K]")).to_have_value("out, sweep 13")


def test_the_ninth_saved_game_is_within_reach_and_is_then_the_one_at_the_plain_address(page, tmp_path):
    begin(tmp_path, position(DUEL, [[5]], ["2"]), ["person"] * 2)
    for _ in range(8):
        begin(tmp_path, DUEL, ["person"] * 2)
    with table_at(tmp_path, new=True) as site:
        page.goto(site.address)
        click(page, "Show all 9 games")
        assert serious_findings(page) == []
        page.get_by_role("button", name="Go on").last.click()
        settle(page)
        page.goto(site.origin)
        settle(page)
        assert (marbles(page, 0), hand(page)) == ({"5"}, [])


def test_a_position_is_set_out_refused_advised_on_and_played_from(page, tmp_path):
    with table_at(tmp_path) as site:
        page.goto(site.address)
        click(page, "Set up a position")
        page.get_by_label("Red's marbles", exact=True).fill("3, Home 4")
        page.keyboard.press("Enter")
        click(page, "Place Blue's marbles")
        page.touchscreen.tap(*middle(page, ".number:text-is('5')"))
        assert (marbles(page, 0), marbles(page, 1)) == ({"3", "home4"}, {"5"})
        page.get_by_role("button", name="Add 2 to the hand").click(click_count=5)
        expect(page.locator("section .note")).to_contain_text("2")
        expect(page.locator("section .note")).to_be_in_viewport(ratio=1)
        for _ in range(4):
            click(page, "Take 2 away")
        page.reload()
        click(page, "Get advice")
        expect(page.locator(".editor")).to_contain_text("forward 2 to 5, sending Blue's marble on 5 to base")
        assert serious_findings(page) == []
        press(page, "Play from here")
        assert (marbles(page, 1), hand(page)) == ({"5"}, ["2"])


def test_the_review_gives_its_reason_and_traces_the_move_and_the_better_one(page, site):
    table = begin(site.api.saves.folder, position(DUEL, [[14], [4]], ["2", "9"], ["2"] * 5), ["person", "person"])
    play(table, "forward 9")
    play(table, "to home1")
    page.goto(site.address)
    page.locator(".prompt").wait_for()
    page.goto(f"{site.origin}/#review/{table.name}")
    expect(page.locator(".review li")).to_contain_text(["Turn 1 misses a move that wins the game."])
    page.locator(".review li button").click()
    expect(page.locator(".trace .better")).to_be_in_viewport()
    assert (marbles(page, 0), page.locator(".trace .past").count(), serious_findings(page)) == ({"14"}, 1, [])


def test_a_record_is_stepped_through(page, tmp_path):
    table = begin(tmp_path, position("tock", [[1], [20]], ["2", "3"], ["5", "6"]), ["greedy", "greedy", "person"])
    let_agents_play(table)
    api = ReplayApi(Playback(table.moment.record), Coach(lambda: marbles_agents.load("greedy")))
    with serving(api) as site:
        page.goto(site.address)
        expect(page.locator(".prompt")).to_contain_text("Turn 1:")
        assert (marbles(page, 0), page.locator(".seats .small-card").count()) == ({"1"}, 0)
        click(page, "Play")
        expect(page.locator(".prompt")).to_contain_text("Turn 3:")
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".prompt")).to_contain_text("Turn 2:")
        expect(page.locator(".tray")).to_contain_text(table.moment.log[0].text)
        assert marbles(page, 1) == {"20"}


def test_a_page_with_no_key_says_how_to_get_in(page, site):
    page.goto(site.address)
    page.locator(".prompt").wait_for()
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("main")).to_contain_text("open the whole address")
    assert serious_findings(page) == []
