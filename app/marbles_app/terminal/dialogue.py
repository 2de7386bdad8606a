"""A game at the table, in a terminal."""

import sys

from marbles_envs import CARDS, InputError
from marbles_envs.position.turns import Part
from marbles_envs.render.rulebook import rulebook
from marbles_envs.render.scene import Scene
from marbles_envs.render.text import ansi_picture
from marbles_envs.rules.cards import read_card
from marbles_envs.util.errors import show

from ..table.powers import offer_words, power_used
from ..table.session import Session
from .screen import ask_once, print_hands, print_log, print_notes

CLEAR = "\x1b[2J\x1b[3J\x1b[H"  # the screen, and what has scrolled off it
LONGEST_MENU = 12
Menu = dict[str, Part | str]  # moves, or the powers of a card


def _by_word_then_number(power: str) -> tuple[str, str]:
    word, _, rest = power.partition(" ")
    return word, rest.zfill(2)


class Terminal:
    """A card is picked by its name, and then a move as m1, m2 and so on, since "2" is a card."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.card = session.laid
        self.power: str | None = None
        self.looking: int | None = None
        self.noticed: set[str] = set()
        self.told = max(0, len(session.log) - session.rules.players)

    def run(self) -> None:
        """Play until the game is over, or the person quits."""
        session = self.session
        try:
            while session.mover is not None:
                self._tell()
                if session.agent_to_move:
                    session.advance()
                else:
                    self._hand_over(session.mover)
                    self._turn()
        except EOFError:
            return
        self._tell()
        print(ansi_picture(Scene(session.games), session.names))

    def _tell(self) -> None:
        session = self.session
        self._tell_notices()
        if not session.log:
            print_notes(session.narrator.opening)
        print_log(session.log[self.told :], session.names)
        self.told = len(session.log)

    def _tell_notices(self) -> None:
        for notice in self.session.notices:
            if notice not in self.noticed:
                print(notice)
                self.noticed.add(notice)

    def _hand_over(self, seat: int) -> None:
        session = self.session
        if len(session.people) > 1 and seat != self.looking:
            if self.looking is not None and sys.stdout.isatty():
                print(CLEAR, end="")
                self.told = max(0, self.told - session.rules.players)
                self._tell()
            if ask_once(f"Pass the keyboard to {session.names[seat]}, then press Enter.") == "quit":
                raise EOFError
        self.looking = seat

    def _turn(self) -> None:
        session = self.session
        turns = len(session.log)
        shown = None
        self.power = None
        self.card = session.laid
        while len(session.log) == turns:
            state = session.games.state.tobytes()
            if state != shown:
                shown = state
                print(f"\n{ansi_picture(Scene(session.games), session.names)}")
                print_hands(session.hands_seen_by(session.mover), session.names)
                if exchange := session.exchange_seen_by(session.mover):
                    print(exchange)
            menu = self._menu()
            for label, choice in menu.items():
                print(f"  {label}) {choice if isinstance(choice, str) else offer_words(choice, session.names)}")
            try:
                self._obey(ask_once(self._prompt(menu)), menu)
            except InputError as error:
                message = str(error).removesuffix(".")
                print(f"{message[0].upper()}{message[1:]}.")

    def _prompt(self, menu: Menu) -> str:
        session = self.session
        on_offer = {
            "a power": "p1" in menu,
            "a move": "m1" in menu,
            "a card to give" if session.giving else "a card": not session.laid,
            "draw": session.draws_by_hand,
            "back": not session.why_no_take_back(),
            "hint": True,
            "rules": True,
        }
        return f"Type {', '.join(words for words, offered in on_offer.items() if offered)} or quit:"

    def _menu(self) -> Menu:
        """The moves of the picked card, or its powers if there are too many moves to read."""
        session = self.session
        offered = session.offered()
        plays = [part for part in offered if part.kind == "play" and session.card_of(part) == self.card]
        others = [part for part in offered if part.kind != "play"]
        if session.giving and self.card:
            others = [part for part in others if part.card == self.card]
        if self.power:
            plays = [part for part in plays if power_used(part) == self.power]
        powers = sorted(set(map(power_used, plays)), key=_by_word_then_number)
        if len(powers) > 1 and len(plays) > LONGEST_MENU:
            return {f"p{number}": power for number, power in enumerate(powers, start=1)}
        return {f"m{number}": part for number, part in enumerate(plays + others, start=1)}

    def _choose(self, choice: Part | str) -> None:
        if isinstance(choice, str):
            self.power = choice
        else:
            self.session.play(choice.action)
            self.power = None

    def _obey(self, line: str, menu: Menu) -> None:
        session = self.session
        only = menu.get("m1") if len(menu) == 1 else None
        if line in menu:
            self._choose(menu[line])
        elif isinstance(only, Part) and line in ("", only.kind):
            self._choose(only)
        elif line == "quit":
            raise EOFError
        elif line == "hint":
            think = session.prepare_hints()
            for hint in think():
                print(f"  {hint.win_chance:4.0%}  {hint.turn.words(session.names)}")
            print(f"Chances of winning, as {session.coach.adviser.name} sees them.")
            self._tell_notices()
        elif line == "rules":
            print(rulebook(session.rules))
        elif line == "draw":
            session.draw()
        elif line == "back":
            session.take_back()
            print("Taken back.")
        else:
            try:
                card = CARDS[read_card(line)]
            except InputError:
                raise InputError(f"{show(line)} is no card, such as K, and no move on offer, such as m1") from None
            why = session.lay(card)
            self.card = None if why else card
            self.power = None
            if why:
                print(why)
