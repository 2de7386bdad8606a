"""Guards, cards with several powers, and the exchange, whose card is between giver and receiver."""

import json

import pytest
from tables import begin, play_out, position, reviewed

from marbles_app.table.playback import Playback
from marbles_app.table.powers import offer_words
from marbles_app.table.session import Session
from marbles_app.web import views
from marbles_app.web.open_game import OpenGame

SHORT_DOG = {"preset": "dog", "marbles": 1, "section": 10}
PEOPLE = ["person"] * 4


def exchange(rules="dog", marbles=()):
    return position(rules, marbles, ["2", "K"], ["3", "Q"], ["5", "9"], ["6", "8"], giving=True, round=4)


def choose(session, words):
    return session.play(next(p.action for p in session.offered() if words in offer_words(p, session.names)))


@pytest.mark.parametrize("strict", [False, True])
def test_a_gift_shows_to_its_giver_and_after_the_last_pick_to_its_receiver(tmp_path, strict):
    session = begin(tmp_path, exchange(), PEOPLE, strict=strict)
    assert (session.lay("2"), session.laid, views.game_view(session, 0)["giveTo"]) == (None, None, 2)
    choose(session, "give the K to Yellow")
    choose(session, "give the 3 to Green")
    assert [session.exchange_seen_by(seat) for seat in (0, 2)] == ["You gave Yellow the K.", None]
    choose(session, "give the 9 to Red")
    choose(session, "give the 8 to Blue")
    assert views.game_view(session, 0)["exchange"] == "You gave Yellow the K. Yellow gave you the 9."
    assert (session.log[0].text, session.log[-1].notes) == (
        "picks a card for Yellow, face down",
        ["The picked cards change hands."],
    )


@pytest.mark.parametrize("agent", ["person", "greedy"])
def test_no_answer_to_anybody_else_depends_on_a_gift(tmp_path, agent):
    """Blue's gift differs between the two games. Red, Yellow and the covered screen must not be able to tell."""

    def answers(blues_hand):
        start = exchange()
        start["hands"][1] = blues_hand
        game = OpenGame(begin(tmp_path, start, ["person", agent, "person", "greedy"]))
        session = game.session
        seen = []
        while session.giving:
            body = {"stamp": game.stamp}
            if session.agent_to_move:
                seen.append(game.act("advance", body))
            else:
                seen.extend([] if session.mover == 1 else [game.act("look", body), game.act("hint", body)])
                seen.append(game.act("play", body | {"action": session.offered()[0].action}))
            seen.append(game.opening())
        return [answer | {"stamp": None, "file": None} for answer in seen]

    assert answers(["Q", "Q"]) == answers(["J", "J"])


@pytest.mark.parametrize(("players", "named"), [(["person"], True), (["person", "person"], False)])
def test_a_replay_and_a_review_name_no_gift_but_that_of_the_only_person(tmp_path, players, named):
    session = begin(tmp_path, exchange(SHORT_DOG | {"max_turns": 8}), players)
    playback = Playback(play_out(session).record, session.names, session.people)
    for turn in range(4):
        hands = [seat["hand"] is not None for seat in views.frame_view(playback, turn)["seats"]]
        assert hands == [named, False, False, False]
        assert views.frame_view(playback, turn + 1)["played"][0]["card"] is None
    assert reviewed(session, 0).verdicts[0].played == ("give 2" if named else "give a card")
    assert reviewed(session, 1).verdicts[0].played == "give a card"
    assert "give 2" not in json.dumps(views.frame_view(playback, 8))


@pytest.mark.parametrize("strict", [False, True])
def test_a_wild_card_offers_each_power_and_stays_the_card_of_its_seven(tmp_path, strict):
    session = begin(tmp_path, position("dog", [[3, 20], [30]], ["Joker", "7"]), strict=strict)
    session.lay("Joker")
    moves = [move for move in views.game_view(session)["moves"] if move["card"] == "Joker"]
    assert {"come out", "forward 11", "back 4", "share 7", "swap"} < {move["power"] for move in moves}
    assert len({move["label"] for move in moves}) == len(moves)
    session.play(next(m["action"] for m in moves if m["label"] == "as a seven, move the marble on 3 forward 2 to 5"))
    session = Session.resume(session.saves, session.roster, session.name)
    assert {move["card"] for move in views.game_view(session)["moves"]} == {"Joker"}
    assert session.prepare_hints()()
    choose(session, "on 20 forward 5")
    assert session.log[0].cards == ["Joker"]


def test_a_guard_is_shown_for_as_long_as_it_holds(tmp_path):
    session = begin(tmp_path, position("dog", [[], [16], [32]], ["K", "2"], [], [], [], fresh=[1]))
    assert views.game_view(session)["guarded"] == [16]
    choose(session, "out to 0")
    assert views.game_view(session)["guarded"] == [0, 16]
    choose(session, "forward 2")
    assert views.game_view(session)["guarded"] == [16]
