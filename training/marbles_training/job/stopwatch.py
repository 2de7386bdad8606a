"""Where a run's time goes."""

import time
from collections import defaultdict


class Stopwatch:
    """Adds up one thread's time by phase, in `seconds` if that is given."""

    def __init__(self, seconds: dict[str, float] | None = None) -> None:
        self.seconds = defaultdict[str, float](float) if seconds is None else seconds
        self._last = time.perf_counter()

    def lap(self, phase: str) -> None:
        """Count the time since the last lap as `phase`."""
        now = time.perf_counter()
        self.seconds[phase] += now - self._last
        self._last = now
