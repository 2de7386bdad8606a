import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import logit
from tables import position

import marbles_envs
from marbles_agents import load
from marbles_agents.advice import advise
from marbles_agents.agent import AgentError, ValuedAgent
from marbles_agents.onnx_export import export_onnx
from marbles_agents.scripted.race import race_chances
from marbles_agents.search import core, searcher
from marbles_agents.search.core import Config, search
from marbles_agents.search.root import Root
from marbles_agents.search.searcher import SearchAgent
from marbles_agents.user import UserAgent
from marbles_envs import CARDS, InputError, load_rules
from marbles_envs.games import Games, take_structs
from marbles_envs.position import read_position, write_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.view import read_view

BASE = ["base"] * 4


class Undecided(ValuedAgent):
    """Likes every legal move as much as any other, and judges by the race."""

    def choose(self, observations, masks):
        return masks.argmax(axis=1)

    def action_chances(self, observations):
        masks = Games.guessed(self.rules, observations, np.zeros(len(observations), int)).observe()[1]
        return masks / masks.sum(axis=1, keepdims=True)

    def win_chances(self, observations):
        games = Games.guessed(self.rules, observations, np.zeros(len(observations), int))
        chance = race_chances(self.rules, games.state["board"]["spots"])
        return np.column_stack([chance, 1 - chance])


def midgame(rules, count, steps=40):
    games, agent = Games.new(rules, range(count)), load("greedy", rules)
    for _ in range(steps):
        games.step(agent.act_batch(*games.observe()), skip_forced=True)
    return games


def redealt(games, index, random):
    position, mover = write_position(games, index), games.to_move[index]
    piles = [hand for seat, hand in enumerate(position["hands"]) if seat != mover] + [position["stock"]]
    cards = random.permutation([card for pile in piles for card in pile]).tolist()
    for pile in piles:
        pile[:] = [cards.pop() for _ in pile]
    return read_position(position, seed=int(random.integers(99)))


def agent_called(name, rules):
    return Undecided(name, rules) if name == "undecided" else load(name, rules)


def root_of(games, row=0):
    observations, masks = games.observe(row)
    return Root(observations, masks[0])


@pytest.fixture
def worlds_of(monkeypatch):
    """The determinizations that a search deals, which are the same whoever plays the rollouts."""

    def deal(rules, root, count):
        dealt = []
        monkeypatch.setattr(core, "play_out", lambda _, worlds, *rest: dealt.append(worlds) or np.zeros(len(worlds)))
        games = Games.guessed(rules, root.observations, [0])
        one_turn = root._replace(turns=whole_turns(games), among=np.array([0]))
        search(one_turn, load("greedy", rules), None, Config(determinizations=count, thorough=True))
        return np.concatenate(dealt, dtype=games.state.dtype)

    return deal


@pytest.mark.parametrize("spelling", ["tock", "jokers"])
@pytest.mark.parametrize("name", ["greedy", "undecided", "master"])
def test_the_choice_depends_on_neither_the_hidden_cards_nor_the_batch(spelling, name):
    rules, random = load_rules(spelling), np.random.default_rng(0)
    games, agent = midgame(rules, 24), agent_called(name, rules)
    together = SearchAgent(agent, 12, seed=1).act_batch(*games.observe())
    others = [redealt(games, index, random) for index in range(len(games))]
    assert sum((other.state["hands"][0] != games.state["hands"][i]).any() for i, other in enumerate(others)) > 12
    assert [SearchAgent(agent, 12, seed=1).act_batch(*other.observe())[0] for other in others] == together.tolist()
    assert (together != agent.act_batch(*games.observe())).any()


@pytest.mark.parametrize("spelling", ["tock", "dog", "jokers-3v3", {"preset": "jokers", "open_hands": True}], ids=str)
def test_every_world_gives_the_seat_its_own_observation_and_holds_every_card(spelling, worlds_of):
    rules = load_rules(spelling)
    games = midgame(rules, 20, steps=9)
    for root in (root_of(games, row) for row in range(20)):
        worlds = Games.of(rules, worlds_of(rules, root, 3))
        assert np.array_equal(worlds.observe()[0], root.observations.repeat(3, axis=0))
        for world in worlds.state:
            stock = np.bincount(world["stock"][: world["stock_size"]], minlength=len(CARDS))
            picked = np.bincount(world["gave"], minlength=1 + len(CARDS))[1:] * world["giving"]
            cards = stock + picked + world["hands"].sum(0) + world["played_counts"]
            assert np.array_equal(cards, worlds.tables["copies"][0])


def hidden_fields(state):
    """What the rules settle of the hidden state, by seat from the mover. Which cards are kept is a matter of style."""
    rows, seats = np.arange(len(state))[:, None], (state["to_move"][:, None] + np.arange(4)) % 4
    hands, gave, held, passed = (state[name][rows, seats] for name in ("hands", "gave", "gift_held", "passed"))
    gift_in_hand = np.take_along_axis(np.roll(hands, -2, axis=1), np.maximum(gave - 1, 0)[..., None], 2)[..., 0] > 0
    starters = hands[..., [CARDS.index("A"), CARDS.index("K")]].any(axis=2)
    assert (gift_in_hand >= held).all()
    return np.array([held, gave > 0, starters & (passed > 0)]).mean(axis=1)


@pytest.mark.parametrize("spelling", ["dog", "french-tock"])
def test_worlds_have_the_statistics_of_real_games(spelling, worlds_of):
    rules = load_rules(spelling)
    games, real, dealt = Games.new(rules, range(300)), [], []
    agent = load("random", rules)
    for step in range(120):
        for row in np.flatnonzero(((games.everyone + step) % 20 == 0) & ~games.over & (games.state["giving"] == 0)):
            real.append(take_structs(games.state, [row]))
            dealt.append(worlds_of(rules, root_of(games, row), 2))
        games.step(agent.act_batch(*games.observe()))
    expected, found = (hidden_fields(np.concatenate(states, dtype=games.state.dtype)) for states in (real, dealt))
    assert found == pytest.approx(expected, abs=0.045)  # three standard errors of 1,500 positions


def test_the_worlds_of_one_search_give_each_seat_each_card_about_as_often_as_is_due(worlds_of):
    games = midgame(load_rules("tock"), 1, steps=1)
    worlds = worlds_of(games.rules, root_of(games), 200)
    unseen = games.tables["copies"][0] - worlds["played_counts"][0] - worlds["hands"][0, 0]
    due = 200.0 * worlds["hand_sizes"][0, 1:4, None] * unseen / unseen.sum()
    assert ((worlds["hands"][:, 1:4].sum(axis=0) - due) ** 2).sum() < 0.3 * due.sum()  # independent deals give 0.85


@pytest.mark.parametrize("rules", ["tock", "jokers-solo", "dog", {"preset": "jokers", "open_hands": True}], ids=str)
def test_a_rollout_in_the_kernel_is_the_one_that_every_seat_plays_from_its_observation_alone(rules, worlds_of):
    """In the kernel a seat stands in a world with every hand. So this also shows that it never looks at one."""
    master = load("master", rules)
    games = midgame(master.rules, 8, steps=21)
    for root in (root_of(games, row) for row in range(8)):
        turns = whole_turns(Games.guessed(master.rules, root.observations, [0]))
        (turn,) = search(
            root._replace(turns=turns, among=[0]), master, None, Config(determinizations=3, thorough=True)
        ).turns
        outcomes = [1 / (1 + np.exp(-turn["log_odds"]))]  # the prior counts as one
        for world in worlds_of(master.rules, root, 3)[:, None]:
            game = Games.of(master.rules, world)
            for action in turns[0].actions:
                game.step([action])
            while game.to_move[0]:
                actions = game.moves(0)["action"]  # of equals, the first in this order
                game.step([actions[master.action_values(game.observe()[0])[0, actions].argmax()]])
            outcomes.append(master.win_chances(game.observe()[0])[0, 0])
        assert turn["value"] == pytest.approx(np.mean(outcomes), abs=1e-5)


def test_values_and_their_errors_are_those_worked_out_on_paper(monkeypatch):
    """Two turns with priors of 50%, worth 64 rollouts, come to 60% and 40%, and a common luck of 10 points."""
    games, first_look = read_position(position("tock", [[8]], ["2", "3"])), core.first_look

    def even(*given):
        (turns,) = first_look(*given)
        turns["log_odds"] = 0
        return [turns]

    monkeypatch.setattr(core, "first_look", even)
    monkeypatch.setattr(core, "play_out", lambda _, worlds, *rest: np.resize([0.7, 0.5, 0.5, 0.3], len(worlds)))
    turns, best = search(
        Root.of(games, whole_turns(games)), load("greedy"), None, Config(determinizations=64, thorough=True)
    )
    guess = 2.5 * 64 * 0.025**2
    gap_variance = (8 * guess + 64 * 0.2**2 - (64 * 0.2) ** 2 / 128) / (8 + 64) / 128
    level_variance = (64 * 0.1**2 + 1) / 65**2
    assert (best, turns["rollouts"].tolist()) == (0, [64, 64])
    assert turns["value"] == pytest.approx([0.55, 0.45])
    assert turns["gap_error"] ** 2 == pytest.approx([0, gap_variance])
    assert turns["error"] ** 2 == pytest.approx([level_variance, level_variance + gap_variance])


def test_the_turns_that_the_kernel_lists_are_whole_distinct_and_allowed():
    games = read_position(position("tock", [[1, 16, 30], [20], [9, 23]], ["7", "2"]))
    root, whole = root_of(games), whole_turns(games)
    root.mask[root.mask.argmax()] = 0
    turns = search(root, load("master-1"), None, Config(determinizations=4)).turns
    rows = [whole.row_of(turn["actions"][: turn["parts"]].tolist()) for turn in turns]
    assert len(set(rows)) == len(rows) > 20
    assert turns["parts"].max() > 1
    assert root.mask[turns["actions"][:, 0]].all()


def test_work_goes_to_close_choices_and_stays_within_the_budget():
    master = load("master-1")
    games = midgame(master.rules, 60)
    found = [search(root_of(games, row), master, None, Config(determinizations=64)).turns for row in range(60)]
    turns = [turns[np.argsort(-turns["log_odds"])] for turns in found if len(turns) > 1]
    behind = np.concatenate([one["log_odds"][0] - one["log_odds"][1:] for one in turns])
    rollouts = np.concatenate([one["rollouts"][1:] for one in turns])
    assert rollouts.max() <= 64
    assert rollouts[behind < 0.05].mean() > 4 * rollouts[behind > 0.3].mean()


def test_threads_with_small_stacks_choose_as_one_does():
    agent = load("search:master@8", "dog")
    observations, masks = midgame(agent.rules, 24).observe()
    expected = agent.act_batch(observations, masks)
    usual = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(3) as pool:
            found = pool.map(agent.act_batch, observations[:, None], masks[:, None])
    finally:
        threading.stack_size(usual)
    assert np.concatenate(list(found)).tolist() == expected.tolist()


def test_search_on_a_masters_export_is_the_search_on_its_file_with_the_same_hand_reader(tmp_path):
    export_onnx("master", tmp_path / "master.onnx", "tock")
    env, found = marbles_envs.env("tock"), []
    env.reset(seed=3)
    for _ in range(10):
        env.step(env.last()[0]["action_mask"].argmax())
    games = read_position(env.position())
    for agent in load("master"), load(tmp_path / "master.onnx"):
        found.append(
            [one.as_json() for one in advise(games, agent, budget=64, history=env.events(env.agent_selection))]
        )
    assert found[0] == found[1] != [one.as_json() for one in advise(games, "master", budget=64)]


def test_a_position_in_doubt_gets_one_search_with_the_mean_opinion_of_all_its_ways(monkeypatch):
    games, searches = read_view(position("tock", [[3, 20], [17]], ["5", "K"], 2, 2, 2, round=2)).games, []
    observations, masks = games.observe()
    search_all = searcher.search_all
    monkeypatch.setattr(searcher, "search_all", lambda *given: searches.append(search_all(*given)) or searches[-1])
    load("search:master@4").act_in_doubt(observations, masks)
    [[(turns, _)]] = searches
    assert len(observations) == 16
    opinions = logit(load("master").action_values(observations)[:, turns["actions"][:, 0]])
    assert turns["log_odds"] == pytest.approx(opinions.mean(axis=0), abs=1e-4)


def test_a_race_that_is_paused_comes_to_the_same(monkeypatch):
    games, master = read_position(position("tock", [[1, 16], [20]], ["7", "2"])), load("master")
    root, config = Root.of(games, whole_turns(games)), Config(rollouts=300, thorough=True)
    at_once = search(root, master, None, config).turns
    monkeypatch.setattr(core, "_SLICE", 1)
    assert (search(root, master, None, config).turns == at_once).all()


def test_a_seven_that_was_chosen_is_finished_without_another_search(monkeypatch):
    games, searches = read_position(position("tock", [[51, 53, 20], [24]], ["7"])), []
    search_all = searcher.search_all
    monkeypatch.setattr(searcher, "search_all", lambda *given: searches.append(search_all(*given)) or searches[-1])
    for seed in range(4):
        player, game, actions = load("search:master-1@4", seed=seed).player(0, 0), games.take(0), []
        while game.state["turn"][0] == 0:
            actions += player.act_batch(*game.observe()).tolist()
            game.step(actions[-1:])
        turns, best = searches[-1][0]
        assert (len(searches), actions) == (seed + 1, turns["actions"][best, : turns["parts"][best]].tolist())
        assert len(actions) > 1


@pytest.mark.parametrize("spelling", ["search:master@1", "search:random@1", "level:1", "level:6", "level:8"])
@pytest.mark.parametrize(
    ("rules", "marbles", "hand"),
    [
        ("dog", [["home4", "home3", "home2", 60], ["home4"], ["home4", "home3", "home2", 31], [7]], ["7", "K", "5"]),
        ("tock", [[51, 53, "home3", "home4"], [20], ["home1", "home2", "home3", "home4"]], ["A", "2", "4", "7"]),
    ],
)
def test_a_win_that_takes_a_seven_in_parts_is_taken(spelling, rules, marbles, hand):
    games, agent = read_position(position(rules, marbles, hand)), load(spelling, rules)
    while games.state["turn"][0] == 0:
        games.step(agent.act_batch(*games.observe()))
    assert games.winner[0] == 0


def test_a_seat_that_discarded_with_every_marble_in_base_is_dealt_no_card_that_brings_one_out(worlds_of):
    marbles = [[3, *BASE]] + [["base", *BASE]] * 3
    start = {"rules": "jokers", "to_move": 0, "marbles": marbles, "hands": [["2"], 5, 5, 5], "passed": [3]}
    games = read_position(start)
    hands = worlds_of(games.rules, root_of(games), 200)["hands"]
    held = [{CARDS[card] for card in np.flatnonzero(hands[:, seat].sum(0))} for seat in (2, 3)]
    assert held == [set(CARDS), set(CARDS) - set("AJQK")]


@pytest.mark.parametrize("valued", [False, True])
def test_search_beats_the_weak_agent_that_it_is_built_on(valued):
    rules = load_rules("tock", marbles=3)
    agent = Undecided("undecided", rules) if valued else load("greedy", rules)
    teams, games = [SearchAgent(agent, 8), agent], Games.new(rules, range(60))
    while not games.over.all():
        for team, player in enumerate(teams):
            rows = np.flatnonzero(~games.over & (games.to_move % 2 == team))
            games.step(player.act_batch(*games.observe(rows)), rows, skip_forced=True)
    assert (games.winner == 0).sum() >= 41  # equals would manage this less than once in 300 times


def test_memory_does_not_grow_with_the_batch():
    rules = load_rules("tock")
    observations, masks = midgame(rules, 16).observe()
    search, peaks = load("search:greedy@1"), []
    for copies in (20, 60):
        batch = np.tile(observations, (copies, 1)), np.tile(masks, (copies, 1))
        tracemalloc.start()
        search.act_batch(*batch)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_the_spelling_carries_the_budget():
    agent = load("search:expert@200", "jokers")
    assert (agent.name, agent.budget, agent.agent.name) == ("search:expert@200", 200, "expert")
    assert load("search:expert").name == "search:expert"


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        ("search:", "search needs an agent"),
        ("search:expert@0", "the budget after @ must be a whole number from 1 to"),
        ("search:expert@lots", 'got "lots"'),
        ("search:exprt@5", 'Did you mean "expert"'),
        ("search:search:expert", "Raise its budget"),
    ],
)
def test_a_bad_spelling_says_why(spelling, message):
    with pytest.raises(InputError, match=message):
        load(spelling)


def test_an_agent_that_fails_in_an_imagined_game_is_blamed_on_the_real_row():
    class FailsInCentre:
        def act(self, observation):
            if observation["observation"][: 4 * 4].max() > 0.999:
                raise RuntimeError("no centre, please")
            return observation["action_mask"].argmax()

    def seen(holes):
        marbles = [holes, [22, 36, *BASE[2:]], BASE, BASE]
        start = {"rules": rules, "to_move": 0, "marbles": marbles, "hands": [["2", "A"], 4, 1, 1]}
        return read_position(start).observe()

    rules = load_rules("tock", max_turns=2)
    far, near = seen([8, *BASE[1:]]), seen([4, *BASE[1:]])
    observations, masks = (np.concatenate(rows) for rows in zip(far, far, near, far, strict=True))
    with pytest.raises(AgentError, match="while search:mine@2 looked ahead, agent mine raised RuntimeError") as caught:
        SearchAgent(UserAgent(FailsInCentre(), "mine", rules), 2).act_batch(observations, masks)
    assert caught.value.row == 2
