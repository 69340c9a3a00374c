from contextlib import closing
from dataclasses import replace

import pytest

import arena
from arena.play.endings import ending
from arena.play.session import PlaySession
from arena.play.setup import PlaySetup

DUEL = {"payoff_range": (-1, 1)}
SCORED = {"payoff_range": (0, 26), "zero_sum": False}
COSTS = {"payoff_range": (-9, 0), "zero_sum": False}
POKER = {"payoff_range": (-9, 9), "payoff_unit": "chips"}
UNO = {"payoff_range": (-0.5, 1), "payoff_unit": "wins"}
LANDLORD = SCORED | {"payoff_unit": "wins", "teams": (0, 1, 1), "competitive": True}


def spec_of(seats, **fields):
    return arena.GameSpec(name="any", seats=seats, actions=2, obs_shape=(1,), **fields)


@pytest.mark.parametrize(
    ("fields", "payoffs", "words"),
    [
        (DUEL, [1, -1], "You win."),
        (DUEL, [-1, 1], "You lose."),
        (DUEL, [0, 0], "It is a draw."),
        ({"payoff_range": (-9, 9)}, [1, 4, -5], "You come second of 3, with a score of 1."),
        ({"payoff_range": (-9, 9)}, [-3, 3], "You lose, with a score of -3."),
        (SCORED, [3, 26, 25, 24], "You come last of 4, with a score of 3."),
        (SCORED, [26, 3, 25, 24], "You come first of 4, with a score of 26."),
        (SCORED, [26, 26, 13, 13], "You tie for first of 4, with a score of 26."),
        (SCORED, [3, 3], "Every side scores 3."),
        (COSTS, [-1, -5], "You come first of 2, with a score of -1."),
        (SCORED | {"payoff_unit": "tricks"}, [1, 2], "You come last of 2, with 1 trick."),
        (SCORED | {"payoff_unit": "pennies"}, [1, 2], "You come last of 2, with 1 (in pennies)."),
        (SCORED | {"payoff_unit": "chips"}, [2, 8], "You come last of 2, with 2 chips."),
        (SCORED | {"teams": (0, 0)}, [0, 0], "Together you score 0."),
        (SCORED | {"teams": (0, 1, 0, 1)}, [2, 3, 9, 3], "You come first of 2, with a score of 2."),
        (COSTS, [-7], "You score -7."),
        (POKER, [-1, 1], "You lose 1 chip."),
        (POKER, [2, 5, -7], "You win 2 chips."),
        (POKER, [0, 1, -1], "You break even."),
        (UNO, [-0.5, 1, -0.5], "You lose."),
        (UNO, [1, -0.5, -0.5], "You win."),
        (LANDLORD, [0, 1, 1], "You lose."),
    ],
)
def test_an_ending_goes_by_rank_and_not_by_the_payoffs_sign(fields, payoffs, words):
    assert ending(spec_of(len(payoffs), **fields), payoffs, 0) == words


def test_a_partner_a_watched_entrant_and_a_game_that_is_cut_off():
    assert ending(spec_of(3, **LANDLORD), [0, 1, 1], 2, "rule") == "rule wins."
    duel = spec_of(2, **DUEL)
    assert ending(duel, [0, 0], 0, cut_off=True) == "There is no winner. You score 0."
    assert ending(replace(duel, teams=(0, 0)), [1, 1], 0, "rule") == "Together they score 1."


def test_in_hearts_the_seat_with_the_most_penalty_points_comes_last():
    places = set()
    with closing(PlaySession(PlaySetup("openspiel:hearts", ["random"], watch=True), 0)) as session:
        for _ in range(8):
            *_, end = session.others_moves()
            own = end.payoffs[session.record.seat]
            assert (" last of 4" in end.ending) == (own == min(end.payoffs))
            assert (" first of 4" in end.ending) == (own == max(end.payoffs))
            places.add(own == min(end.payoffs))
            session.deal()
    assert places == {True, False}


def test_the_terminal_says_how_a_game_ended(cli):
    said = cli("play", "openspiel:tic_tac_toe", "random", "--watch", "--games", 6, "--seed", 0).out
    lines = said.splitlines()
    endings = {lines[at + 1] for at, line in enumerate(lines) if line.startswith("Result")}
    assert (
        {"random wins.", "random loses."}
        <= endings
        <= {"random wins.", "random loses.", "It is a draw."}
    )
