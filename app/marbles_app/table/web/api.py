"""What the page may ask for: `TableApi` under `marbles play`, and `ReplayApi` under `marbles replay`."""

import functools
import secrets
import time
from collections.abc import Callable

from starlette.exceptions import HTTPException

from marbles_agents import Agent
from marbles_envs import InputError
from marbles_envs.games import game_seeds
from marbles_envs.position.turns import Part
from marbles_envs.util import typed

from ..coach import Review, hints
from ..playback import Playback
from ..saves import Saves
from ..seating import MAX_NAME, Bench, read_seats
from ..session import Session
from ..wishes import Wishes
from .options import form_for, page_rules
from .server import Endpoint
from .views import Json, board_view, frame_view, game_view, move_view

LISTED_GAMES = 8
OPEN_GAMES = 8
REVIEW_SECONDS = 0.3  # of work for each request
ACTS = ("look", "draw", "lay", "play", "take-back", "advance", "hint")


class ReplayApi:
    """One record, to step through and review. The adviser is loaded only if a review is asked for."""

    def __init__(self, playback: Playback, adviser: Callable[[], Agent], turn: int = 0, seat: int = 0) -> None:
        self.playback = playback
        self.adviser = functools.cache(adviser)
        self.turn = turn
        self.seat = seat
        self._reviews: dict[int, Review] = {}

    def endpoints(self) -> list[Endpoint]:
        return [
            ("GET", "/start", lambda: {"replay": True}),
            ("GET", "/replay", self.opening),
            ("GET", "/replay/turns/{turn}", self.frame),
            ("POST", "/replay/review", self.review),
        ]

    def opening(self) -> Json:
        return {"board": board_view(self.playback.rules), "seat": self.seat} | self.frame(self.turn)

    def frame(self, turn: object) -> Json:
        return frame_view(self.playback, typed.whole(turn, "turn", 0, self.playback.turns))

    def review(self, body: Json) -> Json:
        given = typed.keyed(body, "key", ["seat"])
        seat = typed.whole(given.get("seat"), "seat", 0, self.playback.rules.players - 1)
        review = self._reviews.setdefault(seat, Review(self.playback, self.adviser(), seat))
        deadline = time.monotonic() + REVIEW_SECONDS
        while not review.done and time.monotonic() < deadline:
            review.judge_next()
        return {
            "adviser": review.adviser.name,
            "chances": [[verdict.turn, verdict.chance] for verdict in review.verdicts],
            "total": len(review.turns),
            "costliest": [vars(verdict) for verdict in review.costliest()],
        }


class _OpenGame:
    """A request must quote `stamp`, which is new after every change, so none can be stale or count twice."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.stamp = secrets.token_hex(8)

    def view(self, looking: int | None = None) -> Json:
        return game_view(self.session, looking) | {"stamp": self.stamp}

    def _progress(self) -> tuple[object, ...]:
        record = self.session.record
        return len(record.turns), len(record.parts), record.drew, self.session.laid

    def act(self, act: str, body: Json) -> Json:
        given = typed.keyed(body, "key", ("stamp", "card", "action"))
        if given.get("stamp") != self.stamp:
            raise HTTPException(409, "the game has moved on since this was asked, so nothing was changed")
        mover = self.session.mover
        before = self._progress()
        extra = self._do(act, given)
        if self._progress() != before:
            self.stamp = secrets.token_hex(8)
        return self.view(looking=mover) | extra

    def _do(self, act: str, given: Json) -> Json:
        session = self.session

        def shown(parts: tuple[Part, ...] | list[Part]) -> list[Json]:
            return [move_view(session.games, part, session.names) for part in parts]

        match act:
            case "play":
                return {"played": shown([session.play(given.get("action"))])}
            case "advance":
                return {"played": shown(session.advance())}
            case "lay":
                return {"why": session.lay(given.get("card"))}
            case "hint":
                ranking = [
                    {"chance": hint.win_chance, "text": hint.turn.words(session.names), "moves": shown(hint.turn.parts)}
                    for hint in hints(session)
                ]
                return {"hints": ranking, "adviser": session.adviser.name}
            case "look":
                session.person_to_move()
            case "draw":
                session.draw()
            case "take-back":
                session.take_back()
        return {}

    @functools.cached_property
    def replay(self) -> ReplayApi:
        session = self.session
        if not session.record.over:
            raise HTTPException(403, "a replay shows every hand, so it must wait until the game is over")
        playback = Playback(session.record, session.names)
        seat = session.people[0] if session.people else 0
        return ReplayApi(playback, lambda: session.adviser, playback.turns, seat)


class TableApi:
    def __init__(self, saves: Saves, bench: Bench, wishes: Wishes) -> None:
        self.saves = saves
        self.bench = bench
        self.wishes = wishes
        self._open: dict[str, _OpenGame] = {}
        self._resume = wishes.game_to_resume(saves)
        self._seed = wishes.seed

    def endpoints(self) -> list[Endpoint]:
        return [
            ("GET", "/start", self.start),
            ("POST", "/preview", self.preview),
            ("POST", "/games", self.begin),
            ("GET", "/games/{name}", self.opening),
            ("GET", "/games/{name}/replay", lambda name: self._game(name).replay.opening()),
            ("GET", "/games/{name}/replay/turns/{turn}", lambda name, turn: self._game(name).replay.frame(turn)),
            ("POST", "/games/{name}/replay/review", lambda name, body: self._game(name).replay.review(body)),
            ("POST", "/games/{name}/{act}", self.act),
        ]

    def _game(self, name: str) -> _OpenGame:
        return self._open.get(name) or self._keep(Session.resume(self.saves, self.bench, name))

    def _keep(self, session: Session) -> _OpenGame:
        if len(self._open) >= OPEN_GAMES:
            del self._open[next(iter(self._open))]
        return self._open.setdefault(session.name, _OpenGame(session))

    def _summary(self, name: str) -> Json:
        try:
            record, sitting = self.saves.read(name)
        except InputError as error:
            return {"name": name, "error": str(error)}
        summary = {"game": record.rules.game, "players": [seat.name for seat in sitting.seats], "over": record.over}
        return summary | {"name": name, "turns": len(record.turns), "time": self.saves.path(name).stat().st_mtime}

    def start(self) -> Json:
        rules, seats = self.wishes.table()
        spelling = rules.spelling()
        short = {"preset": rules.game, "players": rules.players, "teams": rules.teams}
        return {
            "resume": self._resume,
            "agents": self.bench.names,
            "rules": short | (spelling if isinstance(spelling, dict) else {}),
            "seats": [vars(seat) for seat in seats],
            "strict": self.wishes.strict,
            "longestName": MAX_NAME,
            "saved": [self._summary(name) for name in self.saves.names()[:LISTED_GAMES]],
        }

    def preview(self, body: Json) -> Json:
        rules = page_rules(typed.keyed(body, "key", ["rules"]).get("rules"))
        from_position = self.wishes.position is not None and rules == self.wishes.rules
        return form_for(rules) | {"board": board_view(rules), "fromPosition": from_position}

    def begin(self, body: Json) -> Json:
        given = typed.keyed(body, "key", ("rules", "seats", "strict"))
        rules = page_rules(given.get("rules"))
        strict = typed.flag(given.get("strict", False), "strict")
        seats = read_seats(rules, given.get("seats"))
        position = self.wishes.position if rules == self.wishes.rules else None
        session = Session.begin(self.saves, self.bench, rules, seats, strict, self._seed, position)
        self._keep(session)
        self._resume = session.name
        if self._seed is not None:
            self._seed = int(game_seeds(self._seed, 1)[0])
        return {"name": session.name}

    def opening(self, name: str) -> Json:
        game = self._game(name)
        return game.view() | {"board": board_view(game.session.rules), "file": str(self.saves.path(name))}

    def act(self, name: str, act: str, body: Json) -> Json:
        return self._game(name).act(typed.word(act, "request", ACTS), body)
