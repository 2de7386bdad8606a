import tracemalloc

import numpy as np
import pytest

from marbles_agents import load
from marbles_agents.agent import ValuedAgent
from marbles_agents.scripted.race import race_chances
from marbles_agents.search.searcher import SearchAgent
from marbles_agents.search.worlds import sample_worlds
from marbles_agents.user import AgentError, UserAgent
from marbles_envs import CARDS, InputError, load_rules
from marbles_envs.games import Games, game_seeds
from marbles_envs.position import read_position, write_position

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


@pytest.mark.parametrize("spelling", ["tock", "jokers"])
@pytest.mark.parametrize("valued", [False, True])
def test_the_choice_depends_on_neither_the_hidden_cards_nor_the_batch(spelling, valued):
    rules, random = load_rules(spelling), np.random.default_rng(0)
    games, agent = midgame(rules, 24), Undecided("undecided", rules) if valued else load("greedy", rules)
    together = SearchAgent(agent, 12, seed=1).act_batch(*games.observe())
    others = [redealt(games, index, random) for index in range(len(games))]
    assert sum((other.state["hands"][0] != games.state["hands"][i]).any() for i, other in enumerate(others)) > 12
    assert [SearchAgent(agent, 12, seed=1).act_batch(*other.observe())[0] for other in others] == together.tolist()
    assert (together != agent.act_batch(*games.observe())).any()


@pytest.mark.parametrize("spelling", ["tock", "jokers", "jokers-3v3", {"preset": "jokers", "open_hands": True}])
def test_every_world_gives_the_seat_its_own_observation_and_holds_every_card(spelling):
    rules = load_rules(spelling)
    observations = midgame(rules, 40, steps=9).observe()[0]
    worlds = Games.of(rules, sample_worlds(rules, observations, game_seeds(0, 120).reshape(40, 3)))
    assert np.array_equal(worlds.observe()[0], observations.repeat(3, axis=0))
    for world in worlds.state:
        stock = np.bincount(world["stock"][: world["stock_size"]], minlength=len(CARDS))
        assert np.array_equal(stock + world["hands"].sum(0) + world["played_counts"], worlds.tables["copies"][0])


def test_a_seat_that_discarded_with_every_marble_in_base_is_dealt_no_card_that_brings_one_out():
    marbles = [[3, *BASE]] + [["base", *BASE]] * 3
    position = {"rules": "jokers", "to_move": 0, "marbles": marbles, "hands": [["2"], 5, 5, 5], "passed": [3]}
    games = read_position(position)
    hands = sample_worlds(games.rules, games.observe()[0], game_seeds(0, 200)[None])["hands"]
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
    for copies in (40, 160):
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
        position = {"rules": rules, "to_move": 0, "marbles": marbles, "hands": [["2", "A"], 4, 1, 1]}
        return read_position(position).observe()

    rules = load_rules("tock", max_turns=2)
    far, near = seen([8, *BASE[1:]]), seen([4, *BASE[1:]])
    observations, masks = (np.concatenate(rows) for rows in zip(far, far, near, far, strict=True))
    with pytest.raises(AgentError, match="while search:mine@2 looked ahead, agent mine raised RuntimeError") as caught:
        SearchAgent(UserAgent(FailsInCentre(), "mine", rules), 2).act_batch(observations, masks)
    assert caught.value.row == 2
