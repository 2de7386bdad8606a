"""Hints, the review and its reasons, and the level to try next."""

import os
import random

import pytest
from tables import (
    begin,
    by_hint,
    hints_for,
    let_agents_play,
    play,
    play_out,
    position,
    reviewed,
    send,
)

from marbles_agents import advice
from marbles_agents.judging.critique import why_worse
from marbles_agents.judging.gaps import Gap
from marbles_app.table.coach import Verdict
from marbles_app.table.commands import Draw, Lay
from marbles_app.table.progress import next_level
from marbles_app.table.roster import AgentRoster
from marbles_envs import CARDS
from marbles_envs.position import read_position
from marbles_envs.position.turns import whole_turns

DUEL = {"preset": "jokers", "players": 2, "marbles": 1}
NAMES = ["Red", "Blue", "Yellow", "Green"]


def turn(games, words):
    return next(turn for turn in whole_turns(games) if words in turn.words())


WHOLE_GAMES = int(os.environ.get("MARBLES_TEST_WHOLE_GAMES", 0))  # so many, from the deal, in place of 50 short ones
SHORT = [
    {"preset": preset, "section": 10, "marbles": 2, "max_turns": 12}
    for preset in ("tock", "jokers", "dog", "keezen", "french-tock")
]


def late_in_a_game(rules, pick):
    """Every marble is out, so that there is much to choose from and a choice matters."""
    holes = pick.sample([hole for hole in range(40) if hole % 10], 8)
    more = {"giving": True} if rules["preset"] == "dog" else {"undrawn": True} if rules["preset"] == "jokers" else {}
    return position(rules, [holes[seat::4] for seat in range(4)], ["7", *pick.sample(CARDS[:6], 3)], **more)


def test_in_fifty_games_played_by_hints_no_hints_move_is_blamed(tmp_path, monkeypatch):
    """Half are strict. In some a hint is asked for at each part of a seven, or only once some card has been laid."""
    if not WHOLE_GAMES:
        monkeypatch.setattr("marbles_app.table.coach.KERNEL_BUDGET", 128)  # noisier advice must agree with itself too
    pick, roster, faults, judged = random.Random(0), AgentRoster(), [], 0

    def choose(table):
        view = table.view(table.moment.mover)
        cards = sorted({part.card for part in view.allowed if part.kind == "play"})
        if hasty and cards and not (view.laid or view.undrawn):
            return [Lay(pick.choice(cards))]
        return by_hint(table, parts)

    for game in range(WHOLE_GAMES or 50):
        strict, hasty, parts, rules = game % 2 == 1, game % 4 == 1, pick.choice([1, 7]), SHORT[game % 5]
        start = rules["preset"] if WHOLE_GAMES else late_in_a_game(rules, pick)
        table = begin(tmp_path, start, strict=strict, seed=game, roster=roster)
        review = reviewed(play_out(table, choose))
        assert review.forgotten_draws() == []
        faults += [(hasty, verdict.fault) for verdict in review.mistakes()]
        judged += len(review.verdicts)
    assert set(faults) <= {(True, "card")}
    assert judged > 2 * (WHOLE_GAMES or 50)


def test_in_strict_mode_the_hint_and_the_review_say_that_the_laid_card_was_the_error(tmp_path):
    table = begin(tmp_path, position(DUEL, [[30], [12]], ["2", "9"], ["2"] * 5), ["person", "person"], strict=True)
    send(table, Lay("9"))
    assert hints_for(table).note == "Another card was better, but the 9 is laid. These are its best moves."
    [verdict] = reviewed(play_out(table, by_hint)).costliest()
    assert verdict.fault == "card"
    assert verdict.reason.endswith("that card was the error: it misses a move that wins the game")


def test_a_seven_that_a_hint_has_ended_is_blamed_for_how_it_began(tmp_path):
    rules = {"preset": "jokers", "players": 2, "marbles": 2}
    start = position(rules, [[29, 28], [12, "home2"]], ["7"], ["2"] * 5)
    table = begin(tmp_path, start, ["person", "person"])
    play(table, "on 29 forward 6")
    [verdict] = reviewed(play_out(table, by_hint)).costliest()
    assert (verdict.fault, verdict.reason.split(":")[0]) == ("start", "was ended well, but begun badly")


def test_before_the_draw_the_hint_is_to_draw(tmp_path):
    table = begin(tmp_path, position(DUEL, [], ["2"] * 5, undrawn=True), strict=True)
    hints = hints_for(table)
    assert (hints.draw, hints.turns, hints.note[:11]) == (True, [], "Draw first.")
    send(table, Draw())
    assert hints_for(table).turns


def test_the_review_points_to_a_win_thrown_away(tmp_path):
    table = begin(tmp_path, position(DUEL, [[30], [12]], ["2", "9"], ["2"] * 5), ["person", "person"])
    play(table, "forward 9")
    play(table, "to home1")
    [verdict] = reviewed(table).costliest()
    assert (verdict.turn, verdict.best) == (1, "2: move the marble on 30 forward 2 to home1")
    assert verdict.reason == "misses a move that wins the game"
    assert verdict.cost == pytest.approx(1 - verdict.chance, abs=0.15)


def test_a_gap_within_its_own_noise_is_no_mistake(tmp_path, monkeypatch):
    table = begin(tmp_path, position(DUEL, [[30], [12]], ["2", "9"], ["2"] * 5), ["person", "person"])
    play(table, "forward 9")
    play(table, "to home1")
    monkeypatch.setattr(table.coach, "compare", lambda *_: Gap(mean=0.33, error=0.15))
    assert [(verdict.cost, verdict.reason) for verdict in reviewed(table).verdicts] == [(0, None)]


def test_two_turns_are_compared_in_the_same_worlds(tmp_path):
    table = begin(tmp_path, position(DUEL, [[30], [12]], ["2", "9"]))
    games, coach = table.moment.games, table.coach
    win, miss = turn(games, "home1"), turn(games, "forward 9")
    assert coach.compare(games, miss, miss).mean == pytest.approx(0)
    assert coach.compare(games, win, miss).clear
    assert not coach.compare(games, miss, win).clear


def test_hints_and_the_review_read_hands_from_the_turns_before(tmp_path, monkeypatch):
    table = begin(tmp_path, position(DUEL, [[26], [12]], ["2", "3", "9"], ["2"] * 5), ["person", "person"])
    told, beliefs_of = [], advice.beliefs_of
    monkeypatch.setattr(
        advice, "beliefs_of", lambda *given: told.append(len(given[0][0].history)) or beliefs_of(*given)
    )
    play(table, "forward 3")
    hints_for(table)
    play(table, "home1")
    reviewed(table, 1)
    assert told == [1, 1]


def test_the_review_mentions_a_forgotten_draw(tmp_path):
    table = begin(tmp_path, position(DUEL, [[30]], ["2"] * 5, undrawn=True), strict=True)
    send(table, Lay("2"))
    play(table, "home1")
    assert reviewed(table).forgotten_draws() == [1]


@pytest.mark.parametrize(
    ("marbles", "hand", "played", "best", "reason"),
    [
        ([[1, 20], [17], [], [27]], ["3"], "on 20", "on 1 ", "leaves the marble on 23 within reach of two opponents"),
        ([[1, 40], [4]], ["3"], "on 40", "on 1 ", "misses the chance to send Blue's marble on 4 to base"),
        ([[1, 20], [], [4]], ["3"], "on 1 ", "on 20", "sends Yellow's marble on 4 to base, from its own side"),
        ([[1, 53]], ["3"], "on 1 ", "home", "misses the chance to bring a marble home"),
        ([[1]], ["A"], "forward 1", "out to", "leaves a marble in base that could have come out"),
        ([[50]], ["4", "8"], "forward 8", "back 4", "keeps no card"),
        ([[1]], ["5", "6"], "forward 6", "forward 5", "uses up the 6, when the 5 is the better card to part with"),
        ([[0]], ["2", "4"], "forward 2", "back 4", "less in the race home"),
    ],
)
def test_a_mistake_is_explained_in_the_games_words(marbles, hand, played, best, reason):
    games = read_position(position("tock", marbles, hand, 1, 1, 1))
    assert reason in why_worse(games, turn(games, played), turn(games, best), NAMES)


def test_guards_and_gifts_have_their_reasons():
    games = read_position(position("keezen", [[0, 5]], ["3"], 1, 1, 1))
    assert "gives up the guard on 0" in why_worse(games, turn(games, "on 0"), turn(games, "on 5"), NAMES)
    games = read_position(position("dog", [[5]], ["2", "K"], 2, 2, 2, giving=True))
    reason = why_worse(games, turn(games, "give 2"), turn(games, "give K"), NAMES)
    assert reason == "gives Yellow a card that has no move on this board"


@pytest.mark.parametrize(
    ("level", "wins", "cost", "taken_back", "suggested"),
    [
        ("level:2", True, 0.3, False, "level:3"),
        ("level:2", True, 0, True, "level:2"),
        ("level:2", False, 0, False, "level:3"),
        ("level:2", False, 0.1, False, "level:2"),
        ("level:2", False, 0.3, False, "level:1"),
        ("level:1", False, 0.3, False, "level:1"),
        ("master", True, 0, False, "level:8"),
        ("greedy", True, 0, False, None),
    ],
)
def test_the_review_suggests_a_level_by_result_and_mistakes(tmp_path, level, wins, cost, taken_back, suggested):
    table = begin(tmp_path, position(DUEL, [[30 if wins else 20], [12]], ["2"] * 5, ["2"] * 3), ["person", level])
    table.moment.record.taken_back = [1] * taken_back
    play(table, "home1" if wins else "to 22")
    let_agents_play(table)
    review = reviewed(table)
    review.verdicts = [Verdict(1, 0.5, cost, "", "", None, False)]
    suggestion = next_level(review)
    assert (suggestion and suggestion.agent) == suggested
