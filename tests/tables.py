"""What the table's tests share: positions, sessions, and a real server on a free port."""

import threading
from contextlib import closing, contextmanager

from marbles_app.table.coach import Review
from marbles_app.table.options import PlayOptions
from marbles_app.table.playback import Playback
from marbles_app.table.roster import AgentRoster
from marbles_app.table.saves import Saves
from marbles_app.table.seating import read_seats
from marbles_app.table.session import Session
from marbles_app.web.api import TableApi
from marbles_app.web.server import listen
from marbles_app.web.site import table_server
from marbles_envs import load_rules

ROSTER = AgentRoster(adviser="greedy")


def position(rules, marbles, *hands, **more):
    """Seat 0 is to move. Marbles that are left out are in base, and hands that are left out are dealt."""
    rules = load_rules(rules)
    marbles = [*marbles, *[[]] * (rules.players - len(marbles))]
    return {
        "rules": rules.spelling(),
        "to_move": 0,
        "marbles": [[*holes, *["base"] * (rules.marbles - len(holes))] for holes in marbles],
        "hands": [*hands, *[None] * (rules.players - len(hands))],
    } | more


def begin(folder, start, players=("person",), strict=False, seed=1, roster=ROSTER):
    """A session from a position or some rules. Seats that are left out are greedy's."""
    placed = isinstance(start, dict) and "to_move" in start
    rules = load_rules(start["rules"] if placed else start)
    players = [*players, *["greedy"] * (rules.players - len(players))]
    seats = read_seats(rules, [{"player": player} for player in players])
    return Session.begin(Saves(folder), roster, rules, seats, strict, seed, start if placed else None)


@contextmanager
def serving(api):
    """The address of a server for `api`."""
    with listen(0) as listener:
        port = listener.getsockname()[1]
        server = table_server(api.endpoints(), port)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def table_at(folder, roster=ROSTER, **options):
    with closing(TableApi(Saves(folder), roster, PlayOptions(**options))) as api, serving(api) as address:
        yield address


def action(session, words):
    """The first action on offer whose text has these words."""
    return next(part.action for part in session.offered() if words in part.text)


def let_agents_play(session):
    while session.agent_to_move:
        session.advance()


def play_out(session, choose=lambda session: [session.offered()[0].action]):
    """`choose` gives the actions that a person takes next."""
    let_agents_play(session)
    while session.mover is not None:
        for chosen in choose(session):
            session.play(chosen)
        let_agents_play(session)
    return session


def reviewed(session, seat=0):
    review = Review(Playback(session.record, session.names, session.people), session.coach, seat)
    while not review.done:
        review.judge_next()
    return review
