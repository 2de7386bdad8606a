"""A run's metrics, to TensorBoard and to a CSV file."""

import csv
import io
import os
from contextlib import suppress
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from ..ppo.loss import STATISTICS

FORMAT_VERSION = 1
COLUMNS = (
    *("samples", "seconds", "samples_per_second", *STATISTICS, "explained_variance", "learning_rate"),
    *("win_rate", "win_rate_low", "win_rate_high", "win_rate_against_pool", "elo", "format_version"),
)


class Metrics:
    """A row for each update. The win rates are filled in where the policy was rated."""

    def __init__(self, folder: Path, size: int, samples: int) -> None:
        """Go on from a checkpoint, at which the file had `size` bytes: what came after it will be done again."""
        self._path, self._rows = folder / "metrics.csv", io.StringIO()
        self._writer = csv.DictWriter(self._rows, COLUMNS, lineterminator="\n")
        if self._path.exists() and self._path.stat().st_size > size:
            os.truncate(self._path, size)
        if not (self._path.exists() and self._path.stat().st_size):
            self._writer.writeheader()
        self._board = SummaryWriter(
            str(folder / "tensorboard"), purge_step=samples + 1 if samples else None, flush_secs=10
        )

    def add(self, row: dict[str, float]) -> None:
        cells = {name: value if name == "samples" else f"{value:.6g}" for name, value in row.items()}
        self._writer.writerow(cells | {"format_version": FORMAT_VERSION})
        for name, value in row.items():
            if name != "samples":
                self._board.add_scalar(name, value, int(row["samples"]))

    def flush(self) -> int:
        """Write the rows so far. Returns the size of the file."""
        try:
            with open(self._path, "ab") as file:
                file.write(self._rows.getvalue().encode())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None
        self._rows.seek(0)
        self._rows.truncate()
        return self._path.stat().st_size

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, the error that stopped the run is the one to report
            self._board.close()
