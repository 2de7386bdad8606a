import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest

from marbles_agents import load
from marbles_agents.shipped.champions import champion_path
from marbles_agents.spec import (
    BUILT_IN,
    Builtin,
    Command,
    Factory,
    File,
    Level,
    Search,
    parse_agent,
    spell_path,
    split_listed,
    split_partners,
)
from marbles_envs import InputError, load_rules

SPELLINGS = {
    " Expert ": Builtin("expert"),
    "master-1": Builtin("master-1"),
    "Level: 3": Level(3),
    "level:make": Factory("level:make"),
    "my.agents:Racer": Factory("my.agents:Racer"),
    "runs/tock": File("runs/tock"),
    "./master": File("./master"),
    "CMD:node 'my bot.js'": Command("node 'my bot.js'", ("node", "my bot.js")),
    "search:m.safetensors@8": Search(File("m.safetensors"), 8),
    "search:me@home/m.safetensors": Search(File("me@home/m.safetensors")),
    "search: mine:make @8": Search(Factory("mine:make"), 8),
    "search: cmd:x me@home": Search(Command("x me@home", ("x", "me@home"))),
    "search:cmd:x@4": Search(Command("x", ("x",)), 4),
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("text", "spec"), SPELLINGS.items())
def test_a_spelling_is_read_and_printed_back(text, spec):
    assert parse_agent(text) == parse_agent(str(spec)) == pickle.loads(pickle.dumps(spec)) == spec
    assert spec.starts_program == ("cmd:" in text.lower())
    assert spec.runs_code == any(word in text.lower() for word in ("cmd:", "make", "racer"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("level:9", "from 1 to 8"),
        ("search:", "needs an agent"),
        ("search:master@0", "budget"),
        ("search:search:master", "with a search"),
        ("search:" * 2_000, "with a search"),
        ("search:level:8", "with a search"),
        ("mastr", 'Did you mean "master"'),
    ],
    ids=lambda text: text[:24],
)
def test_a_wrong_spelling_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


@pytest.mark.parametrize("name", [*BUILT_IN, "Master", "level:3", "search:expert", "cmd:x"])
def test_no_folder_outranks_a_built_in_name_and_its_path_is_written_with_a_dot(name):
    before = parse_agent(name)
    os.mkdir(name)
    assert parse_agent(name) == before
    assert parse_agent(Path(name)) == parse_agent(spell_path(name)) == File(f"./{name}")


def test_a_run_called_master_is_loaded_by_its_path_alone():
    os.mkdir("master")
    shutil.copy(champion_path(load_rules("tock")), "master/best.safetensors")
    assert (load("master").kind, load("./master").kind) == ("master", "policy")
    assert parse_agent("search:./master@8").files == [Path("master/best.safetensors")]
    assert parse_agent("search:./master").identity == parse_agent(f"search:{os.getcwd()}/master/").identity
    assert parse_agent("search:master").files == []


def test_only_a_policy_needs_torch_and_the_error_says_how_to_get_it(monkeypatch):
    shutil.copy(champion_path(load_rules("tock")), "policy.safetensors")
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delenv("MARBLES_INSTALL", raising=False)
    for text in ("champion", "search:champion@4", "policy.safetensors"):
        with pytest.raises(InputError, match="pip install torch"):
            load(text)
    for text in ("master", "level:8", "search:expert"):
        assert load(text).name == text
    with pytest.raises(InputError, match="no such policy file"):
        load("missing.safetensors")


def test_a_plus_in_a_command_seats_a_partner_only_before_an_agent():
    assert split_partners("cmd:./c++/bot a+b+level:3") == ["cmd:./c++/bot a+b", "level:3"]
    assert split_partners("expert+cmd:bot 'x+expert+y'+cmd:other") == ["expert", "cmd:bot 'x+expert+y'", "cmd:other"]


def test_a_command_or_a_file_keeps_its_commas_and_pluses():
    os.mkdir("a,b+c")
    assert split_listed("expert, level:2") == ["expert", "level:2"]
    assert [split_listed(text) for text in ("search: cmd:x a,b", "a,b+c")] == [["search: cmd:x a,b"], ["a,b+c"]]
    assert split_partners("search:a,b+c@4+expert") == ["search:a,b+c@4", "expert"]
