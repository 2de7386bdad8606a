"""What the page may ask about a record: its turns, and a review."""

import threading
import time
from collections.abc import Callable
from dataclasses import asdict

from marbles_envs.util import typed

from ..table.coach import Coach, Review, Verdict
from ..table.narration import hand_of
from ..table.playback import Playback
from ..table.progress import next_level
from .roll import HOST, new_key, same_key
from .site import Call, Endpoint
from .views import Json, board_view, frame_view, move_view

REVIEW_SECONDS = 0.3  # of work for each request


class Replay:
    """`again` gives the set-up for playing this game again at a level, if the page can begin one."""

    def __init__(self, playback: Playback, coach: Coach, again: Callable[[str], Json] | None = None) -> None:
        self.playback = playback
        self.coach = coach
        self._again = again
        self._reviews: dict[int, Review] = {}
        self._judging = threading.Lock()

    def opening(self, turn: int, seat: int) -> Json:
        """At `turn`, with the review of `seat`."""
        return {"board": board_view(self.playback.rules, self.playback.names), "seat": seat} | self.frame(turn)

    def frame(self, turn: object) -> Json:
        return frame_view(self.playback, typed.whole(turn, "turn", 0, self.playback.turns))

    def _mistake(self, review: Review, verdict: Verdict) -> Json:
        games, names = self.playback.frame(verdict.turn - 1), self.playback.names
        turns = {
            "playedMoves": self.playback.record.turns[verdict.turn - 1],
            "bestMoves": review.best_turns[verdict.turn],
        }
        moves = {key: [move_view(games, part, names) for part in turn.parts] for key, turn in turns.items()}
        return asdict(verdict) | moves | {"hand": hand_of(games, review.seat)}

    def review(self, body: Json) -> Json:
        given = typed.keyed(body, "key", ["seat"])
        seat = typed.whole(given.get("seat"), "seat", 0, self.playback.rules.players - 1)
        with self._judging:
            review = self._reviews.setdefault(seat, Review(self.playback, self.coach, seat))
            deadline = time.monotonic() + REVIEW_SECONDS
            while not review.done and time.monotonic() < deadline:
                review.judge_next()
            suggestion = next_level(review)
            return {
                "adviser": self.coach.adviser.name,
                "chances": [[verdict.turn, verdict.chance] for verdict in review.verdicts],
                "total": len(review.turns),
                "costliest": [self._mistake(review, verdict) for verdict in review.costliest()],
                "forgottenDraws": review.forgotten_draws(),
                "next": suggestion and asdict(suggestion) | {"again": self._again and self._again(suggestion.agent)},
            }


class ReplayApi:
    """All that `marbles replay` serves. It opens at `turn`, with the review of `seat`."""

    def __init__(self, playback: Playback, coach: Coach, turn: int = 0, seat: int = 0) -> None:
        self.host_key = new_key()
        self._replay = Replay(playback, coach)
        self._turn = turn
        self._seat = seat

    def identify(self, key: str) -> str | None:
        return HOST if same_key(key, self.host_key) else None

    def end_streams(self) -> None:
        """It has none."""

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("GET", "/start", lambda _: {"role": HOST, "replay": True}),
            Endpoint("GET", "/replay", self._opening),
            Endpoint("GET", "/replay/turns/{turn}", lambda call: self._replay.frame(call.path["turn"])),
            Endpoint("POST", "/replay/review", lambda call: self._replay.review(call.body), slow=True),
        ]

    def _opening(self, _: Call) -> Json:
        return self._replay.opening(self._turn, self._seat)
