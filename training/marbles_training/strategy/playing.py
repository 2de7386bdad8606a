"""Several matches that share the cores and one bar of progress."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from marbles_agents.spec import AgentSpec
from marbles_envs import InputError, Rules
from marbles_envs.util import typed

from ..arena.batches import Batch, Observer, Played, batches
from ..arena.matches import deals_for, games_bar
from ..arena.sides import Side
from ..arena.workers import play_batches

GAMES = 2_500  # which leave a win rate near a half within two points
MAX_GIVEN = 20  # habits or sets of rules in one call
Key = TypeVar("Key")


def one_or_more(given: Any, what: str, most: int = MAX_GIVEN) -> list[Any]:
    alone = isinstance(given, str | os.PathLike | Mapping) or not hasattr(given, "__iter__")
    if not (several := [given] if alone else list(given)):
        raise InputError(f"the list of {what} is empty")
    return typed.listed(several, f"the list of {what}", most)


def planned(
    a: AgentSpec, b: AgentSpec, rules: Rules, games: object, seed: int, observer: Callable[..., Observer] | None
) -> list[Batch]:
    """The games that `match` plays."""
    work = batches(rules, Side((a,)), Side((b,)), seed, deals_for(games, rules))
    return [replace(batch, observer=observer) for batch in work]


def play_all(matches: Mapping[Key, Sequence[Batch]], workers: int, progress: bool) -> Iterator[tuple[Key, Played]]:
    """Each batch's outcome, with the key of its match."""
    keys = [key for key, own in matches.items() for _ in own]
    work = [batch for own in matches.values() for batch in own]
    with games_bar(sum(batch.games for batch in work), progress) as bar, closing(play_batches(work, workers)) as played:
        for key, (batch, outcome) in zip(keys, played, strict=True):
            bar.update(batch.games)
            yield key, outcome
