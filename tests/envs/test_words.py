import pytest

from marbles_envs.position import read_position
from marbles_envs.position.turns import whole_turns


@pytest.mark.parametrize("seat", range(4))
@pytest.mark.parametrize(("card", "words", "beyond"), [("3", "forward 3", 2), ("4", "back 4", -3)])
def test_a_move_out_of_the_centre_names_its_corner(seat, card, words, beyond):
    marbles, hands = [["base"] * 4 for _ in range(4)], [1] * 4
    marbles[seat][0], hands[seat] = "centre", [card]
    games = read_position({"rules": "tock", "to_move": seat, "marbles": marbles, "hands": hands})
    assert {turn.words() for turn in whole_turns(games)} == {
        f"{card}: move the marble in the centre {words} to {corner + beyond} by the corner on {corner}"
        for corner in (5, 19, 33, 47)
    }


def test_the_turns_of_a_wide_seven_read_alike_in_bulk_and_one_by_one():
    marbles = [[2, 16, 30, "centre"], [6, 20, 34, 48], [44, 10, 38, 52], [7, 21, 35, 49]]
    position = {"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["7", "J", "A", "4"], None, None, None]}
    turns = whole_turns(read_position(position))
    listed = turns.as_json()
    assert len({(turn["card"], str(turn["marbles"])) for turn in listed}) == len(turns) > 8000
    assert listed[::37] == [turns[row].as_json() for row in range(0, len(turns), 37)]
