"""metrics.csv and TensorBoard's events, when a run goes on from a checkpoint."""

import errno
import json
import os

import pytest
from tensorboard.backend.event_processing import plugin_event_accumulator

from marbles_training.job.metrics import Metrics


def log(folder, samples, state):
    """One process's rows. Returns what each flush gave a checkpoint."""
    metrics = Metrics(folder, ("loss",), **state)
    states = []
    for count in samples:
        metrics.add({"samples": count, "loss": count / 8})
        states.append(metrics.flush())
    metrics.close()
    return states


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    log(folder, [10, 20, 30, 40], {})
    return (folder / "metrics.csv").read_bytes()


SAVED_AS = {
    "unchanged": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "utf-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "quoted": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()).encode(),
    "cut short by a kill": lambda text: text[: text.index("\n30,") + 2].encode(),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_rows_after_the_checkpoint_are_dropped_however_the_file_was_saved(tmp_path, clean, way):
    path = tmp_path / "metrics.csv"
    checkpoint = log(tmp_path, [10, 20, 30], {})[1]
    path.write_bytes(SAVED_AS[way](path.read_text()))
    log(tmp_path, [30, 40], checkpoint)
    assert path.read_bytes() == clean
    assert list(tmp_path.glob("*.csv")) == [path]


def test_a_file_that_is_saved_anew_while_the_run_goes_on_is_put_right(tmp_path, clean):
    path = tmp_path / "metrics.csv"
    metrics = Metrics(tmp_path, ("loss",))
    for count in (10, 20, 30, 40):
        metrics.add({"samples": count, "loss": count / 8})
        metrics.flush()
        if count == 20:
            path.write_bytes(SAVED_AS["utf-16 with tabs"](path.read_text()))
    metrics.close()
    assert path.read_bytes() == clean


def test_a_column_that_the_user_added_is_kept_in_a_copy(tmp_path, clean, capsys):
    path = tmp_path / "metrics.csv"
    checkpoint = log(tmp_path, [10, 20], {})[1]
    edited = path.read_text().replace("\n", ",mine\n")
    path.write_text(edited)
    log(tmp_path, [30, 40], checkpoint)
    (copy,) = tmp_path.glob("metrics-edited-*.csv")
    assert (path.read_bytes(), copy.read_text()) == (clean, edited)
    assert copy.name in capsys.readouterr().err


def test_a_locked_file_stops_nothing_and_loses_no_row(tmp_path, monkeypatch, clean, capsys):
    def locked(*_):
        raise PermissionError(errno.EACCES, "in use")

    checkpoint = log(tmp_path, [10], {})[-1]
    with monkeypatch.context() as excel:
        excel.setattr(os, "replace", locked)
        checkpoint = log(tmp_path, [20, 30], checkpoint)[-1]
    assert capsys.readouterr().err.count("is locked") == 1
    log(tmp_path, [40], json.loads(json.dumps(checkpoint)))
    assert (tmp_path / "metrics.csv").read_bytes() == clean


def test_tensorboard_drops_stale_points_after_the_first_resume(tmp_path):
    checkpoint = log(tmp_path, [10, 20, 30], {})[0]
    (events,) = (tmp_path / "tensorboard").iterdir()
    events.rename(events.with_name("events.out.tfevents.0"))  # as if written an hour earlier
    log(tmp_path, [21, 31], checkpoint)
    reader = plugin_event_accumulator.EventAccumulator(
        str(tmp_path / "tensorboard"), tensor_size_guidance={"scalars": 0}
    )
    assert [event.step for event in reader.Reload().Tensors("loss")] == [10, 21, 31]
