"""Files as people write them."""

import codecs
import json
import os
import random

import pytest

from marbles_app.cli import main
from marbles_envs import InputError, load_rules
from marbles_envs.util import parsing, writing

RULES = '# R\u00e8gles\npreset = "tock"\ndeals = [7, 7]\nknock_own = true\nmax_turns = 12000\n'
POSITION = {
    "rules": "tock",
    "to_move": 0,
    "marbles": [[3, "centre", "home4", "base"], *[["base"] * 4] * 3],
    "hands": [["2", "K"], None, None, None],
}
LINE = json.dumps(POSITION)
SAMPLES = {"a.toml": RULES, "a.json": json.dumps(POSITION, indent=1), "a.jsonl": f"{LINE}\n{LINE}\n"}
SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows code page": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines and spaces": lambda text: ("\n" + text.replace("\n", " \t\n\n  ")).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "capitals": lambda text: text.upper().replace("NULL", "null").encode(),
    "numbers in quotes": lambda text: text.replace("12000", '"12,000"').replace(": 0", ': "0"').encode(),
}


@pytest.fixture
def run(tmp_path, capsys):
    """The exit status, output and message of the command that reads a file with this name and content."""

    def run(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        status = main(["rules" if name.endswith(".toml") else "moves", str(path), "--json"])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_gives_the_same_result_however_it_was_saved(run, name, way):
    clean = run(name, SAMPLES[name])
    assert clean[0] == 0
    assert run(name, SAVED_AS[way](SAMPLES[name]))[:2] == clean[:2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", 'preset = "jokers"\nplayrs = 6', 'a.toml: unknown option "playrs". Did you mean "players"?'),
        ("a.toml", "start_from = 'runs/br\u00e4ndi'".encode("cp1252"), '"start_from" has a byte that is not UTF-8'),
        ("a.toml", "preset = \u201ctock\u201d".encode("cp1252"), "save it as UTF-8"),
        ("a.json", '{"rules": "br\u00e4ndi.toml"}'.encode("cp1252"), "a.json: it is not valid UTF-8"),
        ("a.jsonl", '{"rules": "br\u00e4ndi.toml"}'.encode("cp1252"), "such as cp1252"),
        ("a.toml", "preset = tock", "text in double quotes"),
        ("a.toml", r'start_from = "C:\Users\me"', "in single quotes"),
        ("a.toml", r'start_from = "runs\tock-1"', r'"start_from" has \t in double quotes'),
        ("a.toml", r'rules = { preset = "mine\new.toml" }', "or with /"),
        ("a.toml", 'start_from = "runs\\"', "in single quotes"),
        ("a.toml", r"start_from = runs\jokers-1", "in single quotes"),
        ("a.toml", r"preset = tock  # from C:\rules", "text in double quotes"),
        ("a.json", r'{"rules": "C:\Users\me.toml"}', "path with /"),
        ("a.toml", 'preset: "tock"', "key = value"),
        ("a.toml", "preset = \u201ctock\u201d", "straight quotes"),
        ("a.toml", 'preset = "jokers"\nforget_draw = 0,5', "as 4000 or 0.5"),
        ("a.toml", 'preset = "tock"\nmax_turns = "4.000"', "two ways"),
        ("a.toml", 'preset = "tock"\nPreset = "jokers"', "given twice"),
        ("a.toml", f"```toml\n{RULES}```", "Remove the ```"),
        ("a.toml", "", '"preset" is missing'),
        ("a.toml", "a = " + "[" * 200_000, "nested deeper"),
        ("a.toml", "a = ['#', " + "[" * 200_000, "not valid TOML"),
        ("a.toml", "a." * 200_000 + "a = 1", "nested deeper"),
        ("a.toml", "a = " + "9" * 5000, "not valid TOML"),
        ("a.json", "[" * 200_000, "nested deeper"),
        ("a.json", " " * 1_000_001, "limit of 1,000,000"),
        ("a.json", "9" * 5000, "not valid JSON"),
        ("a.json", "", "it is empty"),
        ("a.json", LINE[:-1] + ",}", "comma after the last item"),
        ("a.json", LINE[:-1] + ', "to_move": 1}', '"to_move" is given twice'),
        ("a.json", str(POSITION), "double quotes"),
        ("a.json", f"// mine\n{LINE}", "no comments"),
        ("a.json", f"{LINE}\n{LINE}", ".jsonl file"),
        ("a.jsonl", json.dumps(POSITION, indent=1), "on one line"),
        ("a.jsonl", "\n", "it is empty"),
        ("a.jsonl", f"{LINE}\n\n{LINE.replace('home4', 'hme4')}\n", "a.jsonl: line 3: marbles: seat 0: unknown hole"),
        ("a.jsonl", f"{LINE}\n{'[' * 200_000}", "line 2: it is nested deeper"),
        ("a.jsonl", f"{LINE}\n{'x' * 1_000_001}", "line 2: it is longer"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_file_gets_status_2_and_its_cause(run, name, content, cause):
    status, _, message = run(name, content)
    assert status == 2
    assert cause in message


def test_a_jsonl_file_streams_past_the_limit_on_one_file(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(f"{LINE}\n" * 10 + "broken")
    lines = parsing.read_json_lines(path, limit=2 * len(LINE))
    assert [next(lines) for _ in range(10)] == [(number, POSITION) for number in range(1, 11)]
    with pytest.raises(InputError, match="line 11"):
        next(lines)


def test_the_strings_of_a_valid_file_are_never_mended(tmp_path):
    (tmp_path / "a.toml").write_text('out = "a\u00a0= TRUE, b"', encoding="utf-8")
    assert parsing.read_toml(tmp_path / "a.toml") == {"out": "a\u00a0= TRUE, b"}


@pytest.mark.parametrize("written", [r"'runs\tock-1'", r'"runs\\tock-1"'])
def test_a_windows_path_keeps_its_backslashes_where_toml_allows_them(tmp_path, written):
    (tmp_path / "a.toml").write_text(f"start_from = {written}")
    assert parsing.read_toml(tmp_path / "a.toml") == {"start_from": r"runs\tock-1"}


def test_a_position_finds_the_rules_file_beside_it(run, tmp_path):
    (tmp_path / "house.toml").write_text('preset = "tock"\njack_moves = true')
    position = POSITION | {"rules": "house.toml", "hands": [["J"], None, None, None]}
    assert "forward 11" in run("a.json", json.dumps(position))[1]


def test_a_file_beside_a_position_never_outranks_a_preset(run, tmp_path):
    (tmp_path / "Tock").write_text('preset = "dog"')
    assert run("a.json", json.dumps(POSITION | {"rules": "Tock"}))[:2] == run("a.json", LINE)[:2]


def test_rules_are_never_read_from_a_pipe_or_a_folder(run, tmp_path):
    special = tmp_path / "house.toml"
    getattr(os, "mkfifo", os.mkdir)(special)
    for path in (special, tmp_path):
        status, _, message = run("a.json", json.dumps(POSITION | {"rules": str(path)}))
        assert status == 2
        assert "Name an ordinary file" in message


@pytest.mark.parametrize("name", ["\0.toml", "\ud800.toml", "\x1b[2J.toml", "x" * 9999 + ".toml"], ids=range(4))
def test_a_strange_path_is_refused_in_one_printable_line(name):
    with pytest.raises(InputError) as caught:
        load_rules(name)
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize("name", SAMPLES)
def test_mangled_bytes_never_give_a_traceback(run, name):
    rng, statuses = random.Random(name), set()
    pieces = [
        b"",
        b"\0",
        b"\xff\xfe",
        b"\\u",
        b"\\ud800",
        b"e999",
        b"nan",
        b"1979-05-27",
        *(bytes([c]) for c in b"[]{}\"'=,.#-_09\n\r "),
    ]
    for _ in range(120):
        content = bytearray(SAMPLES[name].encode(rng.choice(["utf-8", "utf-8", "utf-16"])))
        for _ in range(rng.choice([1, 1, 1, 3])):
            at = rng.randrange(len(content))
            content[at : at + rng.choice([0, 1, 1, 8])] = rng.choice(pieces)
        status, _, message = run(name, bytes(content))
        assert status == 0 or name in message
        statuses.add(status)
    assert statuses == {0, 2}


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    path = tmp_path / "a.json"
    writing.write_atomically(path, "old")

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"a\.json"):
        writing.write_atomically(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.json", "old")]
