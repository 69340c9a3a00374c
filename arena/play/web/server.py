"""Serving the table on this machine."""

import contextlib
import socket
from collections.abc import Callable

from arena.core.errors import ArenaError, needing_extra, whole_number
from arena.play.session import PlaySession
from arena.play.web.sessions import SessionPool

USUAL_PORT = 8000
_LOOPBACK = "127.0.0.1"


def serve(sessions: SessionPool, port: int | None, tell: Callable[[str], None]) -> None:
    """Until Ctrl-C. `tell` gets the address, once a browser can open it."""
    with needing_extra("web", "A table in the browser"):
        import uvicorn

        from arena.play.web.routes import application
    with _listening(port) as listener:
        _warm_up(sessions)
        config = uvicorn.Config(
            application(sessions),
            log_config=None,  # uvicorn's own would close every log handler of the process
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        with contextlib.suppress(KeyboardInterrupt):
            tell(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
            uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    wanted = USUAL_PORT if port is None else whole_number("port", port, 0, 65_535)
    try:
        listener = socket.create_server((_LOOPBACK, wanted))
    except OSError as error:
        if port is None:
            return _listening(0)
        reason = str(error.strerror).partition(" (")[0]
        raise ArenaError(f"Cannot use port {port}: {reason}. Choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


def _warm_up(sessions: SessionPool) -> None:
    """A first move loads compiled code, and shows a fault before any browser meets it."""
    with contextlib.closing(PlaySession(sessions.setup, sessions.seed)) as session:
        if session.asks_person:
            session.move(f"#{session.table.decision.moves[-1].action}")
        next(session.others_moves(), None)
