import copy

import numpy as np
import pytest
from scipy import stats
from tables import position

import marbles_envs
from marbles_agents import HandReader, load
from marbles_agents.search import core
from marbles_agents.search.reading import reader as reading
from marbles_agents.search.reading.belief import holding_chances
from marbles_envs import CARDS, BatchEnv, InputError, load_rules
from marbles_envs.events import read_history
from marbles_envs.rules import PRESETS


def told(env, seat, master=True):
    reader = HandReader(env.rules, master)
    reader.begin(seat)
    for event in env.events(f"player_{seat}"):
        reader.observe(event)
    return reader


def chances_for(env, seat, master=True):
    return told(env, seat, master).chances(env.observe(f"player_{seat}"))


def held_in(hands):
    return np.array([[card in hand for card in CARDS] for hand in hands])


def begun(start):
    env = marbles_envs.env(start["rules"])
    env.reset(seed=0, options={"position": start})
    return env


def play(env, card):
    mask = env.last()[0]["action_mask"]
    env.step(next(action for action in np.flatnonzero(mask) if env.layout.action(action).card == card))


def test_with_nothing_to_read_it_counts_cards():
    env = marbles_envs.env("tock")
    env.reset(seed=1)
    own = env.position()["hands"][1]
    unseen = [4 - own.count(card) for card in CARDS]
    chances = chances_for(env, 1)
    assert np.allclose(chances[[0, 2, 3]], stats.hypergeom.sf(0, 51, unseen, 5))
    assert (chances[1] == held_in([own])).all()


def test_a_card_that_one_hand_cannot_hold_is_in_the_other():
    weights = np.ones((3, 14))
    weights[1, 0] = 0
    chances = holding_chances(weights, np.array([0, 1, 1]), np.array([1, 1] + [0] * 12))
    assert np.allclose(chances[1:, :2], [[0, 1], [1, 0]], atol=0.05)


@pytest.mark.parametrize("spelling", [*PRESETS, {"preset": "french-tock", "open_hands": True, "players": 6}], ids=str)
def test_the_reader_is_never_sure_and_wrong_and_reads_the_same_at_once_as_turn_by_turn(spelling):
    env = marbles_envs.env(spelling)
    env.reset(seed=4)
    random = np.random.default_rng(0)
    reader = told(env, 1)
    for step in range(90):
        env.step(random.choice(np.flatnonzero(env.last()[0]["action_mask"])))
        for event in env.events("player_1", len(reader.history)):
            reader.observe(event)
        if step % 4 == 0 and "seven" not in env.position():
            chances = reader.chances(env.observe("player_1"))
            held = held_in(env.position()["hands"])
            assert (np.where(held, chances, 1 - chances) > 0).all()
            latest = copy.deepcopy(env), chances
    assert np.allclose(chances_for(latest[0], 1), latest[1])


def test_a_discard_proves_what_a_hand_lacks_even_after_the_board_has_changed():
    rules = load_rules("tock", stuck="discard")
    env = begun(position(rules, [[], [], [], []], ["2", "3", "9"], ["A", "5", "5"], 3, 3))
    play(env, "2")
    play(env, "A")
    chances = chances_for(env, 1, master=False)
    assert [card for card, chance in zip(CARDS, chances[0], strict=True) if chance == 0] == ["A", "K", "Joker"]
    assert chances[2].all()


def test_a_gift_is_in_the_partners_hand_and_in_every_world():
    env = marbles_envs.env("dog")
    env.reset(seed=1)
    for _ in range(4):
        env.step(env.last()[0]["action_mask"].argmax())
    gift = env.position()["gave"][0]
    assert chances_for(env, 0)[2, CARDS.index(gift)] == 1
    worlds = BatchEnv("dog", 20)
    worlds.sample_worlds(env.observe("player_0"), reader=told(env, 0))
    assert all(gift in worlds.position(game)["hands"][2] for game in range(20))


def passed_up_a_knock(kept):
    """Seat 0 could have knocked a marble that is nearly home with a 9, and moves another by 2."""
    env = begun(
        position("tock", [[2, 29], [11], [], []], ["2", *kept], ["3", "6", "8"], 3, 3, played=["Q"] * 4 + ["J"] * 4)
    )
    play(env, "2")
    return env


def test_a_card_that_a_good_player_would_have_played_becomes_unlikely_whatever_is_really_held():
    chances = chances_for(passed_up_a_knock(["9", "9"]), 1)
    nine = CARDS.index("9")
    assert 0 < chances[0, nine] < 0.8 * chances[2, nine] * 2 / 3
    assert (chances == chances_for(passed_up_a_knock(["K", "5"]), 1)).all()


def test_worlds_hold_each_card_as_often_as_the_reader_says():
    env = marbles_envs.env("jokers")
    env.reset(seed=7)  # a deal whose play tells the reader much
    expert = load("expert", "jokers")
    while env.position()["turn"] < 12:
        env.step(expert.act(env.last()[0]))
    observation = env.last()[0]
    reader = told(env, env.position()["to_move"], load("master-1", "jokers"))
    worlds = BatchEnv("jokers", 3000)
    assert (worlds.sample_worlds(observation, reader=reader).observation == observation["observation"]).all()
    hands = worlds.layout.fields(worlds.state())["hands"]
    shares = np.roll((hands > 0).mean(axis=0), env.position()["to_move"], axis=0)
    assert np.abs(shares - reader.chances(observation)).max() < 0.05
    reader.begin(reader.seat)
    assert np.abs(shares - reader.chances(observation)).max() > 0.15


def test_search_draws_its_worlds_from_the_reader_once_it_has_the_history(monkeypatch):
    rules = load_rules("tock", stuck="discard")
    env = begun(position(rules, [[], [], [], []], ["2", "3", "9"], ["A", "K", "5"], 3, 3))
    play(env, "2")
    aces = []
    play_out = core.play_out

    def spy(agent, worlds, *rest):
        aces.append(worlds["hands"][:, 3, [CARDS.index("A"), CARDS.index("K"), CARDS.index("Joker")]].sum())
        return play_out(agent, worlds, *rest)

    monkeypatch.setattr(core, "play_out", spy)
    agent = load("search:greedy@8", rules)
    agent.begin(1)
    agent.observe(env.events("player_1")[0])
    agent.act(env.last()[0])
    assert aces == [0]


def test_no_more_turns_are_read_than_a_round_can_have(monkeypatch):
    env, weighed = passed_up_a_knock(["K", "5"]), []
    reader = told(env, 1)
    for event in read_history(env.rules, [{"seat": 2, "kind": "discard", "card": "2"}] * 3000):
        reader.observe(event)
    monkeypatch.setattr(reading, "weigh", lambda *given: weighed.extend(given[2]) or np.ones((len(given[2]), 14)))
    reader.chances(env.last()[0])
    assert len(weighed) == 4 * 8


def test_a_history_that_does_not_fit_the_board_is_not_read():
    env = passed_up_a_knock(["K", "5"])
    reader = told(env, 1)
    reader.history[0]["moved"][0]["to"] = 50
    assert np.allclose(reader.chances(env.last()[0]), told(env, 1, master=False).chances(env.last()[0]))
    with pytest.raises(InputError, match="master must be"):
        HandReader("tock", load("expert"))
