"""Where a run stands: what a checkpoint holds beside tensors."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class State:
    """Members of the pool are numbered from 1, as they are rated. Member 0 is what the run began with."""

    architecture: dict[str, Any] = field(default_factory=dict)
    iteration: int = 0
    samples: int = 0
    seconds: float = 0
    cpu_seconds: float | None = None  # None in a run that began before they were counted
    checkpoints: int = 0
    metrics: dict[str, Any] = field(default_factory=dict)  # see `Metrics`
    row: dict[str, float] = field(default_factory=dict)  # the last metrics, until it is known if they are rated
    members: list[dict[str, float]] = field(default_factory=list)  # the samples and times of members 1 and up
    results: list[Any] = field(default_factory=list)  # (member, member or 0 for the yardstick, win rate) of each match
    best: int = 0  # a member
    win_rate: float | None = None  # of the newest member against the yardstick
    cut_off_share: float = 0  # of those games
