"""A stored game of each kind, so that any change of rules, shuffling or encoding shows as a diff.

After a change that is meant, run this file as a script to store them anew. If an observation or an action number
changed, raise ENCODING_VERSION too.
"""

import zlib
from pathlib import Path

import numpy as np
import pytest

from marbles_envs import ENCODING_VERSION, load_rules
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.position.holes import marble_names

FOLDER = Path(__file__).with_name("playthroughs")
DECISIONS = 120


def playthrough(preset):
    games = Games.new(load_rules(preset), [1])
    lines = [
        f"{preset}, seed 1, encoding {ENCODING_VERSION}",
        "seat [hand] legal actions -> choice | checksum of views",
    ]
    for decision in range(DECISIONS):
        position, legal = write_position(games), np.flatnonzero(games.observe()[1]).tolist()
        if decision % 40 == 39:
            lines += [f"  {key} = {value}" for key, value in position.items()]
            for name, values in games.layout.fields(games.all_hands_state()[0]).items():
                lines.append(f"    {name}: {' '.join(f'{value:.3g}' for value in values.ravel())}")
        views = np.concatenate([games.observe(seats=seat)[0] for seat in range(games.rules.players)])
        checksum = zlib.crc32(str(np.round(views * 997).astype(int).tolist()).encode())
        seat, action = position["to_move"], legal[decision * 7919 % len(legal)]
        meaning = vars(games.layout.action(action))
        words = " ".join(f"{key}={value}" for key, value in meaning.items() if value is not None and value is not False)
        lines.append(f"{seat} [{' '.join(position['hands'][seat])}] {legal} -> {action} {words} | {checksum:08x}")
        games.step([action])
        after = enumerate(marble_names(games.rules, games.state["board"][0]))
        lines += [f"      seat {colour}: {holes}" for colour, holes in after if holes != position["marbles"][colour]]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("preset", ["tock", "jokers"])
def test_the_stored_game_plays_the_same(preset):
    assert playthrough(preset).splitlines() == (FOLDER / f"{preset}.txt").read_text().splitlines()


if __name__ == "__main__":
    for name in ("tock", "jokers"):
        (FOLDER / f"{name}.txt").write_text(playthrough(name), newline="\n")
