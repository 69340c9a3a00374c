"""Which requests the server answers: small ones, from its own page, on this machine."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BYTES = 1024
_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RequestGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := _refusal(Headers(scope=scope))):
            app = JSONResponse({"detail": refusal[1]}, refusal[0], {"Connection": "close"})
        await app(scope, receive, send_marked)


def _refusal(headers: Headers) -> tuple[int, str] | None:
    host, length = headers.get("host", ""), headers.get("content-length", "0")
    name, _, port = host.lower().partition(":")
    # Any port will do: a tunnel may give the server another.
    if name not in _HOSTS or not (port.isdecimal() or not port):
        return 403, "Open this table as 127.0.0.1 or localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Only the table's own page may use it."
    if "transfer-encoding" in headers:
        return 411, "A request must state its length."
    if not (length.isdecimal() and len(length) < 10 and int(length) <= MAX_BYTES):
        return 413, f"A request may have {MAX_BYTES:,} bytes at most."
    return None
