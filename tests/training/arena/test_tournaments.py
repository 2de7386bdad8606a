import base64
import csv
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from filelock import FileLock

from marbles_envs import InputError
from marbles_training.arena import match, tournament, workers

SHORT = {"preset": "tock", "marbles": 2}
FIELD = ["greedy", "random", "expert"]


def test_a_tournament_is_the_matches_of_all_pairs():
    result = tournament(FIELD, SHORT, 200, 5)
    assert [row["agent"] for row in result.ratings] == ["expert", "greedy", "random"]
    assert sum(row["elo"] for row in result.ratings) == pytest.approx(0, abs=1e-6)
    assert (len(result.matches), len(result.cross_play)) == (3, 6)
    for row, a, b in ((result.matches[0], "greedy", "random"), (result.cross_play[1], "greedy+random", "expert")):
        alone = match(a, b, SHORT, 200, 5)
        assert (row["wins"], row["low"], row["high"]) == (alone.wins, alone.low, alone.high)


def test_two_entrants_that_play_alike_get_the_games_of_their_match():
    (row,) = tournament(["master", "level:7"], SHORT, 20, cross_play=None).matches
    alone = match("master", "level:7", SHORT, 20)
    assert alone.own_deals
    assert (row["wins"], row["low"]) == (alone.wins, alone.low)


def test_with_more_than_two_teams_each_agent_also_stands_alone():
    result = tournament(["expert", "random"], {"preset": "jokers-solo", "marbles": 2}, 80)
    assert [(row["a"], row["b"]) for row in result.matches] == [("expert", "random"), ("random", "expert")]
    assert result.ratings[0]["lead_low"] > 0
    assert result.cross_play == []


class Stopper:
    """Counts the batches that are played, and presses Ctrl-C after `most`."""

    def __init__(self, monkeypatch):
        self.play, self.played, self.most = workers.play_batch, 0, None
        monkeypatch.setattr(workers, "play_batch", self)

    def __call__(self, batch, clock):
        if self.played == self.most:
            raise KeyboardInterrupt
        self.played += 1
        return self.play(batch, clock)

    def run(self, most, *arguments, **options):
        self.played, self.most = 0, most
        try:
            return tournament(*arguments, cross_play=None, **options)
        except KeyboardInterrupt:
            return None


def test_a_stopped_tournament_resumes_to_the_same_result(tmp_path, monkeypatch):
    stopper, journal = Stopper(monkeypatch), tmp_path / "journal.jsonl"
    whole, batches = stopper.run(None, FIELD, SHORT, 200), stopper.played
    assert stopper.run(4, FIELD, SHORT, 200, journal=journal) is None
    journal.write_bytes(journal.read_bytes()[:-20])
    assert stopper.run(1, FIELD, SHORT, 200, journal=journal) is None
    assert stopper.run(None, FIELD, SHORT, 200, journal=journal) == whole
    assert stopper.played == batches - 4
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("change", ["seed", "code", "resume"])
def test_games_that_no_longer_apply_are_played_again(tmp_path, monkeypatch, change):
    source = tmp_path / f"entrant_{change}.py"
    source.write_text("from marbles_agents import load\ndef make(rules): return load('greedy', rules)\n")
    monkeypatch.syspath_prepend(tmp_path)
    stopper, field = Stopper(monkeypatch), [f"{source.stem}:make", "random"]
    stopper.run(1, field, SHORT, 64, journal=tmp_path / "journal")
    if change == "code":
        source.write_text(source.read_text() + "# mended\n")
    stopper.run(None, field, SHORT, 64, int(change == "seed"), journal=tmp_path / "journal", resume=change != "resume")
    assert stopper.played == 2


def test_two_tournaments_cannot_share_a_folder(tmp_path):
    with FileLock(tmp_path / "progress.lock"), pytest.raises(InputError, match="another tournament"):
        tournament(FIELD, SHORT, 2, report=tmp_path)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_stands_alone_and_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", '=SUM(1,"2")', r"$\nope{$ & 名前", "007", "two\nlines\x1b"]
    result = tournament(dict.fromkeys(names, "random"), SHORT, 4, report=tmp_path)
    files = ["cross_play.csv", "matches.csv", "ratings.csv", "report.html", "tournament.json"]
    assert sorted(path.name for path in tmp_path.iterdir()) == files
    assert json.loads((tmp_path / "tournament.json").read_text()) == result.as_json()
    assert set(result.as_json()["ratings"]) == set(names)
    shown = {*names[:-1], r"two\nlines\x1b"}
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert "script" not in page.tags
    assert shown <= set(page.texts)
    assert len(page.links) == 3
    for link in page.links:
        picture = ElementTree.fromstring(base64.b64decode(re.fullmatch("data:image/svg.xml;base64,(.*)", link)[1]))
        assert shown <= set(picture.itertext())
    with open(tmp_path / "ratings.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["agent"] for row in rows} == shown - {names[1], "007"} | {f"'{names[1]}", "'007"}
    assert [float(row["low"]) for row in rows] == [row["low"] for row in result.ratings]


@pytest.mark.parametrize(
    ("agents", "games", "message"),
    [
        (["expert"], 2, "at least two"),
        ("expert", 2, "must be a list"),
        (["expert", "random", "expert"], 2, 'two agents are called "expert"'),
        (["random"] * 33, 2, "at most 32"),
        (FIELD, 5_000_000, "at most 10,000,000 games"),
    ],
)
def test_a_bad_field_is_refused(agents, games, message):
    with pytest.raises(InputError, match=message):
        tournament(agents, games=games)
