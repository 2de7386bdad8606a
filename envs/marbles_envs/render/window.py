"""The window of `render_mode="human"`."""

from typing import Any

from ..util.errors import InputError
from .scene import Scene


def load_pygame() -> Any:
    try:
        import pygame
    except ImportError:
        raise InputError(
            'render_mode "human" needs pygame-ce, the "window" extra. Run: pip install pygame-ce. '
            'The modes "rgb_array" and "ansi" work without it'
        ) from None
    return pygame


class Window:
    """Opens with the first frame. Once a person has closed it, frames are dropped and the game goes on."""

    def __init__(self) -> None:
        load_pygame()
        self._clock: Any = None
        self._dismissed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, ()  # pygame's objects cannot be copied

    def show(self, scene: Scene, frames_per_second: float) -> None:
        from .pixels import picture

        if self._dismissed:
            return
        pygame, image = load_pygame(), picture(scene)
        if pygame.display.get_surface() is None:
            pygame.display.init()
            pygame.display.set_mode(image.size)
            pygame.display.set_caption(f"marbles: {scene.rules}")
        pygame.display.get_surface().blit(pygame.image.frombytes(image.tobytes(), image.size, "RGB"), (0, 0))
        pygame.display.flip()
        self._clock = self._clock or pygame.time.Clock()
        self._clock.tick(frames_per_second)
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
            self._dismissed = True

    def close(self) -> None:
        if self._clock is not None:
            load_pygame().display.quit()
        self._clock, self._dismissed = None, False
