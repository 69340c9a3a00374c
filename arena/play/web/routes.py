"""What the page may ask of the server.

No handler waits part-way, so they run one at a time, and two clicks cannot overlap.
"""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice, takewhile
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict

from arena.core.errors import IllegalAction
from arena.games.game import history_writer, hooks_of
from arena.play.endings import has_gains_and_losses
from arena.play.review import hand_histories, review
from arena.play.session import Frame, GameRecord, PlaySession, tidy_number
from arena.play.setup import TOP_LEVEL
from arena.play.web.app import mount_page
from arena.play.web.sessions import NoFreeSession, SessionPool, public_id

_MOVES_A_REQUEST = 50
_COOKIE_SECONDS = 7 * 24 * 3600
_GONE = (
    "This game no longer exists. The server was restarted, or gave the table to someone else "
    "while you were away."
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

    def token_of(request: Request) -> str:
        """All tabs share the cookie, so it may be of a later session than this page shows."""
        token = request.cookies.get(_cookie(request), "")
        shown = request.query_params.get("session")
        if shown is not None and not (sessions.has(token) and shown == public_id(token)):
            raise HTTPException(410, _GONE)
        return token

    async def seated(request: Request) -> PlaySession:
        if session := sessions.find(token_of(request)):
            return session
        raise HTTPException(409, "This browser has no game here. Load the page again.")

    Own = Annotated[PlaySession, Depends(seated)]

    @app.post("/api/sit")
    async def sit(request: Request) -> Response:
        if session := sessions.find(token := token_of(request)):
            response = _state(session, session.record.frames[-1:])
        else:
            token, session = sessions.open()
            response = _state(session, [*session.record.frames, *_replies(session)])
            response.set_cookie(
                _cookie(request), token, _COOKIE_SECONDS, httponly=True, samesite="strict"
            )
        response.headers["Arena-Session"] = public_id(token)
        return response

    @app.get("/api/session")
    async def still_there(request: Request) -> Response:
        token_of(request)
        return JSONResponse({})

    @app.post("/api/move")
    async def move(play: MoveRequest, session: Own) -> Response:
        _check_turn(session, play)
        return _state(session, [session.move(play.move), *_replies(session)])

    @app.post("/api/go")
    async def go_on(go: TurnRequest, session: Own) -> Response:
        """With the next game, or with the agents' moves."""
        _check_turn(session, go)
        if session.asks_person:
            raise IllegalAction("It is your turn.")
        if not session.table.over:
            return _state(session, [next(session.others_moves()), *_replies(session)])
        session.deal()
        return _state(session, [*session.record.frames, *_replies(session)])

    @app.post("/api/undo")
    async def take_back(undo: TurnRequest, session: Own) -> Response:
        _check_turn(session, undo)
        session.take_back()
        return _state(session, session.record.frames[-1:])

    @app.post("/api/level")
    async def set_level(choice: LevelRequest, session: Own) -> Response:
        _check_turn(session, choice)
        session.level = session.setup.checked_level(choice.level)
        return _state(session, session.record.frames[-1:])

    @app.get("/api/hint")
    async def hint(session: Own) -> Response:
        return JSONResponse({"turn": session.turn, "choices": list(map(vars, session.hint()))})

    @app.get("/api/games/{number}")
    async def past_game(number: int, session: Own) -> Response:
        record = _past(session, number)
        return JSONResponse(
            _heading(record) | {"steps": list(map(asdict, review(sessions.setup, record)))}
        )

    @app.get("/api/hands")
    async def hands(session: Own, number: int | None = None) -> Response:
        writer = history_writer(session.setup.game, session.seed)
        if not (writer and session.past):
            raise HTTPException(404, "There are no hand histories to download.")
        records = list(session.past) if number is None else [_past(session, number)]
        return Response(
            hand_histories(writer, session.setup.ui, records, number is None),
            headers={"Content-Disposition": f'attachment; filename="{writer.file_name(number)}"'},
            media_type="application/octet-stream",
        )

    mount_page(app, lambda error: _STATUS.get(type(error), 500))
    return app


def _cookie(request: Request) -> str:
    """A browser shares its cookies among all ports, and each may have a table."""
    return f"arena-{request.headers['host'].partition(':')[2]}"


def _check_turn(session: PlaySession, go: TurnRequest) -> None:
    if go.turn != session.turn:
        raise HTTPException(409, "The game has moved on since this page showed it.")


def _replies(session: PlaySession) -> list[Frame]:
    """None to a watcher, or where a bot is slow: the page then asks for each move by itself."""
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
        "histories": bool(hooks_of(setup.game).history_writer),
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
