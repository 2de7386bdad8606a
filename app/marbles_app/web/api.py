"""What the page may ask for under `marbles play`: the set-up, the saved games, and each game that is open."""

import threading
from dataclasses import asdict

from marbles_agents.levels import LEVELS
from marbles_envs import InputError
from marbles_envs.games import short_seeds
from marbles_envs.util import typed

from ..table.options import PlayOptions
from ..table.progress import people_won, tallies
from ..table.roster import NEWCOMERS_LEVEL, AgentRoster, label
from ..table.saves import Saves, Summary
from ..table.seating import MAX_NAME, read_seats
from ..table.session import Session
from .form import form_for, game_label, page_rules, page_spelling, presets
from .open_game import OpenGame
from .site import Endpoint
from .views import Json, board_view

OPEN_GAMES = 8


def _saved_view(name: str, game: Summary | InputError) -> Json:
    if isinstance(game, InputError):
        return {"name": name, "error": str(game)}
    seats = game.sitting.seats
    return {
        "name": name,
        "game": game.rules.game,
        "label": game_label(game.rules),
        "players": [seat.name for seat in seats],
        "agents": [label(agent) for agent, seat in zip(game.agents, seats, strict=False) if not seat.is_person],
        "over": game.over,
        "won": people_won(game),
        "turns": game.turns,
        "time": game.time,
    }


class TableApi:
    """`close` it at the end."""

    def __init__(self, saves: Saves, roster: AgentRoster, options: PlayOptions) -> None:
        self.saves = saves
        self.roster = roster
        self.options = options
        self._open: dict[str, OpenGame] = {}
        self._opening = threading.Lock()  # two sessions of one game would write over each other's turns
        self._resume = options.game_to_resume(saves)
        self._seed = options.seed

    def endpoints(self) -> list[Endpoint]:
        return [
            ("GET", "/start", self.start),
            ("POST", "/preview", self.preview),
            ("POST", "/games", self.begin),
            ("GET", "/games/{name}", lambda name: self._game(name).opening()),
            ("GET", "/games/{name}/replay", lambda name: self._game(name).replay.opening()),
            ("GET", "/games/{name}/replay/turns/{turn}", lambda name, turn: self._game(name).replay.frame(turn)),
            ("POST", "/games/{name}/replay/review", lambda name, body: self._game(name).replay.review(body)),
            ("POST", "/games/{name}/{act}", lambda name, act, body: self._game(name).act(act, body)),
        ]

    def close(self) -> None:
        for game in list(self._open.values()):
            game.session.close()

    def _game(self, name: str) -> OpenGame:
        with self._opening:
            game = self._open.pop(name, None)
            return self._keep(game or OpenGame(Session.resume(self.saves, self.roster, name, self.options.digest)))

    def _keep(self, game: OpenGame) -> OpenGame:
        """The game that was asked for longest ago makes room."""
        if len(self._open) >= OPEN_GAMES:
            self._open.pop(next(iter(self._open))).close()
        self._open[game.session.name] = game
        return game

    def start(self) -> Json:
        set_up = self.options.kept_set_up(self.saves, self.roster)
        saved = self.saves.summaries()
        results = tallies(game for game in saved.values() if isinstance(game, Summary))
        return {
            "resume": self._resume,
            "agents": self.roster.names,
            "labels": {agent: label(agent) for agent in self.roster.names},
            "levels": LEVELS,
            "usualAgent": NEWCOMERS_LEVEL,
            "presets": presets(),
            "rules": page_spelling(set_up.rules),
            "seats": [asdict(seat) for seat in set_up.seats],
            "strict": set_up.strict,
            "longestName": MAX_NAME,
            "saved": [_saved_view(name, game) for name, game in saved.items()],
            "results": [asdict(tally) | {"label": label(tally.agent), "text": tally.words} for tally in results],
        }

    def preview(self, body: Json) -> Json:
        rules = page_rules(typed.keyed(body, "key", ["rules"]).get("rules"))
        from_position = self.options.position is not None and rules == self.options.rules
        return form_for(rules) | {"board": board_view(rules), "fromPosition": from_position}

    def begin(self, body: Json) -> Json:
        given = typed.keyed(body, "key", ("rules", "seats", "strict"))
        rules = page_rules(given.get("rules"))
        strict = typed.flag(given.get("strict", False), "strict")
        seats = read_seats(rules, given.get("seats"))
        position = self.options.position if rules == self.options.rules else None
        with self._opening:
            flags = self.options.digest
            session = Session.begin(self.saves, self.roster, rules, seats, strict, self._seed, position, flags)
            self._keep(OpenGame(session))
            self._resume = session.name
            if self._seed is not None:
                self._seed = int(short_seeds(self._seed, 1)[0])
        return {"name": session.name}
