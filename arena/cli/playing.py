"""`arena play` and `arena ask`."""

import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

import arena
from arena.cli.options import (
    EntrantArgument,
    GameArgument,
    Json,
    Plugins,
    count_option,
    flag,
    stdout_to_stderr,
    text_option,
)
from arena.cli.output import invite, print_json
from arena.core.errors import whole_number

if TYPE_CHECKING:
    from arena.games.engines.single_player.game import SinglePlayerGame
    from arena.play.session import GameEndCallback
    from arena.play.setup import PlaySetup

_SLOW_SECONDS = 4
_SLOW = "Setting the table. The first time, a game's rules take a little while to compile."


def play(
    game: Annotated[
        str | None, typer.Argument(help="Such as leduc. Without one, --web opens a lobby.")
    ] = None,
    entrants: Annotated[
        list[str] | None,
        typer.Argument(metavar="ENTRANT...", help="The other players. The first gives hints."),
    ] = None,
    web: Annotated[bool, flag("--web", "Play in the browser.")] = False,
    watch: Annotated[bool, flag("--watch", "Let the entrants play each other.")] = False,
    video: Annotated[
        Path | None, text_option("FILE", "Watch a one-player game, and record it: mp4, webm, gif.")
    ] = None,
    record: Annotated[
        Path | None, text_option("FILE", "Add your games to this file, for `arena irl`.")
    ] = None,
    seat: Annotated[int | None, text_option("N", "Keep this seat, counted from 0.")] = None,
    level: Annotated[int | None, text_option("N", "Of an entrant that searches: 1 to 5.")] = None,
    games: Annotated[int | None, count_option("In the terminal: stop after so many.")] = None,
    seed: Annotated[int | None, text_option("S", "Fixes the deals and the agents' luck.")] = None,
    port: Annotated[int | None, text_option("P", "With --web. By default 8000, if free.")] = None,
    plugin: Plugins = None,
) -> None:
    """Play against agents, in the terminal or the browser."""
    if web and games is not None:
        raise arena.ArenaError("In the browser you stop when you like. Leave out --games.")
    if web and video:
        raise arena.ArenaError("--video does not record the browser. Leave out --web.")
    if port is not None and not web:
        raise arena.ArenaError("--port is for the browser. Add --web, or leave it out.")
    if record and (watch or video):
        raise arena.ArenaError(
            "--record is for your own games. For an agent's, use `arena record`."
        )
    if games is not None:
        whole_number("games", games, 1, 10**15)
    if game is None:
        if not web:
            raise arena.ArenaError(
                "Name a game, as in `arena play leduc`; or choose one in the browser, with "
                "`arena play --web`."
            )
        if watch or record or seat is not None or level is not None:
            raise arena.ArenaError(
                "--watch, --record, --seat and --level need a game. Name one, or leave them out "
                "and choose in the lobby."
            )
        screen = sys.stdout
        with stdout_to_stderr():
            return _serve(None, seed, None, port, partial(invite, screen, "The lobby"))
    screen, slow = sys.stdout, threading.Timer(_SLOW_SECONDS, print, [_SLOW], {"file": sys.stderr})
    slow.daemon = True
    slow.start()
    with stdout_to_stderr(), ExitStack() as stack:
        stack.callback(slow.cancel)
        from arena.agents.loading import as_trained
        from arena.core.storage.files import user_path
        from arena.play.setup import PlaySetup
        from arena.play.ui import is_solo

        if video:
            from arena.play.video import check_video

            check_video(video := user_path(video))
        found = as_trained(game, entrants or ())
        if is_solo(found) and (watch or video) and not web:
            from arena.play.watching import Spectator

            spectator = Spectator(
                cast("SinglePlayerGame", found), entrants or (), screen, seat, seed, video
            )
            slow.cancel()
            return spectator.run(games)
        if video:
            raise arena.ArenaError(
                f"{found.spec.name} draws no pictures; the one-player games of other libraries "
                "do. Use --watch in place of --video."
            )
        setup = PlaySetup(found, entrants or (), seat, watch, level)
        recorder = None
        if record:
            from arena.irl.recording import DemoRecorder

            recorder = DemoRecorder(record, setup.spec)
        if web:

            def announce(address: str) -> None:
                slow.cancel()
                invite(screen, "The table", address)

            _serve(setup, seed, recorder, port, announce)
        else:
            from arena.play.session import PlaySession
            from arena.play.terminal import Terminal

            with closing(PlaySession(setup, seed, recorder)) as session:
                slow.cancel()
                Terminal(session, screen).run(games)
        if recorder:
            print(f"Finished games added to {record}: {recorder.games:,}.", file=screen)


def _serve(
    setup: "PlaySetup | None",
    seed: int | None,
    recorder: "GameEndCallback | None",
    port: int | None,
    announce: Callable[[str], None],
) -> None:
    from arena.play.web.server import listening, serve

    with listening(port, "A table in the browser") as listener:
        from arena.play.web.routes import application
        from arena.play.web.sessions import SessionPool

        (sessions := SessionPool(setup, seed, recorder)).warm_up()
        serve(application(sessions), listener, announce)


def ask(
    game: GameArgument,
    entrant: EntrantArgument,
    hand: Annotated[str, text_option("CARDS", "Of the seat to act: AsKd, K, or dice.")] = "",
    board: Annotated[str, text_option("CARDS", "2c7d9h; or blackjack's up card.")] = "",
    history: Annotated[str, text_option("MOVES", "Every move so far: 'raise 6, call'.")] = "",
    seed: Annotated[int, text_option("S", "For an entrant that searches.")] = 0,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """What an entrant would do in a situation."""
    from arena.play.terminal import bars

    with stdout_to_stderr():
        advice = arena.ask(game, entrant, hand, board, history, seed=seed)
    if as_json:
        return print_json(advice)
    equity = [] if advice.equity is None else [f"Equity against random cards: {advice.equity:.1%}"]
    lines = [*advice.situation, *equity, "", f"{advice.entrant} would play:", *bars(advice.moves)]
    print("\n".join(lines))
