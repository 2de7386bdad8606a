import math

import numpy as np
import pytest
from generated import moments

from marbles_agents.features import feature_sizes, foresight, move_features, replies
from marbles_envs import BatchEnv, InputError
from marbles_envs.position import read_position

BASE = ["base"] * 4
SEATS_REPLIES = 4 * replies.REPLY


def replies_in(games):
    """[seat, value] now, and [move, seat, value] after each legal move."""
    features = move_features(games.observe()[0], games.rules, features="foresight")
    now = features.positions[0, -foresight.POSITION_SIZE :][:SEATS_REPLIES].reshape(4, -1)
    changes = features.moves[:, -foresight.MOVE_SIZE :][:, :SEATS_REPLIES].reshape(-1, *now.shape)
    return now, now + changes, features.actions


def test_foresight_follows_the_usual_features_and_leaves_them_alone():
    for _, games in moments("tock", range(8), 25):
        views = games.observe()[0]
        usual, further = move_features(views, games.rules), move_features(views, games.rules, features="foresight")
        assert (further.positions.shape[1], further.moves.shape[1]) == feature_sizes(games.rules, features="foresight")
        for plain, more in zip(usual, further, strict=True):
            assert np.array_equal(more[..., : plain.shape[-1]], plain)
            assert np.abs(more).max(initial=0) < 1000


def test_replies_after_a_move_are_those_worked_out_afresh_on_the_board_that_it_leaves():
    compared = 0
    for _, games in moments("tock", range(16), 12):
        if games.over[0]:
            continue
        _, expected, actions = replies_in(games)
        for action, after_move in list(zip(actions, expected, strict=True))[:12]:
            moved, same_cards = games.take([0]), games.take([0])
            moved.step([action])
            if not moved.state["board"]["steps_left"][0] and not moved.over[0]:
                same_cards.state["board"] = moved.state["board"]
                same_cards.refresh()
                np.testing.assert_allclose(replies_in(same_cards)[0], after_move, atol=1e-4)
                compared += 1
    assert compared > 300


def test_the_chances_of_a_reply_are_those_worked_out_on_paper():
    # Seat 1 has five of the 51 unseen cards. Its marble on the entrance goes home with an A, 2, 3 or part of a 7, and
    # only the K, the Joker, the 4 and the J have a move besides.
    marbles = [[30, *BASE[1:]], [12, *BASE[1:]], BASE, BASE]
    hands = [["9", "9", "9", "9", "10"], 5, 5, 5]
    now = replies_in(read_position({"rules": "tock", "to_move": 0, "marbles": marbles, "hands": hands, "played": []}))[
        0
    ]

    def lacks(cards):
        return math.comb(51 - cards, 5) / math.comb(51, 5)

    assert now[1, replies.ENTERS] == pytest.approx(1 - lacks(16), rel=1e-4)
    assert now[1, replies.STUCK] == pytest.approx(lacks(32), rel=1e-4)
    assert now[3, replies.STUCK] == pytest.approx(lacks(12), rel=1e-4)
    assert now[3, replies.HARM] == now[3, replies.SWAP] == 0


def test_a_marble_near_home_is_seen_to_be_in_danger_from_a_jack_far_away():
    def swap_threat(hole):
        marbles = [[hole, *BASE[1:]], [20, *BASE[1:]], BASE, BASE]
        games = read_position({"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["9"], 2, 2, 2]})
        return replies_in(games)[0][1, replies.SWAP]

    assert swap_threat(52) > swap_threat(24)


def test_the_features_of_some_rows_are_those_of_their_observations():
    batch, rows = BatchEnv("tock", 50), np.random.default_rng(0).random(50) < 0.4
    for _ in range(80):
        views = batch.step(batch.random_actions()).observation
    picked, direct = (
        move_features(views, "tock", features="foresight").of(rows),
        move_features(views[rows], "tock", features="foresight"),
    )
    assert all(np.array_equal(*pair) for pair in zip(picked, direct, strict=True))


def test_jokers_has_no_foresight():
    with pytest.raises(InputError, match="tock only"):
        move_features(BatchEnv("jokers", 1).reset().observation, "jokers", features="foresight")
