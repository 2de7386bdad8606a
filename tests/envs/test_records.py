import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from marbles_agents import load
from marbles_envs import InputError, env
from marbles_envs.position import write_position
from marbles_envs.record import Record, read_record, read_records, record_arrays, write_records

STORED = Path(__file__).parent / "records"
SHORT = {"preset": "tock", "marbles": 1}


def played(rules, seed, actions=10_000, players=4, **more):
    record, random = Record(rules, seed, ["random"] * players, **more), np.random.default_rng(seed)
    for _ in range(actions):
        if record.over:
            break
        if record.games.state["undrawn"][0] and random.random() < 0.9:
            record.draw()
        else:
            record.step(random.choice(record.games.moves(0)["action"]))
    return record


def test_records_of_format_1_still_open():
    tock, jokers = read_record(STORED / "tock-v1.json"), read_record(STORED / "jokers-v1.json")
    assert (tock.over, len(tock.turns), tock.rules.marbles) == (True, 51, 1)
    assert (jokers.over, len(jokers.turns), jokers.agents, jokers.drew) == (False, 16, ["South", "random"], True)
    assert [turn.drew for turn in jokers.turns[:6]] == [False, None, False, None, True, None]


@pytest.mark.parametrize(
    ("rules", "by_hand"), [("tock", []), ("jokers", [0, 3]), ({"preset": "jokers-solo", "forget_draw": 0.05}, [1])]
)
def test_a_record_saved_at_any_moment_gives_the_same_game(rules, by_hand):
    halfway = 0
    for seed, actions in enumerate([*range(20, 60), 10_000]):
        record = played(rules, seed, actions, draws_by_hand=by_hand)
        copy = Record.from_json(json.loads(record.text()))
        assert copy.games.state.tobytes() == record.games.state.tobytes()
        assert copy.line() == record.line()
        halfway += "turn_in_progress" in record.as_json()
    assert halfway


def test_a_record_from_a_position_keeps_the_cards_that_were_filled_in(tmp_path):
    marbles = [[3, 9, "base", "base"], *[["base"] * 4] * 3]
    position = {"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["7", "K"], None, None, None]}
    record = played("tock", 2**64 - 1, 100, position=position)
    record.save(tmp_path / "game.json")
    copy = read_record(tmp_path / "game.json")
    assert write_position(copy.games) == write_position(record.games)
    assert write_position(next(copy.replay())[0])["hands"][0] == ["7", "K"]


def test_replay_gives_the_game_before_each_turn_and_until_takes_turns_back():
    record = played("jokers", 1, 40, draws_by_hand=[0])
    for number, (games, turn) in enumerate(record.replay()):
        assert (games.state["turn"][0], games.to_move[0]) == (number, turn.seat)
        earlier = record.until(number)
        earlier.play([], turn.drew)
        assert write_position(earlier.games) == write_position(games)
    assert number == len(record.turns) - 1


@pytest.mark.parametrize("rules", ["jokers", "dog"])
def test_a_record_tells_the_events_that_the_environment_does(rules):
    record, table = played(rules, 3, 80), env(rules)
    table.reset(seed=3)
    for turn in record.turns:
        for action in turn.actions:
            table.step(action)
        assert write_position(turn.after) == table.position()
    assert record.events(1, first=2) == table.events("player_1", first=2)


def test_a_turn_that_is_taken_back_leaves_a_mark_for_good():
    record = played("jokers", 1, 40)
    shorter = record.take_back(20).take_back(9).until(5)
    copy = Record.from_json(shorter.as_json())
    assert (copy.taken_back, len(copy.turns), record.taken_back) == ([20, 9], 5, [])
    assert write_position(record.take_back(9).games) == write_position(record.until(8).games)


def test_an_illegal_action_changes_nothing():
    record = played("jokers", 1, 0, draws_by_hand=[0, 1, 2, 3])
    before = record.line()
    with pytest.raises(InputError, match="illegal"):
        record.step(int(np.flatnonzero(record.games.observe()[1][0] == 0)[0]))
    assert (record.line(), record.drew) == (before, None)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda r: r["turns"][6].update(actions=[3]), "turn 7: action 3 is illegal"),
        (lambda r: r["turns"][6].update(actions=[]), "turn 7: its actions do not finish"),
        (lambda r: r["turns"][6]["actions"].append(0), "turn 7: the turn is over"),
        (lambda r: r["turns"][6].update(seat=(r["turns"][6]["seat"] + 1) % 4), "turn 7: it is played by seat"),
        (lambda r: r["turns"][6].update(card="2" if r["turns"][6]["card"] != "2" else "3"), "turn 7: its card is"),
        (lambda r: r["turns"][6].update(drew=True), "turn 7: there is no card to draw"),
        (lambda r: r["turns"].append(r["turns"][0]), "turn 52: the game is already over"),
        (lambda r: r["turns"].pop(), 'result: "status" is "won"'),
        (lambda r: r["result"].update(winner=1 - r["result"]["winner"]), 'result: "winner"'),
        (lambda r: r.update(seed=4), r"turn \d+: "),
        (lambda r: r.update(format_version=3, novelty=1), "format version 3.*Upgrade"),
        (lambda r: r.update(taken_back=[0]), "each of taken_back must be"),
        (lambda r: r.update(encoding_version=99), "encoding version"),
        (lambda r: r.update(rules="house.toml"), "rules: unknown preset"),
        (lambda r: r.update(agents=["one"]), "agents must be 4 names"),
        (lambda r: r.pop("seed"), '"seed" is missing'),
        (lambda r: r.pop("turns"), "not a game record"),
    ],
)
def test_a_spoilt_record_is_refused_with_the_place(tmp_path, spoil, message):
    data = json.loads((STORED / "tock-v1.json").read_text())
    spoil(data)
    (tmp_path / "game.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=rf"game\.json: .*{message}"):
        read_record(tmp_path / "game.json")


def test_arrays_are_what_the_environment_shows(tmp_path):
    rules = {"preset": "jokers-solo", "marbles": 1}
    records = [played(rules, 0), played(rules, 1, 5)]
    write_records(tmp_path / "games.jsonl", records)
    arrays = record_arrays(tmp_path / "games.jsonl")
    whole, table = arrays["games"] == 0, env(rules)
    table.unwrapped.reset(seed=0, options={"position": write_position(records[0].start())})
    for row in range(20):  # within the first shuffle, which the position holds
        assert table.agent_selection == f"player_{arrays['seats'][row]}"
        assert np.array_equal(table.last()[0]["observation"], arrays["observations"][row])
        assert np.array_equal(table.last()[0]["action_mask"], arrays["masks"][row])
        table.step(arrays["actions"][row])
    assert np.allclose(arrays["outcomes"][whole], np.where(arrays["seats"][whole] == records[0].winner, 1, -1 / 3))
    assert np.array_equal(arrays["decided"], whole)
    assert not arrays["outcomes"][~whole].any()


@pytest.mark.parametrize("rules", ["dog", "jokers"])
def test_arrays_hold_the_history_that_an_environment_shows_and_an_agents_values(rules):
    record, table, master = played(rules, 3, 150), env(rules, history=8), load("master", rules)
    arrays = record_arrays([record, played(rules, 4, 0)], values=master, history=8)
    table.reset(seed=3)
    for action, history in zip(arrays["actions"], arrays["history"], strict=True):
        assert np.array_equal(table.last()[0]["history"], history)
        table.step(action)
    assert np.array_equal(arrays["action_values"], master.action_values(arrays["observations"]), equal_nan=True)
    assert np.array_equal(np.isnan(arrays["action_values"]), arrays["masks"] == 0)
    assert np.allclose(arrays["values"], np.nanmax(arrays["action_values"], axis=1), atol=1e-5)
    assert all(array.flags.writeable and array.flags.aligned for array in arrays.values())


def test_games_with_the_same_cards_share_a_deal():
    arrays = record_arrays([played(SHORT, seed, 5) for seed in (7, 8, 7)])
    assert sorted({*zip(arrays["games"].tolist(), arrays["deals"].tolist(), strict=True)}) == [(0, 0), (1, 1), (2, 0)]
    assert not {"values", "action_values", "history"} & arrays.keys()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"values": "master"}, "must be a loaded agent"),
        ({"values": load("expert", SHORT)}, "has no network"),
        ({"values": load("expert", "dog")}, "was loaded for dog"),
        ({"history": 300}, "history must be a whole number from 0 to 256"),
    ],
)
def test_arrays_refuse_what_they_cannot_add(options, cause):
    with pytest.raises(InputError, match=cause):
        record_arrays([played(SHORT, 0, 5)], **options)


def test_a_file_of_many_games_appears_whole_or_not_at_all(tmp_path):
    path = tmp_path / "games.jsonl"
    write_records(path, (played(SHORT, seed) for seed in range(3)))
    with pytest.raises(InputError):
        write_records(path, (played(SHORT, seed) for seed in (7, -1)))
    assert [record.seed for record in read_records(path)] == [0, 1, 2]
    assert list(tmp_path.iterdir()) == [path]
    assert read_record(path, 2).seed == 1
    with pytest.raises(InputError, match="no game 4, as the file holds 3"):
        read_record(path, 4)


def test_two_threads_that_play_on_one_record_leave_a_game_that_replays():
    record = Record("tock", 1, ["a"] * 4)

    def play():
        for _ in range(300):
            with contextlib.suppress(InputError, IndexError):
                record.step(record.games.moves(0)["action"][0])

    with ThreadPoolExecutor(2) as threads:
        for future in [threads.submit(play) for _ in range(2)]:
            future.result()
    assert len(record.turns) > 100
    assert Record.from_json(record.as_json()).as_json() == record.as_json()
