"""`marbles export --web`: JavaScript's answers are Python's, and the folder works wherever its users put it."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from generated import some_household, some_position
from node_tools import node_file
from pages import PATIENCE, chromium, firefox, program
from web_cases import (
    IN_A_PAGE,
    choice_cases,
    exported,
    game_case,
    hosted,
    in_node,
    in_python,
    node,
    real_positions,
    spoilt_cases,
)

from marbles_app.cli import main
from marbles_envs import env, load_rules
from marbles_envs.position import KEYS
from marbles_envs.rules import GAMES
from marbles_training import train

ROOT = Path(__file__).parents[2]
TOCK = load_rules("tock")
POSITION = json.loads((ROOT / "examples/position.json").read_text())
LOAD = 'import { load } from "./marbles.js";\n'
ENGINE = LOAD + f"const engine = await load(), position = {json.dumps(POSITION)};\n"


@pytest.fixture(scope="module")
def tock(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("web") / "opponent", TOCK)


@pytest.fixture
def copied(tock, tmp_path):
    return shutil.copytree(tock, tmp_path / "opponent")


def assert_as_python(folder, rules, cases, agent="master"):
    for case, found in zip(cases, in_node(folder, cases), strict=True):
        assert found == in_python(rules, case, agent), case


@pytest.mark.parametrize("rules", [*GAMES, "jokers-solo", *range(6)])
def test_moves_choices_and_whole_games_are_pythons(rules, tmp_path):
    chance = random.Random(rules)
    rules = some_household(chance) if isinstance(rules, int) else load_rules(rules)
    cases = [{"call": "moves", "position": some_position(chance, rules, sevens=0.2)} for _ in range(12)]
    cases += [*choice_cases(rules, 48, every=5), game_case(2**63 + 5, turns=400)]
    assert_as_python(exported(tmp_path, rules), rules, cases)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 3_000_000


def test_a_seeded_game_has_the_cards_of_the_environment_and_is_played_to_its_end(tock):
    table = env("tock")
    table.reset(seed=11)
    hands = node(
        tock, ENGINE + "for (const n of [0, 1, 2, 3]) console.log(...engine.newGame({seed: 11}).position(n).hands[n])"
    )
    assert [line.split() for line in hands.splitlines()] == table.position()["hands"]
    (game,) = in_node(tock, [game_case(11)])
    assert (game["winner"] in (0, 1), game["toMove"], game["over"]) == (True, None, True)
    for turn, told in enumerate(game["told"]):
        named = [isinstance(hand, list) for hand in told["position"]["hands"]]
        assert (named, "stock" in told["position"]) == ([seat == turn % 4 for seat in range(4)], False)


def test_a_run_of_td_is_exported_under_its_own_rules_with_all_levels(tmp_path, capsys):
    rules, run = load_rules("dog", max_turns=100), str(tmp_path / "run")
    train(algorithm="td", rules=rules, out=run, samples=2000, games=16, ratings=1, rating_games=2, threads=1)
    assert main(["export", run, str(tmp_path / "opponent"), "--web", "--json"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["rules"] == rules.spelling()
    assert main(["export", run, str(tmp_path / "run.onnx")]) == 0
    assert main(["export", str(tmp_path / "run.onnx"), str(tmp_path / "again"), "--web", "--json"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["rules"] == rules.spelling()
    folder = exported(tmp_path / "opponent", None, run)
    assert_as_python(folder, rules, list(choice_cases(rules, 24, agent=run)), run)
    assert not [path for path in folder.glob("*.*") if str(tmp_path).encode() in path.read_bytes()]


@pytest.fixture(scope="module")
def sample():
    cases = [*choice_cases(TOCK, 32, every=7), *spoilt_cases(TOCK, 5), game_case(3)]
    return cases + [{"call": "moves", "position": position} for position in real_positions(TOCK, 20, 11)]


def test_chromium_answers_as_node_does_in_a_page_and_in_a_worker(tock, sample):
    (tock / "asked.js").write_text(f"onmessage = async ({{ data }}) => postMessage(await ({IN_A_PAGE})(data));")
    in_a_worker = """(cases) => new Promise((resolve, reject) => {
        const worker = new Worker("asked.js", { type: "module" });
        Object.assign(worker, { onmessage: ({ data }) => resolve(data), onerror: reject }).postMessage(cases);
    })"""
    with hosted(tock) as address, chromium() as browser:
        page = browser.new_page()
        page.goto(address + "LICENSE")
        found = [json.loads(page.evaluate(script, json.dumps(sample))) for script in (IN_A_PAGE, in_a_worker)]
    assert found == [in_node(tock, sample)] * 2
    assert found[0][:32] == [in_python(TOCK, case) for case in sample[:32]]


def test_firefox_answers_as_node_does(tock, sample, tmp_path):
    script = f"({IN_A_PAGE})(arguments[0]).then(arguments[1], (error) => arguments[1](String(error)))"
    with hosted(tock) as address, firefox(tmp_path) as browser:
        browser.navigate(address + "LICENSE")
        found = browser.execute_async_script(script, [json.dumps(sample)], sandbox=None, script_timeout=5000 * PATIENCE)
    assert json.loads(found) == in_node(tock, sample)


@pytest.mark.parametrize("rules", ["tock", "dog"])
def test_each_spoilt_position_throws_an_error_that_names_a_key_and_answers_stay_right(rules, tmp_path):
    rules = load_rules(rules)
    spoilt, sound = list(spoilt_cases(rules, 1000)), list(choice_cases(rules, 16))
    found = in_node(exported(tmp_path, rules), spoilt + sound)
    for case, result in zip(spoilt, found, strict=False):
        assert (result["kind"], re.match(r"\w+", result["error"])[0] in KEYS) == ("Error", True), (case, result)
    assert found[len(spoilt) :] == [in_python(rules, case) for case in sound]


BAD_CALLS = {
    "engine.moves()": "position must be an object",
    "engine.moves({ ...position, hand: [] })": 'position: a key must be one of .*"hand"',
    "engine.moves({ ...position, rules: 'dog' })": 'rules: this engine plays only "tock"',
    "engine.moves({ ...position, rules: { preset: 'tock', knock_own: true } })": "rules: ",
    "engine.moves({ ...position, to_move: 2 ** 32 })": "to_move must",
    "engine.moves({ ...position, turn: NaN })": "turn must",
    "engine.moves({ ...position, dealer: 1n })": "dealer must",
    "engine.moves({ ...position, played: Array(1e9) })": "played must be a list of 0 to 216",
    "engine.moves({ ...position, marbles: Array(4) })": "marbles: seat 0 must",
    "engine.moves({ ...position, hands: [[Symbol()], 2, 2, 2] })": "hands: seat 0: a card",
    "engine.moves({ ...position, hands: [2, 2, 2, 2] })": "hands: seat 0 is to move, and its cards are not named",
    "engine.choose({ position: { ...position, turn: 4000 } })": "position: the game is over",
    "engine.choose({ position, level: 9 })": "level must be a whole number from 1 to 8",
    "engine.choose({ position, moves: [] })": "moves must",
    "engine.choose({ position, moves: Array(1e8) })": "moves must be a list of 1 to 100000",
    "engine.choose({ position, moves: [{ card: 'K', marbles: position.marbles }] })": "moves: entry 0 is not a legal",
    "engine.choose({ position }, { seed: 2 ** 53 })": "seed must",
    "engine.choose({ position }, { seed: -1n })": "seed must",
    "engine.choose({ position }, { level: 3 })": "options: a key",
    "engine.newGame(5)": "options must",
    "game.position(4)": "seat must",
    "game.play(engine.moves(position)[0])": "move is not a legal turn",
    "game.play(0)": "move must be an object",
    "engine.restore('{')": "save must",
    "engine.restore(null)": "save must",
    "resaved({ format_version: 2 })": "save: format_version",
    "resaved({ rules: 'dog' })": "save: rules",
    "resaved({ seed: '1e9' })": "save: seed",
    "resaved({ actions: [99999] })": "save: its actions",
    "resaved({ actions: [-1] })": "save: each of actions",
}


def test_any_other_bad_input_throws_an_error_that_names_it_and_changes_nothing(tock):
    script = f"""{ENGINE}
        const game = engine.newGame({{ seed: 1 }});
        const resaved = (change) => engine.restore(JSON.stringify({{ ...JSON.parse(game.save()), ...change }}));
        const state = () => JSON.stringify([game.save(), game.position(0), engine.choose({{ position, level: 4 }})]);
        const before = state();
        for (const call of [{", ".join(f"() => {call}" for call in BAD_CALLS)}]) {{
            try {{ console.log(call()); }} catch (error) {{ console.log(`${{error}}`); }}
        }}
        console.log(state() === before);"""
    *messages, unchanged = node(tock, script).splitlines()
    for (call, cause), message in zip(BAD_CALLS.items(), messages, strict=True):
        assert re.match(f"Error: {cause}", message), call
    assert unchanged == "true"


def test_a_position_may_spell_the_engines_rules_in_any_way_but_no_others(tmp_path, capsys):
    rules, six = load_rules("jokers-3v3"), {"preset": "jokers", "players": 6}
    same = [None, "jokers-3v3", rules.options(), six, six | {"decks": 3, "cards": {"A": [1, "out"]}}]
    same += [{"preset": "jokers-solo", "players": 6, "teams": 2}]
    others = ["jokers", six | {"decks": 2}, six | {"preset": "jokers-solo"}, six | {"cards": {"A": [1]}}, [], 6]
    position = next(real_positions(rules, 1))
    cases = [{"call": "moves", "position": position | {"rules": one}} for one in same + others]
    found = in_node(exported(tmp_path, rules), cases)
    assert found[: len(same)] == [in_python(rules, cases[1])] * len(same)
    assert [result["error"][:6] for result in found[len(same) :]] == ["rules:"] * len(others)
    assert main(["rules", "jokers-3v3", "--json"]) == 0
    options = node(tmp_path, ENGINE + "console.log(JSON.stringify(engine.rules))")
    assert json.loads(options) == json.loads(capsys.readouterr().out)


def test_a_seven_past_the_limit_is_refused_and_all_of_memory_is_under_64_mb(tmp_path):
    rules = load_rules("dog", players=8, marbles=5, section=24, help_partner="seven")
    marbles = [[24 * seat + 9 * slot for slot in range(5)] if seat % 2 == 0 else ["base"] * 5 for seat in range(8)]
    position = {"rules": rules.spelling(), "to_move": 0, "marbles": marbles, "hands": [["7"], *[1] * 7]}
    plain = {"call": "moves", "position": position | {"hands": [["2"], *[1] * 7]}}
    refused, after = in_node(exported(tmp_path, rules), [{"call": "moves", "position": position}, plain])
    assert ("over 100,000 ways" in refused["error"], after) == (True, in_python(rules, plain))
    assert int(re.search(r'"pages":(\d+)', (tmp_path / "marbles.js").read_text())[1]) * 2**16 <= 64 * 2**20


@pytest.mark.parametrize("name", ["engine.wasm", "weights.bin"])
def test_a_damaged_missing_or_mismatched_file_is_named_on_loading(name, copied, tmp_path):
    sound = (copied / name).read_bytes()
    damaged = [b"", sound[:-1], sound[:999] + bytes([sound[999] ^ 1]) + sound[1000:], None]
    if name == "weights.bin":
        damaged.insert(0, (exported(tmp_path / "other", "keezen") / name).read_bytes())
    for content in damaged:
        (copied / name).unlink() if content is None else (copied / name).write_bytes(content)
        assert node(copied, LOAD + "await load().catch((error) => console.log(`${error}`))").startswith(
            f"Error: {name} "
        )


def test_another_host_can_bring_its_own_fetch(copied):
    (copied / "elsewhere").mkdir()
    for name in ("engine.wasm", "weights.bin"):
        (copied / name).rename(copied / "elsewhere" / name)
    script = """import { readFileSync } from "node:fs";
        const fetch = async (url) => new Response(readFileSync(`elsewhere/${url.pathname.split("/").pop()}`));
        console.log((await load({ fetch })).rules.preset);"""
    assert node(copied, LOAD + script) == "tock\n"


@pytest.fixture
def app(copied, tmp_path):
    """A project that has installed the folder."""
    (tmp_path / "package.json").write_text('{"type": "module"}')
    flags = ["--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--install-links", "--cache", "npm-cache"]
    subprocess.run([program("npm"), "install", "./opponent", *flags], cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


def test_the_installed_package_works_in_node_and_in_a_vite_build(app):
    script = 'import { load } from "opponent";\nconst ask = async () => (await load()).choose({ position });\n'
    script += f"const position = {json.dumps(POSITION)};\n"
    expected = in_python(TOCK, {"call": "choose", "request": {"position": POSITION}, "seed": 0})
    assert json.loads(node(app, script + "console.log(JSON.stringify(await ask()))")) == expected
    (app / "index.html").write_text(f'<script type="module">{script} window.ask = ask;</script>')
    command = [program("node"), node_file("vite/bin/vite.js"), "build", "--logLevel", "warn"]
    built = subprocess.run(command, cwd=app, capture_output=True, text=True)
    assert (built.returncode, built.stdout, built.stderr) == (0, "", "")
    with hosted(app / "dist") as address, chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        assert page.evaluate("ask()") == expected


def manual_blocks(language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs/web.md").read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def test_the_manuals_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "house.toml").write_text(manual_blocks("toml")[0])
    assert main(manual_blocks("sh")[0].split()[1:]) == 0
    first_move, winner = node(tmp_path, "".join(manual_blocks("js"))).splitlines()
    assert re.match(r"(7|K) \[\{.*\}\] 0\.\d+", first_move)
    assert winner in ("Team 0 wins", "Team 1 wins")


def test_the_declarations_fit_the_manual_and_what_the_module_really_gives(tmp_path):
    folder = exported(tmp_path / "opponent", "dog")
    script = """const engine = await load(), game = engine.newGame({ seed: 1 }), values = [];
        for (let turn = 0; turn < 40; turn++) {
            const position = game.position(game.toMove), { dealer, ...short } = position;
            const answer = engine.choose({ position: short });
            values.push(["Position", position], ["Move[]", engine.moves(position).slice(0, 3)], ["Answer", answer]);
            values.push(["GameEvent", game.play(answer)]);
        }
        const keys = (value) => Object.fromEntries(Object.keys(value).map((key) => [key, 0]));
        values.push(["Rules", engine.rules], ["Board", engine.board]);
        values.push(["Record<keyof Engine, 0>", keys(engine)], ["Record<keyof Game, 0>", keys(game)]);
        values.forEach(([type, value], n) => console.log(`const value${n}: ${type} = ${JSON.stringify(value)};`));"""
    lines = [
        'import type { Answer, Board, Engine, Game, GameEvent, Move, Position, Rules } from "./opponent/marbles.js";'
    ]
    lines += [node(folder, LOAD + script), f"const keys: Record<keyof Position, 0> = {dict.fromkeys(KEYS, 0)};"]
    lines += ["// @ts-expect-error", 'const unknown: Position["hands"] = [["11"]];']
    (tmp_path / "values.mts").write_text("\n".join(lines), "utf-8")
    (tmp_path / "manual.mts").write_text("".join(manual_blocks("js")), "utf-8")
    flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "values.mts", "manual.mts"]
    command = [program("node"), node_file("typescript/bin/tsc"), *flags]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_states_its_rules_versions_and_licence(tock):
    package, record = (json.loads((tock / name).read_text()) for name in ("package.json", "export.json"))
    assert (record["rules"], record["marbles_rl"], package["license"]) == (TOCK.options(), package["version"], "MIT")
    assert (tock / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    assert {"index.html", "marbles.js", "README.md"} <= set(package["files"]) <= contents(tock).keys()


def test_an_export_replaces_an_earlier_one_and_leaves_other_files_alone(copied):
    (copied / "notes.txt").write_text("mine")
    assert main(["export", "master", str(copied), "--web", "--rules", "dog"]) == 0
    assert node(copied, LOAD + "console.log((await load()).rules.preset)") == "dog\n"
    assert (copied / "notes.txt").read_text() == "mine"


def test_a_file_that_only_an_earlier_release_wrote_is_removed_unless_it_has_changed_or_lies_outside(copied):
    record, names = json.loads((copied / "export.json").read_text()), ["old.js", "changed.js", "../outside.js"]
    for name in names:
        shutil.copy(copied / "LICENSE", copied / name)
        record["sha256"][name] = record["sha256"]["LICENSE"]
    (copied / "export.json").write_text(json.dumps(record))
    (copied / "changed.js").write_text("mine")
    assert main(["export", "master", str(copied), "--web"]) == 0
    assert [(copied / name).exists() for name in names] == [False, True, True]


@pytest.mark.parametrize("name", ["index.html", "package.json", "export.json", "drawing"])
@pytest.mark.parametrize("exported_before", [False, True])
def test_an_export_never_overwrites_a_file_that_it_did_not_write(name, exported_before, copied, tmp_path, capsys):
    folder = copied if exported_before else tmp_path / "mine"
    shutil.rmtree(folder / name, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    (folder / name).write_text("{}")
    before = contents(folder)
    assert main(["export", "master", str(folder), "--web"]) == 2
    assert (name in capsys.readouterr().err, contents(folder)) == (True, before)


@pytest.mark.parametrize("agent", ["expert", "champion", "level:3", "search:master", "cmd:bot", "mine:Agent"])
def test_an_agent_that_cannot_be_exported_is_told_what_can(agent, tmp_path, capsys):
    assert main(["export", agent, str(tmp_path / "opponent"), "--web"]) == 2
    assert "Export master, or a run or file of --algorithm td" in capsys.readouterr().err
    assert not (tmp_path / "opponent").exists()


def test_a_policy_is_refused_unloaded_even_where_it_does_not_fit(tmp_path, capsys):
    assert main(["export", "champion", str(tmp_path / "opponent"), "--web", "--rules", "dog"]) == 2
    assert "cannot be exported for the web" in capsys.readouterr().err
