import re
import signal
import socket
import subprocess
import sys
import threading

import pytest
from browsing import READY, layout_faults, needs_chromium, press, serving, visiting
from playwright.sync_api import expect

import arena

pytestmark = needs_chromium


def test_the_command_serves_hands_by_mouse_and_keyboard(browser):
    arguments = "play", "nolimit-holdem", "call", "--web", "--port", "0", "--seed", "1"
    command = [sys.executable, "-m", "arena", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127.0.0.1:\d+/", server.stdout.readline())[0]
            with visiting(browser, address) as page:
                page.get_by_label("Size of the bet").fill("1000")
                expect(page.locator(".key-r")).to_contain_text("All-in 200")
                page.get_by_label("Chips").fill("13")
                page.locator(".key-r").dblclick(delay=60)
                expect(page.locator(".pot")).to_have_text("Pot 26")
                page.reload()
                page.wait_for_selector(READY)
                assert re.findall("You: .*", page.inner_text("#log"))[1:] == ["You: raise to 13"]
                with visiting(browser, address) as other:
                    expect(other.locator(".pot")).to_have_text("Pot 4")
                press(page, "?")
                expect(page.locator("#advice .bar").first).to_have_text("check100.0%")
                press(page, "p", "ArrowRight", "r", "c", "c")
                expect(page.locator("#status")).to_have_text("You win 40 chips.")
                assert page.locator(".card.back").count() == 0
                press(page, "v", "ArrowRight")
                expect(page.locator("#status")).to_contain_text("You chose raise to 13")
                assert page.locator(".card.back").count() == 2
                with page.expect_download() as download:
                    page.get_by_role("link", name="PHH", exact=True).click()
                download.value.save_as("hand.phh")
                assert list(arena.replay("hand.phh").hands[0].finishing_stacks) == [240, 160]
                page.locator("h1").click()
                press(page, "Escape", "Enter", "f")
                expect(page.locator("#standing")).to_contain_text("+39")
                assert len(page.locator("#chart polyline").get_attribute("points").split()) == 3
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.mark.parametrize(
    "game", ["leduc", "limit-holdem(players=9)", "blackjack", "liars-dice", "openspiel:tic_tac_toe"]
)
def test_whole_games_on_a_phone_where_a_name_stays_text(browser, game):
    rival = arena.load("random")
    rival.name = "<img src=x onerror=alert(1)>" + "/runs/long" * 9
    with serving(game, rival) as address, visiting(browser, address, 360) as page:
        while page.locator("#past button").count() < 2:
            page.locator("#controls .move:enabled").last.click()
            page.wait_for_selector(READY)
        page.locator("#past button").last.click()
        expect(page.locator("#status")).to_contain_text("Review 1/")
        expect(page.locator("#advice")).to_contain_text(rival.name)


def test_a_move_may_be_typed_and_agents_play_on_when_watched(browser):
    with serving("liars-dice", "rule") as address, visiting(browser, address) as page:
        page.keyboard.type("/two sixes\n")
        expect(page.locator("#log")).to_contain_text("You: 2-6")
    with serving("kuhn", "rule", watch=True) as address, visiting(browser, address) as page:
        assert page.locator(".card.back").count() == 0
        expect(page.locator("#past button")).to_have_count(1, timeout=20_000)


def test_a_port_in_use_or_a_missing_extra_is_named(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("play", "kuhn", "rule", "--web", "--port", taken.getsockname()[1])
    assert outcome.status == 2 and "Choose another" in outcome.err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "arena-rl[web]" in cli("play", "kuhn", "rule", "--web").err


def test_cards_are_played_by_a_click_or_by_typing(browser):
    corner = {"position": {"x": 4, "y": 12}}  # the rest of a card lies under the next
    with serving("doudizhu", "rule") as address, visiting(browser, address, 380) as page:
        assert (page.locator(".own .card").count(), page.locator(".card.back").count()) == (20, 34)
        expect(page.get_by_role("button", name="Play", exact=True)).to_be_disabled()
        page.locator(".own .card").first.click(**corner)
        page.get_by_role("button", name="Play", exact=True).click()
        expect(page.locator("#log")).to_contain_text("You: 3")
        expect(page.locator(".own .card")).to_have_count(19)
        other = page.context.new_page()  # its console will have the refusal's status
        other.goto(address)
        other.get_by_label("Type a move").fill("43")
        press(other, "Enter")
        expect(other.locator("#problem")).to_contain_text(re.compile(r"34.*\. Choose "))
    with serving("uno(players=4)", "rule") as address, visiting(browser, address) as page:
        name = page.locator(".many .move").first.get_attribute("data-label")
        page.locator(".own").get_by_label(name, exact=True).first.click(**corner)
        expect(page.locator("#log")).to_contain_text(f"You: {name}")


def test_after_a_restart_a_tab_says_so_and_plays_in_no_other_game(browser):
    with browser.new_context(reduced_motion="reduce") as context:
        clicking, idle = context.new_page(), context.new_page()
        clicking.add_init_script("window.setInterval = () => {}")  # its click comes first
        with serving("kuhn", "rule") as address:
            for page in clicking, idle:
                page.goto(address)
                page.wait_for_selector(READY)
        with serving("openspiel:tic_tac_toe", "random", port=int(address.split(":")[2][:-1])):
            expect(idle.locator("#status")).to_contain_text("restarted", timeout=20_000)
            idle.get_by_role("button", name="Start a new game").click()
            expect(idle.locator("#status")).to_have_text("Your move.")
            clicking.locator("#controls .move:enabled").first.click()
            expect(clicking.locator("#status")).to_contain_text("no longer exists")
            idle.reload()
            expect(idle.locator("#controls .move")).to_have_count(9)


@pytest.mark.parametrize("width", [1200, 380])
def test_a_board_is_played_by_clicks_with_a_hint_levels_and_taking_back(browser, width):
    def click(selector):
        page.locator(selector).first.click()
        page.wait_for_selector(READY)

    with (
        serving("othello", "mcts(simulations=20)") as address,
        visiting(browser, address, width) as page,
    ):
        expect(page.locator(".target:enabled")).to_have_count(4)
        click(".hint")
        expect(page.locator(".outlook", has_text="%")).to_have_count(4)
        page.get_by_label("d3: empty").click()
        expect(page.locator(".targets .disc")).to_have_count(6)
        expect(page.locator(".disc.white.last")).to_have_count(1)
        page.wait_for_selector(".target:enabled")
        page.get_by_label("Level 2").click()
        expect(page.get_by_label("Level 2")).to_have_attribute("aria-pressed", "true")
        press(page, "u")
        expect(page.locator(".targets .disc")).to_have_count(4)
    with serving("connect-four", "mcts") as address, visiting(browser, address, width) as page:
        press(page, "4")
        expect(page.get_by_label("Column 4: red")).to_be_visible()
        while page.wait_for_selector(".target:enabled, .payoff.down").get_attribute("data-action"):
            click(".target:enabled")
        expect(page.locator("#status")).to_have_text("You lose.")
        assert page.locator(".disc.winning").count() >= 4
        page.get_by_role("button", name="Take back").click()
        expect(page.locator("#standing")).to_contain_text("in 0 games")


@pytest.mark.parametrize("width", [1200, 380])
def test_dark_hex_shows_a_rivals_stone_only_once_its_cell_is_tried(browser, width):
    with serving("dark-hex", "random") as address, visiting(browser, address, width) as page:
        tries = 0
        while page.wait_for_selector(".target:enabled, .payoff.down").get_attribute("data-action"):
            expect(page.locator(".targets .disc")).to_have_count(tries)
            page.locator(".target:enabled").first.click()
            page.wait_for_selector(READY)
            tries += 1
        assert tries >= 3 and page.locator(".targets .disc.white").count() >= 2


def test_typed_digits_are_the_amount_of_a_raise(browser):
    with serving("nolimit-holdem", "call") as address, visiting(browser, address) as page:
        press(page, "1", "5", "r")
        expect(page.locator("#log")).to_contain_text("You: raise to 15")
        press(page, "5", "p", "2", "5", "Enter")  # a size's key starts the amount afresh
        expect(page.locator("#log")).to_contain_text("You: bet 25")
        assert "all-in" not in page.inner_text("#log")


def test_a_digit_never_makes_a_move_that_is_named_by_another(browser):
    game = "openspiel:oshi_zumo(coins=5,min_bid=1)"
    with serving(game, "random") as address, visiting(browser, address) as page:
        press(page, "2")
        assert "You:" not in page.inner_text("#log")
        press(page, "Enter")
        expect(page.locator("#log")).to_contain_text(re.compile(r"You: \S*Bid: 2"))


def test_each_pot_is_shown_with_its_winner_and_uncalled_chips_are_not_won(browser):
    game = "nolimit-holdem(players=9,stacks=[300,60,90,120,200,200,45,70,30])"
    with serving(game, "call") as address, visiting(browser, address, 375) as page:
        press(page, "a", "r")
        rows = page.locator(".pots li")
        chips = rows.locator("span:first-child b").all_inner_texts()
        assert chips == ["270", "120", "105", "60", "100", "120", "240", "100"]
        expect(rows.last).to_have_text("Uncalled100Youreturned, not won")
        expect(page.locator(".pot")).to_have_text("Pot 1,015")
        assert rows.first.locator(".card").count() == 5
        assert not layout_faults(page)


def test_a_bot_that_thinks_says_so_and_holds_up_no_other_browser(browser):
    may_move = threading.Event()

    class Slow(arena.Policy):
        name, costly = "slow", True

        def probabilities(self, obs, legal, player=None):
            assert may_move.wait(60)
            return legal * [0, 1]

    with serving("kuhn", Slow(), seat=0) as address, visiting(browser, address) as page:
        page.keyboard.press("c")
        expect(page.locator("#status")).to_have_text("slow is thinking…")
        page.wait_for_selector("#controls[inert]")
        with visiting(browser, address) as other:
            other.keyboard.press("r")
            expect(other.locator("#log")).to_contain_text("You: bet 1")
            may_move.set()
            expect(other.locator("#log")).to_contain_text("slow: call 1")
        expect(page.locator("#status")).to_have_text("Your move.")


def test_a_download_after_a_restart_is_a_message(browser):
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.add_init_script("window.setInterval = () => {}")  # its click comes first
        with serving("nolimit-holdem", "raise") as address:
            page.goto(address)
            page.wait_for_selector(READY)
            press(page, "f")
        with serving("kuhn", "rule", port=int(address.split(":")[2][:-1])):
            page.get_by_role("link", name="Download as PHH").click()
            expect(page.locator("#status")).to_contain_text("restarted")
