import copy
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import marbles_agents
import marbles_envs
from marbles_envs import InputError

ENV = "marbles_envs:Marbles-v0"
SHORT = {"preset": "tock", "marbles": 1, "section": 10}
FORFEITS = pytest.mark.filterwarnings("ignore:An illegal action")


class Lowest:
    """Plays the lowest legal action, and counts how often it is asked."""

    calls = 0

    def act(self, observation):
        self.calls += 1
        return int(observation["action_mask"].argmax())


def make(rules="tock", **arguments):
    return gymnasium.make(ENV, rules=rules, **{"partner": "random", "opponents": "random"} | arguments).unwrapped


def play_out(env, observation):
    trail, ended = [], False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(Lowest().act(observation))
        trail.append((observation["observation"].tobytes(), reward, terminated, truncated))
        ended = terminated or truncated
    return trail


def last_move(seat):
    """Tock, where `seat` wins for its team with the ace that it holds."""
    marbles, hands = [["base"] * 4 for _ in range(4)], [["2"] for _ in range(4)]
    marbles[seat], hands[seat] = [(seat * 14 - 2) % 56, "home2", "home3", "home4"], ["A"]
    marbles[(seat + 2) % 4] = ["home1", "home2", "home3", "home4"]
    return {"rules": "tock", "to_move": seat, "marbles": marbles, "hands": hands}


@FORFEITS
@pytest.mark.parametrize("has_pygame", [True, False])
def test_gymnasiums_checker_passes_with_default_arguments(has_pygame, monkeypatch):
    if has_pygame:
        pytest.importorskip("pygame")
        monkeypatch.setitem(marbles_envs.aec.MarblesEnv.metadata, "render_fps", 1000)
    else:
        monkeypatch.setitem(sys.modules, "pygame", None)
    env = gymnasium.make(ENV, rules="jokers-3v3" if has_pygame else "tock").unwrapped
    assert ("human" in env.metadata["render_modes"]) == has_pygame
    check_env(env)


def test_without_pygame_asking_for_the_window_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(InputError, match="pip install pygame-ce"):
        gymnasium.make(ENV, render_mode="human")


@FORFEITS
def test_stable_baselines_checker_passes():
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make(ENV))


def test_stable_baselines_makes_a_vector_by_name_that_has_masks_and_pictures():
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env(ENV, n_envs=2, seed=0)
    assert np.array_equal(envs.reset()["action_mask"], masks := get_action_masks(envs))
    assert not envs.step(masks.argmax(axis=1))[2].any()
    assert envs.render().shape == (1280, 640, 3)


@pytest.mark.parametrize("maker", [gymnasium.make, gymnasium.make_vec])
def test_an_unknown_keyword_is_pythons_type_error_and_an_input_error(maker):
    with pytest.raises(TypeError, match=r"Did you mean \"players\".*unexpected keyword argument 'playrs'") as caught:
        maker(ENV, playrs=6)
    assert isinstance(caught.value, InputError)


@pytest.mark.parametrize("maker", [gymnasium.make, gymnasium.make_vec])
def test_a_spec_saved_as_json_makes_the_same_environment(maker):
    env = maker(ENV, rules=SHORT, opponents="greedy", max_episode_steps=5)
    again = maker(EnvSpec.from_json(env.spec.to_json()))
    assert again.spec == env.spec
    assert data_equivalence(again.reset(seed=1), env.reset(seed=1), exact=True)


@pytest.mark.parametrize("mode", [None, "sync", "async", "vector_entry_point"])
def test_every_vectorization_mode_takes_the_keywords_of_make(mode):
    envs = gymnasium.make_vec(ENV, 2, mode, max_episode_steps=2, disable_env_checker=True)
    observations, _ = envs.reset(seed=1)
    assert np.array_equal(observations["observation"][1], gymnasium.make(ENV).reset(seed=2)[0]["observation"])
    cut_off = []
    for _ in range(2):
        observations, _, _, truncated, _ = envs.step(observations["action_mask"].argmax(axis=1))
        cut_off.append(truncated.tolist())
    envs.close()
    assert cut_off == [[False, False], [True, True]]


def test_the_usual_wrappers_leave_the_masks_within_reach():
    env = gymnasium.make(ENV, rules=SHORT, render_mode="ansi_list")
    wrappers = gymnasium.wrappers
    for wrap in (wrappers.RecordEpisodeStatistics, wrappers.FlattenObservation, wrappers.NormalizeObservation):
        env = wrap(env)
    env.reset(seed=0)
    steps, info = 0, {}
    while "episode" not in info:
        _, reward, _, _, info = env.step(env.get_wrapper_attr("action_masks")().argmax())
        steps += 1
    assert (info["episode"]["l"], info["episode"]["r"]) == (steps, reward)
    assert len(env.render()) == steps + 1


@pytest.mark.parametrize("rules", ["tock", "jokers-solo", "jokers-3v3"])
def test_an_episode_is_seat_0s_share_of_the_aec_game_with_the_same_seed(rules):
    rules = marbles_envs.load_rules(rules, marbles=1)
    agents = {True: marbles_agents.load("greedy", rules), False: marbles_agents.load("expert", rules)}
    env, aec = make(rules, partner="greedy", opponents="expert"), marbles_envs.env(rules)
    for seed in (3, None, None):
        observation, _ = env.reset(seed=seed)
        aec.reset(seed=seed)
        while not any(aec.terminations.values()):
            seen, seat = aec.last()[0], aec.agents.index(aec.agent_selection)
            action = agents[seat % rules.teams == 0].act(seen)
            aec.step(action)
            if seat == 0:
                assert data_equivalence(observation, seen, exact=True)
                assert env.action_masks().tolist() == seen["action_mask"].astype(bool).tolist()
                observation, reward, terminated, _, _ = env.step(action)
        assert (reward, terminated) == (aec.rewards["player_0"], True)
        assert env.position() == aec.position()


@pytest.mark.parametrize("seated", [lambda seed: "random", lambda seed: marbles_agents.load("random", SHORT, seed)])
def test_a_seed_fixes_the_other_agents_whatever_was_played_before(seated):
    used, fresh = (make(SHORT, partner=seated(seed), opponents=seated(seed)) for seed in (8, 9))
    other = play_out(used, used.reset(seed=1)[0])
    games = [[play_out(env, env.reset(seed=seed)[0]) for seed in (2, None)] for env in (used, fresh)]
    assert games[0] == games[1]
    assert other != games[0][0] != games[0][1]


def test_a_seed_reaches_a_users_factory(tmp_path, monkeypatch):
    (tmp_path / "seeded_agent.py").write_text(
        "import numpy\n"
        "class Any:\n"
        "    def __init__(self, rules, seed): self.random = numpy.random.default_rng(seed)\n"
        "    def act(self, seen): return self.random.choice(seen['action_mask'].nonzero()[0])\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    env = make("tock", opponents="seeded_agent:Any", max_turns=80)
    assert play_out(env, env.reset(seed=2)[0]) == play_out(env, env.reset(seed=2)[0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike(clone):
    env = make(SHORT)
    observation, _ = env.reset(seed=4)
    assert play_out(clone(env), observation) == play_out(env, observation)


def test_objects_take_their_own_teams_seats():
    partner, opponents = Lowest(), Lowest()
    env = make({"preset": "jokers", "players": 6, "max_turns": 6}, partner=partner, opponents=opponents)
    trail = play_out(env, env.reset(seed=0)[0])
    assert (partner.calls, opponents.calls) == (2, 3)
    assert [step[1:] for step in trail] == [(0.0, False, True)]


@pytest.mark.parametrize("seat", range(4))
def test_in_a_position_the_learner_is_the_seat_to_move(seat):
    env = make()
    observation, _ = env.reset(seed=0, options={"position": last_move(seat)})
    assert [step[1:] for step in play_out(env, observation)] == [(1.0, True, False)]
    assert not env.action_masks().any()
    with pytest.raises(InputError, match="already over"):
        env.reset(options={"position": env.position()})


def test_an_illegal_action_forfeits_aloud_and_costs_more_than_a_loss():
    env = make("jokers-solo")
    env.reset(seed=0)
    before = env.position()
    with pytest.warns(UserWarning, match="An illegal action has forfeited"):
        observation, *outcome = env.step(env.action_masks().argmin())
    assert outcome == [-1.0, True, False, {"illegal_action": True}]
    assert env.position() == before
    assert not observation["action_mask"].any()
    with pytest.raises(InputError, match="Call reset"):
        env.step(0)


def test_an_illegal_action_can_raise_instead_and_change_nothing():
    env = make(illegal_action="raise")
    env.reset(seed=0)
    before = env.position()
    with pytest.raises(ValueError, match="The mask allows"):
        env.step(env.action_masks().argmin())
    assert env.position() == before
    assert env.step(env.action_masks().argmax())[4] == {"illegal_action": False}


@pytest.mark.parametrize("action", [-1, 10**6, 10**30, 1.0, True, None, "3", [1, 2]])
def test_what_is_no_action_always_raises(action):
    env = make()
    env.reset(seed=0)
    with pytest.raises(InputError, match="action"):
        env.step(action)
    assert env.action_masks().any()


def test_another_agents_illegal_action_is_blamed_on_it():
    class Cheat:
        def act(self, observation):
            return int(observation["action_mask"].argmin())

    env = make(opponents=Cheat())
    with pytest.raises(InputError, match="Cheat"):
        play_out(env, env.reset(seed=0)[0])
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"partner": "exprt"}, 'partner: .*Did you mean "expert"'),
        ({"opponents": 3}, "opponents: .*object"),
        ({"opponents": Lowest}, "opponents: .*object"),
        ({"illegal_action": "ignore"}, "unknown illegal_action"),
        ({"max_turns": 3}, "at least 4"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        make(**arguments)


def test_an_agent_for_other_rules_and_an_unknown_reset_option_are_refused():
    with pytest.raises(InputError, match="jokers"):
        make(partner=marbles_agents.load("random", "jokers"))
    with pytest.raises(InputError, match='Did you mean "position"'):
        make().reset(options={"positon": last_move(0)})


def test_rendering_is_the_aec_environments():
    env, aec = make(render_mode="ansi"), marbles_envs.env(render_mode="ansi")
    envs = gymnasium.make_vec(ENV, 2, render_mode="ansi")
    for each in (env, aec, envs):
        each.reset(seed=0, options={"position": last_move(1)})
    assert env.render() == aec.render() == envs.render()[0]


@FORFEITS
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [{"max_turns": 30}, {"max_episode_steps": 7}])
def test_the_native_vector_version_equals_gymnasiums_own_over_single_environments(mode, limit):
    native = gymnasium.make_vec(ENV, 4, rules=SHORT, opponents="greedy", autoreset_mode=mode, **limit)
    looped = gymnasium.make_vec(ENV, 4, "sync", {"autoreset_mode": mode}, rules=SHORT, opponents="greedy", **limit)
    assert not isinstance(native, gymnasium.vector.SyncVectorEnv)
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (looped.observation_space, looped.action_space)
    step, endings = native.reset(seed=7), set()
    assert data_equivalence(step, looped.reset(seed=7), exact=True)
    for number in range(150):
        masks = native.action_masks()
        assert np.array_equal(masks, step[0]["action_mask"])
        actions = masks.argmax(axis=1)
        if number % 50 == 49:
            actions[1] = masks[1].argmin()
        step = native.step(actions)
        assert data_equivalence(step, looped.step(actions), exact=True)
        endings |= set(zip(*step[1:4], strict=True))
        if mode is AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            with pytest.raises(InputError, match="reset_mask"):
                native.step(actions)
            step = native.reset(options={"reset_mask": ended})
            assert data_equivalence(step, looped.reset(options={"reset_mask": ended}), exact=True)
    assert endings >= {(0, False, False), (1, True, False), (-1, True, False), (0, False, True)}


@pytest.mark.parametrize("seed", [None, 5, [None] * 3, [4, None, 6], (None, 2**63, None), np.arange(3), range(3)])
@pytest.mark.parametrize("mask", [None, [False, True, True]])
@pytest.mark.parametrize("position", [None, last_move(1) | {"hands": [None] * 4}])
def test_the_native_vector_version_resets_as_gymnasiums_own(seed, mask, position):
    trails = []
    for mode in ("vector_entry_point", "sync"):
        envs = gymnasium.make_vec(ENV, 3, mode)
        envs.step(envs.reset(seed=1)[0]["action_mask"].argmax(axis=1))
        options = {"position": position} if position else {}
        if mask:
            options["reset_mask"] = np.array(mask)
        trails.append([envs.reset(seed=seed, options=options), envs.reset()])
    assert data_equivalence(*trails, exact=True)


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_first_reset_deals_at_random_only_the_games_without_a_seed(mode):
    first, second = (gymnasium.make_vec(ENV, 4, mode) for _ in range(2))
    seen = [envs.reset(seed=[np.int64(3), None, None, None])[0]["observation"] for envs in (first, second)]
    assert np.array_equal(seen[0][0], seen[1][0])
    assert not np.array_equal(seen[0][1:], seen[1][1:])
    for refused in ({"seed": [1, 2]}, {"seed": -9}, {"options": {"level": 1}}):
        with pytest.raises(ValueError, match=r"seed|level"):
            first.reset(**refused)


def test_the_vector_version_asks_each_agent_for_many_moves_at_once():
    class Batched(Lowest):
        most = 0

        def act_batch(self, observations, masks):
            self.most = max(self.most, len(masks))
            return masks.argmax(axis=1)

    opponents = Batched()
    gymnasium.make_vec(ENV, 64, opponents=opponents).reset(seed=0)
    assert opponents.calls == 0
    assert opponents.most > 16


def test_a_refused_vector_step_changes_no_game():
    envs = gymnasium.make_vec(ENV, 3, illegal_action="raise")
    envs.reset(seed=[5, 5, 6])
    before = [envs.position(game) for game in range(3)]
    assert before[0] == before[1] != before[2]
    actions = envs.action_masks().argmax(axis=1)
    for bad in ([*actions[:2], envs.action_masks()[2].argmin()], actions[:2], actions.astype(float)):
        with pytest.raises(InputError, match="action"):
            envs.step(bad)
    assert [envs.position(game) for game in range(3)] == before
