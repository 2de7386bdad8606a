"""One run from start to finish: learn, rate, save, and stop cleanly when asked."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from marbles_agents import load
from marbles_agents.policy.files import BEST, LAST, write_policy
from marbles_agents.policy.torch_agent import NetworkFactory, architecture, build_network, network_in, weights_of
from marbles_envs.engine.structs import Array
from marbles_envs.games import game_seeds
from marbles_envs.util.threads import usable_cores

from ..arena import MatchResult, match
from ..ppo.learner import Learner
from ..training import TrainResult, starting_policy
from .checkpoints import newest_checkpoint, unpack, write_checkpoint
from .metrics import Metrics
from .ranks import Ranks
from .recipe import Recipe

_RATING_STREAM, _REPORT_STREAM = 2, 3
MAX_REPORT_GAMES = 4000


@dataclass
class State:
    """What a checkpoint holds beside tensors."""

    architecture: dict[str, object] = field(default_factory=dict)
    iteration: int = 0
    samples: int = 0
    seconds: float = 0
    checkpoints: int = 0
    metrics_size: int = 0
    best: int = 0  # a member of the pool
    row: dict[str, float] = field(default_factory=dict)  # the last update's metrics, until it is known if it is rated
    win_rate: float | None = None
    results: list[Any] = field(default_factory=list)
    members: list[dict[str, float]] = field(default_factory=list)  # samples and seconds of members 1 and up


class Run:
    """Whatever it opens is closed by `stack`."""

    def __init__(
        self,
        recipe: Recipe,
        folder: Path,
        ranks: Ranks,
        network: NetworkFactory | None,
        progress: bool,
        stack: ExitStack,
    ) -> None:
        self.recipe, self.folder, self.ranks, self.network = recipe, folder, ranks, network
        self.ratings, self.rating_games = recipe.rating_plan()
        self._interrupted = False
        self._catch_signals(stack)
        # Threads take a shard of games each, which scales far better than torch's own on matrices this small.
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        threads = recipe.threads or max(1, usable_cores() // ranks.count)
        pool = stack.enter_context(ThreadPoolExecutor(threads)) if threads > 1 else None
        checkpoint = ranks.from_leader(lambda: newest_checkpoint(folder))
        tensors, state = unpack(checkpoint) if checkpoint else ({}, {})
        self.state = State(**state)
        self.learner = Learner(recipe, ranks, pool, self._new_network)
        self.state.architecture = architecture(self.learner.actor)
        if checkpoint:
            self.learner.restore(tensors)
        else:
            self.learner.adapt()
        self.learner.pool.results = self.state.results
        self.yardstick = load(recipe.opponent or "expert", recipe.rules)
        if ranks.leads:
            self.metrics = Metrics(folder, self.state.metrics_size, self.state.samples)
            stack.callback(self.metrics.close)
        self.bar = tqdm(
            total=1,
            initial=self._progress(),
            disable=not (progress and ranks.leads),
            mininterval=0.2 if sys.stderr.isatty() else 10,
            miniters=0,
            bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining} {desc}",
        )
        stack.callback(self.bar.close)

    def _new_network(self) -> nn.Module:
        recipe = self.recipe
        if not self.state.architecture and (file := starting_policy(recipe)):
            return network_in(file, self.network)
        built = self.state.architecture or recipe.architecture()
        return build_network(recipe.rules, built, recipe.feature_set, self.network)

    def _catch_signals(self, stack: ExitStack) -> None:
        """The first Ctrl-C finishes the update and saves. The second stops at once."""

        def interrupt(number: int, frame: object) -> None:
            if self._interrupted and number == signal.SIGINT and self.ranks.count == 1:
                raise KeyboardInterrupt
            self._interrupted = True

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, interrupt))

    def _progress(self) -> float:
        return self.recipe.progress(self.state.samples, self.state.seconds)

    def go(self) -> TrainResult | None:
        state, began = self.state, time.monotonic() - self.state.seconds
        saved_at, stop = state.seconds, False
        self._save()
        self._rate_if_due()
        while self._progress() < 1 and not stop:
            self._log()
            state.iteration += 1
            row = self.learner.update(self.learner.play(state.iteration), state.iteration, self._progress())
            # Every rank must come to the same decisions, so all go by the leader's clock.
            own = torch.tensor([(time.monotonic() - began) * self.ranks.leads, self._interrupted], dtype=torch.float64)
            seconds, stop = self.ranks.total(own).tolist()
            row["samples_per_second"] = row["samples"] / max(seconds - state.seconds, 1e-6)
            state.samples, state.seconds = state.samples + int(row["samples"]), seconds
            state.row = row | {"samples": state.samples, "seconds": seconds}
            if stop or seconds - saved_at >= self.recipe.checkpoint_seconds or self._rating_is_due():
                saved_at = seconds
                self._save()
            if not stop:
                self._rate_if_due()
            self._show()
        self.bar.close()
        return self._result(finished=not stop) if self.ranks.leads else None

    def _log(self) -> None:
        if self.state.row and self.ranks.leads:
            self.metrics.add(self.state.row)
        self.state.row = {}

    def _show(self) -> None:
        state = self.state
        words = f"{state.samples / 1e6:.1f}M samples, {state.samples / state.seconds:,.0f}/s"
        if state.win_rate is not None:
            words += f", wins {state.win_rate:.0%} against {self.yardstick.name}"
        self.bar.set_description_str(words, refresh=False)
        self.bar.update(self._progress() - self.bar.n)

    def _rating_is_due(self) -> bool:
        last = self.state.members[-1] if self.state.members else {"samples": 0, "seconds": 0}
        before = self.recipe.progress(int(last["samples"]), last["seconds"])
        return int(self._progress() * self.ratings) > int(before * self.ratings)

    def _rate_if_due(self) -> None:
        if not self._rating_is_due():
            return
        self.learner.pool.weights.append(weights_of(self.learner.actor))
        self.state.members.append({"samples": self.state.samples, "seconds": self.state.seconds})
        if self.ranks.leads:
            self._rate(len(self.state.members))
        self._log()
        self._save()

    def _match(self, member: int, rival: int, games: int, *stream: int) -> MatchResult:
        """A member of the pool against another, or against the yardstick if `rival` is 0."""
        seed = int(game_seeds(self.recipe.seed, 1, *stream)[0])
        self.yardstick.reseed(seed)
        other = self.learner.agent(rival) if rival else self.yardstick
        return match(self.learner.agent(member), other, self.recipe.rules, games, seed)

    def _rate(self, member: int) -> None:
        """Play the yardstick and the best so far. The final policy is the best unless it clearly loses to that one."""
        state, pool, games = self.state, self.learner.pool, self.rating_games
        rivals = [0, state.best] if state.best and not self.recipe.opponent else [0]
        self.learner.agent(member)
        matches = self.learner.each(lambda rival: self._match(member, rival, games, _RATING_STREAM, member), rivals)
        pool.results += [(member, rival, result.win_rate) for rival, result in zip(rivals, matches, strict=True)]
        ratings = pool.ratings(self.recipe.rules.teams, games // self.recipe.rules.teams + 1)
        first, last = matches[0], matches[-1]
        state.win_rate, state.best = first.win_rate, 1 + int(np.argmax(ratings))
        state.row |= {"win_rate": first.win_rate, "win_rate_low": first.low, "win_rate_high": first.high}
        state.row |= {"elo": ratings[-1]} | ({"win_rate_against_pool": last.win_rate} if len(matches) > 1 else {})
        if self._progress() == 1 and state.best != member:
            # The highest of many noisy ratings is too high, so it must prove itself on fresh games.
            rival = 0 if self.recipe.opponent else state.best
            final = self._match(member, rival, 4 * games, _RATING_STREAM, 0)
            bar = final.par if rival else self._match(state.best, 0, 4 * games, _RATING_STREAM, 0).win_rate
            state.best = state.best if final.high < bar else member

    def _write_policy(self, name: str, weights: dict[str, Array], when: dict[str, float]) -> None:
        about = {"architecture": self.state.architecture, "recipe": self.recipe.as_json(), **when}
        write_policy(self.folder / name, self.recipe.rules, about, weights, self.recipe.feature_set)

    def _save(self) -> None:
        """The checkpoint comes first: the policy files follow from it, and a resumed run writes them again."""
        state, tensors = self.state, self.learner.tensors()

        def write() -> bytes:
            state.metrics_size = self.metrics.flush()
            state.checkpoints += 1
            write_checkpoint(self.folder, state.checkpoints, tensors, asdict(state))
            last = weights_of(self.learner.actor), {"samples": state.samples, "seconds": state.seconds}
            best = (self.learner.pool.weights[state.best], state.members[state.best - 1]) if state.best else last
            self._write_policy(LAST, *last)
            self._write_policy(BEST, *best)
            return b""

        self.ranks.from_leader(write)

    def _result(self, finished: bool) -> TrainResult:
        state, recipe, report = self.state, self.recipe, None
        agent = self.learner.agent(state.best) if state.best else self.learner.as_agent("", self.learner.actor)
        agent.name = str(self.folder)
        if finished:
            games = min(MAX_REPORT_GAMES, 20 * self.rating_games)
            report = self._match(state.best, 0, games, _REPORT_STREAM, 0)
        paths = self.folder, self.folder / LAST, self.folder / BEST
        return TrainResult(recipe, *paths, state.samples, state.seconds, self.learner.seconds, finished, report, agent)
