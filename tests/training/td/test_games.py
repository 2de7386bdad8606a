"""The games that td learns from: their samples, their returns, their styles of play and their rules."""

import random

import numpy as np
import pytest
from generated import TABLES, some_rules
from twin import Twin, random_weights

from marbles_agents.value.evaluating import ACTION_VALUES
from marbles_agents.value.features import GROUPS, inputs_for
from marbles_agents.value.move_inputs import move_inputs
from marbles_envs import load_rules
from marbles_envs.engine.structs import MAX_PLAYERS, MOVES
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.rules import CHOICES, GAMES
from marbles_envs.rules.powers import NAMED, SWEEPS
from marbles_envs.util.threads import scratch
from marbles_training.td.games import MOST_INPUTS, SAMPLE, choose_in_games, fill_targets, play_games
from marbles_training.td.households import draw_households
from marbles_training.td.styles import STYLE, draw_styles

WEIGHTS, PAST = random_weights(3), random_weights(4)
SEEDS = np.arange(6, dtype=np.uint64)
SHORT_TOCK = load_rules("tock", max_turns=150)


def targets(seats, estimates, marbles, waiting=False):
    position = {"to_move": 0, "marbles": [[hole] for hole in marbles], "hands": [None] * 3}
    games = read_position(position, load_rules("jokers", players=3, teams=3, marbles=1))
    samples = np.zeros(len(seats), SAMPLE)
    samples["seat"], samples["waiting"] = seats, waiting
    samples["target"][:, :3] = estimates
    fill_targets(games.tables, games.state, 0, 0.25, samples)
    return samples["target"][:, :3]


@pytest.mark.parametrize("marbles", [[45, "home1", "base"], [3, 50, 40]], ids=["won", "cut off in front"])
def test_each_seat_has_its_own_chain_of_returns(marbles):
    estimates = [[0.2, 0.4, 0.4], [0.4, 0.4, 0.2], [0.1, 0.1, 0.8], [0.8, 0.0, 0.2]]
    # Seat 1's last choice wins. The one before gets 0.75 of the last's estimate and 0.25 of that win, and so on back.
    expected = [[0.5125, 0.3, 0.1875], [0.85, 0, 0.15], [0, 0, 1], [1, 0, 0]]
    assert targets([1, 1, 2, 1], estimates, marbles) == pytest.approx(np.array(expected))


def test_a_waiting_sample_takes_its_seats_return_and_leaves_the_chain_alone():
    estimates = [[0.4, 0.4, 0.2], [np.nan] * 3, [0.8, 0.0, 0.2], [np.nan] * 3]
    found = targets([1, 1, 1, 2], estimates, [45, "home1", "base"], waiting=[False, True, False, True])
    assert found == pytest.approx(np.array([[0.85, 0, 0.15], [0.85, 0, 0.15], [1, 0, 0], [0, 0, 1]]))


def self_play(rules, weights=WEIGHTS, seeds=SEEDS, td_lambda=0.5, **style):
    styles, samples = np.zeros((len(seeds), MAX_PLAYERS), STYLE), np.zeros(2 * len(seeds) * rules.max_turns, SAMPLE)
    for name, value in style.items():
        styles[name] = value
    networks = inputs_for(rules, weights.groups), weights.embedding, weights.head, PAST.embedding, PAST.head
    games = np.zeros(len(seeds), int), seeds, styles, samples
    written, _ = play_games(tables_for(rules), *networks, td_lambda, *games, scratch(MOVES), scratch(ACTION_VALUES))
    return samples[:written]


def inputs_of(samples):
    return [tuple(sorted(sample["active"][: sample["count"]].tolist())) for sample in samples]


def in_order(inputs):
    return [tuple(sorted(row[row >= 0].tolist())) for row in inputs]


WITH_SECRETS = [
    "tock",
    "dog",
    {"preset": "jokers", "players": 6, "teams": 3, "open_hands": True},
    {"preset": "french-tock", "players": 6, "open_hands": True, "cards": {"Q": ["leap", 12]}},
    *(some_rules(random.Random(seed), "family") for seed in range(4)),
]


@pytest.mark.parametrize("rules", WITH_SECRETS, ids=range(len(WITH_SECRETS)))
def test_a_sample_holds_what_its_seat_could_tell_from_the_observation_alone(rules):
    """The games are played again, and every seat is shown nothing but its observation at each step."""
    rules = load_rules(rules, max_turns=150, forget_draw=0)
    games, told = Games.new(rules, SEEDS), set()
    network = games.tables, inputs_for(rules, tuple(GROUPS)), WEIGHTS.embedding, WEIGHTS.head
    while len(going := np.flatnonzero(~games.over)):
        rows, seats = np.repeat(going, rules.players), np.tile(range(rules.players), len(going))
        moves = move_inputs(games.observe(rows, seats)[0], rules, WEIGHTS.groups)
        samples, actions = np.zeros(len(going), SAMPLE), np.zeros(len(going), int)
        places = np.arange(len(going))
        choose_in_games(*network, games.state, games.lists, going, places, samples, actions, scratch(ACTION_VALUES))
        chosen, waiting = moves.actions == actions[moves.owners // rules.players], moves.actions == -1
        for sample, seen in zip(inputs_of(samples), in_order(moves.inputs[chosen]), strict=True):
            assert sample in (seen, ())  # a move that wins is not learned from
        kept = chosen | waiting
        told |= set(zip(seats[moves.owners[kept]], waiting[kept], in_order(moves.inputs[kept]), strict=True))
        games.step(actions, going)
    samples = self_play(rules)
    samples = samples[samples["count"] > 0]
    assert set(zip(samples["seat"], samples["waiting"], inputs_of(samples), strict=True)) <= told
    assert 0 < samples["waiting"].sum() < len(samples) / 2


@pytest.mark.parametrize("style", [{}, {"past": True}, {"judgement": 0.1, "temperature": 1}], ids=str)
def test_a_choice_is_valued_by_the_learner_as_it_was_made_whoever_made_it(style):
    """With λ = 0, a sample's target is the learner's estimate for its seat's next one."""
    samples = self_play(SHORT_TOCK, seeds=SEEDS[:1], td_lambda=0.0, **style)
    samples = samples[(samples["seat"] == 1) & ~samples["waiting"]]
    inputs = np.where(np.arange(MOST_INPUTS) < samples["count"][:, None], samples["active"].astype(int), -1)
    estimates = Twin(WEIGHTS).outputs(inputs)[:, :2].softmax(1).detach().numpy()
    assert len(samples) > 10
    assert samples["target"][:-1, :2] == pytest.approx(estimates[1:], abs=1e-4)


def test_a_past_self_plays_by_the_past_weights():
    as_past = inputs_of(self_play(SHORT_TOCK, past=True))
    assert as_past == inputs_of(self_play(SHORT_TOCK, PAST))
    assert as_past != inputs_of(self_play(SHORT_TOCK))


@pytest.mark.parametrize("trait", ["haste", "spite", "temperature"])
def test_each_trait_of_a_style_changes_play_and_repeats(trait):
    plain = inputs_of(self_play(SHORT_TOCK, judgement=0.1))
    styled = inputs_of(self_play(SHORT_TOCK, judgement=0.1, **{trait: 1}))
    assert plain != styled == inputs_of(self_play(SHORT_TOCK, judgement=0.1, **{trait: 1}))


def test_a_hasty_team_beats_one_that_plays_by_random_weights():
    rules, won = load_rules("tock", marbles=2), 0
    for seed in range(30):
        samples = self_play(rules, seeds=np.array([seed], np.uint64), judgement=[1e-3, 0] * 4, haste=1)
        won += samples[samples["seat"] == 0]["target"][-1, 0] == 1
    assert won >= 24


def test_styles_and_past_selves_get_their_shares_of_the_games():
    teams = np.repeat([2, 4], 4000)
    styles = draw_styles(teams, 0.2, 0.1, np.random.default_rng(0))
    styled = (styles["judgement"] > 0).any(axis=1)
    assert [styled[teams == 2].mean(), styled[teams == 4].mean()] == pytest.approx([0.2, 1 - 0.8**3], abs=0.03)
    assert styles["past"].any(axis=1).mean() == pytest.approx(0.1, abs=0.02)
    plain = draw_styles(teams, 0, 0, np.random.default_rng(0))
    assert not plain["judgement"].any()
    assert not plain["past"].any()


def test_households_cover_every_table_every_value_of_an_option_and_every_kind_of_power():
    drawn = draw_households(600, np.random.default_rng(0))
    assert drawn[:50] == draw_households(50, np.random.default_rng(0))
    assert all(load_rules(rules.options()) == rules for rules in drawn[:50])
    assert {(rules.players, rules.teams) for rules in drawn} == set(TABLES)
    flags = [name for name, value in load_rules().options().items() if isinstance(value, bool)]
    wanted = CHOICES | dict.fromkeys(flags, (False, True)) | {"marbles": range(1, 6), "entrance": range(7)}
    for name, values in (wanted | {"game": GAMES, "seven": ("steps", "split", None)}).items():
        assert {getattr(rules, name) for rules in drawn} == set(values), name
    assert {len(rules.deals) for rules in drawn} == set(range(6))
    powers = {power for rules in drawn for card in rules.cards for power in card}
    assert powers >= {*NAMED, *range(1, 16), *range(-5, 0), -8}
    assert len(powers & set(SWEEPS)) > 5
