"""Hints, the review and its reasons, and the level to try next."""

import pytest
from tables import action, begin, let_agents_play, play_out, position, reviewed

from marbles_agents import advice
from marbles_agents.judging.critique import why_worse
from marbles_app.table.coach import Gap, Verdict
from marbles_app.table.progress import next_level
from marbles_app.table.roster import AgentRoster
from marbles_envs.position import read_position
from marbles_envs.position.turns import whole_turns

DUEL = {"preset": "jokers", "players": 2, "marbles": 1}
NAMES = ["Red", "Blue", "Yellow", "Green"]


def turn(games, words):
    return next(turn for turn in whole_turns(games) if words in turn.words())


@pytest.mark.parametrize(("adviser", "parts"), [("master", 7), ("master", 1), ("expert", 7)])
def test_whoever_follows_the_hints_makes_no_mistake(tmp_path, adviser, parts):
    """With `parts` = 1 a new hint is asked for at every part of a seven."""
    start = position({"preset": "tock", "marbles": 2, "section": 10}, [[25, 31], [2], [9, 14]], ["7", "7", "3", "K"])
    session = begin(tmp_path, start, roster=AgentRoster(adviser=adviser))
    review = reviewed(play_out(session, lambda session: session.prepare_hints()()[0].turn.actions[:parts]))
    assert len(review.verdicts) > 3
    assert review.mistakes() == []


def test_the_review_points_to_a_win_thrown_away(tmp_path):
    session = begin(tmp_path, position(DUEL, [[30], [12]], ["2", "9"], ["2"] * 5), ["person", "person"])
    session.play(action(session, "forward 9"))
    session.play(action(session, "to home1"))
    [verdict] = reviewed(session).costliest()
    assert (verdict.turn, verdict.best) == (1, "2: move the marble on 30 forward 2 to home1")
    assert verdict.reason == "misses a move that wins the game"
    assert verdict.cost == pytest.approx(1 - verdict.chance, abs=0.15)


def test_a_gap_within_its_own_noise_is_no_mistake(tmp_path, monkeypatch):
    session = begin(tmp_path, position(DUEL, [[30], [12]], ["2", "9"], ["2"] * 5), ["person", "person"])
    session.play(action(session, "forward 9"))
    session.play(action(session, "to home1"))
    monkeypatch.setattr(session.coach, "compare", lambda *_: Gap(mean=0.33, error=0.15))
    assert [(verdict.cost, verdict.reason) for verdict in reviewed(session).verdicts] == [(0, None)]


def test_two_turns_are_compared_in_the_same_worlds(tmp_path):
    session = begin(tmp_path, position(DUEL, [[30], [12]], ["2", "9"]))
    games, coach = session.games, session.coach
    win, miss = turn(games, "home1"), turn(games, "forward 9")
    assert coach.compare(games, miss, miss).mean == pytest.approx(0)
    assert coach.compare(games, win, miss).clear
    assert not coach.compare(games, miss, win).clear


def test_hints_and_the_review_read_hands_from_the_turns_before(tmp_path, monkeypatch):
    session = begin(tmp_path, position(DUEL, [[26], [12]], ["2", "3", "9"], ["2"] * 5), ["person", "person"])
    told, beliefs_of = [], advice.beliefs_of
    monkeypatch.setattr(
        advice, "beliefs_of", lambda *given: told.append(len(given[0][0].history)) or beliefs_of(*given)
    )
    session.play(action(session, "forward 3"))
    session.prepare_hints()()
    session.play(action(session, "home1"))
    reviewed(session, 1)
    assert told == [1, 1]


def test_the_review_mentions_a_forgotten_draw(tmp_path):
    session = begin(tmp_path, position(DUEL, [[30]], ["2"] * 5, undrawn=True), strict=True)
    session.lay("2")
    session.play(action(session, "home1"))
    assert reviewed(session).forgotten_draws() == [1]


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
    session = begin(tmp_path, position(DUEL, [[30 if wins else 20], [12]], ["2"] * 5, ["2"] * 3), ["person", level])
    session.record.taken_back = [1] * taken_back
    session.play(action(session, "home1" if wins else "to 22"))
    let_agents_play(session)
    review = reviewed(session)
    review.verdicts = [Verdict(1, 0.5, cost, "", "", None, False)]
    suggestion = next_level(review)
    assert (suggestion and suggestion.agent) == suggested
