from importlib.metadata import version

import pytest

from marbles_app.cli import main


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"marbles {version('marbles-rl')}\n"
