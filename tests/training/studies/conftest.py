import pytest
from tiny_runs import SHORT

from marbles_training import sweep


@pytest.fixture(scope="session")
def quick():
    """td, since its runs need no torch and begin at once."""
    sizes = {"samples": 900, "games": 8, "steps": 2, "minibatch": 64, "ratings": 2, "rating_games": 2}
    return {"algorithm": "td", "rules": SHORT, "checkpoint_seconds": 0} | sizes


@pytest.fixture(scope="session")
def swept(quick, tmp_path_factory):
    over = {"td_lambda": [0.3, 0.9], "width": [64, 128]}
    return sweep(quick, tmp_path_factory.mktemp("swept"), over=over, seeds=[1, 2, 3], threads=1)
