"""Every combination times every seed, however often it is stopped."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from tiny_runs import recipe_file, settings_of

from marbles_agents.value.storing import read_master
from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import sweep, train
from marbles_training.studies.grid import read_sweep_flags
from marbles_training.td.learner import TDLearner

FLAGS = ["--sweep", "td-lambda=0.30,0.9", "--sweep", "width=64,128", "--seeds", "1,2,3"]


def outcome(run):
    rows = [read_master(run[name]).weights.embedding for name in ("policy", "best")]
    return run["settings"], run["seed"], run["samples"], run["win_rate"], np.array(rows).tobytes()


def with_a_swept_algorithm_in_capitals(plan):
    plan["swept"] = ["ALGORITHM"]
    plan["combinations"]["td_lambda=0.3,width=64"]["recipe"].update(algorithm="a:b", ALGORITHM="a:b")


def test_a_sweep_has_a_run_for_every_combination_and_seed(swept, quick, tmp_path):
    assert swept.finished
    assert len({outcome(run)[-1] for run in swept.runs}) == 12
    last = swept.runs[-1]
    assert Path(last["folder"]) == swept.folder / "td_lambda=0.9,width=128" / "seed-3"
    assert last["settings"] == {"td_lambda": 0.9, "width": 128}
    alone = train(quick, tmp_path, seed=3, threads=1, **last["settings"]).as_json()
    assert outcome(alone | {"settings": last["settings"]}) == outcome(last)


def test_a_sweep_on_two_cores_that_is_killed_resumes_to_the_results_of_one_never_stopped(
    swept, quick, tmp_path, capsys
):
    out = tmp_path / "sweep"
    command = [sys.executable, "-m", "marbles_app", "train", recipe_file(tmp_path, quick), *FLAGS, "--out", out]
    with subprocess.Popen([*command, "--threads", "2"]) as process:
        while len(list(out.glob("*/*/result.json"))) < 2:
            assert process.poll() is None
            time.sleep(0.005)
        workers = psutil.Process(process.pid).children()
        process.kill()
    assert len(workers) >= 2
    for worker in workers:
        while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
    assert len(list(out.glob("*/*/result.json"))) < 12
    assert main(["train", "--resume", "--out", str(out), "--threads", "1", "--json"]) == 0
    runs = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(map(outcome, runs)) == list(map(outcome, swept.runs))


def test_ctrl_c_stops_a_sweep_that_then_goes_on_only_as_it_was(quick, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    start = ["train", recipe_file(tmp_path, quick | {"width": 64, "samples": 400}), "--threads", "1"]
    with monkeypatch.context() as stopping:
        stopping.setattr(TDLearner, "iterate", lambda *_: signal.raise_signal(signal.SIGINT) or {"samples": 1})
        assert main([*start, "--sweep", "epochs=1,2"]) == 130
    assert capsys.readouterr().err.endswith(f"train --resume --out {Path('runs', 'sweep-1')}\n")
    for flags, cause in [
        (["--resume", "--sweep", "epochs=1,3"], "holds another sweep"),
        (["--resume", "--td-lambda", "1"], "td_lambda was 0.3"),
        (["--resume", "--epochs", "2"], "epochs is swept"),
        (["--sweep", "epochs=1,2", "--out", "runs/sweep-1"], "already holds a sweep"),
    ]:
        assert main([*start, *flags]) == 2
        assert cause in capsys.readouterr().err
    assert main(["train", "--resume", "--seeds", "0,7", "--threads", "1"]) == 0
    assert capsys.readouterr().out.count("wins") == 4
    assert settings_of(Path("runs/sweep-1/epochs=2/seed-7"))["recipe"]["epochs"] == 2


def test_a_run_that_fails_stops_no_other(quick, tmp_path):
    over = {"callback": [lambda metrics: 1 / 0, lambda metrics: False]}
    result = sweep(quick, tmp_path, over=over, width=64, threads=2)  # objects stay in this process
    assert (len(result.runs), result.finished) == (1, False)
    assert ["ZeroDivisionError" in cause for cause in result.failures.values()] == [True]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--sweep", "entropy"], "as in entropy=0.01,0.05"),
        (["--sweep", "entropi=1,2"], 'Did you mean "entropy"?'),
        (["--sweep", "entropy=0.1,x"], "entropy must be a number"),
        (["--sweep", "entropy=0.1,0.10"], "twice"),
        (["--sweep", "entropy=1", "--sweep", "entropy=2"], "swept twice"),
        (["--sweep", "entropy=1,2", "--entropy", "3"], "is swept"),
        (["--sweep", "seed=1,2", "--seeds", "3"], "not both"),
        (["--sweep", "opponents=[greedy,[expert]"], "brackets do not match"),
        (["--sweep", "revive=true,false", "--algorithm", "td"], "revive=True: revive has no effect"),
        (["--sweep", "algorithm=ppo,td", "--entropy", "1"], "algorithm=td: entropy is a setting of ppo"),
        (["--sweep", "width=128,192", "--start-from", "champion"], "start_from decides width"),
        (["--sweep", f"width={','.join(map(str, range(2, 600)))}", "--sweep", "epochs=1,2"], "the limit is 1,000"),
        (["--sweep", "entropy=1,2", "--resume"], "no sweep"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_folder_is_made(tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *flags]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda plan: plan.update(format_version=3), "Upgrade"),
        (lambda plan: plan["combinations"].update({"../out": plan["combinations"].popitem()[1]}), "no plain folder"),
        (lambda plan: plan["combinations"]["td_lambda=0.3,width=64"]["recipe"].update(opponent="a:b"), "never starts"),
        (with_a_swept_algorithm_in_capitals, "no file starts"),
    ],
)
def test_a_plan_leads_to_no_other_folder_and_no_code(swept, tmp_path, change, cause):
    plan = json.loads((swept.folder / "sweep.json").read_text())
    change(plan)
    (tmp_path / "sweep.json").write_text(json.dumps(plan))
    with pytest.raises(InputError, match=cause):
        sweep(out=tmp_path, resume=True)


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("0.1, 0.2", ["0.1", "0.2"]),
        ("[chased,chasing],[threat],[]", [["chased", "chasing"], ["threat"], []]),
        ('["chased", "chasing"],"a,b",\'c:\\d\'', [["chased", "chasing"], "a,b", "c:\\d"]),
        ('{marbles = [1, 2]},{preset = "dog", players = 6}', [{"marbles": [1, 2]}, {"preset": "dog", "players": 6}]),
        ("runs/o'neil,runs/d'arcy", ["runs/o'neil", "runs/d'arcy"]),
    ],
)
def test_any_value_that_a_recipe_can_hold_can_be_swept(typed, values):
    assert read_sweep_flags([f"setting={typed}"]) == {"setting": values}


def test_swept_threads_are_what_each_run_gets(quick, tmp_path, monkeypatch):
    cores = []
    monkeypatch.setattr(TDLearner, "iterate", lambda learner, *_: cores.append(learner.job.cores) or {"samples": 900})
    assert sweep(quick, tmp_path, over={"threads": [1, 3]}).finished
    assert cores == [1, 3]
