"""Frames on the screen, through pygame."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

_SIDE = 640  # small frames grow toward this many pixels
_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_UNSEEN = ("dummy", "offscreen")  # SDL's drivers where there is no display


def hush_pygame() -> None:
    """Before it is imported, also by a game that draws with it."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAYS)):
        os.environ["SDL_VIDEODRIVER"] = "dummy"  # or SDL complains aloud while it looks for one
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SIGTERM would only queue an event


def why_no_window() -> str:
    """Empty where one can open."""
    try:
        import pygame

        pygame.display.init()
    except ImportError:
        return "A window needs an extra (pip install 'arena-rl[video]')"
    except pygame.error:
        return "There is no display"
    return "There is no display" if pygame.display.get_driver() in _UNSEEN else ""


@contextmanager
def window(
    title: str, shape: tuple[int, ...], rate: float
) -> Iterator[Callable[[np.ndarray], None]]:
    """Yields what shows an RGB frame in its time. Closing it, Esc and Q count as Ctrl-C."""
    import pygame

    zoom, clock = max(1, _SIDE // max(shape)), pygame.time.Clock()
    pygame.display.set_mode((shape[1] * zoom, shape[0] * zoom), pygame.RESIZABLE)

    def show(frame: np.ndarray) -> None:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key in (pygame.K_ESCAPE, pygame.K_q):
                raise KeyboardInterrupt
        screen = pygame.display.get_surface()
        assert screen
        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        place = picture.get_rect().fit(screen.get_rect())
        screen.fill("black")
        screen.blit(pygame.transform.scale(picture, place.size), place)
        pygame.display.flip()
        clock.tick(rate)

    pygame.display.set_caption(title)
    try:
        yield show
    finally:
        pygame.display.quit()
