"""Where everything lies on a board. Every picture is drawn from this: text, pixels and the table's page.

Lengths are in steps between neighbouring holes. The middle of the board is (0, 0), y runs down, seat 0 sits at the
bottom, and play goes clockwise. One seat's share is laid out, and then turned for each of the others.
"""

import cmath
import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..engine.structs import CENTRE
from ..engine.tables import tables_for
from ..rules import Rules

Point = complex  # x + y * 1j, so that turning is multiplying
PILE_RADIUS = 1.6


def _around(count: int, radius: float, first: Point = -1j) -> list[Point]:
    return [radius * first * cmath.rect(1, math.tau * index / count) for index in range(count)]


def _spokes(count: int, *pattern: Point) -> tuple[Point, ...]:
    return tuple(turn * point for turn in _around(count, 1) for point in pattern)


@dataclass(frozen=True)
class Colour:
    """A seat's look. `mark` is a polygon on a marble of radius 1, so that nobody needs to tell colours apart."""

    name: str
    fill: str
    ink: str
    shape: str
    mark: tuple[Point, ...]


COLOURS = (
    Colour("Red", "#d2322d", "#ffffff", "dot", _spokes(20, 0.38)),
    Colour("Blue", "#1f63c9", "#ffffff", "triangle", _spokes(3, 0.66)),
    Colour("Yellow", "#f6c81c", "#2a2015", "square", _spokes(4, 0.4 + 0.4j)),
    Colour("Green", "#178047", "#ffffff", "cross", _spokes(4, 0.62 - 0.17j, 0.62 + 0.17j, 0.17 + 0.17j)),
    Colour("Purple", "#7b3fb5", "#ffffff", "star", _spokes(5, 0.7, cmath.rect(0.29, math.tau / 10))),
    Colour("Orange", "#f58a24", "#2a2015", "bar", _spokes(2, 0.18 - 0.62j, 0.18 + 0.62j)),
    Colour("Cyan", "#4fd0dc", "#2a2015", "diamond", _spokes(2, 0.72, 0.4j)),
    Colour("White", "#f7f4ee", "#2a2015", "hourglass", _spokes(2, 0.52 - 0.44j, 0.52 + 0.44j, 0.08j)),
)


@dataclass(frozen=True)
class Place:
    """One seat's part of the board. `start`, `entrance` and `home` are the engine's hole numbers."""

    colour: Colour
    start: int
    entrance: int
    home: tuple[int, ...]
    base: tuple[Point, ...]
    base_middle: Point
    label: Point
    label_degrees: float  # clockwise, and never upside down


@dataclass(frozen=True)
class Geometry:
    """A board. `holes` has every hole but the bases, by the engine's number. `pile` is room for the played cards."""

    holes: dict[int, Point]
    places: tuple[Place, ...]
    corners: tuple[int, ...]
    outline: tuple[Point, ...]
    pile: Point | None
    cross: bool  # or else a ring
    marble_radius: float
    base_radius: float
    label_height: float

    @property
    def reach(self) -> float:
        """Half the side of a square about the middle that holds the board."""
        return _reach(self.outline)


@dataclass(frozen=True)
class _Share:
    """Seat 0's share. `track` begins at its start, and its home leads straight up from its entrance."""

    track: list[Point]
    base_middle: Point
    label: Point
    outline: list[Point]


def _reach(points: Iterable[Point]) -> float:
    return max(max(abs(point.real), abs(point.imag)) for point in points)


def _turn(rules: Rules, seat: int) -> Point:
    return cmath.rect(1, math.tau * seat / rules.players)


def _walk(rules: Rules, legs: list[tuple[int, Point]], stretch: float) -> list[Point]:
    """The whole track, centred, from one seat's legs as (steps, direction)."""
    steps = [way * _turn(rules, seat) for seat in range(rules.players) for count, way in legs for _ in range(count)]
    points = list(itertools.accumulate(steps[:-1], initial=0j))
    middle = sum(points) / len(points)
    return [(point - middle) * stretch for point in points]


def _cross(rules: Rules, stretch: float, base_radius: float, label_height: float) -> _Share:
    """The entrance is at the end of an arm, so the black holes are at the cross's corners on the usual board only."""
    width = 4 + rules.section % 2
    arm = (rules.section - width) // 2
    track = _walk(rules, [(width, -1), (arm, -1j), (arm, -1)], stretch)
    start = width // 2 + rules.entrance
    away = width * stretch / 2 + max(arm * stretch * 0.52, base_radius + 0.9)
    label = complex(-away - 0.3, away + base_radius + label_height * 1.1)
    edge = max(_reach(track) + 1.1, label.imag + label_height * 1.4)
    outline = [complex(edge - 1, edge), complex(1 - edge, edge)]
    return _Share(track[start:] + track[:start], complex(-away, away), label, outline)


def _ring(rules: Rules, stretch: float, base_radius: float, label_height: float) -> _Share:
    """A side for each player, or two where there are too few players to make a ring."""
    sides = rules.players * (1 if rules.players > 3 else 2)
    front = rules.section if rules.players > 3 else (rules.section + 1) // 2
    track = _walk(rules, [(front, -1), (rules.section - front, -cmath.rect(1, math.tau / sides))], stretch)
    start = max(front // 2 - 1, rules.entrance + 2)
    # The base lies by the start, but clear of the home and of the next side.
    along = min(
        max(start, start - rules.entrance + (base_radius + 1.2) / stretch), front - (base_radius + 1.2) / stretch
    )
    base_middle = track[0] - along * stretch - (base_radius + 1.3) * 1j
    rim = 1 + label_height * 1.5
    label = complex(0, track[0].imag + 0.7 + label_height * 0.8)
    bends = [(track[0], -0.5), (track[front], 0.5)][: sides // rules.players]
    mitre = rim / math.cos(math.pi / sides)
    outline = [point + mitre * 1j * cmath.rect(1, math.tau * half / sides) for point, half in bends]
    return _Share(track[start:] + track[:start], base_middle, label, outline)


def _lay_out(rules: Rules, stretch: float) -> Geometry:
    # A large board is seen from further away, so what has room to grow does.
    radius = min(0.68, max(0.46, 0.3 + rules.track / 380))
    pitch = max(1.0, radius * 2.1)
    label_height = max(0.62, rules.track * stretch / 95)
    spread = 0.0 if rules.marbles == 1 else pitch * 0.52 / math.sin(math.pi / rules.marbles)
    base_radius = spread + radius + 0.25
    cross = rules.players == 4 and bool(rules.deals)  # the board of the games that four play in rounds
    share = (_cross if cross else _ring)(rules, stretch, base_radius, label_height)
    tables = tables_for(rules)[0]
    holes = dict(enumerate(share.track)) | ({CENTRE: 0j} if rules.centre else {})
    cluster = _around(rules.marbles, spread, cmath.rect(1, math.pi / 4) if rules.marbles == 4 else -1j)
    places = []
    for seat in range(rules.players):
        turn = _turn(rules, seat)
        way = tables["hole_of"][seat].tolist()
        entrance = way[rules.track]
        home = way[rules.track + 1 : tables["last_spot"] + 1]
        holes |= {hole: holes[entrance] - 1j * turn * pitch * (n + 1) for n, hole in enumerate(home)}
        middle = share.base_middle * turn
        label = share.label * turn
        degrees = 90 - (90 - 360 * seat / rules.players) % 180
        if cross:  # a corner of the board has room for level writing
            label = complex(math.copysign(share.label.real, middle.real), math.copysign(share.label.imag, middle.imag))
            degrees = 0
        base = tuple(middle + point for point in cluster)
        places.append(
            Place(COLOURS[seat], way[tables["start_spot"]], entrance, tuple(home), base, middle, label, degrees)
        )
    return Geometry(
        holes=holes,
        places=tuple(places),
        corners=tuple(tables["corners"][: rules.players].tolist()) if rules.centre else (),
        outline=tuple(point * _turn(rules, seat) for seat in range(rules.players) for point in share.outline),
        pile=None if cross or rules.centre else 0j,
        cross=cross,
        marble_radius=radius,
        base_radius=base_radius,
        label_height=label_height,
    )


def _is_roomy(board: Geometry) -> bool:
    """Whether no hole, base or pile touches another."""
    discs = [(point, 0.49) for point in board.holes.values()]
    discs += [(place.base_middle, board.base_radius + 0.1) for place in board.places]
    discs += [] if board.pile is None else [(board.pile, PILE_RADIUS)]
    points, radii = map(np.array, zip(*discs, strict=True))
    gaps = abs(points[:, None] - points) - radii[:, None] - radii
    return bool((gaps[np.triu_indices(len(discs), 1)] >= 0).all())


@functools.lru_cache(maxsize=64)
def geometry_for(rules: Rules) -> Geometry:
    """The board for these rules. A short track is stretched until the homes and bases fit."""
    return next(filter(_is_roomy, (_lay_out(rules, 1 + tenths / 10) for tenths in range(60))))
