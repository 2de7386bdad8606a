"""Every name that a released manual, example or notebook shows is still at its path."""

import operator
import pkgutil

import gymnasium
import pettingzoo
import pytest

NAMES = {
    "marbles_envs": "CARDS ENCODING_VERSION Action BatchEnv InputError Layout Rules Step env history_fields load_rules",
    "marbles_envs.history": "highest history_of",
    "marbles_envs.position": "read_position write_position",
    "marbles_envs.record": "Record read_record read_records record_arrays write_records",
    "marbles_agents": "Agent HandReader load",
    "marbles_agents.advice": "advise",
    "marbles_agents.features": "Features feature_names feature_sizes move_features",
    "marbles_agents.onnx_export": "export_onnx",
    "marbles_agents.policy": "load_policy",
    "marbles_agents.seated": "Seated Seated.act Seated.begin Seated.catch_up Seated.follow",
    "marbles_agents.strangers": "steady racer hunter timid hoarder spender orderly peaceful distracted novice",
    "marbles_agents.user": "AgentError UserAgent",
    "marbles_agents.value.move_inputs": "move_inputs",
    "marbles_agents.view": "Move View",
    "marbles_training": "Job Learner PolicyLearner Recipe compare exploit imitate match sweep teamwork tournament "
    "train",
    "marbles_training.arena": "AgentFailedError match tournament",
}


@pytest.mark.parametrize("module", NAMES)
def test_a_released_name_is_at_its_path(module):
    found = [operator.attrgetter(name)(pkgutil.resolve_name(module)) for name in NAMES[module].split()]
    assert None not in found


def test_both_environment_ids_are_registered():
    assert gymnasium.make("marbles_envs:Marbles-v0").reset(seed=1)[0]["action_mask"].any()
    assert pettingzoo.make("aec", "marbles-v0").possible_agents == [f"player_{seat}" for seat in range(4)]
