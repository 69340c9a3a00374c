"""Telling browsers apart, by a cookie that no script can read."""

import secrets

from fastapi import Request, Response

_COOKIE_SECONDS = 7 * 24 * 3600


def browser_of(request: Request) -> str:
    """A browser that has no cookie gets a new name."""
    return request.cookies.get(_cookie(request)) or secrets.token_urlsafe()


def remember_browser(request: Request, response: Response, browser: str) -> Response:
    response.set_cookie(
        _cookie(request), browser, _COOKIE_SECONDS, httponly=True, samesite="strict"
    )
    return response


def _cookie(request: Request) -> str:
    """A browser shares its cookies among all ports, and each may have a server."""
    return f"arena-{request.headers['host'].partition(':')[2]}"
