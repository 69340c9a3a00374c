import json
import signal
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from bs4 import BeautifulSoup

import arena
from arena.poker.histories.phh import checked_hand
from arena.poker.ranges import CLASS_NAMES, COMBO_NAMES, read_range
from arena.poker.review.actions import played
from arena.poker.review.agent_table import AgentTables
from arena.poker.review.judge import _pruned
from arena.poker.solver.cfr import RangeCFR

SAMPLE = Path(__file__).parents[3] / "shared" / "samples" / "pokerstars.txt"
RANGES = {"oop": "99-77,KQs,T9s", "ip": "QQ+,AKs,65s", "agent": "call", "progress": False}
FLAGS = "--oop", RANGES["oop"], "--ip", RANGES["ip"], "--agent", RANGES["agent"]
TO_THE_RIVER = "p2 cbr 6, p1 cc, d db QsJsTs, p1 cc, p2 cc, d db 2d, p1 cc, p2 cc, d db 3c"


def hand(actions, holes=("????", "AsKs"), stack=40, **fields):
    return {
        "variant": "NT",
        "antes": [0] * len(holes),
        "blinds_or_straddles": [1, 2] + [0] * (len(holes) - 2),
        "min_bet": 2,
        "starting_stacks": [stack] * len(holes),
        "actions": [f"d dh p{at} {cards}" for at, cards in enumerate(holes, 1)]
        + actions.split(", "),
    } | fields


def written(*hands):
    Path("hands.phhs").write_text(
        tomli_w.dumps({str(at): each for at, each in enumerate(hands, 1)})
    )
    return "hands.phhs"


def test_folding_the_nuts_loses_at_least_the_pot(cli):
    done = cli("review", written(hand(f"{TO_THE_RIVER}, p1 cbr 7, p2 f")), *FLAGS, "--json")
    before, flop, turn, river = json.loads(done.out)["hands"][0]["decisions"]
    assert (before["move"], before["best"], before["loss"]) == ("raise to 6", None, None)
    assert before["reason"] == "the agent was not trained for such stacks"
    assert flop["move"] == turn["move"] == "check" and flop["loss"] >= 0 and turn["loss"] >= 0
    assert (
        river["move"] == "fold" and river["best"] != "fold" and river["loss"] >= river["pot"] == 9.5
    )
    evs = {option["move"]: option["ev"] for option in river["options"]}
    assert evs["fold"] == pytest.approx(0, abs=1e-4) and evs["call"] == pytest.approx(9.5, abs=1e-3)


def test_calling_with_a_hand_that_cannot_win_loses_the_bet_whatever_its_size():
    """The hero's hand is not in its range, and the rival has more chips than the hero."""
    shoved = hand(f"{TO_THE_RIVER}, p1 cbr 494, p2 cc", ("????", "5h4h"), starting_stacks=[500, 40])
    last = arena.review(written(shoved), **RANGES).hands[0].decisions[-1]
    assert (last.move, last.best) == ("call", "fold") and last.loss == pytest.approx(17, abs=1e-3)


def test_a_loss_is_doubtful_after_a_rivals_move_that_the_solution_never_makes():
    file = written(hand(f"{TO_THE_RIVER}, p1 cbr 30, p2 f"))
    decisions = arena.review(file, oop="99", ip="AsKs", progress=False).hands[0].decisions
    assert [each.doubtful for each in decisions] == [False, False, False, True]


def test_folding_where_a_check_is_free_loses_the_hands_ev():
    last = (
        arena.review(written(hand(f"{TO_THE_RIVER}, p1 cc, p2 f")), **RANGES).hands[0].decisions[-1]
    )
    assert (
        last.move == "fold" and last.loss == max(option.ev for option in last.options) >= 6 - 1e-3
    )


@pytest.mark.parametrize(("blinds", "min_bet"), [([1, 2, 4], 4), ([1, 2, 0], 1), ([0, 2, 0], 2)])
def test_the_unit_is_the_big_blind_whatever_the_smallest_bet(blinds, min_bet):
    history = hand("", ("????",) * 3, blinds_or_straddles=blinds, min_bet=min_bet)
    assert played(checked_hand(history | {"actions": []})).big_blind == 2


def test_adding_the_heros_hand_to_its_range_lowers_no_other():
    ranges = np.array([read_range("AhKh,QQ", "")] * 2)
    ranges = _pruned(ranges, [COMBO_NAMES.index("AsKs"), None])
    assert ranges[0] == pytest.approx(read_range("AKs:0.03,AhKh,QQ", ""))


def test_what_cannot_be_judged_is_marked_and_gets_no_number(cli):
    three = hand(
        "p3 cc, p1 cc, p2 cc, d db 2c7d9h, p1 cc, p2 cc, p3 cbr 4, p1 f, p2 f",
        ("????", "????", "AsKs"),
    )
    limit = hand("p2 cc, p1 cc, d db 2c7d9h, p1 cbr 2, p2 f", variant="FT", small_bet=2, big_bet=4)
    blind = hand("p2 cc, p1 cc, d db 2c7d??, p1 cbr 2, p2 f")
    done = cli("review", written(three, limit, blind, hand("p1 f")), "--json")
    result = json.loads(done.out)
    decisions = [each for one in result["hands"] for each in one["decisions"]]
    unjudged = {(each["best"], each["loss"]) for each in decisions if each["reason"]}
    assert len(decisions) == 6 and unjudged == {(None, None)} and decisions[4]["best"]
    assert decisions[0]["reason"] == "the agent was not trained for such stacks"
    assert [each["reason"].split()[:2] for each in decisions[1::2]] == [
        ["3", "players"],
        ["the", "solver"],
        ["the", "history"],
    ]
    assert done.status == 2 and "hand 4" in done.err and result["waiting"] == 0


def test_the_hero_is_whoever_is_named_or_dealt_known_cards():
    def players(names, **options):
        file = written(hand("p2 cbr 6, p1 f", ("7c2d", "AsKs"), players=names))
        return [each.player for each in arena.review(file, **options).hands[0].decisions]

    assert players(["Ann", "Bob"]) == ["Bob", "Ann"] and players(["You", "rule"]) == ["You"]
    assert players(["Ann", "Bob"], hero="Ann") == ["Ann"]
    with pytest.raises(arena.ArenaError, match=r"Unknown hero 'ann'\. Did you mean 'Ann'"):
        players(["Ann", "Bob"], hero="ann")


def test_the_largest_pots_come_first_and_a_later_review_goes_on(cli, monkeypatch):
    file = written(
        *(hand(f"p2 cbr {to}, p1 cc, d db QsJsTs, p1 cbr 9, p2 f") for to in (20, 30, 25))
    )

    def judged(*more):
        result = json.loads(cli("review", file, *FLAGS, "--report", "out", "--json", *more).out)
        return [each["decisions"][-1]["loss"] for each in result["hands"]], result["waiting"]

    first, second = judged("--time", "0.001"), judged("--time", "0.001")
    assert first == ([None, pytest.approx(34.5, abs=1), None], 2)
    assert second == ([None, first[0][1], pytest.approx(30, abs=3)], 1) and judged()[1] == 0
    monkeypatch.delattr(RangeCFR, "iterate")
    assert judged()[0][1:] == second[0][1:]
    with pytest.raises(AttributeError):  # other ranges need another solve
        judged("--oop", "77")
    losses = [
        float(line.split()[0].rstrip("?"))
        for line in cli("review", file, *FLAGS, "--report", "out").out.splitlines()[1:4]
    ]
    assert losses == sorted(losses, reverse=True)


def test_hands_that_cannot_be_judged_to_their_end_hold_up_no_later_review():
    file = written(
        hand("p2 cbr 30, p1 cc, d db QsJsTs, p1 cbr 9, p2 f", stack=float("inf")),
        hand("p2 cbr 25, p1 cc, d db QsJsTs, p1 cc, p2 cc, d db 9h, p1 cbr 9, p2 f"),
        hand("p2 cbr 20, p1 cc, d db QsJsTs, p1 cbr 9, p2 f"),
    )
    options = RANGES | {"oop": "9h9d", "time": 0.001, "report": "out"}
    assert arena.review(file, **options).waiting == 1
    again = arena.review(file, **options)
    assert (again.waiting, len(again.costliest())) == (0, 2)
    assert list(again.unjudged())[1:] == [
        "its stacks are unknown, or over 10,000 times the pot",
        "the board leaves no hand of the rival's range",
    ]


def test_ctrl_c_keeps_what_is_judged(cli, monkeypatch):
    file = written(*(hand(f"p2 cbr {to}, p1 cc, d db QsJsTs, p1 cbr 9, p2 f") for to in (20, 30)))
    iterate, solvers = RangeCFR.iterate, set()

    def interrupted(self):
        solvers.add(self)
        if len(solvers) == 2:
            signal.raise_signal(signal.SIGINT)
        iterate(self)

    monkeypatch.setattr(RangeCFR, "iterate", interrupted)
    done = cli("review", file, *FLAGS, "--report", "out")
    assert (
        done.status == 130
        and "Decisions judged: 1." in done.out
        and "wait for more time: 1." in done.err
    )


def test_the_report_keeps_names_as_text_and_states_its_assumptions():
    name = "<script>alert(1)</script>"
    arena.review(
        written(hand(f"{TO_THE_RIVER}, p1 cbr 7, p2 f", players=["Ann", name])),
        report="out",
        **RANGES,
    )
    page = BeautifulSoup(Path("out/report.html").read_text("utf-8"), "html.parser")
    assert (
        not page.script
        and f"{name} on the river" in page.details.text
        and "Fold; best is" in page.summary.text
    )
    assert "out of position at the flop is your own" in page.text


def test_damaged_verdicts_are_refused_until_they_are_removed():
    file, stored = written(hand(f"{TO_THE_RIVER}, p1 cbr 7, p2 f")), Path("out/verdicts.json")
    arena.review(file, report="out", **RANGES)
    stored.write_text(stored.read_text().replace('"chance": 0', '"chance": 1', 1))
    with pytest.raises(arena.ArenaError, match=r"damaged.*checksum.*remove it"):
        arena.review(file, report="out", **RANGES)
    stored.unlink()
    assert arena.review(file, report="out", **RANGES).costliest()


class Tight(arena.Policy):
    """It raises pairs, calls with suited cards, and folds the rest."""

    def probabilities(self, obs, legal, player=None):
        wanted = np.where(obs[:, 27] > 0, legal[:, 2:].argmax(axis=1) + 2, obs[:, 26] > 0)
        return np.eye(legal.shape[1])[np.where(legal[np.arange(len(obs)), wanted], wanted, 1)]


@pytest.mark.parametrize(
    ("seats", "actions", "in_the_pot", "kinds"),
    [
        (2, "p2 cbr 5, p1 cc", [0, 1], ["s", "pair"]),
        (3, "p3 cc, p1 f, p2 cbr 9, p3 cc", [1, 2], ["pair", "s"]),
        (9, "p3 f, p4 cbr 5, p5 f, p6 f, p7 f, p8 f, p9 cc, p1 f, p2 f", [3, 8], ["pair", "s"]),
    ],
)
def test_ranges_are_the_hands_with_which_the_agent_makes_the_same_moves(
    seats, actions, in_the_pot, kinds
):
    history = played(checked_hand(hand(actions, ("????",) * seats, 200)))
    for weights, kind in zip(
        AgentTables(Tight()).flop_ranges(history, in_the_pot), kinds, strict=True
    ):
        assert (weights > 0.5).tolist() == [(name[2:] or "pair") == kind for name in CLASS_NAMES]


def before_the_flop(*hands, **options):
    reviewed = arena.review(written(*hands), progress=False, **options).hands
    return [each.decisions[-1] for each in reviewed]


def test_a_move_before_the_flop_is_played_out_at_the_hands_own_stacks_and_antes():
    """Aces win 85.2% of a showdown against a random hand, and 72o wins 34.6%."""
    folded, shoved = before_the_flop(
        hand("p2 f", ("????", "AsAh"), 200, antes=[3, 3]),
        hand("p2 cbr 150, p1 f", ("????", "7s2h"), starting_stacks=[120, 150]),
        agent="call",
    )
    assert (folded.best, folded.loss) == ("call", pytest.approx(0.852 * 5 - 0.5, abs=0.03))
    evs = {option.move: option.ev for option in shoved.options}
    assert evs["raise to 150"] == pytest.approx(0.346 * 120 - 59.5, abs=1) and evs["fold"] is None
    assert shoved.best == "call"
    assert shoved.loss == pytest.approx(evs["call"] - evs["raise to 150"])


def test_the_pretrained_agents_judge_moves_before_the_flop():
    six = ("????", "????", "7s2h", "????", "????", "????")
    aces, shove, usual, short, early = before_the_flop(
        hand("p2 f", ("????", "AsAh"), 200),
        hand("p2 cbr 200, p1 f", ("????", "7s2h"), 200),
        hand("p2 cbr 5, p1 f", ("????", "AsQs"), 200),
        hand("p2 cbr 12, p1 f", ("????", "Ad8c"), 12),
        hand("p3 f, p4 f, p5 f, p6 f, p1 f", six, 200),
    )
    assert aces.loss > 5 and shove.loss > 1 and max(usual.loss, short.loss, early.loss) < 0.2


def test_a_raise_near_all_in_is_no_usual_raise_and_one_on_the_menu_is_listed_once():
    huge, usual = before_the_flop(
        *(hand(f"p2 cbr {to}, p1 f", ("????", "7s2h"), 200) for to in (199, 6)), agent="raise"
    )
    assert huge.options[-1].move == "raise to 199" and huge.options[-1].ev < -20
    assert [each.move for each in usual.options].count("raise to 6") == 1 and usual.loss == 0


def test_a_difference_within_the_noise_is_no_loss():
    """Against any hand, a call with J4s wins 49.1%, and so loses 0.9 ± 0.7 big blinds."""

    class Folding(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return np.eye(legal.shape[1])[np.where(player == 1, -1, 1 - legal[:, 0])]

    (call,) = before_the_flop(hand("p2 cbr 200, p1 cc", ("Js4s", "????"), 200), agent=Folding())
    assert call.loss == 0 and -1.4 < call.options[1].ev < 0


def test_unusual_blinds_are_priced_as_they_were_or_else_refused():
    six = ("????",) * 4 + ("7d2c", "????")
    equal, posted, straddled = before_the_flop(
        hand("p2 cc, p1 cc", ("????", "7s2h"), 200, blinds_or_straddles=[2, 2]),
        hand("p3 f, p4 f, p5 cc", six, 200, blinds_or_straddles=[1, 2, 0, 0, -2, 0]),
        hand(
            "p4 f, p5 cc, p6 f, p1 f, p2 f, p3 cc, d db AsKsQs, p3 cc, p5 cc",
            *(six, 200),
            blinds_or_straddles=[1, 2, 4, 0, 0, 0],
        ),
        agent="call",
    )
    assert (equal.best, equal.loss) == ("check", 0) and equal.options[0].move == "check"
    assert "out of turn" in posted.reason and "after a straddle" in straddled.reason


def test_an_agent_of_another_game_is_refused():
    with pytest.raises(arena.ArenaError, match="Ranges come from an agent for nolimit-holdem"):
        arena.review(written(hand("p2 f")), agent=arena.load("pretrained", "limit-holdem"))


@pytest.mark.long
@pytest.mark.skipif(not SAMPLE.exists(), reason="The sample hand is not at hand")
def test_a_rooms_hand_with_the_pretrained_agents_ranges():
    bet = arena.review(SAMPLE, progress=False).hands[0].decisions[-1]
    assert (bet.move, bet.board, bet.pot) == ("bet 1.65", "Kh7c2d", 5) and 0 <= bet.loss < 1
    assert min(option.ev for option in bet.options) > 4
