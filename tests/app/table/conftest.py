"""One table for all the tests of a file."""

import pytest
from tables import table_at


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


@pytest.fixture(scope="module")
def address(folder):
    with table_at(folder) as address:
        yield address
