"""An entrant's games of a one-player game: drawn, recorded and scored."""

import math
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from arena.agents.loading import Entrant, load
from arena.core.errors import ArenaError, GameFailed, described, notify, whole_number
from arena.core.streams import EVALUATION_DEALS, stream
from arena.core.system.threads import torch_threads
from arena.envs.collector import Collector
from arena.envs.env import Env, make
from arena.games.engines.single_player.game import SinglePlayerGame
from arena.play.terminal import WATCHED_GAMES
from arena.play.video import recording
from arena.play.window import hush_pygame, why_no_window, window

_USUAL_RATE = 30  # frames a second
_LAST_FRAME = 0.5  # seconds for which it stays
_TABLE = np.array([0])
Viewer = Callable[[Any], None]


class Spectator:
    def __init__(
        self,
        game: SinglePlayerGame,
        entrants: Sequence[Entrant],
        screen: TextIO,
        seat: int | None = None,
        seed: int | None = None,
        video: Path | None = None,
    ) -> None:
        """`game` has the parts that the entrant was trained with."""
        if len(entrants) > 1:
            raise ArenaError(f"{game.engine.name} has one seat. Name one entrant.")
        whole_number("seat", seat or 0, 0, 0)
        self._game, self._screen, self._video = game, screen, video
        self._policy = load(entrants[0] if entrants else "random", game)
        self._seed = secrets.randbelow(10**9) if seed is None else seed
        self._rng = stream(self._seed, "play")
        self._rate: float = _USUAL_RATE

    def run(self, games: int | None = None) -> None:
        """Until so many are played, or the person leaves. A video keeps what was played."""
        results: list[tuple[float, float]] = []
        with ExitStack() as stack:
            stack.enter_context(torch_threads(1))
            env, viewers = self._open(stack)
            self._print(f"{self._policy.name} plays {env.spec.name}, seed {self._seed}.")
            with suppress(KeyboardInterrupt):
                for number in range(games or WATCHED_GAMES):
                    done = self._play(env, number, viewers)
                    results.append((done.payoffs.item(), done.rewards.item()))
                    steps = f"{done.steps:,} step{'s' * (done.steps != 1)}"
                    self._print(f"Game {number + 1}: {self._scored(*results[-1])}, {steps}.")
        if len(results) > 1:
            self._print(f"Mean of {len(results):,} games: {self._scored(*np.mean(results, 0))}.")
        if self._video:
            self._print(f"The video is in {self._video}.")

    def _open(self, stack: ExitStack) -> tuple[Env, list[Viewer]]:
        """The table and the viewers of its frames. Without viewers, it does not render."""
        name = self._game.engine.name
        hush_pygame()
        with ExitStack() as drawn:
            try:
                env = drawn.enter_context(make(self._game.rendering(), 1, seed=self._seed))
                env.reset([EVALUATION_DEALS])
                frame = _frame(env)
            except GameFailed as error:
                if self._video:
                    raise ArenaError(f"Cannot record {name}. {error} Leave out --video.") from error
                notify(f"Only the scores are shown. {error}")
            else:
                self._rate = env.native(_TABLE)[0].metadata.get("render_fps") or _USUAL_RATE
                if viewers := self._viewers(frame, drawn):
                    stack.push(drawn.pop_all())
                    return env, viewers
        return stack.enter_context(make(self._game, 1, seed=self._seed)), []

    def _viewers(self, frame: Any, stack: ExitStack) -> list[Viewer]:
        name = self._game.engine.name
        if isinstance(frame, str):
            if self._video:
                raise ArenaError(f"{name} is drawn as text, not as pictures. Leave out --video.")
            return [self._print_frame]
        viewers = [partial(recording, self._video)] if self._video else []
        if not (reason := why_no_window()):
            viewers.append(partial(window, f"{self._policy.name} plays {name}"))
        elif not self._video:
            notify(f"{reason}, so only the scores are shown. --video FILE records the games.")
        return [stack.enter_context(viewer(frame.shape, self._rate)) for viewer in viewers]

    def _play(self, env: Env, number: int, viewers: list[Viewer]) -> Collector:
        """Play one deal. No other follows it, so the table still shows its last frame."""
        deal = np.array([EVALUATION_DEALS + number])
        collector = Collector(env, [self._policy], lambda *_: _TABLE, self._rng, deals=deal)
        while True:
            frame = _frame(env) if viewers else ""
            held = collector.games and not isinstance(frame, str)
            for viewer in viewers * (math.ceil(self._rate * _LAST_FRAME) if held else 1):
                viewer(frame)
            if collector.games:
                return collector
            collector.step()

    def _scored(self, score: float, reward: float) -> str:
        shaped = f" (shaped reward {round(reward, 2) + 0:,.10g})" * self._game.spec.shaped
        return f"score {round(score, 2) + 0:,.10g}{shaped}"

    def _print_frame(self, frame: str) -> None:
        self._print(f"\n{frame.rstrip()}")
        if self._screen.isatty():
            time.sleep(1 / self._rate)

    def _print(self, line: str) -> None:
        print(line, file=self._screen, flush=True)


def _frame(env: Env) -> Any:
    """Text, or [height, width, 3] bytes."""
    try:
        frame = env.native(_TABLE)[0].render()
    except Exception as error:
        raise GameFailed(f"It does not render: {described(error)}.") from error
    if isinstance(frame, str):
        return frame
    if np.ndim(frame) != 3 or np.shape(frame)[2] not in (3, 4):
        raise GameFailed("It does not render: it gives neither an RGB image nor text.")
    return np.ascontiguousarray(np.asarray(frame)[..., :3], np.uint8)
