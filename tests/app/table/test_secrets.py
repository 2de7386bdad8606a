"""Nothing that a device is sent depends on a card that its seat may not know, or on the seed."""

import copy
import json
import random
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from generated import some_household
from tables import begin

from marbles_app.table.commands import Draw, Lay, Play
from marbles_app.table.moment import copy_of
from marbles_app.table.saves import Saves
from marbles_app.web.roll import HOST
from marbles_app.web.room import Room
from marbles_app.web.state import Feed
from marbles_envs import CARDS, load_rules

SEED = 987_654_321_987
FIXED = ["dog", "jokers", {"preset": "dog", "players": 6, "open_hands": True}, {"preset": "tock", "exchange": True}]
RULES = [*map(load_rules, FIXED), *(some_household(random.Random(seed)) for seed in range(6))]


def other_world(moment, viewer, pick):
    """The same moment, with another seed, and another card in the place of each that `viewer` may not know."""
    record, rules = copy_of(moment.record), moment.rules
    record.seed += 1
    game, seats = record.games.state[0], range(rules.players)
    game["seed"], game["card_stream"], game["chance_stream"] = 1, 2, 3
    seen = [] if viewer is None else seats[viewer % rules.teams :: rules.teams] if rules.open_hands else [viewer]
    gifts_seen = [] if viewer is None else [viewer, *[(viewer - rules.teams) % rules.players] * (not game["giving"])]
    game["stock"][:] = (game["stock"] + 1) % len(CARDS)
    picks, laid = {}, moment.sitting.laid
    for seat in seats:
        if seat not in seen:
            game["hands"][seat] = np.roll(game["hands"][seat], pick.randrange(1, len(CARDS)))
        if game["gave"][seat] and seat not in gifts_seen:
            game["gave"][seat] = 1 + game["gave"][seat] % len(CARDS)
        if seat in moment.picks:
            other = CARDS[pick.choice(np.flatnonzero(game["hands"][seat]))]
            picks[moment.gift_turns[seat]] = moment.picks[seat] if seat == viewer else other
    record.games.refresh()
    ahead = copy_of(moment.record)  # what a gift that is picked early is tried out on
    ahead.games = record.games.take(0)
    record.until = lambda _: ahead
    if laid and viewer != moment.mover:
        laid = laid[0], pick.choice(CARDS)
    return replace(moment, record=record, sitting=replace(moment.sitting, picks=picks, laid=laid))


def go_on(room, pick):
    """Somebody does something, or the shared screen uncovers a hand."""
    now = room.present()
    view = now.table.view(pick.choice(now.moment.waiting_for))
    device = now.holders[view.seat]
    if not view.acts:
        now.table.advance()
    elif now.viewer(device) != view.seat:
        room.look(device, view.seat)
    elif view.undrawn and not view.laid:
        room.apply(device, view.seat, Draw(), view.stamp)
    else:
        command = Play(pick.choice(view.offered).action) if view.offered else Lay(pick.choice(view.allowed).card)
        room.apply(device, view.seat, command, view.stamp)


@pytest.mark.parametrize("number", range(len(RULES)))
def test_at_a_hundred_moments_no_device_is_sent_anything_that_depends_on_a_secret(tmp_path, number):
    """The host has two seats where there is room, two guests have one each, one has none, and agents have the rest."""
    rules, pick = RULES[number], random.Random(number)
    with closing(Room(Saves(tmp_path), "http://127.0.0.1")) as room:
        room.pacer.stop()
        ann, bob, screen = (room.identify(room.join(name, None)) for name in ("Ann", "Bob", ""))
        holders = [ann, HOST, bob, None, HOST, None, None, None][: rules.players]
        holders[-1] = HOST if number % 3 == 0 else holders[-1]
        players = ["person" if holder else "random" for holder in holders]
        feeds = [
            Feed(
                room,
                device,
            )
            for device in (HOST, ann, bob, screen)
        ]
        turns = 0
        for _ in range(100):
            if room.table is None or room.table.moment.record.over:
                room.put_on_table(begin(tmp_path, rules, players, strict=number % 2 == 1, seed=SEED), holders)
            table = room.table
            moment = table.moment
            for feed in feeds:
                twin, state = copy.copy(feed), feed.next_state()
                game = state["game"]
                assert game["viewer"] is None or holders[game["viewer"]] == feed.device
                table.moment = other_world(moment, game["viewer"], pick)
                assert twin.next_state()["game"] == game
                table.moment = moment
                for entry in game["log"]:
                    if moment.record.turns[entry["number"] - 1].kind == "give":
                        assert (entry["cards"], entry["text"][:16]) == ([], "picks a card for")
                for move in [*game["played"], *(move for entry in game["log"] for move in entry["moves"])]:
                    assert move["kind"] != "give" or {*move.values()} == {None, "give", move["seat"]}
                assert str(SEED) not in json.dumps(state)
            go_on(room, pick)
            turns += len(table.moment.log) - len(moment.log)
        assert turns > 25
