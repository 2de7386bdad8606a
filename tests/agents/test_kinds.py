import os
import subprocess
import sys

import pytest
from linear_kind import LINEAR, write_linear
from tables import begin, play_out, position

from marbles_agents import load
from marbles_agents.advice import advise
from marbles_agents.kinds import KINDS
from marbles_agents.onnx_export import export_onnx
from marbles_agents.serving import Server
from marbles_app.table.roster import AgentRoster
from marbles_envs import InputError, load_rules
from marbles_envs.position import read_position
from marbles_training import match

RULES = load_rules("tock", marbles=1, max_turns=24)
POSITION = position(RULES, [[3], [20], [30]], ["7", "K"], 2, 2, 2)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, LINEAR.name, LINEAR)  # the one line
    write_linear(tmp_path / "linear.safetensors", RULES)
    return str(tmp_path / "linear.safetensors")


@pytest.mark.parametrize("spelling", ["{}", "search:{}@2"])
def test_a_new_kind_plays_matches_with_search_or_without(path, spelling):
    agent = spelling.format(path)
    assert load(agent, RULES).evaluator.weights.shape[1] == RULES.teams
    assert match(agent, "random", RULES, games=2, threads=1).games == 2


def test_a_new_kind_advises(path):
    chances = [advice.win_chance for advice in advise(POSITION, path, budget=32)]
    assert chances == sorted(chances, reverse=True)
    assert 0 < chances[-1] < chances[0] < 1


def test_a_new_kind_is_served_with_its_own_move_and_chance(path):
    known = POSITION | {"played": ["5"] * 4 + ["6"] * 4 + ["8"] * 4}
    answer = Server(path).answer({"position": known})
    games, agent = read_position(known), load(path, RULES)
    for action in answer["actions"]:
        observations, masks = games.observe()
        assert agent.act_batch(observations, masks) == action
        games.step([action])
    assert answer["win_chance"] == pytest.approx(agent.action_values(observations)[0, action], abs=1e-4)


def test_a_new_kind_sits_at_the_table(path, tmp_path):
    table = play_out(begin(tmp_path, RULES, ["person", path], roster=AgentRoster([path], adviser=path)))
    assert table.moment.record.over
    assert table.moment.record.agents[1] == path


def test_a_kind_that_is_not_known_or_has_no_export_is_refused_with_the_cause(path, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a trained policy that ONNX can hold"):
        export_onnx(path, tmp_path / "linear.onnx")
    monkeypatch.delitem(KINDS, LINEAR.name)
    with pytest.raises(InputError, match=r'it holds a "linear".*Upgrade'):
        load(path, RULES)


@pytest.mark.parametrize(("given", "expected"), [({}, "1 off"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_onnxruntime_starts_without_telemetry_unless_the_user_has_chosen(given, expected, tmp_path):
    stand_in = "import os\nprint(os.environ['ORT_DISABLE_TELEMETRY'])\ndef disable_telemetry_events(): print('off')\n"
    (tmp_path / "onnxruntime.py").write_text(stand_in)
    environment = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"} | given
    source = "from marbles_agents.export.onnx_files import onnxruntime; onnxruntime()"
    done = subprocess.run([sys.executable, "-c", source], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == expected.split(), done.stderr
