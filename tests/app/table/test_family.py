"""Guards, cards with several powers, and the exchange, whose card is between giver and receiver."""

import itertools
import json

import pytest
from tables import (
    begin,
    hints_for,
    play_out,
    position,
    reviewed,
    send,
)

from marbles_app.table.commands import Lay, Play, TakeBack
from marbles_app.table.playback import Playback
from marbles_app.table.powers import offer_words
from marbles_app.table.roster import AgentRoster
from marbles_app.table.table import Table
from marbles_app.web import views
from marbles_app.web.state import seat_view
from marbles_envs import InputError

SHORT_DOG = {"preset": "dog", "marbles": 1, "section": 10}
PEOPLE = ["person"] * 4


def exchange(rules="dog", marbles=()):
    return position(rules, marbles, ["2", "K"], ["3", "Q"], ["5", "9"], ["6", "8"], giving=True, round=4)


def choose(table, words, seat=None):
    view = table.view(table.moment.mover if seat is None else seat)
    send(table, Play(next(p.action for p in view.offered if words in offer_words(p, view.moment.names))), view.seat)


def reopened(table):
    return Table.resume(table.saves, table.roster, table.name)


@pytest.mark.parametrize("strict", [False, True])
def test_a_gift_shows_to_its_giver_and_after_the_last_pick_to_its_receiver(tmp_path, strict):
    table = begin(tmp_path, exchange(), PEOPLE, strict=strict)
    assert (send(table, Lay("2")), table.moment.laid, seat_view(table.moment, 0)["giveTo"]) == (None, None, 2)
    choose(table, "give the K to Yellow")
    choose(table, "give the 3 to Green")
    assert [table.view(seat).exchange for seat in (0, 2)] == ["You gave Yellow the K.", None]
    choose(table, "give the 9 to Red")
    choose(table, "give the 8 to Blue")
    assert table.view(0).exchange == "You gave Yellow the K. Yellow gave you the 9."
    log = table.moment.log
    assert (log[0].text, log[-1].notes) == ("picks a card for Yellow, face down", ["The picked cards change hands."])


@pytest.mark.parametrize("order", [*itertools.permutations(range(4))][::3], ids=str)
def test_gifts_are_picked_in_any_order_and_none_makes_another_stale(tmp_path, order):
    table, gifts = begin(tmp_path, exchange(), PEOPLE), "K398"
    views = [table.view(seat) for seat in range(4)]
    for done, seat in enumerate(order):
        assert reopened(table).moment.waiting_for == sorted(order[done:])
        gift = Play(next(part.action for part in views[seat].offered if part.card == gifts[seat]))
        table.apply(seat, gift, views[seat].stamp)
        if done < 3:
            mine = seat_view(table.moment, seat)["seats"][seat]
            assert (mine["picked"], mine["holds"], gifts[seat] in mine["hand"]) == (True, 1, False)
            with pytest.raises(InputError, match="you have picked"):
                send(table, gift, seat)
    assert [turn.card for turn in reopened(table).moment.record.turns] == list(gifts)
    assert table.moment.waiting_for == [0]


def test_an_early_pick_does_not_outlive_a_take_back(tmp_path):
    table = begin(tmp_path, exchange(), ["greedy", "greedy", "person"])
    choose(table, "the 9", 2)
    send(table, TakeBack(), 2)
    choose(table, "the 5", 2)
    table.advance()
    table.advance()
    assert table.moment.record.turns[2].card == "5"
    send(table, TakeBack(), 2)
    assert (reopened(table).moment.sitting.picks, table.view(2).hands[2]) == ({}, ["5", "9"])


def test_the_hint_for_a_gift_is_the_same_before_the_others_have_picked_and_whatever_they_pick(tmp_path):
    def hints(*picks):
        table = begin(tmp_path, exchange(marbles=[[3], [20], [40]]), PEOPLE, roster=AgentRoster())
        for pick in picks:
            choose(table, pick)
        return [hint.as_json() for hint in hints_for(table, 2).turns]

    assert hints() == hints("the K") == hints("the K", "the Q") == hints("the 2", "the 3")


@pytest.mark.parametrize("players", [["person"], ["person", "person"]])
def test_a_replay_shows_no_gift_and_a_review_names_those_of_its_player(tmp_path, players):
    table = play_out(begin(tmp_path, exchange(SHORT_DOG | {"max_turns": 8}), players))
    playback = Playback(table.moment.record, table.moment.sitting)
    for turn in range(4):
        hands = [seat["hand"] is not None for seat in views.frame_view(playback, turn)["seats"]]
        assert hands == [len(players) == 1, False, False, False]
        assert views.frame_view(playback, turn + 1)["played"][0]["card"] is None
    assert reviewed(table, 0).verdicts[0].played == "give the 2 to Yellow"
    assert "give the 2" not in json.dumps(views.frame_view(playback, 8))


@pytest.mark.parametrize("strict", [False, True])
def test_a_wild_card_offers_each_power_and_stays_the_card_of_its_seven(tmp_path, strict):
    table = begin(tmp_path, position("dog", [[3, 20], [30]], ["Joker", "7"]), strict=strict)
    send(table, Lay("Joker"))
    moves = [move for move in seat_view(table.moment, 0)["moves"] if move["card"] == "Joker"]
    assert {"come out", "forward 11", "back 4", "share 7", "swap"} < {move["power"] for move in moves}
    assert len({move["label"] for move in moves}) == len(moves)
    send(
        table, Play(next(m["action"] for m in moves if m["label"] == "as a seven, move the marble on 3 forward 2 to 5"))
    )
    table = reopened(table)
    assert {move["card"] for move in seat_view(table.moment, 0)["moves"]} == {"Joker"}
    assert hints_for(table).turns
    choose(table, "on 20 forward 5")
    assert table.moment.log[0].cards == ["Joker"]


def test_a_guard_is_shown_for_as_long_as_it_holds(tmp_path):
    table = begin(tmp_path, position("dog", [[], [16], [32]], ["K", "2"], [], [], [], fresh=[1]))
    assert seat_view(table.moment, 0)["guarded"] == [16]
    choose(table, "out to 0")
    assert seat_view(table.moment, 0)["guarded"] == [0, 16]
    choose(table, "forward 2")
    assert seat_view(table.moment, 0)["guarded"] == [16]
