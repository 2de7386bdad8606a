"""The benchmark's arithmetic, and that it still runs. No test here depends on how fast anything is."""

import importlib
import json
from pathlib import Path

import pytest

from marbles_envs import BatchEnv

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def part(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return lambda name: importlib.import_module(f"benchmarks.{name}")


def test_rivals_take_turns_and_their_first_call_is_not_timed(part):
    timing, calls, now = part("timing"), [], [0.0]

    def loop(name, seconds):
        def run():
            now[0] += seconds if name in calls else 1000
            calls.append(name)
            return 8

        return run

    rates = timing.rates({"a": loop("a", 2), "b": loop("b", 4)}, timing.Sizes(repeats=2, seconds=1), lambda: now[0])
    assert rates == {"a": [4, 4], "b": [2, 2]}
    assert "".join(calls) == "ababba"


def test_a_row_gives_the_median_and_range_of_paired_ratios(part):
    timing, report = part("timing"), part("report")
    ratios = [
        timing.Ratio("speed", "peer", "moves/s", [1000, 4000, 9000], [100, 1000, 1000]),
        timing.Ratio("time", "peer", "s", [30], [600]),
    ]
    rows = report.as_markdown(report.as_json(timing.Findings(ratios), timing.Sizes())).splitlines()[2:4]
    assert rows == [
        "| speed | peer | 4,000 / 1,000 moves/s | **9** | 4 to 10 |",
        "| time | peer | 30 / 600 s | **0.05** |  |",
    ]


def test_each_cold_job_meets_an_empty_cache_and_gets_a_row(part, monkeypatch):
    timing, cold, report = part("timing"), part("cold"), part("report")
    job = "import os; cache = os.environ['MARBLES_CACHE']; assert not os.listdir(cache); os.mkdir(cache + '/kernels')"
    monkeypatch.setattr(cold, "JOBS", {"a job": ["-c", job]})
    found = timing.Findings()
    cold.cold(timing.Sizes(repeats=2), found)
    assert {clock: len(seconds) for clock, seconds in found.cold["a job"].items()} == {"cpu": 2, "wall": 2}
    found.cold["a job"] = {"cpu": [9, 12, 30], "wall": [5, 7, 8]}
    assert "| a job | 12 | 7 |" in report.as_markdown(report.as_json(found, timing.Sizes()))


def test_games_that_differ_between_thread_counts_stop_the_benchmark(part):
    with pytest.raises(SystemExit, match="changed the games"):
        part("play")._check_identical(BatchEnv(num_envs=4, seed=1), BatchEnv(num_envs=4, seed=2), steps=1)


def test_the_other_checkout_is_measured_with_its_own_code(part, monkeypatch, tmp_path):
    packages = {"envs": "class BatchEnv: pass", "agents": ""}
    packages["training"] = (
        "import types\ndef train(*_, **__): return types.SimpleNamespace(samples=1e15 + sum(range(10**6)))"
    )
    for name, source in packages.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / f"marbles_{name}.py").write_text(source)
    timing, jobs = part("timing"), part("jobs")
    monkeypatch.setattr(jobs, "JOBS", {"td": jobs.JOBS["td"]})
    found = timing.Findings()
    part("checkouts").against(timing.Sizes(repeats=1, seconds=0, games=8, samples=25, against=str(tmp_path)), found)
    [ratio] = found.ratios
    assert 0 < ratio.ours[0] < 1e12 < ratio.theirs[0]


def test_the_sections_that_need_no_open_spiel_run(part, tmp_path, capsys, monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.setenv(name, "1")  # the script sets them, and this puts them back
    importlib.import_module("benchmark").main(["threads", "ppo", "--tiny", "--out", str(tmp_path)])
    printed = capsys.readouterr().out
    assert printed == (tmp_path / "benchmark.md").read_text()
    report = json.loads((tmp_path / "benchmark.json").read_text())
    assert {ratio["unit"] for ratio in report["ratios"]} >= {"samples/s"}
    assert all(ratio["ratio"] > 0 for ratio in report["ratios"])
