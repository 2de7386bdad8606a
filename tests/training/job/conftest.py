import shutil

import pytest
from tiny_runs import TINY, stop_at

from marbles_training import train


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    return train(TINY, tmp_path_factory.mktemp("whole"))


@pytest.fixture(scope="session")
def _stopped(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        stop_at(monkeypatch, 7)
        return train(TINY, tmp_path_factory.mktemp("stopped"))


@pytest.fixture
def stopped(_stopped, tmp_path):
    """The folder of the same run as `whole`, stopped near its end."""
    assert not _stopped.finished
    return shutil.copytree(_stopped.folder, tmp_path / "stopped")
