"""A board, a move and a game as the page draws them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from marbles_envs import CARDS, Rules
from marbles_envs.engine.structs import BASE, CENTRE, SWAP
from marbles_envs.games import Games
from marbles_envs.position.holes import hole_name
from marbles_envs.position.turns import Part
from marbles_envs.render.geometry import COLOURS, Colour, Point, geometry_for
from marbles_envs.render.rulebook import rule_sections
from marbles_envs.render.scene import Scene
from marbles_envs.render.text import status

from ..table.coach import Hints
from ..table.narration import Entry, turn_text
from ..table.playback import Playback
from ..table.powers import faces, offer_words, power_used
from ..table.routes import route
from .form import game_label, house_rules, table_in_words

Json = dict[str, Any]


def _xy(point: Point) -> list[float]:
    return [round(point.real, 3), round(point.imag, 3)]


def _path(points: Iterable[Point]) -> list[list[float]]:
    return [_xy(point) for point in points]


def colour_view(colour: Colour) -> Json:
    return asdict(colour) | {"mark": _path(colour.mark)}


def title_of(rules: Rules) -> str:
    return f"{game_label(rules)}: {table_in_words(rules)}"


def board_view(rules: Rules, names: Sequence[str] | None = None) -> Json:
    """The rulebook calls the players by their `names`, or else by their colours."""
    sections = rule_sections(rules, names or [colour.name for colour in COLOURS[: rules.players]])
    board = geometry_for(rules)
    card_faces = faces(rules)
    return {
        "title": title_of(rules),
        "houseRules": house_rules(rules),
        "cards": [card for card, copies in zip(CARDS, rules.pack, strict=True) if copies],
        "holes": {hole: _xy(point) for hole, point in board.holes.items()},
        "names": {hole: hole_name(rules, hole) for hole in [*board.holes, BASE]},
        "captions": {card: " / ".join(powers) for card, powers in card_faces.items()},
        "faces": card_faces,
        "rulebook": [{"heading": heading, "text": text} for heading, text in sections.items()],
        "track": rules.track,
        "base": BASE,
        "black": [*board.corners, CENTRE] if rules.centre else [],
        "outline": _path(board.outline),
        "pile": None if board.pile is None else _xy(board.pile),
        "marbleRadius": board.marble_radius,
        "baseRadius": board.base_radius,
        "labelHeight": board.label_height,
        "places": [
            {
                "colour": colour_view(place.colour),
                "team": seat % rules.teams if rules.team_size > 1 else None,  # as the record counts them
                "start": place.start,
                "entrance": place.entrance,
                "home": place.home,
                "base": _path(place.base),
                "baseMiddle": _xy(place.base_middle),
                "label": _xy(place.label),
                "labelDegrees": place.label_degrees,
            }
            for seat, place in enumerate(board.places)
        ],
    }


def move_view(games: Games, part: Part, names: Sequence[str]) -> Json:
    view = {"action": part.action, "kind": part.kind, "card": part.card, "text": part.words(names)}
    view["label"] = offer_words(part, names)
    if part.kind != "play":
        return view
    return view | {
        "colour": int(part.move["colour"]),
        "origin": int(part.move["origin"]),
        "route": route(games, part),
        "steps": int(part.move["steps"]),
        "power": power_used(part),
        "swap": bool(part.move["kind"] == SWAP),
        "displaced": part.displaced(),
    }


def played_view(games: Games, parts: Iterable[Part], names: Sequence[str]) -> list[Json]:
    """Moves that were made, as everybody saw them. A gift's action number would tell its card."""
    face_down = {"action": None, "kind": "give", "card": None, "text": "give", "label": "give"}
    return [
        (face_down if part.kind == "give" else move_view(games, part, names)) | {"seat": part.seat} for part in parts
    ]


def hints_view(games: Games, hints: Hints, names: Sequence[str], adviser: str) -> Json:
    turns = [
        {
            "chance": hint.win_chance,
            "text": turn_text(hint.turn, names),
            "moves": [move_view(games, part, names) for part in hint.turn.parts],
        }
        for hint in hints.turns
    ]
    return {"adviser": adviser, "hints": turns, "note": hints.note, "draw": hints.draw}


def table_view(games: Games, names: Sequence[str], hands: dict[int, list[str]], log: Sequence[Entry]) -> Json:
    """What lies open on the table, and these `hands`."""
    scene = Scene(games)
    last_cards = {entry.seat: entry.cards for entry in log}
    in_round = bool(games.rules.deals) and not scene.giving and scene.to_move is not None
    return {
        "marbles": scene.marbles,
        "guarded": scene.guarded,
        "giving": scene.giving,
        "toMove": scene.to_move,
        "winners": scene.winners,
        "stepsLeft": scene.steps_left,
        "turn": len(log),
        "status": status(scene, names),
        "seats": [
            {
                "name": name,
                "holds": scene.hand_sizes[seat],
                "hand": hands.get(seat),
                "shown": last_cards.get(seat, []),
                "folded": scene.passed[seat] and games.rules.stuck == "fold",
                "sitsOut": in_round and not scene.hand_sizes[seat] and seat != scene.to_move,
                "dealer": seat == scene.dealer,
            }
            for seat, name in enumerate(names)
        ],
    }


def frame_view(playback: Playback, turns: int) -> Json:
    games, names, log = playback.frame(turns), playback.names, playback.log[:turns]
    frame = table_view(games, names, playback.hands(turns), log)
    for seat, player in zip(frame["seats"], playback.players, strict=True):
        seat["player"] = "" if player == seat["name"] else player
    return frame | {
        "opening": playback.opening,
        "log": [vars(entry) for entry in log],
        "turns": playback.turns,
        "over": playback.record.over,
        "played": played_view(games, playback.record.turns[turns - 1].parts if turns else (), names),
    }
