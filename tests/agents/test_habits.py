"""Habits in files, against the same written out in Python, and what a file may not say."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import marbles_agents
from marbles_agents.habits import read_habit
from marbles_agents.habits.moves import MARBLES, PLACES, VICTIMS, LegalMoves
from marbles_agents.serving import Server
from marbles_agents.spec import HabitFile, parse_agent, split_partners
from marbles_envs import BatchEnv, InputError, load_rules
from marbles_envs.games import Games
from marbles_envs.position import read_position, write_position
from marbles_envs.position.turns import legal_parts, whole_turns
from marbles_training import match

EXAMPLES = Path(__file__).parents[2] / "examples" / "habits"
TOCK = load_rules("tock")


@pytest.fixture
def written(tmp_path):
    def write(text, name="habit.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


class ByHand:
    """The master among the moves that each function in turn welcomes, of which it sees the words and the position."""

    def __init__(self, rules, *welcomes):
        self.rules, self.welcomes = load_rules(rules), welcomes
        self.master = marbles_agents.load("master", rules)
        self.overruled = 0

    def act(self, observation):
        games = Games.guessed(self.rules, observation["observation"][None], [0])
        parts, position = legal_parts(games), write_position(games)
        for welcomes in self.welcomes:
            parts = [part for part in parts if welcomes(part, position)] or parts
        mask = np.zeros_like(observation["action_mask"])
        mask[[part.action for part in parts]] = 1
        self.overruled += not mask[self.master.act(observation)]
        return self.master.act(observation | {"action_mask": mask})


def backs_up(part, position):
    return part.card == "4" and part.text.startswith("move the marble on 0 back 4")


def partner_backs_up(part, position):
    return part.card == "4" and part.text.startswith("move seat 2's marble on 28 back 4")


def knocks_an_opponent(part, position):
    return any(seat % 2 and end == "base" for seat, _, end in part.effect.shifts(part.rules))


def saves_the_joker(part, position):
    return part.kind != "play" or part.card != "Joker" or len(position["hands"][0]) < 3


@pytest.mark.parametrize(
    ("name", "rules", "welcomes"),
    [
        ("back-up", "tock", lambda *seen: backs_up(*seen) or partner_backs_up(*seen)),
        ("always-knock", "jokers", knocks_an_opponent),
        ("save-the-joker", "dog", saves_the_joker),
    ],
)
def test_a_habit_in_a_file_plays_the_same_games_as_in_python(name, rules, welcomes):
    def games(agent):
        played = match(agent, "master", rules, 8).by_game()
        return played["winner"].tolist(), played["turns"].tolist()

    by_hand = ByHand(rules, welcomes)
    assert games(f"habit:{EXAMPLES / name}.toml") == games(by_hand)
    assert by_hand.overruled


def told_in_words(part, position):
    """Every `key = value` that is true of a play, worked out from its event and the position."""
    rules, seat = part.rules, part.seat
    (colour, origin, target), *others = part.effect.shifts(rules)
    start = colour * rules.section
    entrance = (start - rules.entrance) % rules.track

    def places(hole):
        if isinstance(hole, str):
            return {hole.rstrip("12345")}
        corner = rules.centre and hole % rules.section == rules.corner
        return {"track", *["start"] * (hole == start), *["entrance"] * (hole == entrance), *["corner"] * corner}

    def to_go(hole):
        fresh = hole == start and colour in position.get("fresh", ())
        return -1 if hole == "centre" else (entrance - hole) % rules.track or rules.track * fresh

    under_way = sorted((hole for hole in position["marbles"][colour] if places(hole) & {"track", "centre"}), key=to_go)
    knocked = [(other - seat) % rules.players for other, _, end in others if end == "base"]
    victims = {"opponent" if away % rules.teams else "partner" if away else "own" for away in knocked} or {"nobody"}
    marbles = {"own" if colour == seat else "partner's"}
    marbles |= {"front"} if under_way[:1] == [origin] else set()
    marbles |= {"last"} if under_way[-1:] == [origin] else set()
    facts = {"from": places(origin), "to": places(target), "knocks": victims, "marble": marbles}
    facts["bumps"] = {"to its entrance" in part.text}
    facts["in_base"] = {position["marbles"][seat].count("base")}
    facts["at_home"] = {sum("home" in str(hole) for hole in position["marbles"][seat])}
    facts["cards_held"] = {len(position["hands"][seat]) + ("seven" in position)}
    return {(key, value) for key, values in facts.items() for value in values}


def test_each_condition_says_what_the_event_of_a_move_does():
    values = {"from": PLACES, "to": PLACES, "marble": MARBLES, "knocks": VICTIMS, "bumps": (False, True)}
    values |= {"in_base": range(6), "at_home": range(6), "cards_held": range(1, 8)}
    asked = [(key, value) for key in values for value in values[key]]
    seen = set()
    for rules in map(load_rules, ("tock", "jokers-3v3", "dog", "french-tock")):
        batch = BatchEnv(rules, 150)
        batch.stagger()
        for game in range(batch.num_envs):
            position = batch.position(game)
            games = read_position(position)
            moves = LegalMoves(games, games.everyone)
            answers = {condition: moves.where(*condition) for condition in asked}
            for place, part in enumerate(legal_parts(games)):
                if part.kind == "play":
                    true = {condition for condition in asked if answers[condition][place]}
                    assert true == told_in_words(part, position), (position, part.text)
                    seen |= true
    assert {(key, value) for key, value in set(asked) - seen if isinstance(value, str | bool)} == {("to", "base")}


def left_by(path, hand, rules="tock", **position):
    marbles = [[0, 9, "base", "base"], [11, "base", "base", "base"], ["base"] * 4, ["base"] * 4]
    games = read_position({"rules": rules, "to_move": 0, "marbles": marbles, "hands": [hand, *[None] * 3]} | position)
    mask = read_habit(path, games.rules).narrow(games, games.everyone, games.observe()[1])[0]
    return sorted(f"{part.card}: {part.text}" for part in legal_parts(games) if mask[part.action])


@pytest.mark.parametrize(
    ("power", "words"),
    [("-4", "back 4"), ('"backward"', "back 4"), ("2", "forward 2"), ('"swap"', "swap"), ('["steps", 20]', "7: ")],
)
def test_a_power_is_the_use_that_a_card_is_put_to(written, power, words):
    hand = ["2", "3", "4", "7", "J"]
    everything = left_by(written("[avoid]\npower = 20"), hand)
    wanted = [text for text in everything if words in text and ("7: " in text) == (words == "7: ")]
    assert left_by(written(f"[prefer]\npower = {power}"), hand) == wanted


def test_the_earlier_table_comes_first_whatever_its_name(written):
    tables = ['[[prefer]]\ncard = "K"', '[[avoid]]\nknocks = "opponent"', "[[prefer]]\ncard = 2"]
    assert left_by(written("\n".join(tables)), ["2", "3"]) == ["2: move the marble on 0 forward 2 to 2"]
    tables = ['[[prefer]]\ncard = "K"', "[[avoid]]\ncard = 2", '[[prefer]]\nknocks = "opponent"']
    assert {text[0] for text in left_by(written("\n".join(tables)), ["2", "3"])} == {"3"}


def test_a_gift_is_left_to_the_master_unless_the_power_names_it(written):
    games = Games.new(load_rules("dog"), [0])
    masks, card = games.observe()[1], legal_parts(games)[0].card

    def left(text):
        return read_habit(written(text), games.rules).narrow(games, games.everyone, masks).sum()

    assert left(f'[prefer]\ncard = "{card}"') == masks.sum() > 1
    assert left(f'[prefer]\ncard = "{card}"\npower = "give"') == 1


def test_a_habit_as_people_type_it_is_the_same(written):
    clean = read_habit(written('[prefer]\ncard = "4"\nmarble = "partner\'s"\nto = "centre"\nwhen.in_base = 0'), TOCK)
    typed = '\ufeff[[Prefer]]\r\nCard = [4, " 4"]\r\nmarble = "Partner"\r\nTO = "Center"\r\nwhen = {in-base = "0"}'
    assert read_habit(written(typed), TOCK) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[prefer]\ncrad = "4"', 'prefer: unknown key "crad". Did you mean "card"?'),
        ('[prefr]\ncard = "4"', 'Did you mean "prefer"?'),
        ("[avoid]\ncard = 14", "avoid: card: unknown card 14"),
        ('[prefer]\ncard = "Joker"', "the pack of keezen has no Joker"),
        ("[[avoid]]\ncard = 2\n[[avoid]]\nto = 'hom'", 'avoid number 2: to: unknown place "hom"'),
        ("[prefer]\ncard = []", "its list is empty"),
        ("[prefer]\ncard = 2\nin_base = 1", r"Put \[prefer.when\]"),
        ("[prefer]\ncard = 2\nwhen.cards_held = 0", "when: cards_held: it must be a whole number from 1 to 7"),
        ("[prefer.when]\nin_base = 1", "it names no move"),
        ("[prefer]\npower = \"__import__('os').abort()\"", "is no power"),
        ('name = "x"', "it has no habit"),
        ("prefer = 4", "expected keys"),
        ("[[prefer]]\ncard = 2\n" * 33, "at most 32"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(written, text, cause):
    with pytest.raises(InputError, match=f"habit.toml: .*{cause}"):
        marbles_agents.load(f"habit:{written(text)}", "keezen")


def test_a_habit_is_spelled_like_any_other_agent(written):
    path = written("[prefer]\ncard = 4", "a+b@c.toml")
    spec = parse_agent(f" Habit: {path}")
    assert (spec, spec.files, spec.runs_code) == (HabitFile(str(path)), [path], False)
    assert parse_agent(f"search:{spec}").without_search == spec
    assert split_partners(f"{spec}+expert") == [str(spec), "expert"]


def test_the_agent_keeps_within_a_narrowed_mask_and_can_be_pickled():
    agent = pickle.loads(pickle.dumps(marbles_agents.load(f"habit:{EXAMPLES / 'come-out.toml'}")))
    step = BatchEnv("tock", 300).stagger()
    masks = step.action_mask.copy()
    free = np.flatnonzero(masks.sum(axis=1) > 1)
    masks[free, agent.act_batch(step.observation, masks)[free]] = 0
    assert masks[np.arange(300), agent.act_batch(step.observation, masks)].all()


def test_a_search_on_a_habit_keeps_it(written):
    path, step = written('[avoid]\npower = "out"'), BatchEnv("tock", 40).stagger()
    kept = marbles_agents.load(f"habit:{path}").narrow(step.observation, step.action_mask)
    keeping, free = (marbles_agents.load(f"search:{agent}@2") for agent in (f"habit:{path}", "master"))
    assert kept[np.arange(40), keeping.act_batch(step.observation, step.action_mask)].all()
    assert not kept[np.arange(40), free.act_batch(step.observation, step.action_mask)].all()


@pytest.mark.parametrize("spelling", ["habit:{}", "search:habit:{}@2"])
def test_a_server_keeps_it_among_the_moves_that_it_is_offered(written, spelling):
    server = Server(spelling.format(written("[prefer]\ncard = [2, 3]")))
    marbles = [[0, "base", "base", "base"], *[["base"] * 4] * 3]
    position = {"rules": "tock", "to_move": 0, "marbles": marbles, "hands": [["2", "3", "6"], None, None, None]}
    moves = [turn for turn in whole_turns(read_position(position)).as_json() if turn["card"] != "2"]
    assert server.answer({"position": position, "moves": moves})["card"] == "3"


@pytest.mark.parametrize("path", sorted(EXAMPLES.iterdir()), ids=lambda path: path.stem)
def test_each_example_opens_and_has_a_name(path):
    assert read_habit(path, TOCK).name != path.stem
