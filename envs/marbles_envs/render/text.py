"""A game as plain text. An empty track hole shows its number, and a marble the first letter of its colour."""

import math
from collections.abc import Sequence

from ..engine.structs import BASE, CENTRE
from ..position.words import counted
from .geometry import Geometry, geometry_for
from .scene import Scene

CELL = 4


def ansi_picture(scene: Scene, names: Sequence[str] | None = None) -> str:
    """The board, a line for each seat, and whose turn it is."""
    board = geometry_for(scene.rules)
    names = names or [f"seat {seat}" for seat in range(scene.rules.players)]
    cells = _cells(scene, board)
    rows = _grid(board, cells) if board.cross else _sections(scene, board, cells)
    lines = [*rows, "", *_seats(scene, board, names), _key(scene), status(scene, names)]
    return "\n".join(line.rstrip() for line in lines)


def status(scene: Scene, names: Sequence[str]) -> str:
    """Whose turn it is, or who won."""
    if scene.winners:
        return f"Won by {' and '.join(names[seat] for seat in scene.winners)} after {scene.turn} turns."
    if scene.to_move is None:
        return f"Cut off after {scene.turn} turns, with no winner."
    seven = f", with {scene.steps_left} of a 7 left" if scene.steps_left else ""
    card = f" Last card: {scene.last_card}." if scene.last_card else ""
    task = "give a card" if scene.giving else f"move{seven}"
    return f"Turn {scene.turn + 1}: {names[scene.to_move]} to {task}.{card}"


def _cells(scene: Scene, board: Geometry) -> dict[int, str]:
    cells = {hole: f"{hole}{'*' if hole in board.corners else ' '}" for hole in range(scene.rules.track)}
    cells |= {CENTRE: "( )"} if scene.rules.centre else {}
    for place in board.places:
        cells |= dict.fromkeys(place.home, f"{place.colour.name[0].lower()} ")
    for place, holes in zip(board.places, scene.marbles, strict=True):
        cells |= {hole: f"[{place.colour.name[0]}]" for hole in holes if hole != BASE}
        cells |= {hole: f"{{{place.colour.name[0]}}}" for hole in holes if hole in scene.guarded}
    return {hole: text.rjust(CELL) for hole, text in cells.items()}


def _grid(board: Geometry, cells: dict[int, str]) -> list[str]:
    """Holes are at least a step apart across or down, so each has a cell of its own."""
    left = min(point.real for point in board.holes.values())
    top = min(point.imag for point in board.holes.values())
    at = {(math.floor(p.imag - top + 0.01), math.floor(p.real - left + 0.01)): hole for hole, p in board.holes.items()}
    size = 1 + max(map(max, at))
    return ["".join(cells[at[y, x]] if (y, x) in at else " " * CELL for x in range(size)) for y in range(size)]


def _sections(scene: Scene, board: Geometry, cells: dict[int, str]) -> list[str]:
    """A ring is too wide for a terminal, so it is cut at each entrance, and the home is written below."""
    rules = scene.rules
    rows = []
    for place in board.places:
        rows.append("".join(cells[(place.entrance + step) % rules.track] for step in range(rules.section)))
        rows.append("  \\_" + "".join(cells[hole] for hole in place.home))
    return [*rows, f"centre {cells[CENTRE]}"] if rules.centre else rows


def _seats(scene: Scene, board: Geometry, names: Sequence[str]) -> list[str]:
    rules = scene.rules
    lines = []
    for seat, place in enumerate(board.places):
        facts = [
            f"team {seat % rules.teams}",
            f"start {place.start}",
            f"{scene.marbles[seat].count(BASE)} in base",
            counted(scene.hand_sizes[seat], "card"),
            *["folded" if rules.stuck == "fold" else "discarded"] * scene.passed[seat],
            *["dealer"] * (seat == scene.dealer),
        ]
        pointer = ">" if seat == scene.to_move else " "
        lines.append(f"{pointer}[{place.colour.name[0]}] {names[seat]:{max(map(len, names))}}  {', '.join(facts)}")
    return lines


def _key(scene: Scene) -> str:
    guards = ", {R} a guarded one" * (scene.rules.guard != "none")
    return f"[R] a marble{guards}, r its home" + ", * a corner, ( ) the centre" * scene.rules.centre
