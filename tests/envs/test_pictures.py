"""One geometry, and the pictures drawn from it."""

import copy
import io
import itertools
import pickle
import random
import re
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor

import marbles_envs
from marbles_envs import load_rules
from marbles_envs.render.geometry import COLOURS, geometry_for

MARBLES = [[3, "centre", "home4", "base"], ["base", "base", "base", 20], [30, 31, "base", "base"], ["base"] * 4]
POSITION = {"rules": "tock", "to_move": 0, "marbles": MARBLES, "hands": [["7", "K"], 2, 2, 2]}


def boards():
    """The most cramped and the widest boards, and a seeded sample of the rest."""
    pick = random.Random(0)
    sizes = list(itertools.product((10, 11, 24), (0, 1, 6), (1, 5)))
    for players in (None, *range(2, 9)):
        others = [(pick.randint(10, 24), pick.randint(0, 6), pick.randint(1, 5)) for _ in range(6)]
        for section, entrance, marbles in sizes + others:
            game = {
                "preset": "jokers-solo",
                "players": players,
                "partner_hit": "base",
                "centre": section % 2,
                "corner": 2,
            }
            game = game if players else {"preset": "tock", "corner": pick.randrange(section - entrance)}
            yield load_rules(game, section=section, entrance=entrance, marbles=marbles)


def rendered(mode, seed=0, **changes):
    env = marbles_envs.env("tock", render_mode=mode)
    env.reset(seed=seed, options={"position": POSITION | changes})
    return env.render()


def inside(point, outline):
    edges = zip(outline, outline[1:] + outline[:1], strict=True)
    return all(((point - a) / (b - a)).imag * abs(b - a) > 0.5 for a, b in edges)


def test_on_every_board_the_holes_lie_apart_in_order_and_on_the_wood():
    for rules in boards():
        board = geometry_for(rules)
        points = np.array([*board.holes.values(), *(point for place in board.places for point in place.base)])
        assert len(points) == rules.track + 2 * rules.players * rules.marbles + rules.centre
        assert (abs(points[:, None] - points) + np.eye(len(points))).min() > 0.97, rules
        assert np.ptp(abs(points[: rules.track] - np.roll(points[: rules.track], 1))) < 1e-6, rules
        assert all(inside(point, board.outline) for point in points.tolist()), rules
        for seat, place in enumerate(board.places):
            assert (place.start, place.entrance) == (seat * rules.section, (place.start - rules.entrance) % rules.track)
            assert abs(board.holes[place.home[0]] - board.holes[place.entrance]) < 1.5


def test_the_text_picture_of_every_board_has_every_hole_once():
    for rules in boards():
        env = marbles_envs.env(rules, render_mode="ansi")
        env.reset(seed=0)
        drawing = env.render().split("seat 0")[0].replace("centre", "")
        assert sorted(map(int, re.findall(r"\d+", drawing))) == list(range(rules.track)), rules
        assert len(re.findall("[a-z]", drawing)) == rules.players * rules.marbles, rules


def test_the_text_picture_of_tock_is_the_cross_of_the_rules():
    rows = rendered("ansi").splitlines()
    assert rows[2].split() == ["22", "y", "[Y]"]
    assert rows[7].split() == ["12", "b", "b", "b", "b", "[R]", "g", "g", "g", "g", "40"]
    assert rows[9].split() == ["10", "9", "8", "7", "6", "5*", "47*", "46", "45", "44", "43", "42"]
    assert rows[10].split() == ["4", "[R]", "48"]
    assert rows[14].split() == ["0", "55", "54", "53", "52"]


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_picture_shows_no_hidden_card(mode):
    first = rendered(mode, 1, played=["2"] * 4 + ["3"] * 4 + ["5"] * 4)
    second = rendered(mode, 2, played=["2"] * 4 + ["3"] * 4 + ["5"] * 4, hands=[["A", "Q"], 2, 2, 2])
    assert np.array_equal(first, second)


def test_pixels_show_each_marble_in_its_hole():
    frame, board = rendered("rgb_array"), geometry_for(load_rules("tock"))
    assert (frame.shape, frame.dtype) == ((640, 640, 3), np.uint8)

    def colour_at(hole):
        point = (board.holes[hole] + 0.3) * 640 / (2.04 * board.reach) + 320 + 320j
        return frame[int(point.imag), int(point.real)].tolist()

    for seat, hole in [(0, 3), (1, 20), (2, 30)]:
        assert colour_at(hole) == list(ImageColor.getrgb(COLOURS[seat].fill))
        assert colour_at(hole - 1) != colour_at(hole)


def test_a_notebook_gets_the_same_picture():
    env = marbles_envs.env("jokers", render_mode="rgb_array")
    assert env._repr_png_() is None
    env.reset(seed=0)
    assert np.array_equal(Image.open(io.BytesIO(env._repr_png_())), env.render())


def test_the_window_follows_the_game_and_leaves_it_copyable(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame = pytest.importorskip("pygame")
    env = marbles_envs.env("tock", render_mode="human")
    env.metadata = env.metadata | {"render_fps": 1000}
    env.reset(seed=0)
    env.step(np.flatnonzero(env.last()[0]["action_mask"])[0])
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, Image.open(io.BytesIO(env._repr_png_())))
    assert copy.deepcopy(env).position() == pickle.loads(pickle.dumps(env)).position() == env.position()
    env.close()
    assert pygame.display.get_surface() is None


def test_a_window_that_the_users_program_opened_keeps_its_events_and_stays_open():
    pygame = pytest.importorskip("pygame")
    pygame.display.init()
    surface = pygame.display.set_mode((640, 640))
    pygame.event.post(pygame.event.Event(pygame.USEREVENT))
    env = marbles_envs.env("tock", render_mode="human")
    env.metadata["render_fps"] = 1000
    env.reset(seed=0)
    env.close()
    assert pygame.display.get_surface() is surface
    assert pygame.event.get(pygame.USEREVENT)
    pygame.display.quit()


def test_without_pygame_the_window_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(ValueError, match="pip install pygame-ce"):
        marbles_envs.env("tock", render_mode="human")
