import numpy as np
import pytest

from marbles_agents import weights
from marbles_agents.weights import read_weights, write_weights
from marbles_envs import InputError

ABOUT = {"format_version": 1, "samples": 1234}


@pytest.fixture
def path(tmp_path):
    write_weights(tmp_path / "w.safetensors", ABOUT, {"w": np.arange(6, dtype=np.float32).reshape(2, 3)})
    return tmp_path / "w.safetensors"


def test_weights_and_metadata_come_back_as_they_were_written(path):
    about, found = read_weights(path, "policy", 1)
    assert about == ABOUT
    assert found["w"].tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_flip_of_any_bit_is_refused(path):
    clean = path.read_bytes()
    for place, bit in np.ndindex(len(clean), 8):
        damaged = bytearray(clean)
        damaged[place] ^= 1 << bit
        with open(path, "r+b") as file:
            file.write(damaged)
        with pytest.raises(InputError):
            read_weights(path, "policy", 1)


def test_a_file_over_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(weights, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="limit of 100 bytes"):
        read_weights(path, "policy", 1)
