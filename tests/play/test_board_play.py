"""Boards at the table: typed moves, hints, levels and taking back."""

import io
import re
import sys

import numpy as np
import pytest
from toys import walk

import arena
from arena.play.review import review
from arena.play.session import PlaySession
from arena.play.setup import PlaySetup


@pytest.fixture
def play(cli, monkeypatch):
    def run(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode()), "utf-8"))
        outcome = cli("play", *arguments, "--seed", 1)
        assert outcome.status == 0, outcome.err
        return outcome.out

    return run


def finish(session, choose):
    while True:
        list(session.others_moves())
        if session.table.over:
            return session.table.payoffs[session.record.seat]
        session.move(choose(session.table.decision.moves).label)


def test_a_board_in_the_terminal(play):
    typed = "0\n8\nundo\n4\nhint\nlevel 9\nlevel 2\nundo\nhelp\n"
    printed = play(typed, "connect-four", "mcts(simulations=50)")
    assert printed.count("is not a move here") == 2 and "no move to take back" in printed
    assert "[O]" in printed and len(re.findall(r"wins +\d+%", printed)) == 7
    assert "from 1 to 5" in printed and "The level is 2 of 5" in printed
    assert "[O]" not in printed.partition("The level is 2")[2]
    assert "undo   take back" in printed and "undo" not in play("help\n", "kuhn")


@pytest.mark.parametrize(
    ("game", "spellings"),
    [
        (
            "connect-four",
            [
                "4453",
                "4 4 5 3",
                "4, 4; 5,3",
                4453,
                [4, 4, 5, 3],
                "\uff14\uff14\uff15\uff13",
                " 44 53\n",
            ],
        ),
        ("othello", ["f5d6c3", "F5 D6 C3", "f5, d6, c3", ["f5", "d6", "c3"], "F5d6\r\nC3"]),
    ],
)
def test_a_position_is_given_as_its_moves(game, spellings):
    first, *others = (arena.ask(game, "rule", history=each) for each in spellings)
    assert all(each == first for each in others)
    assert first.seat == (game == "othello") and any("[" in line for line in first.situation)


def test_a_pass_may_be_left_out_of_a_history():
    stuck = "e6 f6 c4 e7 e8 d8 g7 f8"
    assert arena.ask("othello", "mcts", history=stuck).probabilities == {"pass": 1}
    with_pass, without = (
        arena.ask("othello", "rule", history=f"{stuck} {end}") for end in ("pass g5", "g5")
    )
    assert with_pass == without


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ("4444444", "Move 7 of the history is impossible"),  # and is not taken for action 4
        ("40", "Move 2 of the history is impossible"),
        ("4x", "Move 2 of the history is impossible"),
        ("1212121", "the game is over"),
    ],
)
def test_an_impossible_position_is_refused(history, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.ask("connect-four", "rule", history=history)


def test_a_number_is_still_a_move_where_no_other_has_it_as_its_name():
    session = PlaySession(PlaySetup(walk(spec={"actions": ("stay", "10")}), ["random"], seat=0), 0)
    assert session.move("0").lines[0] == "You: stay"


@pytest.mark.parametrize("hand", ["T 6", "5 3 8"])
def test_a_search_in_blackjack_draws_from_the_true_shoe(hand):
    """Published for 16 against a 6: standing loses 0.15, and one more card about 0.43."""
    stand, hit, *_ = arena.ask("blackjack", "mcts(simulations=8000)", hand, "6").moves
    assert stand.value == pytest.approx(-0.15, abs=0.06) and hit.value == pytest.approx(
        -0.45, abs=0.1
    )


def test_advice_follows_its_seed_also_with_hidden_cards():
    def asked(seed):
        return arena.ask("leduc", "mcts(simulations=300)", "K", "K", "check, check, bet", seed=seed)

    assert asked(1) == asked(1) != asked(2)
    fold, call, _ = asked(1).moves
    assert (fold.value, call.value, call.win_chance) == (-1, 5, None)


@pytest.mark.parametrize("game", ["connect-four", "othello", "openspiel:tic_tac_toe"])
def test_taking_back_returns_to_each_earlier_position_and_unscores_the_game(game):
    session, seen = PlaySession(PlaySetup(game, ["mcts(simulations=30)"], seat=1), 2), []

    def first(moves):
        seen.append((session.record.frames[-1], session.table.decision.obs.tobytes()))
        return moves[0]

    finish(session, first)
    assert session.games == 1
    for frame, obs in reversed(seen):
        session.take_back()
        assert (session.record.frames[-1], session.table.decision.obs.tobytes()) == (frame, obs)
    assert not (session.games or session.totals.any() or session.past or session.can_take_back)
    assert list(session.scores) == [0]
    finish(session, lambda moves: moves[-1])
    assert len(review(session.setup, session.past[0])) == len(session.record.frames)


def test_nothing_is_taken_back_with_hidden_cards_or_once_it_is_recorded():
    for game, recorder in ("leduc", None), ("connect-four", lambda _: None):
        session = PlaySession(PlaySetup(game, ["rule"]), 0, recorder)
        finish(session, lambda moves: moves[-1])
        with pytest.raises(arena.IllegalAction):
            session.take_back()


def test_higher_levels_are_stronger():
    rule, scores = arena.load("rule", "connect-four"), []
    for level in 1, 3, 5:
        setup, rng = (
            PlaySetup("connect-four", ["pretrained"], level=level),
            np.random.default_rng(0),
        )
        session = PlaySession(setup, 0)

        def by_rule(moves, table=session.table, rng=rng):
            chances = rule.probabilities(table.decision.obs, table.decision.legal)
            return moves[rng.choice(len(moves), p=chances[table.decision.legal])]

        for _ in range(4 if level == 5 else 20):
            finish(session, by_rule)
            session.deal()
        scores.append(session.totals[1] / session.games)
    assert scores[0] < 0.5 < scores[1] <= scores[2] == 1


def test_a_review_values_each_move_of_a_search():
    session = PlaySession(PlaySetup("connect-four", ["mcts(simulations=100)"]), 0)
    assert finish(session, lambda moves: moves[0]) == -1
    *steps, last, _ = review(session.setup, session.past[0])
    assert all(choice.win_chance is not None for step in steps for choice in step.choices)
    assert [choice.win_chance for choice in last.choices if choice.label == last.made] == [1]


def test_levels_need_an_entrant_that_searches(cli):
    assert "entrant that searches" in cli("play", "connect-four", "rule", "--level", 2).err


def test_a_rivals_failed_tries_make_no_frames_of_their_own():
    tries, shown = set(), set()
    for seed in range(20):
        session = PlaySession(PlaySetup("phantom-ttt", ["random"]), seed)
        session.move("b2")
        shown.add((len(list(session.others_moves())), session.turn))
        tries.add(len(session.table.decisions) - 2)
    assert tries == {1, 2} and len(shown) == 1
