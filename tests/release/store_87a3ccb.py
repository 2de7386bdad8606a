"""Wrote stored/87a3ccb. It needs that release's packages, and `tests` on the path. Never run it on later code."""

# ruff: noqa: I001

import contextlib
import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from release.behaviour import printed_moves
from release.samples import FILES, SHORT, TABLES, chances_of, load_quietly, onlookers, situations, stop_at
from safetensors.numpy import load_file

from marbles_agents.onnx_export import export_onnx
from marbles_app.table.bench import Bench
from marbles_app.table.saves import Saves
from marbles_app.table.seating import read_seats
from marbles_app.table.session import Session
from marbles_envs import load_rules
from marbles_envs.position import write_position
from marbles_training import match, sweep, train
from marbles_training.training import train_all

NEAR_TIE = 1e-3  # in log odds
QUICK = {"rules": SHORT, "ratings": 1, "rating_games": 2, "threads": 1}
TD = QUICK | {"algorithm": "td", "width": 64, "games": 16, "steps": 2, "minibatch": 128, "samples": 1200}
PPO = QUICK | {"games": 16, "steps": 4, "samples": 400, "features": "raw", "width": 8, "move_width": 8}
PPO |= {"critic_width": 8}
OWN_REWARD = """COST = 0.001


def in_a_hurry(step):
    return step.reward - COST
"""


def offers_a_win(position, teams):
    team = slice(position["to_move"] % teams, None, teams)
    if any("base" in holes for holes in position["marbles"][team]):
        return False
    [answer] = printed_moves([position])
    boards = (move["marbles"][team] for move in answer["moves"])
    return any(all(str(hole).startswith("home") for holes in board for hole in holes) for board in boards)


def first_master(name, rules):
    """`actions` has -1 for a near tie. `kept` leaves out the turns that offer a win, which it did not always take."""
    positions, observations, masks = situations(rules)
    master = load_quietly("master-1", rules)
    odds = master.log_odds(observations)
    behind = odds.max(axis=1, keepdims=True) - odds
    near_tie = ((behind > 0) & (behind < NEAR_TIE)).any(axis=1)
    arrays = {
        "kept": np.array([not offers_a_win(position, master.rules.teams) for position in positions]),
        "actions": np.where(near_tie, -1, master.act_batch(observations, masks)).astype(np.int16),
        "win_chances": master.win_chances(observations),
        "action_chances": master.action_chances(observations).max(axis=1),
        "onlookers": master.win_chances(onlookers(rules, positions[::20])),
    }
    return {f"{name}/{key}": array for key, array in arrays.items()}


def runs():
    """Fills the working folder. Runs of td begin from a master, whose many zeros make their checkpoints pack well."""
    train(TD, "unbegun", revive=True, varied_games=0.25, without=["aim", "sweep"], learning_rate=0.02)
    shutil.copy("unbegun/best.safetensors", "master.safetensors")
    export_onnx("master.safetensors", "master.onnx", SHORT)
    for path in Path("unbegun").iterdir():  # as if it had been killed before its first checkpoint
        if path.name not in ("settings.json", "rules.toml"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    onward = TD | {"start_from": "master.safetensors", "learning_rate": 0.02}
    td = train(onward, "td", samples=6000, ratings=4, vary={"centre": [True, False]}, callback=stop_at(5))
    sweep(onward, "sweep", over={"td_lambda": [0.2, 0.6]}, seeds=[1, 2], callback=stop_at(2, after_runs=1))
    Path("own_reward.py").write_text(OWN_REWARD)
    own = {"reward": "own_reward:in_a_hurry", "history": 2}
    ppo = train(PPO, "ppo", opponents=["greedy", "master.safetensors"], callback=stop_at(3), **own)
    list(train_all(PPO, "study", False, [1, 2], {"callback": stop_at(2)}))
    for folder in Path().rglob("checkpoints"):
        for old in sorted(folder.iterdir())[:-1]:
            old.unlink()
    with tarfile.open(FILES / "runs.tar.xz", "w:xz") as archive:
        for path in sorted(Path().rglob("*")):
            if path.is_file() and not {"tensorboard", ".lock"} & set(path.parts):
                archive.add(path)

    expected = {name: {"chances": chances_of(name).tolist()} for name in ("master.safetensors", "td")}
    expected["td"]["samples"], expected["ppo"] = td.samples, {"samples": ppo.samples}
    resumed = train(out="td", resume=True, callback=lambda row: False)
    expected["td resumed"] = {"samples": resumed.samples, "chances": chances_of(resumed.policy).tolist()}
    np.savez_compressed(FILES / "td-resumed.npz", **load_file(resumed.policy))
    return expected


def table():
    """Red has picked a gift, and Yellow has not."""
    rules = load_rules("dog")
    seats = read_seats(rules, [{"player": player} for player in ("person", "level:3", "person", "master")])
    session = Session.begin(Saves(FILES / "table"), Bench(), rules, seats, seed=2**63 + 11, flags="0123456789abcdef")
    while not (len(session.log) > 20 and session.mover == 2 and session.exchange_seen_by(0) and session.giving):
        session.advance() if session.agent_to_move else session.play(session.offered()[-1].action)
    return {"name": session.name, "position": write_position(session.games), "gave": session.exchange_seen_by(0)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        expected = runs() | {"table": table()}
    (FILES / "expected.json").write_text(json.dumps(expected) + "\n")
    match("master", "expert", {"preset": "dog", "marbles": 2}, games=2, seed=4, records=FILES / "dog.jsonl")
    chances = {key: array for name in TABLES for key, array in first_master(name, TABLES[name]).items()}
    np.savez_compressed(FILES / "master-1.npz", **chances)
