"""A run's metrics, to TensorBoard and to a CSV file."""

import csv
import io
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from marbles_envs import InputError
from marbles_envs.util import typed
from marbles_envs.util.parsing import read_text
from marbles_envs.util.progress import say
from marbles_envs.util.writing import write_atomically

FORMAT_VERSION = 1
_SPEED = ("samples", "seconds", "samples_per_second")
_RATING = ("win_rate", "win_rate_low", "win_rate_high", "win_rate_against_pool", "elo")
CUT_OFF = ("cut_off_share", "cut_off_share_against_pool")  # columns that come with the first such game
METRICS = "metrics.csv"
RUNS_COLUMNS = (*_SPEED[1:], "cpu_seconds", "iteration", *_RATING, *CUT_OFF, "format_version")


class Metrics:
    """A row for each iteration. The win rates are filled in where the policy was rated.

    `written` and `waiting` are what `flush` gave the checkpoint: the samples of the last row in the file, and the rows
    that could not be put there. Any later row will be done again. `added` are the columns that came with the rows.
    """

    def __init__(
        self,
        folder: Path,
        columns: tuple[str, ...],
        written: int = -1,
        waiting: Iterable[dict[str, Any]] = (),
        added: Iterable[str] = (),
    ) -> None:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self._path = folder / METRICS
        self._declared = columns
        self._added = list(added)
        self._written = written
        self._waiting = list(waiting)
        self._size: int | None = None  # as this process left the file
        self._warned = False
        logged = self._waiting[-1]["samples"] if self._waiting else written
        self._board = EventFileWriter(str(folder / "tensorboard"), flush_secs=10)
        # This marks the points that an earlier process wrote after the checkpoint as stale.
        start = SessionLog(status=SessionLog.START)
        for _ in range(2):  # TensorBoard's Python reader takes the first mark that it meets for the run's beginning
            self._board.add_event(Event(wall_time=time.time(), step=logged + 1, session_log=start))

    @property
    def _columns(self) -> tuple[str, ...]:
        return (*_SPEED, *self._declared, *self._added, *_RATING, "format_version")

    def add(self, row: dict[str, float]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        if new := [name for name in row if name not in self._columns]:
            self._added += new
            self._size = None  # so that the header is written again
        samples = int(row["samples"])
        values = {name: value for name, value in row.items() if name != "samples"}
        cells = {name: f"{value:.6g}" for name, value in values.items()}
        self._waiting.append({"samples": samples, **cells, "format_version": FORMAT_VERSION})
        points = [{"tag": name, "simple_value": value} for name, value in values.items()]
        self._board.add_event(Event(wall_time=time.time(), step=samples, summary={"value": points}))

    def flush(self) -> dict[str, Any]:
        """Write the rows so far, unless another program holds the file, as Excel does on Windows."""
        self._board.flush()
        try:
            if not self._path.exists() or self._path.stat().st_size != self._size:
                self._trim()
            self._append()
            self._size = self._path.stat().st_size
        except PermissionError:
            if not self._warned:
                say(f"{self._path} is locked. Its rows are kept until it is closed, or for --resume to write.")
            self._warned = True
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None
        return {"written": self._written, "waiting": list(self._waiting), "added": list(self._added)}

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, the error that stopped the run is the one to report
            self._board.close()

    def _append(self) -> None:
        if self._waiting:
            with open(self._path, "ab") as file:
                file.write(self._lines(self._waiting).encode())
            self._written = self._waiting[-1]["samples"]
            self._waiting = []

    def _trim(self) -> None:
        """Keep the rows up to the checkpoint. They are found by content, since a spreadsheet may have saved them."""
        rows = [row for row in self._stored_rows() if row["samples"] <= self._written]
        write_atomically(self._path, self._lines([dict(zip(self._columns, self._columns, strict=True)), *rows]))

    def _stored_rows(self) -> list[dict[str, Any]]:
        if not self._path.exists():
            return []
        content = self._path.read_bytes()
        header, rows, others = read_metrics(self._path)
        if len(header) > len(self._columns) or others > 1:  # one may have been cut short
            copy = self._path.with_name(f"metrics-edited-{time.strftime('%Y%m%d-%H%M%S')}.csv")
            write_atomically(copy, content)
            say(f"{self._path} has cells that the run did not write. It is kept as {copy.name}.")
        return [{name: row.get(name, "") for name in self._columns} for row in rows]

    def _lines(self, rows: Iterable[Mapping[str, Any]]) -> str:
        text = io.StringIO()
        csv.DictWriter(text, self._columns, lineterminator="\n").writerows(rows)
        return text.getvalue()


def read_metrics(path: Path) -> tuple[list[str], list[dict[str, Any]], int]:
    """The columns, the run's rows, and how many other lines there are. Every cell but `samples` stays text."""
    lines = read_text(path, path.stat().st_size).splitlines() or [""]
    delimiter = max(",;\t", key=lines[0].count)
    reader = csv.DictReader(lines, delimiter=delimiter, restval="")
    rows = []
    header: list[str] = []
    with suppress(csv.Error):
        header = list(reader.fieldnames or ())
        for cells in reader:
            with suppress(InputError):  # a row that a kill cut short, or one of the user's
                row: dict[str, Any] = {name: cells[name].replace(",", ".") for name in header}
                typed.format_version(row.get("format_version"), FORMAT_VERSION)  # the last cell, so the row is whole
                rows.append(row | {"samples": typed.whole(cells.get("samples"), "samples", 0, 10**15)})
    return header, rows, len(lines) - 1 - len(rows)
