import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from marbles_agents import Agent, load, shipped
from marbles_agents.spec import split_partners
from marbles_envs import InputError, load_rules
from marbles_envs.layout import layout_for
from marbles_envs.position import read_position
from marbles_envs.record import read_records
from marbles_envs.rules.cards import KING
from marbles_training.arena import AgentFailedError, match

SHORT = {"preset": "tock", "marbles": 1}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class First:
    def act(self, observation):
        return int(observation["action_mask"].argmax())


class FirstToo(First):
    pass


@pytest.mark.parametrize(
    ("a", "b", "rules"),
    [
        ("greedy", "Greedy", "jokers-solo"),
        ("master", "level:7", "tock"),
        ("expert+greedy", "greedy+expert", "tock"),
        (First(), FirstToo(), "jokers-3v3"),
    ],
)
def test_where_both_sides_play_alike_each_game_has_a_deal_of_its_own(a, b, rules):
    result = match(a, b, {"preset": rules, "marbles": 1}, 40, records="games.jsonl")
    seeds, games = [record.seed for record in read_records("games.jsonl")], result.by_game()
    assert len(set(seeds)) == len(set(games["deal"])) == 40
    assert seeds == games["seed"].tolist()
    assert max(seeds) < 2**53
    assert result.as_json()["own_deals"]
    assert result.deal_scores().std() > 0


@pytest.mark.parametrize(
    ("rules", "a", "b", "seatings"),
    [
        ("tock", "expert+greedy", "random", {"ergr", "grer", "rerg", "rgre"}),
        ("jokers", "expert+greedy", "random+greedy", {"ergg", "greg", "eggr", "gger", "regg", "rgge", "gerg", "ggre"}),
        ("jokers-solo", "expert", "random", {"errr", "rerr", "rrer", "rrre"}),
        ("jokers-3v3", "expert+greedy", "random", {"ergrer", "grergr", "rergre", "rgrerg"}),
    ],
)
def test_each_deal_is_played_from_every_side_and_the_records_agree(rules, a, b, seatings):
    result = match(a, b, {"preset": rules, "marbles": 1}, 16, records="games.jsonl")
    records, games = list(read_records("games.jsonl")), result.by_game()
    seen = Counter("".join(name[0] for name in record.agents) for record in records)
    assert seen == dict.fromkeys(seatings, 16 // len(seatings))
    assert set(Counter(record.seed for record in records).values()) == {result.rules.teams}
    assert [(r.seed, r.winner, len(r.turns)) for r in records] == list(
        zip(games["seed"], games["winner"], games["turns"], strict=True)
    )
    assert result.wins == sum("expert" in r.agents[r.winner :: r.rules.teams] for r in records)
    assert result == match(a, b, {"preset": rules, "marbles": 1}, 16)


def test_the_deals_depend_on_the_seed_alone():
    def seeds(*arguments):
        return match(*arguments).by_game()["seed"].tolist()

    assert seeds("random", "greedy", SHORT, 20, 1) == seeds("expert", "greedy", SHORT, 40, 1)[:20]
    assert not set(seeds("random", "random", SHORT, 20, 1)) & set(seeds("random", "random", SHORT, 20, 2))


def test_games_are_rounded_up_and_cut_off_games_are_counted():
    result = match("expert", "random", {"preset": "jokers-solo", "marbles": 1, "max_turns": 25}, 101)
    assert result.games == result.wins + result.losses + result.cut_off == 104
    assert 0 < result.cut_off == result.by_game()["cut_off"].sum() < 104
    assert result.win_rate == pytest.approx((result.wins + result.cut_off / 4) / 104)


def test_objects_play_as_their_spellings_do():
    spelled, expert = match("expert+greedy", "greedy", SHORT, 300), load("expert", SHORT)
    assert match([expert, "greedy"], load("greedy", SHORT), SHORT, 300) == spelled
    assert match(First(), "expert", SHORT, 10).a == "First"


def test_an_agent_is_asked_once_a_step_and_only_where_it_has_a_choice():
    class Counting(Agent):
        def choose(self, observations, masks):
            assert masks.sum(axis=1).min() > 1
            sizes.append(len(masks))
            return masks.argmax(axis=1)

    sizes, agent = [], Counting("counting", load_rules(SHORT))
    match(agent, agent, SHORT, 200)
    assert sizes[0] > 190
    assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize("rules", [SHORT, {"preset": "jokers", "marbles": 1, "forget_draw": 0.05}])
def test_recording_changes_no_game_of_a_match_of_large_batches(rules):
    rules = rules | {"max_turns": 30}
    plain, recorded = (match("random+expert", "greedy", rules, 1700, records=file) for file in (None, "games.jsonl"))
    assert np.array_equal(plain.by_game()["turns"], recorded.by_game()["turns"])
    assert plain == recorded


@pytest.mark.parametrize(
    "rules", [{"preset": "tock", "knock_own": True}, {"preset": "jokers", "players": 8, "teams": 2, "section": 12}]
)
def test_a_match_writes_the_lines_that_a_record_would(rules):
    match("random", "greedy", rules | {"max_turns": 250}, 4, records="games.jsonl")
    lines = Path("games.jsonl").read_text().splitlines(keepends=True)
    assert lines == [record.line() for record in read_records("games.jsonl")]
    assert all(words in "".join(lines) for words in ("; then ", ", sending "))


def test_a_baseline_given_as_an_object_changes_no_game():
    rules = SHORT | {"max_turns": 30}
    assert match("random", "greedy", rules, 300, luck=load("greedy", rules)).mean_turns == (
        match("random", "greedy", rules, 300).mean_turns
    )
    player = load("random", rules)  # which is also the baseline, over two batches
    judged, plain = (
        match(player, "greedy", rules, 1030, luck=player),
        match(load("random", rules), "greedy", rules, 1030),
    )
    assert np.array_equal(judged.by_game()["turns"], plain.by_game()["turns"])


def test_a_sequential_match_stops_at_its_verdict_or_its_cap():
    better = match("expert", "random", "tock", sequential=True, records="games.jsonl")
    assert (better.verdict, better.games < 100, len(list(read_records("games.jsonl")))) == (
        "better",
        True,
        better.games,
    )
    assert match("random", "expert", "tock", sequential=True).verdict == "not better by the margin"
    capped = match("random", "random", SHORT, 20, sequential=True)
    assert (capped.verdict, capped.games) == ("undecided", 20)


class Plain(First):
    def __init__(self, fail):
        self.fail = fail

    def act(self, observation):
        return (
            self.fail()
            if layout_for(load_rules()).fields(observation["observation"])["hand"][KING] == 2
            else super().act(observation)
        )


class Batched(Agent):
    def __init__(self, fail):
        super().__init__("Batched", load_rules())
        self.plain = Plain(fail)

    def choose(self, observations, masks):
        return np.array(
            [self.plain.act({"observation": o, "action_mask": m}) for o, m in zip(observations, masks, strict=True)]
        )


@pytest.mark.parametrize("kind", [Plain, Batched])
@pytest.mark.parametrize(
    ("fail", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: 9999, "illegal action 9,?999")]
)
def test_an_agent_that_fails_is_named_and_its_position_saved(tmp_path, kind, fail, cause):
    with pytest.raises(AgentFailedError, match=f"agent {kind.__name__} .*{cause}") as caught:
        match("expert", kind(fail), games=50, records="games.jsonl")
    assert list(tmp_path.iterdir()) == [caught.value.path]
    assert str(caught.value.path) in str(caught.value)
    position = json.loads(caught.value.path.read_text())
    assert position["hands"][position["to_move"]].count("K") == 2
    assert read_position(position).legal["count"][0] > 1


def test_a_folder_with_a_built_in_name_is_named_as_a_path():
    Path("master").mkdir()
    shutil.copy(Path(shipped.__file__).with_name("master-1-tock.safetensors"), "master/best.safetensors")
    assert match(Path("master"), "random", SHORT, 2).a == os.path.join(".", "master")


def test_a_plus_in_a_path_does_not_split_it(tmp_path):
    (tmp_path / "lr+1" / "a+b").mkdir(parents=True)
    assert split_partners("lr+1/a+b") == ["lr+1/a+b"]
    assert split_partners("expert + greedy") == ["expert", "greedy"]
    assert split_partners("lr+1+search:lr+1/a+b@50+expert") == ["lr+1", "search:lr+1/a+b@50", "expert"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": "exprt"}, 'Did you mean "expert"'),
        ({"a": "expert+"}, "name is missing"),
        ({"a": "expert+greedy+random"}, "a team has 2 seats"),
        ({"a": "expert+greedy", "rules": "jokers-solo"}, "everybody plays alone"),
        ({"a": 3}, "an agent is a spelling"),
        ({"games": 0}, "games must be"),
        ({"games": 10**9}, "10,000,000"),
        ({"seed": -1}, "seed must be"),
        ({"move_seconds": 0}, "move_seconds must be"),
        ({"threads": 0}, "threads must be"),
        ({"sequential": True, "alpha": 5}, "alpha must be"),
        ({"sequential": True, "luck": "expert"}, "Choose one"),
        ({"luck": "expert+greedy"}, "one agent"),
        ({"records": "games.json"}, "must end in .jsonl"),
    ],
)
def test_bad_settings_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        match(**{"a": "expert", "b": "greedy"} | change)


def test_an_agent_for_other_rules_is_refused():
    with pytest.raises(InputError, match="loaded for jokers, and the games are tock"):
        match(load("greedy", "jokers"), "greedy")


def test_a_scripted_match_imports_no_heavy_library():
    code = (
        "import sys; from marbles_training.arena import match; match('expert', 'greedy', games=2); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "marbles_training.arena" in modules
    assert not {"torch", "scipy.stats", "matplotlib", "pandas"} & set(modules)
