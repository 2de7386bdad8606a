"""One run from start to finish: learn, rate, save, and stop cleanly when asked."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from marbles_agents.spec import spell_path
from marbles_agents.weights import BEST, LAST
from marbles_envs import InputError
from marbles_envs.util.errors import show

from .algorithm import Algorithm, Job
from .checkpoints import newest_checkpoint, unpack, write_checkpoint
from .config import RunConfig
from .console import Console
from .folder import POLICIES, RESULT, note_network
from .metrics import Metrics
from .ranks import Ranks, cores_per_rank, local_rank
from .rating import Rater
from .result import TrainResult, write_result
from .second_core import compiling_elsewhere
from .state import State
from .tensors import Tensors, under, within


class Run:
    """The run in a claimed folder. Whatever it opens is closed by `stack`."""

    def __init__(
        self,
        algorithm: Algorithm,
        recipe: RunConfig,
        folder: Path,
        ranks: Ranks,
        progress: bool,
        stack: ExitStack,
        told_to_stop: Callable[[], bool] = bool,
    ) -> None:
        self.recipe = recipe
        self.folder = folder
        self.ranks = ranks
        self.console = Console(progress and ranks.leads, told_to_stop)
        stack.enter_context(self.console.listening(alone=ranks.world_size == 1))
        self._members_written = 0

        checkpoint = ranks.from_leader(lambda: newest_checkpoint(folder))
        tensors, stored = unpack(checkpoint) if checkpoint else ({}, {})
        self.state = state = State(**stored) if checkpoint else State(cpu_seconds=0)
        self.pool: list[Tensors] = []
        self.console.say(
            f"{'Resuming' if checkpoint else 'Training'} {recipe.rules} in {folder}. Ctrl-C stops and saves."
        )

        cores = recipe.threads or cores_per_rank()
        threads = stack.enter_context(ThreadPoolExecutor(cores)) if cores > 1 else None
        job = Job(recipe, ranks, self.pool, threads, state.architecture or None, cores)
        elsewhere = algorithm.kernels(recipe) if cores > 1 and local_rank() == 0 else []
        with compiling_elsewhere(elsewhere, recipe.rules):
            self.learner = stack.enter_context(algorithm.learner(job))
            stack.callback(self.learner.close)
        if checkpoint and self.learner.architecture != state.architecture:
            change = f"was {json.dumps(state.architecture)} and is now {json.dumps(self.learner.architecture)}"
            raise InputError(f"--resume needs the run's own network, but it {change}")
        state.architecture = self.learner.architecture
        if checkpoint:
            self.pool += [within(f"pool{member}", tensors) for member in range(len(state.members) + 1)]
            self.learner.restore(tensors)
        else:
            self.console.say("Dealing the first games.")
            self.learner.begin()
            self.pool.append(self.learner.weights())

        if ranks.leads:
            if not checkpoint:
                note_network(folder, state.architecture)
            self.rater = Rater(self.learner, state)
            stack.callback(self.rater.yardstick.close)
            self.metrics = Metrics(folder, algorithm.columns, **state.metrics)
            stack.callback(self.metrics.close)

    def go(self) -> TrainResult | None:
        """None on every rank but the leader."""
        state = self.state
        began = time.monotonic() - state.seconds
        saved_at = state.seconds
        self._cpu_counted = time.process_time()
        stop = ended = False
        if self._progress() < 1 and self.ranks.leads:
            (self.folder / RESULT).unlink(missing_ok=True)
        self._save()
        self._show()
        self._rate_if_due()
        while self._progress() < 1 and not (stop or ended):
            stop = self._iterate(began)
            row = state.row
            if stop or state.seconds - saved_at >= self.recipe.checkpoint_seconds or self._rating_is_due():
                saved_at = state.seconds
                self._save()
            if not stop:
                self._rate_if_due()
            self._show()
            ended = self._callback_ends_it(row)
        if ended and not stop:
            self._end_early()
        self.console.end_bar()
        return self._result(stop) if self.ranks.leads else None

    def _iterate(self, began: float) -> bool:
        """Returns whether any rank was asked to stop."""
        state = self.state
        self._log()
        state.iteration += 1
        row = self.learner.iterate(state.iteration, self._progress())
        # Every rank must come to the same decisions, so all go by the leader's clock.
        clock = time.monotonic() - began if self.ranks.leads else 0.0
        cpu_time = time.process_time() - self._cpu_counted
        self._cpu_counted += cpu_time
        seconds, cpu_seconds, stops = self.ranks.all_sum(np.array([clock, cpu_time, self.console.stop_asked])).tolist()
        speed = row["samples"] / max(seconds - state.seconds, 1e-6)
        state.samples += int(row["samples"])
        state.seconds = seconds
        if state.cpu_seconds is not None:
            state.cpu_seconds += cpu_seconds
        state.row = row | self._now() | {"samples_per_second": speed}
        return stops > 0

    def _callback_ends_it(self, row: dict[str, float]) -> bool:
        """Only the leader calls it. A callback that returns nothing lets the run go on."""
        callback = self.recipe.callback
        if callback is None:
            return False

        def ends_it() -> bool:
            verdict = callback(row | {"iteration": self.state.iteration})
            try:
                return verdict is not None and not verdict
            except (ValueError, RuntimeError):  # an array of several
                raise callback.wrong(f"must return True, False or None, got {show(verdict)}") from None

        try:
            return self.ranks.decided(ends_it)
        except InputError:
            self._save()
            raise

    def _end_early(self) -> None:
        """This last rating is in no checkpoint, so a run that is resumed goes on as if it had never ended."""
        self._save()
        members = self.state.members
        if self.ranks.leads and not (members and members[-1]["samples"] == self.state.samples):
            self._rate(final=True)
            self.metrics.flush()

    def _now(self) -> dict[str, float]:
        state = self.state
        now = {"samples": state.samples, "seconds": state.seconds}
        return now if state.cpu_seconds is None else now | {"cpu_seconds": state.cpu_seconds}

    def _progress(self) -> float:
        return self.recipe.progress(**self._now())

    def _log(self) -> None:
        if self.state.row and self.ranks.leads:
            self.metrics.add(self.state.row)
        self.state.row = {}

    def _show(self) -> None:
        state = self.state
        words = f"{state.samples / 1e6:.1f}M samples"
        if state.seconds:
            words += f", {state.samples / state.seconds:,.0f}/s"
        if state.win_rate is not None and self.ranks.leads:
            words += f", wins {state.win_rate:.0%} against {self.rater.yardstick.name}"
            words += f" ({state.cut_off_share:.0%} of games cut off)" if state.cut_off_share else ""
        self.console.show(self._progress(), words)

    def _rating_is_due(self) -> bool:
        ratings = self.recipe.rating_plan()[0]
        last = self.state.members[-1] if self.state.members else {"samples": 0, "seconds": 0}
        progress_then = self.recipe.progress(**last)
        return int(self._progress() * ratings) > int(progress_then * ratings)

    def _rate_if_due(self) -> None:
        if self._rating_is_due():
            self._rate(final=self._progress() == 1)
            self._save()

    def _rate(self, final: bool) -> None:
        self.pool.append(self.learner.weights())
        self.state.members.append(self._now())
        if self.ranks.leads:
            self.state.row |= self.rater.rate(len(self.state.members), final)
        self._log()

    def _save(self) -> None:
        """The checkpoint comes first: the policy files follow from it, and a resumed run writes them again."""
        state = self.state
        tensors = self.learner.tensors()
        for member, weights in enumerate(self.pool):
            tensors |= under(f"pool{member}", weights)

        def write() -> bytes:
            state.metrics = self.metrics.flush()
            state.checkpoints += 1
            write_checkpoint(self.folder, state.checkpoints, tensors, asdict(state))
            with suppress(PermissionError):  # on Windows, while another program reads one; `_result` insists
                self._write_policies()
            return b""

        self.ranks.from_leader(write)

    def _write_policies(self) -> None:
        state = self.state
        recipe = self.recipe.as_json(own_network=state.architecture.get("name") == "own")
        about = {"architecture": state.architecture, "recipe": recipe}
        new = range(self._members_written + 1, len(state.members) + 1)
        members = {self.folder / POLICIES / f"{member:03}.safetensors": member for member in new}
        for path, member in (members | {self.folder / LAST: 0, self.folder / BEST: state.best}).items():
            path.parent.mkdir(exist_ok=True)
            when = state.members[member - 1] if member else self._now()
            self.learner.write_policy(path, self._weights(member), about | when)
        self._members_written = len(state.members)

    def _weights(self, member: int) -> Tensors:
        """Of a rated member, or with 0 the latest."""
        return self.pool[member] if member else self.learner.weights()

    def _result(self, stopped: bool) -> TrainResult:
        state = self.state
        self._write_policies()
        report = None
        if not (stopped or self.console.stop_asked):
            self.console.say(f"Playing the best policy against {self.rater.yardstick.name} on fresh deals.")
            report = self.rater.report(self.console.shows_progress)
        finished = report is not None and not self.console.stop_asked
        result = TrainResult(
            recipe=self.recipe,
            folder=self.folder,
            policy=self.folder / LAST,
            best=self.folder / BEST,
            samples=state.samples,
            seconds=state.seconds,
            phases=dict(self.learner.seconds),
            finished=finished,
            match=report if finished else None,
            agent=self.learner.agent(spell_path(self.folder), self._weights(state.best)),
        )
        if finished:
            write_result(result)
        return result
