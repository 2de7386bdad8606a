"""The game at the table, apart from any screen."""

import itertools
import json
import random
import shutil
import stat
import threading
from pathlib import Path

import pytest
from tables import (
    ROSTER,
    action,
    begin,
    hints_for,
    let_agents_play,
    offered,
    play,
    position,
    reviewed,
    send,
)

from marbles_app.table.commands import Draw, Lay, Play, StaleError, TakeBack
from marbles_app.table.narration import hand_of
from marbles_app.table.playback import Playback
from marbles_app.table.reasons import why_not
from marbles_app.table.routes import route
from marbles_app.table.saves import Saves
from marbles_app.table.seated_agents import SeatedAgents
from marbles_app.table.seating import Seat
from marbles_app.table.table import Table
from marbles_app.web import views
from marbles_app.web.state import seat_view
from marbles_envs import InputError, load_rules
from marbles_envs.position.turns import legal_parts
from marbles_envs.record import Record
from marbles_envs.render.geometry import geometry_for

STORED = Path(__file__).parents[2] / "release/stored"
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


def reopened(table):
    return Table.resume(table.saves, ROSTER, table.name)


def hints_of(table):
    return [hint.as_json() for hint in hints_for(table).turns]


def shown(table, seat=0):
    return seat_view(table.moment, seat) | {"log": table.moment.log}


def random_game(rules, turns):
    record, pick = Record(rules, 5, ["person"] * load_rules(rules).players), random.Random(0)
    while not record.over and len(record.turns) < turns:
        yield record.games
        record.step(pick.choice(legal_parts(record.games)).action)


@pytest.mark.parametrize("rules", ["tock", "jokers", "dog"])
def test_a_game_reopened_at_any_moment_is_the_same_game(tmp_path, rules):
    table, pick = begin(tmp_path, rules, ["person", "person"], strict=True), random.Random(1)
    for _ in range(70):
        moment = table.moment
        view = table.view(pick.choice(moment.waiting_for))
        if not view.acts:
            table.advance()
        elif view.undrawn and not view.laid and pick.random() < 0.8:
            send(table, Draw())
        elif moment.record.parts and pick.random() < 0.3:
            send(table, TakeBack())
        elif view.offered:
            send(table, Play(pick.choice(view.offered).action), view.seat)
        else:
            send(table, Lay(pick.choice(view.hands[view.seat])))
        again = reopened(table)
        assert again.moment.games.state.tobytes() == table.moment.games.state.tobytes()
        assert [shown(again, seat) for seat in (0, 1)] == [shown(table, seat) for seat in (0, 1)]
    assert len(table.moment.log) > 20


def test_a_part_of_a_seven_is_taken_back_and_leaves_no_mark(tmp_path):
    table = begin(tmp_path, SEVEN)
    before = shown(table)
    play(table, "on 1 forward 3 to 4, sending")
    send(table, TakeBack())
    assert shown(table) == before
    assert table.moment.record.taken_back == []


def test_one_who_plays_alone_takes_a_turn_back_and_the_record_says_so(tmp_path):
    table = begin(tmp_path, SEVEN)
    before = table.moment.games.state.tobytes()
    with pytest.raises(InputError, match="not played a turn yet"):
        send(table, TakeBack())
    play(table, "on 10 forward 7")
    let_agents_play(table)
    send(table, TakeBack())
    for moment in (table.moment, reopened(table).moment):
        assert (moment.games.state.tobytes(), moment.log, moment.record.taken_back) == (before, [], [1])
        assert moment.opening[-1] == "Red took this turn back, to play it again."


@pytest.mark.parametrize(
    ("players", "strict", "why"), [(["person"] * 2, False, "at this table"), (["person"], True, "strict mode")]
)
def test_a_whole_turn_stands_in_company_and_in_strict_mode(tmp_path, players, strict, why):
    table = begin(tmp_path, SEVEN, players, strict=strict)
    send(table, Lay("2"))
    play(table, "on 10 forward 2")
    let_agents_play(table)
    with pytest.raises(InputError, match=why):
        send(table, TakeBack(), 0)


def test_where_it_is_allowed_a_turn_is_taken_back_until_another_person_has_played(tmp_path):
    table = begin(
        tmp_path, position("tock", [[1], [], [30]], ["2", "3"], 2, ["7", "2"], 2), ["person", "greedy", "person"]
    )
    table.allow(hints=True, take_back=True)
    play(table, "forward 2")
    let_agents_play(table)
    send(table, TakeBack(), 0)
    assert table.moment.log == []
    play(table, "forward 3")
    let_agents_play(table)
    play(table, "forward 1")
    with pytest.raises(InputError, match="another person has played"):
        send(reopened(table), TakeBack(), 0)


def test_a_command_counts_once_and_only_for_the_moment_that_it_was_meant_for(tmp_path):
    table = begin(tmp_path, position("tock", [[1], [20]], ["7", "2"], ["2", "3"]), ["person", "person"])
    step, first, early = Play(action(table, "forward 1 ")), table.view(0).stamp, table.view(1).stamp
    with pytest.raises(InputError, match="it is Red's turn"):
        table.apply(1, step, early)
    table.apply(0, step, first)
    send(table, TakeBack())
    with pytest.raises(StaleError):
        table.apply(0, step, first)
    play(table, "forward 7")
    with pytest.raises(StaleError):
        table.apply(1, Play(action(table, "forward 2")), early)
    assert len(table.moment.log) == 1


@pytest.mark.parametrize("change", ["take back", "a person sits down"])
def test_nobody_waits_for_a_thinking_agent_and_its_turn_is_dropped_if_the_game_changes(tmp_path, monkeypatch, change):
    table = begin(tmp_path, SEVEN)
    play(table, "on 10 forward 7")
    thought, changed, play_turn = threading.Event(), threading.Event(), SeatedAgents.play_turn
    monkeypatch.setattr(SeatedAgents, "play_turn", lambda *given: (play_turn(*given), thought.set(), changed.wait(60)))
    thread = threading.Thread(target=table.advance)
    thread.start()
    assert thought.wait(60)
    if change == "take back":
        send(table, TakeBack(), 0)
    else:
        table.reseat([Seat("person", seat.name) for seat in table.moment.sitting.seats])
    changed.set()
    thread.join()
    assert len(table.moment.log) == len(reopened(table).moment.log) == (change != "take back")


def test_an_agent_sits_in_for_one_who_draws_by_hand_and_the_record_names_both(tmp_path):
    table = begin(
        tmp_path, position({"preset": "jokers", "players": 2}, [[1, 20]], ["2"] * 5, ["2"], undrawn=True), strict=True
    )
    seats = table.moment.sitting.seats

    def own_turn():
        send(table, Draw())
        send(table, Lay("2"))
        send(table, Play(offered(table)[0].action))

    own_turn()
    table.reseat([Seat("greedy", "Red"), seats[1]])
    table.advance()
    table.advance()
    table.reseat([Seat("person", "Ann"), seats[1]])
    table.advance()
    own_turn()
    record = reopened(table).moment.record
    assert [turn.drew for turn in record.turns[::2]] == [True] * 3
    assert record.agents == ["Ann, then greedy, then Ann", "greedy"]


def test_in_strict_mode_a_laid_card_must_be_played_even_after_a_take_back(tmp_path):
    table = begin(tmp_path, position("tock", [[1, 10]], ["7", "2", "J"]), strict=True)
    two = next(part.action for part in table.view(0).allowed if part.card == "2")
    with pytest.raises(InputError, match="lay a card first"):
        send(table, Play(two))
    assert "cannot be played" in send(table, Lay("J"))
    assert (table.moment.laid, offered(table)) == (None, [])
    send(table, Lay("7"))
    play(table, "on 1 forward 2")
    send(table, TakeBack())
    with pytest.raises(InputError, match="the 7 is laid"):
        send(reopened(table), Lay("2"))
    with pytest.raises(InputError, match="not legal"):
        send(table, Play(two))
    assert {hint.turn.card for hint in hints_for(table).turns} == {"7"}


def test_in_strict_mode_a_forgotten_draw_is_lost_for_good(tmp_path):
    start = position("jokers", [[1]], ["2", "2", "3", "3", "4"], undrawn=True)
    table = begin(tmp_path, start, strict=True)
    send(table, Lay("2"))
    with pytest.raises(InputError, match="too late"):
        send(table, Draw())
    send(table, Play(offered(table)[0].action))
    assert table.moment.log[0].text == "forgets to draw, and plays 2: move the marble on 1 forward 2 to 3"
    while table.moment.mover != 0:
        table.advance()
    send(table, Draw())
    assert len(hand_of(table.moment.games, 0)) == 5
    for _ in range(2):
        with pytest.raises(InputError, match="already have"):
            send(table, Draw())
        send(table, Lay("3"))


def test_a_turn_that_cannot_be_saved_did_not_happen(tmp_path):
    table = begin(tmp_path / "games", SEVEN)
    before, move = shown(table), action(table, "on 10 forward 7")
    (tmp_path / "games").rename(tmp_path / "elsewhere")
    with pytest.raises(FileNotFoundError):
        send(table, Play(move))
    assert shown(table) == before


@pytest.mark.parametrize("rules", ["tock", "jokers", {"preset": "jokers", "open_hands": True}])
def test_what_a_person_is_shown_and_hinted_does_not_depend_on_hidden_cards(tmp_path, rules):
    partner = ["9", "10"] if isinstance(rules, dict) else 2
    start = position(rules, [[1], [8]], ["2", "K"], 2, partner, 2, played=["3"] * 4 + ["5"] * 4 + ["6"] * 4)
    first, second = (begin(tmp_path, start, seed=seed) for seed in (1, 2))
    assert hand_of(first.moment.games, 1) != hand_of(second.moment.games, 1)
    assert shown(first) == shown(second)
    assert [seat["hand"] for seat in shown(first)["seats"]] == [
        ["2", "K"],
        None,
        None if partner == 2 else partner,
        None,
    ]
    assert hints_of(first) == hints_of(second)


def test_an_unfinished_game_has_no_review_and_its_replay_no_hands(tmp_path):
    table = begin(tmp_path, SEVEN)
    playback = Playback(table.moment.record)
    assert [seat["hand"] for seat in views.frame_view(playback, 0)["seats"]] == [None] * 4
    with pytest.raises(InputError, match="until the game is over"):
        reviewed(table)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_earlier_sitting_opens_and_a_later_one_is_refused(tmp_path, version):
    table = begin(tmp_path, "tock")
    file = table.saves.path(table.name, ".table")
    file.write_text(
        json.dumps({"format_version": version, "seats": [vars(seat) for seat in table.moment.sitting.seats]})
    )
    assert reopened(table).players == ["", "greedy", "greedy", "greedy"]
    assert reopened(table).moment.sitting.take_back
    file.write_text(json.dumps({"format_version": 4, "new": 1}))
    with pytest.raises(InputError, match="Upgrade"):
        reopened(table)


def test_only_their_owner_can_read_the_saves_and_those_of_earlier_releases_become_so(tmp_path):
    table = begin(tmp_path / "games", SEVEN)
    play(table, "on 10 forward 7")
    for file in STORED.glob("*/table/*"):
        Path(shutil.copy(file, tmp_path / "games")).chmod(0o644)
    with table.saves.held():
        files = [tmp_path / "games", *(tmp_path / "games").glob("[!.]*")]
        assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o700] + [0o600] * 6


@pytest.mark.parametrize("release", ["3f6c107", "87a3ccb"])
def test_a_saved_table_of_a_release_is_played_on(tmp_path, release):
    saves = Saves(shutil.copytree(STORED / release / "table", tmp_path / "table"))
    table = Table.resume(saves, ROSTER, *saves.names())
    past = table.moment.log
    while len(table.moment.log) < len(past) + 12:
        view = table.view(table.moment.mover)
        if not table.advance():
            send(table, Play(view.offered[0].action) if view.offered else Lay(view.allowed[0].card))
    assert reopened(table).moment.log[: len(past)] == past
    assert reopened(table).moment.log == table.moment.log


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
    assert why in send(begin(tmp_path, position(rules, marbles, [card])), Lay(card))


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
