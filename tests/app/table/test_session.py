"""The game at the table, apart from any screen."""

import itertools
import json
import random

import pytest
from tables import ROSTER, action, begin, let_agents_play, position, reviewed

from marbles_app.table.narration import hand_of
from marbles_app.table.playback import Playback
from marbles_app.table.reasons import why_not
from marbles_app.table.routes import route
from marbles_app.table.session import Session
from marbles_app.web import views
from marbles_envs import InputError, load_rules
from marbles_envs.position.turns import legal_parts
from marbles_envs.record import Record
from marbles_envs.render.geometry import geometry_for

SEVEN = position("tock", [[1, 10], [3]], ["7", "2"])
VARIED = [
    "tock",
    {"preset": "tock", "section": 10, "knock_own": True, "jack_moves": True, "back_past_entrance": False},
    {"preset": "jokers", "players": 6, "section": 10, "joker_optional": True, "open_hands": True},
    {"preset": "jokers", "players": 2, "section": 10},
    {"preset": "keezen", "section": 10, "help_partner": "seven"},
    {"preset": "dog", "section": 10, "centre": True, "corner": 0, "players": 6},
    {"preset": "french-tock", "section": 10, "cards": {"2": [], "Q": ["leap", -9]}},
]


def reopened(session):
    return Session.resume(session.saves, ROSTER, session.name)


def hints_of(session):
    return [hint.as_json() for hint in session.prepare_hints()()]


def random_game(rules, turns):
    record, pick = Record(rules, 5, ["person"] * load_rules(rules).players), random.Random(0)
    while not record.over and len(record.turns) < turns:
        yield record.games
        record.step(pick.choice(legal_parts(record.games)).action)


@pytest.mark.parametrize("rules", ["tock", "jokers", "dog"])
def test_a_game_reopened_at_any_moment_is_the_same_game(tmp_path, rules):
    session, pick = begin(tmp_path, rules, ["person", "person"], strict=True), random.Random(1)
    for _ in range(70):
        if session.agent_to_move:
            session.advance()
        elif session.games.state["undrawn"][0] and not session.laid and pick.random() < 0.8:
            session.draw()
        elif session.record.parts and pick.random() < 0.3:
            session.take_back()
        elif session.offered():
            session.play(pick.choice(session.offered()).action)
        else:
            session.lay(pick.choice(hand_of(session.games, session.mover)))
        again = reopened(session)
        assert again.games.state.tobytes() == session.games.state.tobytes()
        assert views.game_view(again, again.mover) == views.game_view(session, session.mover)
    assert len(session.log) > 20


def test_a_part_of_a_seven_is_taken_back_and_leaves_no_mark(tmp_path):
    session = begin(tmp_path, SEVEN)
    before = views.game_view(session)
    session.play(action(session, "on 1 forward 3 to 4, sending"))
    session.take_back()
    assert views.game_view(session) == before
    assert session.record.taken_back == []


def test_one_who_plays_alone_takes_a_turn_back_and_the_record_says_so(tmp_path):
    session = begin(tmp_path, SEVEN)
    before = session.games.state.tobytes()
    with pytest.raises(InputError, match="not played a turn yet"):
        session.take_back()
    session.play(action(session, "on 10 forward 7"))
    let_agents_play(session)
    session.take_back()
    for table in (session, reopened(session)):
        assert (table.games.state.tobytes(), table.log, table.record.taken_back) == (before, [], [1])
        assert table.narrator.opening[-1] == "Red took this turn back, to play it again."


@pytest.mark.parametrize(
    ("players", "strict", "why"), [(["person"] * 2, False, "several people"), (["person"], True, "strict mode")]
)
def test_a_whole_turn_stands_in_company_and_in_strict_mode(tmp_path, players, strict, why):
    session = begin(tmp_path, SEVEN, players, strict=strict)
    session.lay("2")
    session.play(action(session, "on 10 forward 2"))
    let_agents_play(session)
    assert not views.game_view(session, session.mover)["canTakeBack"]
    with pytest.raises(InputError, match=why):
        session.take_back()


def test_in_strict_mode_a_laid_card_must_be_played_even_after_a_take_back(tmp_path):
    session = begin(tmp_path, position("tock", [[1, 10]], ["7", "2", "J"]), strict=True)
    two = next(part.action for part in session.allowed() if part.card == "2")
    with pytest.raises(InputError, match="lay a card first"):
        session.play(two)
    assert "cannot be played" in session.lay("J")
    assert (session.laid, session.offered()) == (None, [])
    session.lay("7")
    session.play(action(session, "on 1 forward 2"))
    session.take_back()
    with pytest.raises(InputError, match="the 7 is laid"):
        reopened(session).lay("2")
    with pytest.raises(InputError, match="not legal"):
        session.play(two)
    assert {hint.turn.card for hint in session.prepare_hints()()} == {"7"}


def test_in_strict_mode_a_forgotten_draw_is_lost_for_good(tmp_path):
    start = position("jokers", [[1]], ["2", "2", "3", "3", "4"], undrawn=True)
    session = begin(tmp_path, start, strict=True)
    session.lay("2")
    with pytest.raises(InputError, match="too late"):
        session.draw()
    session.play(session.offered()[0].action)
    assert session.log[0].text == "forgets to draw, and plays 2: move the marble on 1 forward 2 to 3"
    while session.mover != 0:
        session.advance()
    session.draw()
    assert len(hand_of(session.games, 0)) == 5
    with pytest.raises(InputError, match="already have"):
        session.draw()


def test_a_turn_that_cannot_be_saved_did_not_happen(tmp_path):
    session = begin(tmp_path / "games", SEVEN)
    before, move = views.game_view(session), action(session, "on 10 forward 7")
    (tmp_path / "games").rename(tmp_path / "elsewhere")
    with pytest.raises(FileNotFoundError):
        session.play(move)
    assert views.game_view(session) == before


@pytest.mark.parametrize("players", [["person"], ["person", "person"]])
@pytest.mark.parametrize("rules", ["tock", "jokers", {"preset": "jokers", "open_hands": True}])
def test_what_a_person_is_shown_and_hinted_does_not_depend_on_hidden_cards(tmp_path, rules, players):
    partner = ["9", "10"] if isinstance(rules, dict) else 2
    start = position(rules, [[1], [8]], ["2", "K"], 2, partner, 2, played=["3"] * 4 + ["5"] * 4 + ["6"] * 4)
    first, second = (begin(tmp_path, start, players, seed=seed) for seed in (1, 2))
    assert hand_of(first.games, 1) != hand_of(second.games, 1)
    for looking in (None, 0, 1):
        assert views.game_view(first, looking) == views.game_view(second, looking)
    hands = [seat["hand"] for seat in views.game_view(first, 0)["seats"]]
    assert hands == [["2", "K"], None, None if partner == 2 else partner, None]
    if len(players) > 1:
        covered = views.game_view(first)
        assert (covered["moves"], [seat["hand"] for seat in covered["seats"]]) == ([], [None] * 4)
    else:
        assert hints_of(first) == hints_of(second)


def test_an_unfinished_game_has_no_review_and_its_replay_no_hands(tmp_path):
    session = begin(tmp_path, SEVEN)
    playback = Playback(session.record)
    assert [seat["hand"] for seat in views.frame_view(playback, 0)["seats"]] == [None] * 4
    with pytest.raises(InputError, match="until the game is over"):
        reviewed(session)


@pytest.mark.parametrize("version", [1, 2])
def test_every_earlier_sitting_opens_and_a_later_one_is_refused(tmp_path, version):
    session = begin(tmp_path, "tock")
    file = session.saves.path(session.name, ".table")
    file.write_text(json.dumps({"format_version": version, "seats": [vars(seat) for seat in session.seats]}))
    assert reopened(session).players == ["", "greedy", "greedy", "greedy"]
    file.write_text(json.dumps({"format_version": 3, "new": 1}))
    with pytest.raises(InputError, match="Upgrade"):
        reopened(session)


STRICTER = {"preset": "tock", "back_past_entrance": False}
ALL_HOME = ["home2", "home3", "home4"]


@pytest.mark.parametrize(
    ("rules", "marbles", "card", "why"),
    [
        ("tock", [], "5", "you have no marble out, and only A, K or Joker brings a marble out of base"),
        ("jokers", [], "5", "only A, J, Q or K brings"),
        ("tock", [[1], [3], [4]], "5", "your marble on 1 may not pass Blue's marble on 3"),
        ("tock", [[1, 4], [5]], "3", "your marble on 1 may not land on your marble on 4"),
        ("tock", [[0], [5]], "K", "your marble in base may not land on your marble on 0"),
        ("tock", [[53]], "9", "your marble on 53 would overshoot the end of its home"),
        ("tock", [["home1"]], "4", "your marble in home1 never moves backward"),
        (STRICTER, [[0]], "4", "your marble on 0 may not back onto its entrance"),
        ("tock", [[1]], "J", "no marble of another colour"),
        ("tock", [["home1"], [3]], "J", "you have no marble on the track"),
        ("tock", [[54]], "7", "all seven steps must be made"),
        ("tock", [["home1", *ALL_HOME], [32], [30]], "5", "Yellow's marble on 30 may not pass Blue's marble on 32"),
        ("tock", [["centre"], [6, 20, 34, 48]], "3", "your marble in the centre is blocked on every way"),
        ("keezen", [[13], [16]], "5", "your marble on 13 may not pass Blue's marble on 16, which is guarded"),
        ("keezen", [[1, 2, 3, 4]], "K", "played: you have no marble in base."),
        ("dog", [[0], [20]], "J", "a guarded marble may not begin a swap"),
        ("dog", [["home4"]], "4", "would overshoot the end of its home and never moves backward"),
        ({"preset": "dog", "cards": {"2": []}}, [[1]], "2", "it has no move under these rules"),
        ({"preset": "keezen", "cards": {"A": 1}}, [], "5", "and only K brings a marble out"),
        ("jokers", [], "Joker", "no marble of another colour"),
        ("jokers", [[1], [], [3, 31]], "2", "may not bump Yellow's marble on 3, which has nowhere to go"),
    ],
)
def test_an_unplayable_card_says_why(tmp_path, rules, marbles, card, why):
    assert why in begin(tmp_path, position(rules, marbles, [card])).lay(card)


@pytest.mark.parametrize("rules", VARIED, ids=str)
def test_every_unplayable_card_has_a_reason(rules):
    reasons = set()
    for games in random_game(rules, 250):
        game = games.state[0]
        if game["turn"] % 3 == 0 and not (game["board"]["steps_left"] or game["giving"]):
            playable = {part.card for part in legal_parts(games) if part.kind == "play"}
            reasons |= {why_not(games, card, "abcdef") for card in {*hand_of(games, games.to_move[0])} - playable}
    assert len(reasons) > 5
    assert min(len(reason.split(": ")[1]) for reason in reasons) > 20


@pytest.mark.parametrize("rules", VARIED, ids=str)
def test_marbles_travel_from_hole_to_neighbouring_hole(rules):
    board, centre = geometry_for(load_rules(rules)), views.CENTRE
    step = abs(board.holes[1] - board.holes[0])
    for games in random_game(rules, 300):
        for part in (part for part in legal_parts(games) if part.move["steps"]):
            way = [int(part.move["origin"]), *route(games, part)]
            assert len(set(way)) == len(way) == part.move["steps"] + 1
            for one, other in itertools.pairwise(way):
                by_corner = centre in (one, other) and {one, other} & {*board.corners}
                assert (
                    by_corner
                    or abs(board.holes[one] - board.holes[other]) < max(step, 2.1 * board.marble_radius) + 0.01
                )
