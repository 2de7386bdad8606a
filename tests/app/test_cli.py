from importlib.metadata import version

import pytest

from marbles_app.cli import main


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"marbles {version('marbles-rl')}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trian", 'marbles: unknown command "trian". Did you mean "train"?'),
        ("train --minuts 3", 'marbles train: unknown flag "--minuts". Did you mean "--minutes"?'),
        ("train --start_from=master", 'marbles train: unknown flag "--start_from". Did you mean "--start-from"?'),
        ("rules --xyz", 'marbles rules: unknown flag "--xyz". Choose from: --help, --rules, --json.'),
    ],
)
def test_a_misspelt_command_or_flag_is_told_the_nearest(words, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words.split())
    assert capsys.readouterr().err == message + "\n"
