"""Random games under generated mixtures of options, with every index in the kernels checked.

python scripts/random_games.py --games 100000

It fails if an index is out of bounds, a list of moves outgrows its room, a game has no move, or anything is lost.
"""

import argparse
import os
import random
import sys
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from generated import some_household

from marbles_envs import Rules, load_rules
from marbles_envs.engine.structs import NONE
from marbles_envs.games import Games, game_seeds


def check_sound(games: Games) -> None:
    rules, state = games.rules, games.state
    in_stock = np.arange(state["stock"].shape[1]) < state["stock_size"][:, None]
    picked = state["gave"] * state["giving"][:, None]
    for card, copies in enumerate(rules.pack):
        elsewhere = ((state["stock"] == card) & in_stock).sum(axis=1) + (picked == 1 + card).sum(axis=1)
        assert (state["hands"][..., card].sum(axis=1) + state["played_counts"][:, card] + elsewhere == copies).all()
    out = (state["board"]["spots"] > 0).sum(axis=2)
    for colour in range(rules.players):
        assert ((state["board"]["colour_at"] == colour).sum(axis=1) == out[:, colour]).all()


def play(rules: Rules, count: int, seed: int) -> tuple[int, int]:
    """Returns the number of actions, and of games that somebody won."""
    games, picker = Games.new(rules, game_seeds(seed, count)), np.random.default_rng(seed)
    counts, room = games.legal["count"], games.tables["most_moves"][0]
    actions = 0
    while len(rows := np.flatnonzero(~games.over)):
        assert 0 < counts[rows].min() <= counts[rows].max() < room
        games.step(games.legal["items"]["action"][rows, picker.integers(counts[rows])], rows)
        actions += len(rows)
        if picker.random() < 0.02:
            check_sound(games)
            Games.guessed(rules, games.observe(rows)[0], rows)
    check_sound(games)
    return actions, int((games.winner != NONE).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--each", type=int, default=500, help="games under each mixture")
    parser.add_argument("--max-turns", type=int, default=1000, help="since random play under odd rules may never end")
    arguments = parser.parse_args()
    totals = np.zeros(2, int)
    mixtures = -(-arguments.games // arguments.each)
    for seed in range(mixtures):
        rules = load_rules(some_household(random.Random(seed)), max_turns=arguments.max_turns)
        try:
            totals += play(rules, arguments.each, seed)
        except Exception as error:
            error.add_note(f"under {rules!r}")
            raise
    games = mixtures * arguments.each
    print(f"No fault in {games:,} games under {mixtures:,} mixtures: {totals[0]:,} actions, {totals[1]:,} games won.")


if __name__ == "__main__":
    main()
