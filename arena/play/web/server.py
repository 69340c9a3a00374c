"""Serving a page on this machine."""

import contextlib
import logging
import socket
from collections.abc import Callable
from typing import Any

from arena.core.errors import ArenaError, needing_extra, whole_number

USUAL_PORT = 8000
_LOOPBACK = "127.0.0.1"


def listening(port: int | None, purpose: str) -> socket.socket:
    """It fails now if `serve` would, so that no work is lost. `purpose` begins that error."""
    with needing_extra("web", purpose):
        import fastapi  # noqa: F401
        import uvicorn  # noqa: F401
    wanted = USUAL_PORT if port is None else whole_number("port", port, 0, 65_535)
    try:
        listener = socket.create_server((_LOOPBACK, wanted))
    except OSError as error:
        if port is None:
            return listening(0, purpose)
        reason = str(error.strerror).partition(" (")[0]
        raise ArenaError(f"Cannot use port {port}: {reason}. Choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


def serve(application: Any, listener: socket.socket, tell: Callable[[str], None]) -> None:
    """Until Ctrl-C. `tell` gets the address, once a browser can open it."""
    import uvicorn

    config = uvicorn.Config(
        application,
        log_config=None,  # uvicorn's own would close every log handler of the process
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    server, log = uvicorn.Server(config), logging.getLogger("uvicorn.error")

    def is_news(record: logging.LogRecord) -> bool:
        """After Ctrl-C, uvicorn would log each request that it cuts off as an error."""
        return not server.should_exit

    log.addFilter(is_news)
    with contextlib.suppress(KeyboardInterrupt):
        tell(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
        server.run([listener])
    log.removeFilter(is_news)
