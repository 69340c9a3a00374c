import json
import logging
import random
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from anyio.from_thread import start_blocking_portal
from pokerkit import HandHistory
from starlette.testclient import TestClient

import arena
from arena.games.builtin.holdem.cards import NAMES
from arena.games.cards import spelled
from arena.play.setup import PlaySetup
from arena.play.web.routes import application
from arena.play.web.sessions import IDLE_SECONDS, MAX_SESSIONS, SessionPool
from arena.poker.histories.writer import decks_of


class Browser:
    def __init__(self, sessions, app=None):
        self.client = TestClient(app or application(sessions), "http://127.0.0.1:8000")
        self.state = self.client.post("/api/sit").json()
        table = sessions.find(self.client.cookies.get("arena-8000"), None)
        self.session = table and table.session

    def post(self, path, **body):
        response = self.client.post(f"/api/{path}", json={"turn": self.state["turn"], **body})
        assert response.status_code == 200, response.text
        self.state = response.json()

    def game(self, rng):
        """Play one to its end. Yields all that the server says, and whether it is over by then."""
        while self.state["moves"] or not self.state["frames"][-1]["payoffs"]:
            yield json.dumps(self.state, ensure_ascii=False), False
            if not self.state["moves"]:
                self.post("go")
                continue
            yield self.client.get("/api/hint").text, False
            bounds, move = self.state["amounts"], rng.choice(self.state["moves"])["label"]
            if bounds and rng.random() < 0.3:
                move = f"raise {min(bounds['most'], bounds['least'] + rng.randrange(9))}"
            self.post("move", move=move)
        yield json.dumps(self.state, ensure_ascii=False), True
        yield self.client.get(f"/api/games/{self.state['number']}").text, True


def sit(game, *entrants, **options):
    return Browser(SessionPool(PlaySetup(game, entrants, **options), 3))


@pytest.mark.parametrize("game", ["nolimit-holdem", "nolimit-holdem(players=4,stacks=30)"])
def test_no_response_holds_a_hidden_card_and_the_hands_replay(game):
    browser, rng, outcomes = sit(game, "rule"), random.Random(0), set()
    for _ in range(25):
        said, record = list(browser.game(rng)), browser.session.record
        said.append((browser.client.get(f"/api/hands?number={record.number}").text, True))
        deck = decks_of(browser.session.setup.game, 3, np.array([record.deal]))[0]
        live = [a for a, seat in enumerate(record.frames[-1].scene["seats"]) if not seat["folded"]]
        outcomes.add(len(live) > 1)
        last_board = 5 if len(live) > 1 else len(record.decisions[-1].view["board"])
        for text, over in said:
            seats = {record.seat, *(live if over and len(live) > 1 else ())}
            places = [*range(last_board), *(5 + 2 * s + at for s in seats for at in (0, 1))]
            known = {NAMES[deck[place]] for place in places}
            words = re.findall(r"\b(?:[2-9TJQKA][cdhs])+\b", text)
            assert set(re.findall("..", "".join(words))) <= known
            assert set(re.findall(r"\w+[♣♦♥♠]", text)) <= set(spelled(known).split())
        for frame, decision in zip(record.frames, record.decisions, strict=False):
            cards = {"preflop": 0, "flop": 3, "turn": 4, "river": 5}[decision.view["round"]]
            assert len(frame.scene["board"]) == cards
        browser.post("go")
    assert outcomes == {True, False}
    Path("hands.phhs").write_bytes(browser.client.get("/api/hands").content)
    hands, past = arena.replay("hands.phhs").hands, browser.session.past
    assert len(hands) == len(past) and not any(hand.differs for hand in hands)
    with Path("hands.phhs").open("rb") as file:
        for history, hand in zip(HandHistory.load_all(file), hands, strict=True):
            assert list(history)[-1].stacks == list(hand.finishing_stacks)


def test_the_download_has_the_hands_that_are_no_longer_kept_for_review(monkeypatch):
    monkeypatch.setattr("arena.play.session.KEPT_GAMES", 2)
    browser, rng = sit("limit-holdem", "rule"), random.Random(0)
    for _ in range(5):
        list(browser.game(rng))
        browser.post("go")
    Path("hands.phhs").write_bytes(browser.client.get("/api/hands").content)
    assert len(arena.replay("hands.phhs").hands) == browser.session.games >= 5
    assert len(browser.session.past) == 2


@pytest.mark.parametrize(
    "game, field, hidden, values",
    [
        ("kuhn", "card", 1, range(3)),
        ("leduc", "card", slice(1, 3), [(0, 1), (3, 2), (4, 5), (5, 0)]),
        ("liars-dice", "face", 1, range(6)),
        ("blackjack", "dealer_card", 0, range(2, 9)),
    ],
)
def test_responses_are_the_same_whatever_is_hidden(game, field, hidden, values):
    said = set()
    for value in values:
        browser = sit(game, "random", seat=0)
        table = browser.session.table
        cards = table.env._engine.records([0])[field][0]
        cards[hidden] = value
        table.arrange({field: cards})
        browser.session.record.frames.clear()
        browser.session._add_frame(None)
        texts = browser.client.post("/api/sit").text, browser.client.get("/api/hint").text
        said.add((*texts, browser.client.get("/api/games/1").status_code))
    assert len(said) == 1 and said.pop()[2] == 404


@pytest.mark.parametrize("game", ["doudizhu", "uno(players=3)"])
def test_responses_are_the_same_whichever_rival_holds_which_hand(game):
    said = set()
    for order in ([0, 1, 2], [0, 2, 1]):
        browser = sit(game, "rule", seat=0)
        table = browser.session.table
        hands = table.env._engine.records([0])["hand"][0]
        assert np.any(hands[1] != hands[2])
        table.arrange({"hand": hands[order][None]})
        browser.session.record.frames.clear()
        browser.session._add_frame(None)
        hint = browser.client.get("/api/hint")
        said.add((browser.client.post("/api/sit").text, hint.text, hint.status_code))
    assert len(said) == 1 and said.pop()[2] == 200


@pytest.mark.parametrize("game", ["kuhn", "leduc(players=3)"])
def test_only_a_showdown_shows_a_rivals_card(game):
    browser, rng, outcomes = sit(game, "random"), random.Random(0), set()
    for _ in range(30):
        *_, (text, _) = browser.game(rng)
        *before, end = [step["frame"]["scene"]["seats"] for step in json.loads(text)["steps"]]
        own, live = browser.state["seat"], [a for a, seat in enumerate(end) if not seat["folded"]]
        assert all(seat["cards"] == [None] for s in before for seat in s[:own] + s[own + 1 :])
        shown = {at for at, seat in enumerate(end) if seat["cards"] != [None]}
        assert shown == {own, *(live if len(live) > 1 else ())}
        outcomes.add(len(live) > 1)
        browser.post("go")
    assert outcomes == {True, False}


def test_a_review_gives_the_agents_probabilities_but_no_outside_rivals_hand():
    browser = sit("kuhn", "rule", seat=1)
    *_, (text, _) = browser.game(random.Random(0))
    first = json.loads(text)["steps"][0]
    assert [c["label"] for c in first["choices"] if c["probability"] == 1] == [first["made"]]
    browser = sit("rlcard:uno", "random", seat=0)
    *_, (text, _) = browser.game(random.Random(0))
    steps = json.loads(text)["steps"]
    assert all(bool(step["choices"]) == (step["frame"]["player"] == 0) for step in steps)


def test_a_slow_bot_makes_one_move_a_request():
    slow = arena.load("random")
    slow.costly = True
    browser = sit("kuhn(players=3)", slow, seat=0)
    browser.post("move", move="bet")
    for moves in (1, 2):
        assert len(browser.session.record.frames) == 1 + moves and not browser.state["moves"]
        browser.post("go")
    assert browser.session.games == 1


def test_the_finished_games_of_all_browsers_are_recorded(cli, monkeypatch):
    payoffs = []

    def serve(server, listeners):
        for moves in (["bet"], ["check", "fold"], ["check"]):  # the last leaves in mid-hand
            client = TestClient(server.config.app, "http://127.0.0.1:8000")
            state = client.post("/api/sit").json()
            for move in moves:
                state = client.post("/api/move", json={"turn": state["turn"], "move": move}).json()
            payoffs.extend(won for _, won in state["past"])
        raise KeyboardInterrupt

    class Bettor(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return legal * [0, 1]

    arena.register("policy", "bettor", Bettor())
    monkeypatch.setattr("uvicorn.Server.run", serve)
    done = cli("play", "kuhn", "bettor", "--web", "--port", 0, "--record", "me.safetensors")
    assert done.status == 0 and "me.safetensors: 2." in done.out
    demos = arena.load_demonstrations("me.safetensors")
    assert demos.action.tolist() == [1, 0, 0] and demos.length.tolist() == [1, 2]
    assert demos.score.tolist() == payoffs


def test_serving_leaves_other_log_files_open(cli, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda server, listeners: None)
    with closing(logging.FileHandler("mine.log")) as handler:
        stream = handler.stream
        assert cli("play", "kuhn", "random", "--web", "--port", 0).status == 0
        assert not stream.closed


def test_illegal_stale_and_malformed_moves_change_nothing():
    browser = sit("nolimit-holdem", "call")
    client, turn = browser.client, browser.state["turn"]
    before = client.post("/api/sit").text
    for path, body, status in [
        ("move", {"turn": turn - 1, "move": "call"}, 409),
        ("move", {"turn": turn + 1, "move": "call"}, 409),
        *(
            ("move", {"turn": turn, "move": m}, 422)
            for m in ("fold", "raise 3", "raise 201", "", 1)
        ),
        ("move", {"turn": turn, "move": "\ud800"}, 422),
        ("move", {"turn": str(turn), "move": "call"}, 422),
        ("move", {"move": "call"}, 422),
        ("move", [turn], 422),
        ("move", {"turn": turn, "move": "call" + " " * 2000}, 413),
        ("go", {"turn": turn}, 422),
    ]:
        json_type = {"Content-Type": "application/json"}
        response = client.post(f"/api/{path}", content=json.dumps(body), headers=json_type)
        assert response.status_code == status and isinstance(response.json()["detail"], str)
    assert client.post("/api/move", content=b"{\xff", headers=json_type).status_code in (400, 422)
    assert client.post("/api/move", content=iter([b"{}"])).status_code == 411
    assert client.post("/api/sit").text == before
    twice = [client.post("/api/move", json={"turn": turn, "move": "raise 8"}) for _ in range(2)]
    assert [response.status_code for response in twice] == [200, 409]


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "other.example:8000"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_only_its_own_page_is_answered(headers, status):
    client = sit("kuhn", "rule").client
    assert client.post("/api/sit", headers=headers).status_code == status
    assert client.get("/", headers=headers).status_code == status


def test_each_browser_has_its_own_game_up_to_a_limit(monkeypatch):
    now = [0]
    monkeypatch.setattr("arena.play.web.sessions.monotonic", lambda: now[0])
    sessions = SessionPool(PlaySetup("kuhn", ["rule"]), None)
    app = application(sessions)
    first, second = Browser(sessions, app), Browser(sessions, app)
    first.post("move", move="bet")
    assert (first.session.games, second.session.games) == (1, 0)
    assert first.session.seed != second.session.seed
    now[0] = 1
    with start_blocking_portal() as portal:
        for other in range(MAX_SESSIONS - 2):
            portal.call(sessions.open, str(other), sessions.setup)
    assert "in use" in Browser(sessions, app).state["detail"]
    now[0] = IDLE_SECONDS
    first.post("go")
    assert Browser(sessions, app).session
    assert second.client.get("/api/hint").status_code == 409
    assert first.client.get("/api/hint").status_code == 200


def test_a_page_of_an_earlier_server_reaches_no_game_of_this_one():
    shown = sit("kuhn", "rule").client.post("/api/sit").headers["Arena-Session"]
    browser = sit("kuhn", "rule")  # as another tab does, which gives all of them its cookie
    client, turn = browser.client, browser.session.turn
    requests = [("POST", "move", {"turn": turn, "move": "bet"}), ("POST", "go", {"turn": turn})]
    requests += [("POST", "sit", {}), *(("GET", p, None) for p in ("hint", "games/1", "hands"))]
    for method, path, body in [*requests, ("GET", "session", None)]:
        response = client.request(method, f"/api/{path}?session={shown}", json=body)
        assert response.status_code == 410 and "restarted" in response.json()["detail"]
    assert browser.session.turn == turn
    own = client.post("/api/sit").headers["Arena-Session"]
    assert client.post(f"/api/move?session={own}", json=requests[0][2]).status_code == 200
