"""A game at the table, in a terminal."""

import sys

from marbles_envs import CARDS, InputError
from marbles_envs.position.turns import Part
from marbles_envs.render.rulebook import rulebook
from marbles_envs.render.scene import Scene
from marbles_envs.render.text import ansi_picture
from marbles_envs.rules.cards import read_card
from marbles_envs.util.errors import show

from ..table.commands import Command, Draw, Lay, Play, TakeBack
from ..table.moment import View
from ..table.narration import turn_text
from ..table.powers import offer_words, power_used
from ..table.table import Table
from .screen import ask_once, print_hands, print_log, print_notes

CLEAR = "\x1b[2J\x1b[3J\x1b[H"  # the screen, and what has scrolled off it
LONGEST_MENU = 12
Menu = dict[str, Part | str]  # moves, or the powers of a card


def _by_word_then_number(power: str) -> tuple[str, str]:
    word, _, rest = power.partition(" ")
    return word, rest.zfill(2)


class Terminal:
    """A screen that holds every person's seat.

    A card is picked by its name, and then a move as m1, m2 and so on, since "2" is a card.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.card: str | None = None
        self.power: str | None = None
        self.looking: int | None = None
        self.noticed: set[str] = set()
        self.told = max(0, len(table.moment.log) - table.rules.players)

    def run(self) -> None:
        """Play until the game is over, or the person quits."""
        table = self.table
        while True:
            self._tell()
            if table.advance():
                continue
            if (seat := table.moment.mover) is None:
                return print(ansi_picture(Scene(table.moment.games), table.moment.names))
            try:
                self._hand_over(seat)
                self._turn(seat)
            except EOFError:
                return

    def _tell(self) -> None:
        moment = self.table.moment
        self._tell_notices()
        if not moment.log:
            print_notes(moment.opening)
        print_log(moment.log[self.told :], moment.names)
        self.told = len(moment.log)

    def _tell_notices(self) -> None:
        for notice in self.table.notices:
            if notice not in self.noticed:
                print(notice)
                self.noticed.add(notice)

    def _hand_over(self, seat: int) -> None:
        moment = self.table.moment
        if len(moment.sitting.people) > 1 and seat != self.looking:
            if self.looking is not None and sys.stdout.isatty():
                print(CLEAR, end="")
                self.told = max(0, self.told - moment.rules.players)
                self._tell()
            if ask_once(f"Pass the keyboard to {moment.names[seat]}, then press Enter.") == "quit":
                raise EOFError
        self.looking = seat

    def _turn(self, seat: int) -> None:
        view = self.table.view(seat)
        turns, names = len(view.moment.log), view.moment.names
        shown = None
        self.power = None
        self.card = view.laid
        while len(view.moment.log) == turns:
            if view.moment.record is not shown:
                shown = view.moment.record
                scene = Scene(shown.games)
                if not (view.moment.in_seven or any(entry.cards for entry in view.moment.log)):
                    scene.last_card = None  # the pile of a given position may have been made up
                print(f"\n{ansi_picture(scene, names)}")
                print_hands(view.hands, names)
                if view.exchange:
                    print(view.exchange)
            menu = self._menu(view)
            for label, choice in menu.items():
                print(f"  {label}) {choice if isinstance(choice, str) else offer_words(choice, names)}")
            try:
                self._obey(view, ask_once(_prompt(view, menu)), menu)
            except InputError as error:
                message = str(error).removesuffix(".")
                print(f"{message[0].upper()}{message[1:]}.")
            view = self.table.view(seat)

    def _menu(self, view: View) -> Menu:
        """The moves of the picked card, or its powers if there are too many moves to read."""
        plays = [part for part in view.offered if part.kind == "play" and view.card_of(part) == self.card]
        others = [part for part in view.offered if part.kind != "play"]
        if view.moment.giving and self.card:
            others = [part for part in others if part.card == self.card]
        if self.power:
            plays = [part for part in plays if power_used(part) == self.power]
        powers = sorted(set(map(power_used, plays)), key=_by_word_then_number)
        if len(powers) > 1 and len(plays) > LONGEST_MENU:
            return {f"p{number}": power for number, power in enumerate(powers, start=1)}
        return {f"m{number}": part for number, part in enumerate(plays + others, start=1)}

    def _send(self, view: View, command: Command) -> str | None:
        return self.table.apply(view.seat, command, view.stamp)

    def _choose(self, view: View, choice: Part | str) -> None:
        if isinstance(choice, str):
            self.power = choice
        else:
            self._send(view, Play(choice.action))
            self.power = None

    def _hint(self, view: View) -> None:
        hints = self.table.hints(view.seat, view.stamp)
        if hints.note:
            print(hints.note)
        for hint in hints.turns:
            print(f"  {hint.win_chance:4.0%}  {turn_text(hint.turn, view.moment.names)}")
        if hints.turns:
            print(f"Chances of winning, as {self.table.coach.adviser.name} sees them.")
        self._tell_notices()

    def _obey(self, view: View, line: str, menu: Menu) -> None:
        only = menu.get("m1") if len(menu) == 1 else None
        if line in menu:
            self._choose(view, menu[line])
        elif isinstance(only, Part) and line in ("", only.kind):
            self._choose(view, only)
        elif line == "quit":
            raise EOFError
        elif line == "hint":
            self._hint(view)
        elif line == "rules":
            print(rulebook(view.moment.rules, view.moment.names))
        elif line == "draw":
            self._send(view, Draw())
        elif line == "back":
            self._send(view, TakeBack())
            print("Taken back.")
        else:
            try:
                card = CARDS[read_card(line)]
            except InputError:
                raise InputError(f"{show(line)} is no card, such as K, and no move on offer, such as m1") from None
            why = self._send(view, Lay(card))
            self.card = None if why else card
            self.power = None
            if why:
                print(why)


def _prompt(view: View, menu: Menu) -> str:
    on_offer = {
        "draw": view.undrawn and not view.laid,
        "a power": "p1" in menu,
        "a move": "m1" in menu,
        "a card to give" if view.moment.giving else "a card": not view.laid,
        "back": not view.moment.why_no_take_back(view.seat),
        "hint": view.moment.sitting.hints,
        "rules": True,
    }
    return f"Type {', '.join(words for words, offered in on_offer.items() if offered)} or quit:"
