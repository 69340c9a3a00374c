"""The open tables of all browsers, up to a limit."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from time import monotonic

from anyio.to_thread import current_default_thread_limiter
from fastapi.concurrency import run_in_threadpool

from arena.core.errors import ArenaError
from arena.core.streams import MAX_SEED
from arena.play.session import GameEndCallback, PlaySession
from arena.play.setup import PlaySetup

MAX_SESSIONS = 64
IDLE_SECONDS = 600
"""The seconds after which an idle table may have to make way for a new one."""


class NoFreeSession(ArenaError):
    pass


class OpenTable:
    """A session, as one browser's page knows it."""

    def __init__(self, browser: str, session: PlaySession) -> None:
        self.browser, self.session = browser, session
        self.id = secrets.token_hex(8)
        """By which a page says what table it shows."""
        self.used, self.was_shown = monotonic(), False
        self._requests = asyncio.Lock()

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        """By one request at a time."""
        async with self._requests:
            self.used = monotonic()
            try:
                yield
            finally:
                self.used = monotonic()


class SessionPool:
    """Only the server's event loop calls its methods. Others may run while one of them waits."""

    def __init__(
        self, setup: PlaySetup | None, seed: int | None, on_game_end: GameEndCallback | None = None
    ) -> None:
        """The `setup` is of the command's own game. The first table gets the `seed`, the next one
        more, and so on.
        """
        self.setup, self.seed, self._on_game_end = setup, seed, on_game_end
        self.has_lobby = on_game_end is None  # a recording is of one game
        self._tables: dict[str, OpenTable] = {}

    def warm_up(self) -> None:
        """A first move loads compiled code, and shows a fault before any browser meets it."""
        if not self.setup:
            return
        with closing(PlaySession(self.setup, self.seed)) as session:
            if session.asks_person:
                session.move(f"#{session.table.decision.moves[-1].action}")
            next(session.others_moves(), None)

    def tables_of(self, browser: str) -> list[OpenTable]:
        return [table for table in self._tables.values() if table.browser == browser]

    def find(self, browser: str, table_id: str | None) -> OpenTable | None:
        """Without an id: the browser's table of the command's own game."""
        for table in self.tables_of(browser):
            if table.id == table_id or (table_id is None and table.session.setup is self.setup):
                return table
        return None

    def check_room(self) -> None:
        """A full pool has room if a table is idle."""
        if len(self._tables) >= MAX_SESSIONS and monotonic() - self._idlest().used < IDLE_SECONDS:
            raise NoFreeSession(
                f"All {MAX_SESSIONS} tables are in use. One is freed when nobody has played at it "
                f"for {IDLE_SECONDS // 60} minutes."
            )

    def _idlest(self) -> OpenTable:
        return min(self._tables.values(), key=lambda table: table.used)

    async def open(self, browser: str, setup: PlaySetup) -> OpenTable:
        current_default_thread_limiter().total_tokens = 2 * MAX_SESSIONS  # all bots may think
        self.check_room()
        seed = self.seed
        if seed is not None:
            self.seed = (seed + 1) % (MAX_SEED + 1)
        session = await run_in_threadpool(PlaySession, setup, seed, self._on_game_end)
        with ExitStack() as unless_kept:
            unless_kept.callback(session.close)
            if setup is self.setup and (table := self.find(browser, None)):  # another tab was first
                return table
            self.check_room()
            unless_kept.pop_all()
        table = OpenTable(browser, session)
        self._tables[table.id] = table
        if len(self._tables) > MAX_SESSIONS:
            await self.close(self._idlest())
        return table

    async def close(self, table: OpenTable) -> None:
        del self._tables[table.id]
        async with table.in_use():
            table.session.close()
