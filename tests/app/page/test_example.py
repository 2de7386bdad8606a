"""The page of a web export, from a plain static host."""

import re

import pytest
from pages import DUEL, NEXT_PRESS, device, hand, serious_findings
from web_cases import hosted

from marbles_app.web.export import export_web

expect = pytest.importorskip("playwright.sync_api", reason="the browser tests need: pip install playwright").expect

SHORT_DOG = {"preset": "dog", "marbles": 1, "section": 10}


def over(page):
    page.locator("header.yours, .prompt:has-text('The game is over')").wait_for()
    return not page.locator("header.yours").count()


def test_a_whole_game_is_played_by_touch_with_the_host_gone(browser, tmp_path):
    export_web("master", tmp_path / "dog", SHORT_DOG)
    with device(browser) as page:
        with hosted(tmp_path) as origin:
            page.goto(f"{origin}dog/?pause=0&seed=1")
            assert not over(page)
            cards = hand(page)
            assert page.evaluate("navigator.serviceWorker.ready.then(({active}) => Boolean(active))")
        page.reload()
        assert (over(page), hand(page), serious_findings(page)) == (False, cards, [])
        while not over(page):
            page.touchscreen.tap(*page.evaluate(NEXT_PRESS))
        [winners] = re.findall(r"(You and Yellow|Blue and Green) won", page.inner_text(".prompt"))
        home = page.locator(f"[data-colour='{int('Blue' in winners)}'][data-at^=home]")
        assert (home.count(), page.evaluate("scrollY")) == (1, 0)


def test_the_strongest_level_is_played_by_keyboard_and_thinks_outside_the_page(browser, tmp_path):
    export_web("master", tmp_path / "duel", DUEL)
    with device(browser) as page, hosted(tmp_path / "duel") as origin:
        page.add_init_script("delete window.WebAssembly")  # which the worker still has
        page.goto(f"{origin}?pause=0&seed=1")
        page.get_by_label("Level").select_option(label="8. Grandmaster")
        while not over(page):
            page.locator(".card:not(.dull), .hand:not(:has(.card:not(.dull))) .card").first.focus()
            page.keyboard.press("Enter")
            while page.locator("header.yours").count() and page.locator(".card[aria-pressed=true]").count():
                wanted = ".chip" if page.locator("#confirm[aria-disabled]").count() else "#confirm"
                while not page.locator(f"{wanted}:focus").count():
                    page.keyboard.press("ArrowDown")
                page.keyboard.press("Enter")
        expect(page.locator("[data-at=home1]")).to_have_count(1)
        page.get_by_role("button", name="New game").click()
        page.get_by_role("button", name="Confirm").click()
        expect(page.locator("[data-at=home1]")).to_have_count(0)


# Plays at random, and picks some turns of each position part by part, as a person would.
UNREACHED_TURNS = """async () => {
    const [{load}, {nextParts, partsOf}] = await Promise.all([import("./marbles.js"), import("./parts.js")]);
    const engine = await load(), plan = engine.board, game = engine.newGame({seed: 2});
    const reaches = (turns, wanted, taken = []) => nextParts(plan, turns, taken).some(offer => offer.turn
        ? JSON.stringify(offer.turn.marbles) === JSON.stringify(wanted.marbles)
        : offer.action === partsOf(plan, wanted)[taken.length]?.action && reaches(turns, wanted, offer.parts));
    const missed = [], kinds = new Set();
    for (let n = 0; n < 200 && !game.over; n++) {
        const all = engine.moves(game.position(game.toMove)), wanted = all[(7919 * n) % all.length];
        const turns = all.filter(({card, kind}) => card === wanted.card && kind === "play");
        if (wanted.kind === "play" && !reaches(turns, wanted)) missed.push(wanted.moved);
        partsOf(plan, wanted).forEach((part, n) => kinds.add(n ? "split" : part.swap ? "swap" : "plain"));
        game.play(wanted);
    }
    return [missed, [...kinds].sort()];
}"""


def test_sevens_swaps_and_wild_cards_can_be_picked_part_by_part(page, tmp_path):
    export_web("master", tmp_path, "dog")
    with hosted(tmp_path) as origin:
        page.goto(f"{origin}LICENSE")
        assert page.evaluate(UNREACHED_TURNS) == [[], ["plain", "split", "swap"]]
