"""What the page may ask about a record: its turns, and a review."""

import threading
import time
from dataclasses import asdict

from marbles_envs.util import typed

from ..table.coach import Coach, Review
from ..table.playback import Playback
from ..table.progress import next_level
from .site import Endpoint
from .views import Json, board_view, frame_view

REVIEW_SECONDS = 0.3  # of work for each request


class ReplayApi:
    """It opens at `turn`, with the review of `seat`."""

    def __init__(self, playback: Playback, coach: Coach, turn: int = 0, seat: int = 0) -> None:
        self.playback = playback
        self.coach = coach
        self.turn = turn
        self.seat = seat
        self._reviews: dict[int, Review] = {}
        self._judging = threading.Lock()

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
                "costliest": [asdict(verdict) for verdict in review.costliest()],
                "forgottenDraws": review.forgotten_draws(),
                "next": suggestion and asdict(suggestion),
            }
