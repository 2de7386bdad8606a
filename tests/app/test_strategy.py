"""`marbles habit`, `marbles balance` and `marbles review`."""

import json
import shutil
from pathlib import Path

import platformdirs
import pytest

import marbles_agents
from marbles_app.cli import main
from marbles_app.table.saves import Saves, Sitting
from marbles_app.table.seating import Seat
from marbles_envs import load_rules
from marbles_envs.record import Record, read_record

STORED = Path(__file__).parents[1] / "release" / "stored"
ODD_NAME = "<b>$x^$</b>"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")
    Path("quick.toml").write_text('preset = "tock"\nmarbles = 2\n')
    Path("out.toml").write_text(f'name = "{ODD_NAME}\\u001b"\n[avoid]\npower = "out"\n')


def save(name, person, actions=10_000):
    rules = load_rules("quick.toml")
    record, agent = Record(rules, actions, [person, "random", "random", "random"]), marbles_agents.load("random", rules)
    for _ in range(actions):
        if not record.over:
            record.step(agent.act_batch(*record.games.observe())[0])
    saves = Saves()
    saves.write_sitting(name, Sitting([Seat("person", person), *(Seat("random", colour) for colour in "BYG")]))
    record.save(saves.path(name))
    return saves.path(name)


def run(capsys, *words):
    status = main(list(map(str, words)))
    return status, *capsys.readouterr()


def check_page(path, name):
    page = Path(path).read_text(encoding="utf-8")
    assert name in page
    assert "<b>" not in page
    assert 'alt="The board"' in page
    assert 'alt="A plot' in page


def test_habit_prints_a_line_for_each_file_and_keeps_a_name_as_text(capsys):
    words = "habit", "out.toml", "out.toml", "--rules", "quick.toml", "--games", 20
    rows = list(map(json.loads, run(capsys, *words, "--json")[1].splitlines()))
    assert [row.keys() >= {"win_rate", "low", "high", "applies", "agrees"} for row in rows] == [True, True]
    status, out, err = run(capsys, *words[:2], *words[3:], "--report", "page")
    assert (status, f"{ODD_NAME}\\x1b" in out, f"{rows[0]['win_rate']:.1%}" in out) == (0, True, True)
    assert "report.html" in err
    check_page("page/report.html", "&lt;b&gt;$x^$")
    assert json.loads(Path("page/habit.json").read_text())["habits"] == rows[:1]


def test_balance_lists_the_rules_in_order_and_their_presets_last(capsys):
    status, out, _ = run(capsys, "balance", "quick.toml", "keezen", "--games", 30, "--json", "--report", "a.html")
    assert (status, [row["name"] for row in json.loads(out)["rules"]]) == (
        0,
        ["quick.toml", "keezen", "tock", "keezen"],
    )
    check_page("a.html", "quick.toml beside tock")


def test_a_report_is_not_written_over_another_kind_of_file(capsys):
    status, out, err = run(capsys, "balance", "quick.toml", "--games", 2, "--report", "out.toml")
    assert (status, "The figures" in out, "out.toml is a file. For a report" in err) == (2, True, True)


def test_a_when_on_its_own_is_told_where_it_belongs(capsys):
    Path("when.toml").write_text('[prefer]\ncard = "K"\n[when]\nin_base = 2\n')
    assert "Write [prefer.when]" in run(capsys, "habit", "when.toml")[2]


def test_review_finds_the_tables_finished_games_and_its_one_person(capsys):
    assert "there is no saved game" in run(capsys, "review")[2]
    unfinished = save("tock-1", ODD_NAME, actions=20)
    assert run(capsys, "review", unfinished)[:2] == (2, "")
    save("tock-2", ODD_NAME)
    damaged = save("tock-0", "Bo", actions=0)
    damaged.write_text("{")
    status, out, err = run(capsys, "review", "--budget", 8, "--json", "--report", "a.html")
    result = json.loads(out)
    assert (status, result["player"], result["games"]) == (0, ODD_NAME, 1)
    assert result.keys() >= {"loss_per_turn", "by_card", "by_kind"}
    assert "Left out: 1 game that the table has not finished" in err
    assert f"Left out: {damaged}: not valid JSON" in err
    damaged.unlink()
    check_page("a.html", "The games of &lt;b&gt;")
    save("tock-3", "Ann", actions=9_000)
    assert "Choose one with --player" in run(capsys, "review", Saves().folder)[2]
    assert "The games of Ann\n1 game and" in run(capsys, "review", "--player", "ann", "--budget", 8)[1]


@pytest.mark.parametrize("path", sorted(STORED.glob("*/table/*.json")), ids=lambda path: path.parts[-3])
def test_review_reads_the_records_of_earlier_releases(capsys, path):
    shutil.copy(path, "old.json")
    status, out, _ = run(capsys, "review", "old.json", "--player", read_record(path).agents[0], "--budget", 8, "--json")
    assert (status, json.loads(out)["games"]) == (0, 1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("habit none.toml", "none.toml: cannot read it"),
        ("habit quick.toml", 'unknown key "preset"'),
        ("habit out.toml --games 0", "games must be a whole number"),
        ("balance out.toml", 'out.toml: unknown option "name"'),
        ("balance tok", 'Did you mean "tock"'),
        ("review quick.toml", "quick.toml: not valid JSON"),
        ("review .", "this folder has no .json or .jsonl file"),
    ],
)
def test_bad_input_is_refused_with_its_cause(capsys, words, cause):
    status, out, err = run(capsys, *words.split())
    assert (status, out) == (2, "")
    assert cause in err
