"""The window of `render_mode="human"`."""

import importlib.util
import os
import sys
from typing import Any

from ..util.errors import InputError
from ..util.host import settings_kept
from .scene import Scene


def can_open_window() -> bool:
    """Whether pygame is installed. Asking does not import it."""
    try:
        return importlib.util.find_spec("pygame") is not None
    except (ImportError, ValueError):  # an import hook or a stand-in for the module
        return False


def load_pygame() -> Any:
    if imported := sys.modules.get("pygame"):
        return imported
    try:
        with settings_kept():
            os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "hide"
            import pygame
    except ImportError:
        raise InputError(
            'render_mode "human" needs pygame-ce, the "window" extra. Run: pip install pygame-ce. '
            'The modes "rgb_array" and "ansi" work without it'
        ) from None
    return pygame


class Window:
    """Opens with the first frame. Once a person has closed it, frames are dropped and the game goes on.

    pygame has one display. If the user's program has opened it, we draw there, and leave its events and closing be.
    """

    def __init__(self) -> None:
        load_pygame()
        self._clock: Any = None  # made with the first frame, since a clock starts SDL's timer
        self._opened = False
        self._found_initialised = False
        self._dismissed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, ()  # pygame's objects cannot be copied

    def show(self, scene: Scene, frames_per_second: float) -> None:
        from .pixels import picture

        if self._dismissed:
            return
        pygame = load_pygame()
        image = picture(scene)
        if pygame.display.get_surface() is None:
            self._found_initialised = pygame.display.get_init()
            pygame.display.init()
            pygame.display.set_mode(image.size)
            pygame.display.set_caption(f"marbles: {scene.rules}")
            self._opened = True
        pygame.display.get_surface().blit(pygame.image.frombytes(image.tobytes(), image.size, "RGB"), (0, 0))
        pygame.display.flip()
        self._clock = self._clock or pygame.time.Clock()
        self._clock.tick(frames_per_second)
        if self._opened and any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
            self._dismissed = True

    def close(self) -> None:
        if self._opened:
            display = load_pygame().display
            display.quit()  # the only way to close its window
            if self._found_initialised:
                display.init()
        self._opened = False
        self._dismissed = False
