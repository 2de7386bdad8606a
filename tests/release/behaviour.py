"""What the first release does, in a form that can be stored and compared.

With 3f6c107 installed, `behaviour` of each of the TABLES gave `behaviour.json`. Never write it from later code.
"""

import contextlib
import hashlib
import io
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np

import marbles_agents
from marbles_agents.features import move_features
from marbles_app.cli import main
from marbles_envs import BatchEnv, InputError, load_rules
from marbles_training import match

STORED = Path(__file__).with_name("stored") / "3f6c107" / "behaviour.json"
TABLES = {
    "tock": "tock",
    "jokers": "jokers",
    "jokers-solo": "jokers-solo",
    "jokers-3v3": "jokers-3v3",
    "tock-open": {"preset": "tock", "open_hands": True, "knock_own": True, "jack_moves": True, "help_partner": "home"},
    "tock-small": {"preset": "tock", "marbles": 2, "section": 10, "centre": False, "deals": [7, 7], "max_turns": 90},
    "tock-five": {"preset": "tock", "marbles": 5, "entrance": 4, "back_past_entrance": False, "help_partner": "never"},
    "jokers-strict": {"preset": "jokers", "home_entry": "forced", "joker_optional": True, "forget_draw": 0.05},
    "jokers-two": {"preset": "jokers", "players": 2, "marbles": 3, "section": 12},
    "jokers-eight": {"preset": "jokers", "players": 8, "teams": 4, "marbles": 2, "open_hands": True},
}
GAMES, STEPS, EVERY = 12, 500, 25
NEAR_TIE = 1e-3  # two moves whose chances differ by less may change places on another CPU


def digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[:16]


def text_digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def sketch(array):
    """A few weighted sums, which any changed or misplaced value moves, and the last bit of a float does not."""
    rows, columns = (np.cos(np.outer(np.arange(1, 7), np.arange(size)) * 0.7) for size in array.shape)
    return np.round(((rows @ array.astype(float)) * columns).sum(axis=1), 4).tolist()


def seeded_games(rules):
    """Each step of some games, with the batch. `random_actions` rests on the order of the legal moves."""
    batch, expert = BatchEnv(rules, GAMES, seed=3), marbles_agents.load("expert", rules)
    step = batch.reset()
    for number in range(STEPS):
        yield batch, step
        actions = expert.act_batch(step.observation, step.action_mask)
        step = batch.step(np.where((np.arange(GAMES) + number) % 3 == 0, batch.random_actions(), actions))


def printed_moves(positions):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as printed:
        path = Path(folder, "positions.jsonl")
        path.write_text("".join(json.dumps(position) + "\n" for position in positions))
        assert main(["moves", str(path), "--json"]) == 0
    return [json.loads(line, object_hook=without_later_keys) for line in printed.getvalue().splitlines()]


def without_later_keys(turn):
    return {key: value for key, value in turn.items() if key != "moved"}


def champion_moves(rules, observations, masks):
    """-1 where the choice is a near tie. None where no champion fits."""
    try:
        with warnings.catch_warnings(action="ignore"):
            champion = marbles_agents.load("champion", rules)
    except InputError:
        return None, None
    chances = np.sort(champion.action_chances(observations), axis=1)
    actions = np.where(chances[:, -1] - chances[:, -2] < NEAR_TIE, -1, champion.act_batch(observations, masks))
    return " ".join(map(str, actions)), sketch(champion.win_chances(observations))


def behaviour(name):
    """`exact` must be equal, and `close` equal but for rounding."""
    rules = load_rules(TABLES[name])
    seen, states, positions = [], [], []
    for number, (batch, step) in enumerate(seeded_games(rules)):
        seen.append(step)
        states.append(batch.state())
        if number % EVERY == 0:
            positions.append(batch.position(number // EVERY % GAMES))
    fields = ("observation", "action_mask", "to_move", "reward", "terminated", "truncated")
    exact = {field: digest(*(getattr(step, field) for step in seen)) for field in fields}
    exact |= {"state": digest(*states), "positions": text_digest(positions)}
    exact["whole turns"] = text_digest(printed_moves(positions))

    observations = np.concatenate([step.observation for step in seen[::EVERY]])
    masks = np.concatenate([step.action_mask for step in seen[::EVERY]])
    for spelling in ("random", "greedy", "expert"):
        exact[spelling] = digest(marbles_agents.load(spelling, rules, seed=5).act_batch(observations, masks))
    result = match("expert", "random", rules, games=8, seed=9).by_game()
    exact["match"] = digest(result["seed"], result["winner"], result["turns"])

    close = {}
    for kind in ("basic", "foresight") if name.startswith("tock") else ("basic",):
        features = move_features(observations, rules, features=kind)
        exact[f"order of moves, {kind}"] = digest(features.owners, features.actions)
        close |= {f"positions, {kind}": sketch(features.positions), f"moves, {kind}": sketch(features.moves)}
    champion, win_chances = champion_moves(rules, observations, masks)
    if champion:
        close["champion's win chances"] = win_chances
    return {"exact": exact, "close": close, "champion": champion}
