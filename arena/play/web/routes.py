"""What a table's page may ask of the server.

Each request runs on a thread, so a bot that thinks holds up no other table. A table takes one
request at a time, so two clicks cannot overlap.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict
from itertools import islice, takewhile
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, ConfigDict

from arena.core.errors import IllegalAction
from arena.play.endings import has_gains_and_losses
from arena.play.review import review
from arena.play.rules import rules_of
from arena.play.session import Frame, GameRecord, PlaySession, tidy_number
from arena.play.setup import TOP_LEVEL
from arena.play.web.app import PAGE, mount_page
from arena.play.web.browsers import browser_of, remember_browser
from arena.play.web.lobby import lobby
from arena.play.web.sessions import NoFreeSession, OpenTable, SessionPool

_MOVES_A_REQUEST = 50
_GONE = (
    "This game no longer exists. The server was restarted, or the table was closed while you "
    "were away."
)
_STATUS = {IllegalAction: 422, NoFreeSession: 503}


class TurnRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    turn: int
    """Of the state that the page shows."""


class MoveRequest(TurnRequest):
    move: str


class LevelRequest(TurnRequest):
    level: int


def application(sessions: SessionPool) -> FastAPI:
    app = FastAPI(openapi_url=None)

    def table_of(request: Request) -> OpenTable | None:
        """The one that the page shows; or else the browser's own at the command's game."""
        shown = request.query_params.get("session")
        table = sessions.find(browser_of(request), shown)
        if shown is not None and not table:
            raise HTTPException(410, _GONE)
        return table

    async def seated(request: Request) -> AsyncIterator[PlaySession]:
        if not (table := table_of(request)):
            raise HTTPException(409, "This browser has no game here. Load the page again.")
        async with table.in_use():
            yield table.session

    Own = Annotated[PlaySession, Depends(seated)]

    @app.get("/")
    async def first_page(request: Request) -> Response:
        page = FileResponse(PAGE / ("table.html" if sessions.setup else "lobby.html"))
        return remember_browser(request, page, browser_of(request))

    @app.post("/api/sit")
    async def sit(request: Request) -> Response:
        if not (table := table_of(request)):
            if not sessions.setup:
                raise HTTPException(410, _GONE)
            table = await sessions.open(browser_of(request), sessions.setup)
        async with table.in_use():
            response = await run_in_threadpool(_as_it_stands, table)
        response.headers["Arena-Session"] = table.id
        return remember_browser(request, response, table.browser)

    @app.get("/api/session")
    async def still_there(request: Request) -> Response:
        table_of(request)
        return JSONResponse({})

    @app.get("/api/about")
    async def about(request: Request) -> Response:
        """What stays the same at a table. It does not wait for a bot."""
        table = table_of(request)
        rules = rules_of(table.session.setup.spec) if table else []
        return JSONResponse({"rules": rules, "lobby": sessions.has_lobby})

    @app.post("/api/move")
    def move(play: MoveRequest, session: Own) -> Response:
        _check_turn(session, play)
        return _state(session, [session.move(play.move), *_replies(session)])

    @app.post("/api/go")
    def go_on(go: TurnRequest, session: Own) -> Response:
        """With the next game, or with the agents' moves."""
        _check_turn(session, go)
        if session.asks_person:
            raise IllegalAction("It is your turn.")
        if not session.table.over:
            return _state(session, [next(session.others_moves()), *_replies(session)])
        session.deal()
        return _state(session, [*session.record.frames, *_replies(session)])

    @app.post("/api/undo")
    def take_back(undo: TurnRequest, session: Own) -> Response:
        _check_turn(session, undo)
        session.take_back()
        return _state(session, session.record.frames[-1:])

    @app.post("/api/level")
    def set_level(choice: LevelRequest, session: Own) -> Response:
        _check_turn(session, choice)
        session.level = session.setup.checked_level(choice.level)
        return _state(session, session.record.frames[-1:])

    @app.get("/api/hint")
    def hint(session: Own) -> Response:
        return JSONResponse({"turn": session.turn, "choices": list(map(vars, session.hint()))})

    @app.get("/api/games/{number}")
    def past_game(number: int, session: Own) -> Response:
        record = _past(session, number)
        return JSONResponse(
            _heading(record) | {"steps": list(map(asdict, review(session.setup, record)))}
        )

    @app.get("/api/hands")
    def hands(session: Own, number: int | None = None) -> Response:
        writer = session.writer
        played = {at: game for at, game in session.played.items() if number in (None, at)}
        if not (writer and played):
            raise HTTPException(404, "There are no hand histories to download.")
        return Response(
            "".join(writer.texts(played, listed=number is None)),
            headers={"Content-Disposition": f'attachment; filename="{writer.file_name(number)}"'},
            media_type="application/octet-stream",
        )

    if sessions.has_lobby:
        app.include_router(lobby(sessions))
    mount_page(app, lambda error: _STATUS.get(type(error), 500))
    return app


def _as_it_stands(table: OpenTable) -> Response:
    """A table that no page has shown yet is shown from the deal."""
    session = table.session
    if table.was_shown:
        return _state(session, session.record.frames[-1:])
    table.was_shown = True
    return _state(session, [*session.record.frames, *_replies(session)])


def _check_turn(session: PlaySession, go: TurnRequest) -> None:
    if go.turn != session.turn:
        raise HTTPException(409, "The game has moved on since this page showed it.")


def _replies(session: PlaySession) -> list[Frame]:
    """The agents' moves. A watcher's page asks for them one by one, as it does for a slow bot."""
    setup = session.setup
    if setup.watching or any(player.costly for player in setup.players if player):
        return []
    return list(islice(session.others_moves(), _MOVES_A_REQUEST))


def _past(session: PlaySession, number: int) -> GameRecord:
    for record in session.past:
        if record.number == number:
            return record
    raise HTTPException(404, f"Game {number} is not among the latest finished ones.")


def _heading(record: GameRecord) -> dict[str, Any]:
    return {"number": record.number, "names": record.names, "seat": record.seat}


def _state(session: PlaySession, frames: Sequence[Frame]) -> Response:
    """The page shows the `frames` one after another, and then the rest."""
    setup, decision, asks = session.setup, session.table.decision, session.asks_person
    ui, earlier = setup.ui, takewhile(lambda frame: frame is not frames[0], session.record.frames)
    state = {
        "game": setup.spec.name,
        "unit": setup.spec.payoff_unit,
        "signed": has_gains_and_losses(setup.spec),
        "drawing": ui.drawing,
        "noun": ui.noun,
        "watching": setup.watching,
        "adviser": setup.adviser.name,
        "histories": bool(session.writer),
        "turn": session.turn,
        **_heading(session.record),
        "log": [line for frame in earlier for line in frame.lines],
        "frames": list(map(vars, frames)),
        "moves": [
            {"action": move.action, "label": move.label, "key": move.key, "amount": move.amount}
            for move in decision.moves * asks
        ],
        "amounts": ui.amounts(decision) if asks else None,
        "undo": session.can_take_back if setup.takes_back else None,
        "level": [session.level, TOP_LEVEL] if setup.has_levels else None,
        "games": session.games,
        "match": (match := session.match)
        and {"terms": match.terms, "hands": match.hands, "over": bool(match.winners)},
        "totals": list(zip(setup.names, map(tidy_number, session.totals), strict=True)),
        "scores": list(session.scores),
        "past": [
            [each.number, (each.frames[-1].payoffs or [])[each.seat]] for each in session.past
        ],
    }
    return JSONResponse(state)
