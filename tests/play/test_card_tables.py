"""The tables of hearts, spades and gin rummy: typed moves, matches, and what stays hidden."""

import io
import json
import re
from contextlib import closing
from dataclasses import asdict

import numpy as np
import pytest
from browsing import READY, needs_chromium, running, serving, visiting
from card_games import GAMES

import arena
from arena.play.match import Match, MatchRules
from arena.play.review import review
from arena.play.session import PlaySession
from arena.play.setup import PlaySetup
from arena.play.terminal import Terminal
from arena.play.web.routes import application
from arena.play.web.sessions import SessionPool

HAND = "2C 9C AC 3D TD 4H JH AH 2S 5S 9S QS KS"
GIN = "7s 8s 9s 7h 7d 2c 3c 4c Kh Ad"


def advised(session):
    return f"#{max(session.hint(), key=lambda choice: choice.probability).action}"


def play_hand(session):
    while list(session.others_moves()) or not session.table.over:
        if session.asks_person:
            session.move(advised(session))


def best(*situation, **parts):
    chances = arena.ask(*situation, **parts).probabilities
    return max(chances, key=chances.get)


@pytest.mark.parametrize(
    "typed", ["QS", "qs", "Q♠", "sq", " q s ", "\uff31\uff33", "Q♠\ufe0f", "q"]
)
def test_a_card_is_read_as_people_type_it(typed):
    assert "QS" not in arena.ask("hearts", "random", HAND, "left", [typed]).probabilities


@pytest.mark.parametrize(
    ("game", "hand", "history", "cause"),
    [
        ("hearts", HAND, "8C", "two of clubs leads"),
        ("hearts", HAND.replace("2C", "3C"), "", "this hand lacks it"),
        ("hearts", HAND, "2C, 2C", "name each card once"),
        ("hearts", HAND, "2C", "another seat played it"),
        ("hearts", HAND[:-3], "", "has 12"),
        ("hearts", f"{HAND[:-3]} 2C", "", "2♣ comes twice"),
        ("hearts", f"{HAND[:-3]} 7", "", "has no suit"),
        ("spades", HAND, "3, 3, 11", "Move 3 of the history is impossible"),
        ("spades", HAND, "3, 3, 3, 3, QS, 3S, 4S, 6S", "Spades cannot be led"),
        ("spades", HAND, "3, 3, 3, 3, AC, 3C, 4C, 5C, 2C, 6C, 7C, 8C, 4D, 3D, 5D", "played it"),
        ("gin-rummy", GIN, "", "the first upcard"),
    ],
)
def test_an_impossible_situation_is_refused_with_its_cause(game, hand, history, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        arena.ask(game, "rule", hand, history=history)


def test_situations_are_staged():
    assert best("hearts", "rule", HAND, "left") == "QS"
    assert best("hearts", "rule", HAND.replace("2C", "3C"), history="2C, 5C") == "AC"
    assert best("gin-rummy", "rule", GIN, "7c") == "draw upcard"
    assert best("gin-rummy", "rule", f"{GIN} Qd") in ("QD", "KH")
    history = "pass, pass, draw, Kh, take, 5c"
    assert best("gin-rummy", "rule", f"{GIN} Qd", "Jc", history) == "draw upcard"
    advice = arena.ask(
        "gin-rummy", "mcts(agent='rule', simulations=20)", f"{GIN} Qd", "Jc", history
    )
    assert "K♥ ??" in advice.situation[1] and all(move.value is not None for move in advice.moves)


def test_a_history_of_gin_rummy_names_the_suit_of_each_discard():
    with pytest.raises(arena.ArenaError, match="a card with its suit"):
        arena.ask("gin-rummy", "rule", f"{GIN} 5d", "Qc", "pass, pass, draw, K")


@needs_chromium
def test_no_key_makes_a_bid_that_it_does_not_show(browser):
    app = application(SessionPool(PlaySetup("spades", ["rule"], seat=2), 14))
    with running(app) as address, visiting(browser, address) as page:
        assert page.locator("[data-label]").count() <= 8  # since the partner has bid high
        page.keyboard.press("3")
        assert "You: bid" not in page.inner_text("#log")
        page.keyboard.press("Enter")
        page.wait_for_selector("#log >> text=You: bid 3")


def test_three_cards_are_passed_on_one_line_or_none():
    with closing(PlaySession(PlaySetup("hearts", ["rule"]), 0)) as session:
        hand = session.table.decision.view["hand"]
        for wrong in (hand[:4], hand[:1] * 2, [*hand[:2], session.table.view(1)["hand"][0]]):
            with pytest.raises(arena.ArenaError):
                session.move(" ".join(wrong))
        assert session.table.decision.view["hand"] == hand
        session.move(", ".join(hand[:3]))
        assert session.table.view(0)["passed"] == hand[:3] and not session.asks_person


def test_a_match_of_hearts_passes_in_turn_and_the_lowest_score_wins():
    with closing(PlaySession(PlaySetup("hearts", ["rule"]), 1)) as session:
        directions, totals = [], np.zeros(4)
        while totals.max() < 100:
            directions.append(session.table.decision.view["direction"])
            play_hand(session)
            totals[session.record.places] += 26 - session.table.payoffs
            ending = session.record.frames[-1].ending
            assert (session.totals == totals).all() and ("match" in ending) == (totals.max() >= 100)
            session.deal()
        assert directions[:5] == ["left", "right", "across", "hold", "left"]
        assert ending.startswith(f"{session.setup.names[totals.argmin()]} win")
        assert not session.totals.any() and session.table.decision.view["direction"] == "left"


def test_bags_add_up_over_a_match_and_a_tie_is_played_on():
    match = Match(MatchRules(500, False, -200, 10, 100), (0, 1, 0, 1))
    assert match.add({"scores": [57, 10] * 2, "bags": [7, 0] * 2}, [0, 1, 2, 3]) == [57, 10] * 2
    assert match.add({"scores": [40, 44] * 2, "bags": [0, 4] * 2}, [1, 2, 3, 0]) == [40, -56] * 2
    assert match.sheet([0, 1, 2, 3]) == {"totals": [1, 50] * 2, "bags": [1, 0] * 2}
    match.add({"scores": [509, 460] * 2, "bags": [0] * 4}, [0, 1, 2, 3])
    assert not match.winners
    match.add({"scores": [10, 0] * 2, "bags": [0] * 4}, [0, 1, 2, 3])
    assert match.result(["You", "a", "b", "c"], True) == "You and b win the match, with 520 points."


@pytest.mark.parametrize("game", GAMES)
def test_no_frame_and_no_review_names_a_hidden_card(game):
    with closing(PlaySession(PlaySetup(game, ["rule"]), 2)) as session:
        for _ in range(3):
            play_hand(session)
            record = session.record
            steps = review(session.setup, record)
            for decision, step in zip(record.decisions, steps, strict=False):
                if decision.seat != record.seat:
                    view, shown = decision.view, asdict(step) | {"made": None}
                    own = next(each.view for each in record.decisions if each.seat == record.seat)
                    known = view["known"][decision.seat] if "known" in view else own["hand"]
                    hidden = set(view["hand"]) - set(known)
                    text = json.dumps(shown, ensure_ascii=False).replace("10", "T")
                    text = text.translate(str.maketrans("♣♦♥♠", "CDHS"))
                    assert not hidden & set(re.findall(r"\b[2-9TJQKA][CDHS]\b", text))
                    assert (step.made is None) == view.get("passing", False)
            assert any(step.choices for step in steps)
            session.deal()


@pytest.mark.parametrize("game", GAMES)
def test_a_match_is_played_in_the_terminal(game, monkeypatch):
    screen = io.StringIO()
    with closing(PlaySession(PlaySetup(game, ["rule"]), 3)) as session:

        def typed(prompt):
            if "the match" in screen.getvalue():
                return "quit"
            return max(session.hint(), key=lambda choice: choice.probability).label

        monkeypatch.setattr("builtins.input", typed)
        Terminal(session, screen).run()
    assert re.search(r"wins? the match, with \d+ points", screen.getvalue())
    assert "Choose" not in screen.getvalue()


CLICK = """() => {
  const press = (element) => element?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  all(".own .card[aria-pressed]").slice(-3).forEach(press);
  press(one("#controls .next") ?? one("[data-label='bid 7']") ?? one(".many button")
    ?? one(".key-n") ?? all("#table .card:enabled").at(-1) ?? one("#controls .move"));
}"""


@needs_chromium
@pytest.mark.parametrize(
    ("game", "width"),
    [
        ("spades", 375),
        pytest.param("hearts", 375, marks=pytest.mark.long),
        pytest.param("gin-rummy", 1200, marks=pytest.mark.long),
    ],
)
def test_a_match_is_played_in_a_browser(browser, game, width):
    with serving(game, "rule") as address, visiting(browser, address, width) as page:
        cards = page.locator(".own .card")
        assert cards.count() == (10 if game == "gin-rummy" else 13)
        assert cards.last.bounding_box()["x"] + cards.last.bounding_box()["width"] < width
        page.get_by_role("button", name="Hint").click()
        page.wait_for_selector("#advice .bar")
        for _ in range(1000):
            page.wait_for_selector(READY)
            if "the match" in page.inner_text("#status"):
                break
            page.evaluate(CLICK)
            assert not page.inner_text("#problem")
        page.get_by_role("button", name="Review").click()
        page.get_by_role("button", name="Back to play").click()
        page.get_by_role("button", name="New match").click()
        page.wait_for_selector("#standing >> text=in 0 hands", state="attached")
