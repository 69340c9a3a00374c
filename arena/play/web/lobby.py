"""What the lobby's page may ask of the server."""

from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict

from arena.agents.loading import load_quickly
from arena.agents.pretrained import PRETRAINED
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.games.game import Game
from arena.play import offers
from arena.play.rules import rules_of
from arena.play.setup import PlaySetup, default_entrant
from arena.play.web.browsers import browser_of, remember_browser
from arena.play.web.sessions import SessionPool


class GameRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    game: str
    options: dict[str, str] = {}
    """As they were typed."""


class TableRequest(GameRequest):
    opponents: list[str]
    seat: int | None = None
    watch: bool = False


def lobby(sessions: SessionPool) -> APIRouter:
    router = APIRouter(prefix="/api/lobby")
    pretrained = WeakValueDictionary[str, Policy]()  # hold'em's takes 120 MB

    def loaded(entrant: str, game: Game) -> Policy:
        if entrant != PRETRAINED:
            return load_quickly(entrant, game)
        policy = pretrained.get(game.spec.name) or load_quickly(entrant, game)
        return pretrained.setdefault(game.spec.name, policy)

    def setup_of(choice: TableRequest) -> PlaySetup:
        with _refusing():
            game = offers.chosen_game(choice.game, choice.options)
            if strangers := set(choice.opponents) - set(offers.opponents(game)):
                raise ArenaError(f"{min(strangers)!r:.80} is no opponent in {choice.game}.")
            policies = {entrant: loaded(entrant, game) for entrant in set(choice.opponents)}
            entrants = [policies[entrant] for entrant in choice.opponents]
            return PlaySetup(game, entrants, choice.seat, choice.watch)

    @router.get("/games")
    def games(request: Request) -> Response:
        listed = [
            {"name": name, "summary": summary, "options": offers.options(name)}
            for name, summary in offers.games().items()
        ]
        runs = [
            {"folder": run.folder, "game": found[0], "options": found[1]}
            for run in offers.own_runs()
            if (found := offers.game_of(run))
        ]
        offered = JSONResponse({"games": listed, "outside": offers.outside_games(), "runs": runs})
        return remember_browser(request, offered, browser_of(request))

    @router.post("/game")
    def game(choice: GameRequest) -> Response:
        with _refusing():
            found = offers.chosen_game(choice.game, choice.options)
            return JSONResponse(
                {
                    "seats": found.spec.seats,
                    "opponents": offers.opponents(found),
                    "usual": default_entrant(found),
                    "rules": rules_of(found.spec),
                }
            )

    @router.get("/tables")
    async def own_tables(request: Request) -> Response:
        listed = [
            {
                "session": table.id,
                "game": table.session.setup.spec.name,
                "names": table.session.setup.names,
                "games": table.session.games,
                "noun": table.session.setup.ui.noun,
            }
            for table in sessions.tables_of(browser_of(request))
        ]
        return JSONResponse(listed)

    @router.post("/tables")
    async def open_table(choice: TableRequest, request: Request) -> Response:
        sessions.check_room()
        setup = await run_in_threadpool(setup_of, choice)
        table = await sessions.open(browser_of(request), setup)
        return remember_browser(request, JSONResponse({"session": table.id}), table.browser)

    @router.delete("/tables/{table_id}")
    async def close_table(table_id: str, request: Request) -> Response:
        if table := sessions.find(browser_of(request), table_id):
            await sessions.close(table)
        return JSONResponse({})

    return router


@contextmanager
def _refusing() -> Iterator[None]:
    """Here an error is the person's to mend, and no failure of the server."""
    try:
        yield
    except ArenaError as error:
        raise HTTPException(422, str(error)) from None
