"""Serving a page, and visiting it in Chromium."""

import shutil
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn

from arena.play.setup import PlaySetup
from arena.play.web.routes import application
from arena.play.web.sessions import SessionPool

needs_chromium = pytest.mark.skipif(
    not shutil.which("chromium"), reason="Chromium is not installed"
)
READY = "#controls:not([inert]) button"
SIZES = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
LAYOUT = Path(__file__).with_name("layout.js").read_text()


def layout_faults(page):
    """What is cut off or covered, on a desktop and on a phone."""
    faults, before = [], page.viewport_size
    for size in SIZES:
        page.set_viewport_size(size)
        faults += [f"{size['width']}: {fault}" for fault in page.evaluate(LAYOUT)]
    page.set_viewport_size(before)
    return faults


def serving(game, *entrants, port=0, **options):
    setup = game and PlaySetup(game, entrants, **options)
    return running(application(SessionPool(setup, 1)), port)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_selector(READY)


@contextmanager
def visiting(browser, address, width=1200, ready=READY):
    """The page must raise no error, ask no other server, and fit its window."""
    viewport, events = {"width": width, "height": 740}, []
    with browser.new_context(viewport=viewport, reduced_motion="reduce") as context:
        page = context.new_page()
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda ask: ask.url.startswith(address) or events.append(ask.url))
        page.goto(address)
        page.wait_for_selector(ready)
        yield page
        assert not events
        assert page.evaluate("document.documentElement.scrollWidth") == width


@contextmanager
def running(app, port=0):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()
