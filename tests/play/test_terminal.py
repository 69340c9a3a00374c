import io
import re
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

import arena
from arena.play.session import PlaySession
from arena.play.setup import PlaySetup


@pytest.fixture
def play(cli, monkeypatch):
    def run(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        outcome = cli("play", *arguments, "--seed", 1)
        assert outcome.status == 0, outcome.err
        return outcome.out

    return run


def test_whole_hands_through_a_real_terminal():
    command = ["-m", "arena", "play", "nolimit-holdem", "call", "--seed", "1"]
    with pexpect.spawn(sys.executable, command, encoding="utf-8", timeout=200) as terminal:
        for typed, answer in [
            ("rase", "not a move"),
            ("hnt\x1b[D\x1b[Di", "would play"),
            ("hint", "check +100.0%"),
            ("Raise 13", "call: call 11"),
            *[("CHECK", "You: check")] * 2,
            ("1", r"Score after 1 hand, in chips: You \+13, call -13"),
            ("fold", r"You \+12"),
        ]:
            terminal.expect("Your move: ")
            terminal.sendline(typed)
            terminal.expect(answer)
        terminal.expect("Your move: ")
        terminal.sendeof()
        terminal.expect(r"Final score after 2 hands, in chips: You \+12, call -12")
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0


def test_a_person_does_not_wait_for_slow_imports():
    arguments = "-X", "importtime", "-m", "arena", "play", "kuhn", "pretrained"
    done = subprocess.run([sys.executable, *arguments], input=b"hint\n", capture_output=True)
    assert b"would play" in done.stdout and b"numba" in done.stderr
    assert not re.search(rb"\| +(torch|matplotlib|gymnasium|multiprocess|filelock)\n", done.stderr)


def test_the_score_is_that_of_the_same_deals_between_policies(play):
    printed = play(b"call\n" * 99, "limit-holdem(players=3)", "raise", "call", "--games", 6)
    seats = [int(seat) for seat in re.findall(r"you in seat (\d)", printed)]
    assert seats == [0, 2, 1, 0, 2, 1]
    bots = [arena.load(name, "limit-holdem(players=3)") for name in ("call", "raise", "call")]
    with arena.make("limit-holdem(players=3)", 1, seed=1) as env:
        won = sum(
            env.run(bots[-seat:] + bots[:-seat], [2**62 + deal])[1][0, seat]
            for deal, seat in enumerate(seats)
        )
    assert won and f"Final score after 6 hands, in chips: You {won:+g}," in printed


def test_a_seat_may_be_kept(play):
    printed = play(b"c\n" * 9, "kuhn", "rule", "--seat", 1, "--games", 3)
    assert re.findall(r"you in seat (\d)", printed) == ["1"] * 3


def test_stray_input_changes_nothing_and_quit_ends_it(play):
    clean = play(b"bet\nquit\ncall\n", "leduc", "rule")
    messy = play(
        b"\n\xff\xfe\n7\n-1\n\xc2\xb2\nhelp\n\xef\xbb\xbf  BET \r\nQuit\r\n", "leduc", "rule"
    )
    assert re.findall("You: .*", messy) == re.findall("You: .*", clean)
    assert messy.count("is not a move") == 4 and messy.splitlines()[-1] == clean.splitlines()[-1]


def test_help_tells_of_this_games_moves_only(play):
    assert "`red 7`" in play(b"help\n", "uno", "random")
    assert "`red 7`" not in play(b"help\n", "leduc", "random")


def test_typing_check_never_calls_a_bet(play):
    printed = play(b"check\nfold\n", "nolimit-holdem", "call", "--seat", 1, "--games", 1)
    assert "cannot check. It may call 1" in printed and "Flop" not in printed


def test_a_bare_number_never_raises_in_no_limit(play):
    printed = play(b"2\n3\n4\n04\n5\n#4\n", "nolimit-holdem", "call", "--seat", 1, "--games", 1)
    assert "[0] fold   [1] call 1   [#2] raise to 4   [#3] raise to 6   [#4] all-in 200" in printed
    assert printed.count("could be chips") == 4 and "`#4` for all-in 200" in printed
    assert re.findall("You: (?!post|show)(.*)", printed) == ["all-in 200"]


@pytest.mark.parametrize(
    "typed, to", [("0.1 pot", 10), ("half pot", 12), ("3/4 pot", 15), ("pot", 18), ("99 pot", 200)]
)
def test_a_share_of_the_pot_counts_the_call(typed, to):
    advice = arena.ask("nolimit-holdem", "call", "AsKd", history=["raise 6", typed])
    assert f"bet {to}" in advice.situation[1]


def test_a_person_who_is_never_asked_can_still_leave(play):
    class Folder(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return legal * (legal.cumsum(axis=1) == 1)

    arena.register("policy", "folder", Folder())
    assert "Final score after 10 hands" in play(b"", "limit-holdem", "folder", "--seat", 0)


@pytest.mark.parametrize(
    "game", ["blackjack", "liars-dice", "rlcard:leduc-holdem", "pettingzoo:classic.tictactoe_v3"]
)
def test_watching_needs_no_input(play, game):
    assert re.search("Final score after 10 (hand|game)s", play(b"", game, "random", "--watch"))


def test_an_outside_game_has_its_own_text_and_names(play):
    printed = play(b"X(1, 1)\nhint\n", "openspiel:tic_tac_toe", "mcts(simulations=10)")
    assert "You: x(1,1)" in printed and re.search(r"\n    .x.\n", printed)
    assert re.search(r"would play:\n  x\(\d,\d\) +[\d.]+% .* wins", printed)


@pytest.mark.parametrize("game, file", [("dudo", "new_game.py"), ("pig", "python_game.py")])
def test_a_users_own_game_plays(play, game, file):
    plugin = Path(__file__).parents[2] / "examples" / file
    assert "after 2 games" in play(b"", game, "random", "--watch", "--games", 2, "--plugin", plugin)


def test_without_an_entrant_the_best_that_fits_is_seated():
    assert PlaySetup("nolimit-holdem").names == ["You", "pretrained"]
    assert PlaySetup("nolimit-holdem(fractions=[0.75])").names == ["You", "rule"]


def test_an_rlcard_game_shows_a_waiting_seat_its_own_cards_only():
    session = PlaySession(PlaySetup("rlcard:limit-holdem", ["random"]), 1)
    for _ in range(12):
        while list(session.others_moves()) or not session.table.over:
            if session.asks_person:
                session.move(f"#{session.table.decision.moves[0].action}")
        players = session.table.env._engine._tables[0]._env.game.players
        own, other = (players[session.record.places.index(place)].hand for place in (0, 1))
        for frame in session.record.frames:
            assert all(card.get_index() in frame.scene["text"] for card in own)
            assert not any(card.get_index() in frame.scene["text"] for card in other)
        session.deal()


def test_a_waiting_seat_keeps_its_last_view_if_rlcard_gives_none():
    session = PlaySession(PlaySetup("rlcard:doudizhu", ["random"], seat=0), 1)
    waiting = session.move(f"#{session.table.decision.moves[0].action}")
    assert waiting.player == 1 and "current hand" in waiting.scene["text"]
    assert waiting.scene == session.record.frames[0].scene


def test_a_simultaneous_move_is_not_told(play):
    printed = play(b"", "openspiel:matrix_rps", "random", "--seat", 1)
    assert "random: moved" in printed and not re.search("random: (Rock|Paper|Sciss)", printed)


@pytest.mark.parametrize("typed", ["2-6", "2\u20136", "2 6", "2x6", "Two Sixes", "bid 2 6's", "11"])
def test_a_bid_has_many_spellings(typed):
    session = PlaySession(PlaySetup("liars-dice", ["rule"]), 0)
    assert session.move(typed).lines == ["You: 2-6"]


def test_the_dealers_cards_explain_each_result():
    session = PlaySession(PlaySetup("blackjack", ["rule"], watch=True), 0)

    def total(hand):
        words = hand["total"].replace("blackjack", "22").split()
        return 0 if words[0] == "bust" else int(words[-1])

    for _ in range(300):
        *_, end = session.others_moves()
        dealer, won = total(end.scene["dealer"]), 0
        for hand in end.scene["hands"]:
            own = total(hand)
            stake = 1.5 if own == 22 else hand["bet"]
            won += stake * ((own > dealer) - (own < dealer or not own))
        assert end.payoffs == [won]
        session.deal()


@pytest.mark.parametrize(
    "arguments, reason",
    [
        (("leduc", "rule", "random"), "--watch"),
        (("leduc", "rule", "--seat", 2), "from 0 to 1"),
        (("leduc", "rule", "--games", 0), "games must"),
        (("leduc", "rule", "--seed", -1), "seed must"),
        (("leduc", "rule", "--port", 80), "--web"),
        (("leduc", "rule", "--web", "--port", 70000), "port must"),
        (("leduc", "pretraned"), "Did you mean 'pretrained'"),
    ],
)
def test_a_mistake_is_named(cli, arguments, reason):
    outcome = cli("play", *arguments)
    assert (outcome.status, outcome.out) == (2, "") and reason in outcome.err
