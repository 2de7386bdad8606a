"""Everything that the page is sent about a game. Hidden cards get in only as what one viewer has seen."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from marbles_envs import Rules
from marbles_envs.engine.structs import BASE, CENTRE, SWAP
from marbles_envs.games import Games
from marbles_envs.position.holes import hole_name
from marbles_envs.position.turns import Part
from marbles_envs.render.geometry import Point, geometry_for
from marbles_envs.render.rulebook import rule_sections
from marbles_envs.render.scene import Scene
from marbles_envs.render.text import status

from ..table.narration import Entry
from ..table.playback import Playback
from ..table.powers import faces, offer_words, power_used, receiver
from ..table.routes import route
from ..table.session import Session
from .form import game_label, table_in_words

Json = dict[str, Any]


def _xy(point: Point) -> list[float]:
    return [round(point.real, 3), round(point.imag, 3)]


def _path(points: Iterable[Point]) -> list[list[float]]:
    return [_xy(point) for point in points]


def board_view(rules: Rules) -> Json:
    board = geometry_for(rules)
    card_faces = faces(rules)
    return {
        "title": f"{game_label(rules)}: {table_in_words(rules)}",
        "holes": {hole: _xy(point) for hole, point in board.holes.items()},
        "names": {hole: hole_name(rules, hole) for hole in [*board.holes, BASE]},
        "captions": {card: " / ".join(powers) for card, powers in card_faces.items()},
        "faces": card_faces,
        "rulebook": [{"heading": heading, "text": text} for heading, text in rule_sections(rules).items()],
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
                "colour": asdict(place.colour) | {"mark": _path(place.colour.mark)},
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
    return [face_down if part.kind == "give" else move_view(games, part, names) for part in parts]


def _table(
    games: Games, names: Sequence[str], players: Sequence[str], hands: dict[int, list[str]], log: Sequence[Entry]
) -> Json:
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
                "player": players[seat],
                "holds": scene.hand_sizes[seat],
                "hand": hands.get(seat),
                "shown": last_cards.get(seat, []),
                "folded": scene.passed[seat] and games.rules.stuck == "fold",
                "sitsOut": in_round and not scene.hand_sizes[seat] and seat != scene.to_move,
                "dealer": seat == scene.dealer,
            }
            for seat, name in enumerate(names)
        ],
        "log": [vars(entry) for entry in log],
    }


def game_view(session: Session, looking: int | None = None) -> Json:
    """With several people at the screen, a hand is sent only while its owner is to move and `looking`."""
    viewer = session.people[0] if len(session.people) == 1 else None
    if looking == session.mover and looking in session.people:
        viewer = looking
    acting = viewer is not None and viewer == session.mover
    offered = session.offered() if acting else []
    return _table(session.games, session.names, session.players, session.hands_seen_by(viewer), session.log) | {
        "opening": session.narrator.opening,
        "viewer": viewer,
        "agentToMove": session.agent_to_move,
        "strict": session.strict,
        "laid": session.laid,
        "drawsByHand": acting and session.draws_by_hand,
        "undrawn": acting and bool(session.games.state["undrawn"][0]),
        "canTakeBack": acting and not session.why_no_take_back(),
        "giveTo": receiver(session.rules, viewer) if viewer is not None and acting and session.giving else None,
        "exchange": session.exchange_seen_by(viewer),
        "moves": [move_view(session.games, part, session.names) | {"card": session.card_of(part)} for part in offered],
        "notices": session.notices,
    }


def frame_view(playback: Playback, turns: int) -> Json:
    games = playback.frame(turns)
    names = playback.names
    players = ["" if player == name else player for player, name in zip(playback.players, names, strict=True)]
    parts = playback.record.turns[turns - 1].parts if turns else ()
    return _table(games, names, players, playback.hands(turns), playback.log[:turns]) | {
        "opening": playback.opening,
        "turns": playback.turns,
        "over": playback.record.over,
        "played": played_view(games, parts, names),
    }
