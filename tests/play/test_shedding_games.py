"""Typed cards in Dou Dizhu and UNO."""

import io
import re
from contextlib import closing

import numpy as np
import pytest

import arena
from arena.agents.policies.mixture import Mixture
from arena.games.catalog import find_game
from arena.play.session import PlaySession
from arena.play.setup import PlaySetup
from arena.play.table import PlayTable
from arena.play.ui import ui_of
from arena.play.ui.base import SituationText

LANDLORD, PEASANT = "3334456789TJQQKKA2BR", "4455666789TTJAA22"
UNO_HAND = "red 7, red draw two, blue 5, green 5, yellow skip, wild, wild draw four"


def read(typed, game, *situation):
    found = find_game(game)
    ui = ui_of(found)
    table = PlayTable(found, ui)
    ui.stage(table, SituationText(*situation))
    return ui.read_typed(typed, table.decision)


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("33344", "33344"),
        ("4 3 4 3 3", "33344"),
        ("3,3", "33"),
        ("6 7 8 9 10", "6789T"),
        ("q", "Q"),
        ("rocket", "BR"),
        ("red joker", "R"),
        ("Small Joker", "B"),
        ("both jokers", "BR"),
        ("\uff13\u3001\uff13", "33"),
        ("3♠ 3♥", "33"),
        ("333/44.", "33344"),
        ("3", "3"),
        ("#0", "3"),
    ],
)
def test_dou_dizhu_reads_cards(typed, label):
    assert read(typed, "doudizhu", LANDLORD).label == label


@pytest.mark.parametrize(
    ("history", "typed", "words"),
    [
        ((), "34", "34 is no combination"),  # and not the move with that number
        ((), "pass", "You lead"),
        ((), "3333", "does not have 3333"),
        ((), "x", "no list of cards"),
        (("KK",), "44", r"44 does not beat KK \(pair\)\. Choose AA, 22 or pass\."),
    ],
)
def test_dou_dizhu_says_what_is_wrong_and_what_can_be_played(history, typed, words):
    with pytest.raises(arena.IllegalAction, match=f"(?=.*Choose).*{words}"):
        read(typed, "doudizhu", PEASANT if history else LANDLORD, "", history)


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("red 7", "red 7"),
        ("R7", "red 7"),
        ("7 red", "red 7"),
        ("7", "red 7"),
        ("Red Seven", "red 7"),
        ("red, 7. UNO!", "red 7"),
        ("wild (blue)", "wild blue"),
        ("red plus two", "red draw two"),
        ("r+2", "red draw two"),
        ("b 5", "blue 5"),
        ("Wild Blue", "wild blue"),
        ("green wild", "wild green"),
        ("d", "draw"),
    ],
)
def test_uno_reads_cards(typed, label):
    assert read(typed, "uno", UNO_HAND, "red 5").label == label


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("5", "Say the colour. Choose green 5 or blue 5"),
        ("wild", "Say the colour"),
        ("+4 blue", "while you hold a red card"),
        ("yellow skip", "does not go on red 5"),
        ("red 9", "You hold no red 9"),
        ("60", "not a move here"),
        ("pass", "only after you draw"),
    ],
)
def test_uno_says_what_is_wrong_and_what_can_be_played(typed, words):
    with pytest.raises(arena.IllegalAction, match=f"(?=.*Choose).*{words}"):
        read(typed, "uno", UNO_HAND, "red 5")


def test_ask_takes_situations_of_shedding_games():
    dealt, held = (
        arena.ask("doudizhu", "rule", hand, history="33344, p, pass")
        for hand in (LANDLORD, LANDLORD[5:])
    )
    assert dealt == held and dealt.seat == 0 and "A free lead." in dealt.situation
    assert arena.ask("doudizhu", "rule", PEASANT, history=["3"]).probabilities["4"] in (0, 1)
    advice = arena.ask(
        "uno(players=3)", "rule", ["wild", "red 7", "red 8", "blue 5"], "g5, wild red", "1, 4 cards"
    )
    assert advice.probabilities["red 7"] == 1 and re.search("Seat 1 +1 left", advice.situation[1])
    for game, parts, words in [
        ("doudizhu", (PEASANT,), "dealt 20 cards"),
        ("doudizhu", (PEASANT, "", "666"), "too many of the card 6"),
        ("doudizhu", ("55" + PEASANT[:15], "", "KK, pass, 33, pass"), "Move 3.*does not beat KK"),
        ("uno", ("red 7", "wild"), "Say its colour"),
        ("uno", ("red 0", "red 0"), "so many of the card red 0"),
        ("uno", ("purple 7", "red 0"), "list of cards"),
        ("uno", ("red 7", "red 0", "draw"), "how many cards"),
    ]:
        with pytest.raises(arena.ArenaError, match=words):
            arena.ask(game, "rule", *parts)


@pytest.mark.parametrize(
    ("hand", "board", "history"),
    [
        (["wild", "4 red", "5 blue"], ["5 red", "blue wild"], [3, 2]),
        ("wild red 4 b5", "red 5; wild blue", "3 Cards\uff0c2 cards"),
        ("red four; wild; 5 blue", "r5 wild (blue)", "3 2"),
    ],
)
def test_the_cards_of_a_question_about_uno_are_kept_apart(hand, board, history):
    assert arena.ask("uno(players=3)", "rule", hand, board, history).situation == [
        "Seat 0 (to act)   3 left  red 4, blue 5, wild",
        "Seat 1            3 left",
        "Seat 2            2 left",
        "On top: wild, named blue. Play goes down this list.",
    ]


def test_a_history_of_dou_dizhu_takes_wide_commas_and_offers_no_made_up_cards():
    assert arena.ask("doudizhu", "rule", LANDLORD, history="3\uff0c4\u30015").seat == 0
    for history, cause in [("pass", "Seat 0 leads, so it cannot pass"), ("3J", "3J is no comb")]:
        with pytest.raises(arena.ArenaError, match=rf"impossible\. {cause}[a-z]*\.$"):
            arena.ask("doudizhu", "rule", PEASANT, history=history)


@pytest.mark.parametrize(
    ("game", "move"), [("doudizhu", "pass"), ("uno(max_moves=6)", "draw\npass")]
)
def test_a_game_in_the_terminal_asks_again_after_a_mistake(cli, monkeypatch, game, move):
    monkeypatch.setattr("sys.stdin", io.StringIO("zz\nhint\n" + f"{move}\n" * 60))
    done = cli("play", game, "rule", "--seat", 1, "--games", 1, "--seed", 3)
    assert done.status == 0 and "Result: " in done.out and "rule would play" in done.out
    assert re.search(r"'zz' is no.*Choose .*\nYour move", done.out)
    assert ("is cut off.\nResult" in done.out) == ("max_moves" in game)
    before_the_end = done.out.rpartition("Your move")[0]
    assert re.search(r"You .*left  \w", before_the_end) and not re.search(
        r"rule.*left  \w", before_the_end
    )


def test_a_mixture_gives_hints_through_a_layout_adapter():
    greedy = arena.learner("dmc", find_game("doudizhu").spec, hidden=[8]).snapshot()
    mixture = Mixture("both", greedy.spec, [greedy, arena.load("random")], np.full((3, 2), 0.5))
    with closing(PlaySession(PlaySetup("rlcard:doudizhu", [mixture], seat=0), seed=0)) as session:
        chances = sorted(choice.probability for choice in session.hint())
    share = 0.5 / len(chances)
    assert chances == pytest.approx([share] * (len(chances) - 1) + [0.5 + share])


def test_digits_are_cards_at_rlcards_table_too(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("3\nq\n"))
    out = cli("play", "rlcard:doudizhu", "random", "--seat", 0, "--seed", 1).out
    assert "current hand: 444556679TJQQQKKAA22" in out  # in which the 6 is action 3
    assert "'3' is not a move here" in out and "You: Q\n" in out
