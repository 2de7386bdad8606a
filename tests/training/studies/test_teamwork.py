"""Play beside strangers."""

import json

import numpy as np
import pytest
from tiny_runs import SHORT

from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import match, teamwork


def test_each_row_is_a_match_beside_a_stranger_and_one_of_its_twins(tmp_path, capsys):
    (tmp_path / "short.toml").write_text('preset = "tock"\nmarbles = 1\nmax_turns = 60\n')
    words = ["teamwork", "greedy", "--rules", str(tmp_path / "short.toml"), "--games", "12", "--seed", "4"]
    assert main([*words, "--threads", "1", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert len(result["partners"]) >= 8
    row = result["partners"][2]
    stranger = f"marbles_agents.strangers:{row['partner']}"
    assert row["win_rate"] == match(f"greedy+{stranger}", "expert", SHORT, 12, 4).win_rate
    assert row["twin_win_rate"] == match(stranger, "expert", SHORT, 12, 4).win_rate
    assert result["score"] == pytest.approx(np.mean([row["win_rate"] for row in result["partners"]]))
    assert result["low"] < result["score"] < result["high"]


def test_in_a_team_of_three_the_agent_has_one_seat():
    class Seats:
        taken = []  # noqa: RUF012

        def begin(self, seat):
            self.taken.append(seat)

        def act(self, observation):
            return observation["action_mask"].argmax()

    result = teamwork(Seats(), {"preset": "jokers-3v3", "max_turns": 2}, games=2)
    assert len(Seats.taken) == 2 * len(result.partners)


@pytest.mark.parametrize(
    ("agent", "rules", "cause"), [("expert", "jokers-solo", "plays alone"), ("expert+greedy", "tock", "one agent")]
)
def test_it_takes_one_agent_and_rules_with_partners(agent, rules, cause):
    with pytest.raises(InputError, match=cause):
        teamwork(agent, rules)
