import asyncio
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from browsing import READY, layout_faults, needs_chromium, serving, visiting
from playwright.sync_api import expect
from starlette.testclient import TestClient

import arena
from arena.games.catalog import find_game
from arena.games.registry import GAMES
from arena.play.rules import rules_of
from arena.play.setup import PlaySetup
from arena.play.web.routes import application
from arena.play.web.sessions import SessionPool


def save_run(folder, game):
    Path(folder).mkdir(parents=True)
    arena.learner("dqn", find_game(game).spec).snapshot().save(f"{folder}/agent.safetensors")


def visitor(app=None):
    return TestClient(app or application(SessionPool(None, 0)), "http://127.0.0.1:8000")


@needs_chromium
def test_a_table_is_chosen_played_left_and_taken_up_again(browser):
    save_run("runs/<b>mine", "leduc(players=3)")
    with serving(None) as address, visiting(browser, address, ready="#start:enabled") as page:
        expect(page.get_by_label("Opponent")).to_have_value("pretrained")
        assert not layout_faults(page)
        page.get_by_role("button", name="runs/<b>mine").click()
        expect(page.get_by_label("players")).to_have_value("3")
        expect(page.get_by_label("Opponent 1")).to_have_value("runs/<b>mine")
        page.get_by_label("players").fill("2")
        page.keyboard.press("Enter")
        expect(page.locator("#problem")).to_contain_text("runs/<b>mine cannot play")
        page.get_by_role("button", name="runs/<b>mine").click()
        page.get_by_label("Opponent 2").select_option("rule")
        page.get_by_label("Your seat").select_option("0")
        page.get_by_role("button", name="Play", exact=True).click()
        page.wait_for_selector(READY)
        assert page.locator("#totals dt").all_inner_texts() == ["You", "runs/<b>mine", "rule"]
        page.get_by_role("button", name="Rules").click()
        expect(page.locator("dialog")).to_contain_text("two jacks")
        page.keyboard.press("r")  # which makes no move behind the rules
        page.keyboard.press("Escape")
        page.keyboard.press("c")
        expect(page.locator("#log li").first).to_have_text("You: check")
        page.get_by_role("link", name="Lobby").click()
        page.get_by_role("link", name="Go on").click()
        expect(page.locator("#log li").first).to_have_text("You: check")
        page.go_back()
        page.evaluate("() => { window.confirm = () => true; }")
        page.get_by_role("button", name="Close", exact=True).click()
        expect(page.locator("#tables li")).to_have_count(0)


def test_only_runs_that_fit_the_game_are_offered():
    for folder, game in {"runs/a": "kuhn", "runs/batch/b/seed-0": "kuhn", "rule": "kuhn"}.items():
        save_run(folder, game)
    save_run("runs/other", "leduc")
    Path("runs/damaged").mkdir()
    Path("runs/damaged/agent.safetensors").write_text("half")
    offered = visitor().post("/api/lobby/game", json={"game": "kuhn"}).json()["opponents"]
    assert set(offered[4:]) == {"runs/a", "runs/batch/b/seed-0", "./rule"}


@pytest.mark.parametrize(
    "choice, cause",
    [
        ({"game": "nothing"}, "no game"),
        ({"game": "gym:os:Any-v0"}, "no game"),
        ({"game": "kuhn", "options": {"players": "11"}}, "players"),
        ({"game": "maze", "options": {"reward": "learned('x')"}}, "cannot set"),
        ({"game": "openspiel:kuhn_poker", "options": {"filename": "'x'"}}, "cannot set"),
        ({"game": "kuhn", "opponents": ["elsewhere/agent.safetensors"]}, "no opponent"),
        ({"game": "kuhn", "opponents": ["rule", "rule"]}, "room for 1"),
        ({"game": "kuhn", "seat": 2}, "seat"),
    ],
)
def test_what_the_lobby_does_not_offer_is_refused(choice, cause):
    client = visitor()
    response = client.post("/api/lobby/tables", json={"opponents": []} | choice)
    assert response.status_code == 422 and cause in response.json()["detail"]
    assert client.get("/api/lobby/tables").json() == []


@pytest.mark.parametrize("game", ["openspiel:liars_dice", "rlcard:no-limit-holdem", "hearts"])
def test_a_run_is_played_in_the_game_that_it_was_trained_for(game):
    save_run("runs/mine", game)
    client = visitor()
    (run,) = client.get("/api/lobby/games").json()["runs"]
    choice = {"game": run["game"], "options": run["options"], "opponents": [run["folder"]]}
    table = client.post("/api/lobby/tables", json=choice).json()
    assert client.post("/api/sit", params=table).json()["game"] == find_game(game).spec.name


def test_tabs_that_open_together_share_a_table():
    sessions = SessionPool(PlaySetup("kuhn", ["rule"]), 0)

    async def open_both():
        return await asyncio.gather(*(sessions.open("one", sessions.setup) for _ in range(2)))

    with start_blocking_portal() as portal:  # Playwright may have an event loop in this thread
        first, second = portal.call(open_both)
    assert sessions.tables_of("one") == [first] == [second]


def test_a_table_belongs_to_the_browser_that_opened_it():
    owner = visitor()
    other, choice = visitor(owner.app), {"game": "openspiel:kuhn_poker", "opponents": ["random"]}
    table = owner.post("/api/lobby/tables", json=choice | {"options": {"players": "3"}}).json()
    assert other.get("/api/lobby/tables").json() == []
    assert other.post("/api/sit", params=table).status_code == 410
    other.delete(f"/api/lobby/tables/{table['session']}")
    assert len(owner.post("/api/sit", params=table).json()["names"]) == 3


def test_every_game_has_rules_and_a_users_are_its_docstring():
    for name in GAMES.names():
        text = " ".join(rules_of(find_game(name).spec))
        assert len(text) > 100 and "{" not in text

    def mine():
        """Kuhn poker.

        But with a {name}
        of its own.
        """
        return find_game("kuhn")

    arena.register("game", "mine", mine)
    assert rules_of(find_game("mine").spec) == ["Kuhn poker.", "But with a {name} of its own."]
    assert rules_of(find_game("openspiel:hearts").spec) == rules_of(find_game("hearts").spec)


def test_the_command_opens_the_lobby_only_in_the_browser(cli, monkeypatch):
    pages = []
    monkeypatch.setattr(
        "uvicorn.Server.run", lambda server, _: pages.append(visitor(server.config.app).get("/"))
    )
    assert "The lobby is at" in cli("play", "--web", "--port", 0).out
    assert "Choose a game" in pages[0].text
    assert "Name a game" in cli("play").err
    assert "need a game" in cli("play", "--web", "--seat", 1).err
