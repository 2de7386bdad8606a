"""A game as pixels, for `rgb_array`, a window and a notebook."""

import functools
import io

from PIL import Image, ImageColor, ImageDraw, ImageFont

from ..position.words import counted
from ..rules import Rules
from .geometry import Colour, Geometry, Point, geometry_for
from .scene import Scene

SIZE = 640  # video encoders want a multiple of 16
FINE = 2  # drawn this much larger and then reduced, since Pillow does not smooth edges
FELT = "#1d4436"
WOOD = "#e3bf88"
GROOVE = "#c99d5f"
HOLE = "#7a5630"
INK = "#2a2015"
PAPER = "#fffdf7"


class _Canvas:
    """Drawing in the board's own lengths."""

    def __init__(self, image: Image.Image, board: Geometry) -> None:
        self.image = image
        self.draw = ImageDraw.Draw(image)
        self.scale = image.width / (2.04 * board.reach)

    def xy(self, point: Point) -> tuple[float, float]:
        return self.image.width / 2 + point.real * self.scale, self.image.height / 2 + point.imag * self.scale

    def disc(self, middle: Point, radius: float, fill: str | None, edge: str | None = None, width: float = 0) -> None:
        box = [self.xy(middle - radius * (1 + 1j)), self.xy(middle + radius * (1 + 1j))]
        self.draw.ellipse(box, fill, edge, round(width * self.scale))

    def groove(self, points: list[Point], fill: str) -> None:
        self.draw.line([self.xy(point) for point in points], fill, round(0.92 * self.scale))
        for point in points:
            self.disc(point, 0.46, fill)

    def text(self, middle: Point, text: str, height: float, fill: str, degrees: float = 0) -> None:
        font = _font(round(height * self.scale))
        side = round(font.getlength(text) + height * self.scale)
        stamp = Image.new("L", (side, side))
        ImageDraw.Draw(stamp).text((side / 2, side / 2), text, 255, font, "mm")
        x, y = self.xy(middle)
        stamp = stamp.rotate(-degrees, Image.Resampling.BICUBIC)
        self.image.paste(fill, (round(x - side / 2), round(y - side / 2)), stamp)

    def marble(self, middle: Point, radius: float, colour: Colour) -> None:
        self.disc(middle, radius, colour.fill, INK, 0.05)
        self.draw.polygon([self.xy(middle + point * radius) for point in colour.mark], colour.ink)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _tint(colour: Colour) -> str:
    pairs = zip(ImageColor.getrgb(colour.fill), ImageColor.getrgb(WOOD), strict=True)
    return "#" + "".join(f"{(3 * own + 2 * wood) // 5:02x}" for own, wood in pairs)


@functools.lru_cache(maxsize=4)
def _empty_board(rules: Rules) -> Image.Image:
    board = geometry_for(rules)
    canvas = _Canvas(Image.new("RGB", (SIZE * FINE, SIZE * FINE), FELT), board)
    canvas.draw.polygon([canvas.xy(point) for point in board.outline], WOOD, HOLE, 2 * FINE)
    canvas.groove([board.holes[hole % rules.track] for hole in range(rules.track + 1)], GROOVE)
    for place in board.places:
        tint = _tint(place.colour)
        canvas.groove([board.holes[hole] for hole in (place.entrance, *place.home)], tint)
        canvas.disc(board.holes[place.start], 0.5, place.colour.fill)
        canvas.disc(place.base_middle, board.base_radius, tint)
        for point in place.base:
            canvas.disc(point, 0.32, HOLE)
    for hole, point in board.holes.items():
        black = hole in board.corners or point == 0
        canvas.disc(point, 0.44 if black else 0.32, "#000000" if black else HOLE)
        if hole < rules.track:
            canvas.text(point, str(hole), 0.36 if hole < 100 else 0.3, PAPER)
    return canvas.image


def picture(scene: Scene) -> Image.Image:
    """The board with its marbles, how many cards each seat holds, and a ring round the mover's base."""
    board = geometry_for(scene.rules)
    canvas = _Canvas(_empty_board(scene.rules).copy(), board)
    for seat, place in enumerate(board.places):
        note = "won" if seat in scene.winners else counted(scene.hand_sizes[seat], "card")
        canvas.text(place.label, f"seat {seat}: {note}", board.label_height, INK, place.label_degrees)
        if seat == scene.to_move:
            canvas.disc(place.base_middle, board.base_radius + 0.15, None, INK, 0.15)
        base = iter(place.base)
        for hole in scene.marbles[seat]:
            canvas.marble(board.holes[hole] if hole in board.holes else next(base), board.marble_radius, place.colour)
    for hole in scene.guarded:
        canvas.disc(board.holes[hole], board.marble_radius + 0.22, None, PAPER, 0.14)
    if board.pile is not None and scene.last_card:
        half = (0.9 + 1.25j) * max(1, board.reach / 12)
        box = [canvas.xy(board.pile - half), canvas.xy(board.pile + half)]
        canvas.draw.rounded_rectangle(box, half.real * canvas.scale / 5, PAPER, HOLE, FINE)
        canvas.text(board.pile, scene.last_card, half.real * (1.2 if len(scene.last_card) < 3 else 0.65), INK)
    return canvas.image.reduce(FINE)


def png(scene: Scene) -> bytes:
    file = io.BytesIO()
    picture(scene).save(file, "PNG")
    return file.getvalue()
