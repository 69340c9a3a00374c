import json
import tomllib
from pathlib import Path

import pytest
import tomli_w
from pokerkit import HandHistory

import arena

REAL_HANDS = Path(__file__).parents[3] / "shared" / "phh"
DEALT = ["d dh p1 AsAh", "d dh p2 KsKh", "d dh p3 QsQh"]
UNKNOWN = [f"d dh p{player} ????" for player in (1, 2, 3)]
ALL_IN = ["p3 cbr 100", "p1 cc", "p2 cc"]
BOARD = ["d db 2c7d9c", "d db 3d", "d db Jh"]


def hand(*actions, **fields):
    return {
        "variant": "NT",
        "antes": [0, 0, 0],
        "blinds_or_straddles": [1, 2, 0],
        "min_bet": 2,
        "starting_stacks": [20, 50, 100],
        "actions": actions,
    } | fields


def replayed(*actions, **fields):
    Path("hand.phh").write_text(tomli_w.dumps(hand(*actions, **fields)))
    return arena.replay("hand.phh").hands[0]


@pytest.mark.skipif(not REAL_HANDS.is_dir(), reason="the real hands are not on this machine")
def test_real_hands_replay_to_their_results():
    paths = sorted(REAL_HANDS.glob("*.phh"))
    assert len(paths) > 200
    for path, result in zip(paths, arena.replay(*paths).hands, strict=True):
        recorded = tomllib.loads(path.read_text())["finishing_stacks"]
        assert result.finishing_stacks == pytest.approx(recorded, abs=0.5) and not result.differs


@pytest.mark.parametrize(
    ("actions", "stacks"),
    [
        ([*DEALT, *ALL_IN, *BOARD], [60, 60, 50]),
        ([*DEALT, *ALL_IN, "p3 sm -", "p1 sm AhAs", "p2 sm -", *BOARD], [60, 60, 50]),
        ([*DEALT, *ALL_IN, *BOARD, "p1 sm"], [0, 120, 50]),  # the best hand is mucked
        ([*DEALT, *ALL_IN, *BOARD, "p2 sm", "p3 sm"], [60, 0, 110]),  # the last to muck
        ([*UNKNOWN, *ALL_IN, *BOARD, "p3 sm QsQh", "p1 sm AsAh", "p2 sm ????"], [60, 0, 110]),
        ([*DEALT, *ALL_IN, *BOARD, "p1 sm ????", "p2 sm KsKh"], [0, 120, 50]),
        ([*UNKNOWN, *ALL_IN, *BOARD, "p2 sm 4s5h"], [0, 120, 50]),
        ([*UNKNOWN, "p3 f # a comment", "", "# another", "p1 f"], [19, 51, 100]),
        ([*UNKNOWN, "p3 f", "p1 cc", "p2 cc", "d db ??????", "p1 f", "p2 sm 10s2h"], [18, 52, 100]),
    ],
)
def test_showdowns_mucks_and_unknown_cards(actions, stacks):
    assert replayed(*actions).finishing_stacks == stacks


@pytest.mark.parametrize("names", [["Ann"], "Ann", [1, 2, 3], {"a": 1, "b": 2, "c": 3}])
def test_players_are_numbered_unless_each_has_a_name(names):
    assert replayed("p3 f", "p1 f", players=names).players == ["p1", "p2", "p3"]
    assert replayed("p3 f", "p1 f", players=["A", "B", "C"]).players == ["A", "B", "C"]


def test_a_short_big_blind_lowers_the_call_unless_the_blinds_are_full():
    actions = *DEALT, "p3 cc", "p1 cc", BOARD[0], "p1 cbr 10", "p3 f", *BOARD[1:]
    stakes = {"blinds_or_straddles": [1, 4, 0], "min_bet": 4, "starting_stacks": [20, 2, 100]}
    assert replayed(*actions, **stakes).finishing_stacks == [24, 0, 98]
    assert replayed(*actions, **stakes, _full_blinds=True).finishing_stacks == [26, 0, 96]


def test_a_rooms_text_inside_phh_is_still_phh():
    text = tomli_w.dumps(hand("p3 f", "p1 f"))
    Path("hand.txt").write_text(f'_source = """\nPokerStars Hand #1: \nSTATE:1:\n"""\n{text}')
    assert arena.replay("hand.txt").hands[0].finishing_stacks == [19, 51, 100]


def test_cents_straddles_and_unknown_stacks():
    stakes = {"blinds_or_straddles": [0.1, 0.25, 0.5], "min_bet": 0.25}
    stacks = [10.05, float("inf"), 20]
    result = replayed(*UNKNOWN, "p1 cbr 1.15", "p2 f", "p3 f", starting_stacks=stacks, **stakes)
    assert result.finishing_stacks == [10.8, None, 19.5]


@pytest.mark.parametrize(
    ("big_blind", "recorded", "computed", "differs"),
    [
        (2, [19, 50.5, 100.5], [19, 51, 100], False),
        (2, [19, 50.65, 100], [19, 51, 100], True),
        (2.0, [19, 50.5 + 1e-12, 100.5], [19, 50.5, 100.5], False),
    ],
)
def test_an_odd_chip_is_no_difference_and_a_rake_is(big_blind, recorded, computed, differs):
    checks = "p2 cc", "p3 cc"
    board = "d db 2c3c4c", *checks, "d db 5c", *checks, "d db 6c", *checks
    stakes = {"min_bet": big_blind, "finishing_stacks": recorded}
    result = replayed(*DEALT, "p3 cc", "p1 f", "p2 cc", *board, **stakes)
    assert (result.finishing_stacks, result.differs) == (computed, differs)


@pytest.mark.parametrize(("first", "second", "stacks"), [(1, 2, [12, 8]), (2, 1, [8, 12])])
def test_either_seat_may_open_heads_up_on_equal_blinds(first, second, stacks):
    stakes = {"antes": [0, 0], "blinds_or_straddles": [2, 2], "starting_stacks": [10, 10]}
    assert replayed(f"p{first} cbr 6", f"p{second} f", **stakes).finishing_stacks == stacks
    with pytest.warns(UserWarning, match="PokerKit has another seat act first"):
        arena.evaluate("limit-holdem(blinds=[2,2])", ["call"], 2, hands="out.phhs")


def test_a_wrong_result_is_reported_and_not_copied(cli):
    hands = {
        "b": hand(*DEALT, *ALL_IN, *BOARD, finishing_stacks=[170, 0, 0]),
        "a": hand(*DEALT, "p3 f", "p1 f"),
    }
    Path("two.phhs").write_bytes(tomli_w.dumps(hands).replace("\n", "\r\n").encode("utf-8-sig"))
    first, second = json.loads(cli("replay", "two.phhs", "--json").out)["hands"]
    assert (first["finishing_stacks"], first["differs"]) == ([60, 60, 50], True)
    assert (second["hand"], second["differs"]) == ("a", False)
    assert "differs: the file has 170 0 0" in cli("replay", "two.phhs").out


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (hand(variant="PO"), ": the variant is 'PO'"),
        (hand(*DEALT, "p1 f"), ", action 4 ('p1 f'): p3 is to act"),
        (hand(*DEALT, "p3 cbr 3"), ", action 4 ('p3 cbr 3'): a raise here goes to 4 up to 100"),
        (hand(*DEALT, "p3 cbr 101"), "4 up to 100"),
        (hand(*DEALT, "p3 cbr 1e999"), "a plain number"),
        (hand(*DEALT, "p3 cbr 5", variant="FT", small_bet=2, big_bet=4), "goes to 4."),
        (hand(*DEALT, "p3 cbr 15", "p1 cbr 20", "p2 cc", "p3 cbr 60"), "only call or fold"),
        (hand(*DEALT, "p4 f"), "p1 to p3"),
        (hand(*DEALT, "p3 sd"), "has the actions"),
        (hand(*DEALT, *BOARD), "p3 is to act"),
        (hand(*DEALT, "p3 f", "p1 cc", "p2 cc", "p1 cc"), "the flop has yet to be dealt"),
        (hand(*DEALT, *ALL_IN, "d db As2c3c"), "dealt twice"),
        (hand("d dh p1 AsAhAd"), "two hole cards"),
        (hand("d dh p1 AxKy"), "written as AsTd"),
        (hand(*DEALT, *ALL_IN, "p1 sm AdAc"), "not the two cards"),
        (hand(*DEALT, *ALL_IN, "p1 sm AsAs"), "not the two cards"),
        (hand(*DEALT, *ALL_IN, "p1 sm", "p1 sm AsAh"), "p1 has mucked"),
        (hand(*DEALT, "p3 cbr 40", "p1 cc", "p2 cc", BOARD[0], "p2 f", "p3 f"), "no rival left"),
        (hand(*DEALT, "p3 cbr 1,000"), "4 up to 100"),
        (hand(*DEALT, "p3 f", "p1 f", "p2 cc"), "the betting is over"),
        (hand(antes=[0, 0]), "antes lists 2 players"),
        (hand(min_bet=float("nan")), "min_bet cannot hold"),
        (hand(variant="FT"), "small_bet is missing"),
    ],
)
def test_what_cannot_be_played_is_refused_with_its_place(cli, fields, message):
    Path("bad.phhs").write_text(tomli_w.dumps({"1": hand(*DEALT, "p3 f", "p1 f"), "7": fields}))
    outcome = cli("replay", "bad.phhs", "--json")
    result = json.loads(outcome.out)
    assert outcome.status == 2 and [each["hand"] for each in result["refused"]] == ["7"]
    assert [each["finishing_stacks"] for each in result["hands"]] == [[19, 51, 100]]
    assert outcome.err.count("bad.phhs, hand 7") == 1 and message in outcome.err


@pytest.mark.parametrize(
    ("actions", "stacks", "cause"),
    [
        ([], [None] * 3, "end before the hand does: p3 is to act"),
        ([*DEALT, "p3 cc", "p1 f"], [19, None, None], "p2 is to act"),
        ([*DEALT, *ALL_IN, *BOARD[:2]], [None] * 3, "the river has yet to be dealt"),
        ([*UNKNOWN, *ALL_IN, *BOARD], [None] * 3, "the cards of p1 and p2 and p3"),
        ([*UNKNOWN, *ALL_IN, *BOARD, "p1 sm AsAh"], [60, None, None], "the cards of p2 and p3"),
        ([DEALT[0], *UNKNOWN[1:], *ALL_IN, *BOARD, "p2 sm"], [None, 0, None], "the cards of p3"),
        ([*DEALT, *ALL_IN, *BOARD[:2], "d db ??"], [None] * 3, "a board card that is unknown"),
    ],
)
def test_an_undecided_hand_gives_the_stacks_that_are_certain(actions, stacks, cause):
    result = replayed(*actions)
    assert result.finishing_stacks == stacks and cause in result.undecided


@pytest.mark.filterwarnings("ignore:A card being dealt")
def test_a_hand_that_is_cut_anywhere_is_undecided_while_pokerkit_plays_on():
    whole = [*DEALT, "p3 cbr 6", "p1 cbr 20", "p2 cc", "p3 cc", BOARD[0], "p2 cbr 9", "p3 f"]
    whole += ["p1 sm AsAh", "p2 sm KsKh", *BOARD[1:]]
    *_, end = HandHistory.loads(tomli_w.dumps(hand(*whole)))
    for count in range(len(whole) + 1):
        *_, state = HandHistory.loads(tomli_w.dumps(hand(*whole[:count])))
        ours = replayed(*whole[:count])
        assert bool(ours.undecided) == state.status == (None in ours.finishing_stacks)
        assert all(a in (None, b) for a, b in zip(ours.finishing_stacks, end.stacks, strict=True))
    assert ours.finishing_stacks == end.stacks


def test_a_broken_hand_or_file_costs_no_other_and_the_totals_say_so(cli):
    good = tomli_w.dumps({"1": hand(*DEALT, "p3 f", "p1 f", finishing_stacks=[19, 51, 100])})
    cut = tomli_w.dumps({"2": hand(*DEALT, finishing_stacks=[19, 51, 100])})
    typo = good.replace("[1]", '["the typo"]').replace('"NT"', "NT")
    text = f"Friday\n{good}{typo}{cut}{good}{good.replace('[1]', '[9]')[:-30]}"
    Path("night.phhs").write_text(text)
    outcome = cli("replay", "missing.phh", "night.phhs")
    assert outcome.status == 2
    assert (
        "Hands: 5. Settled: 2. Undecided: 1. Refused: 2. Files not read in full: 2." in outcome.out
    )
    assert "in the file: 2. Differing: 0." in outcome.out and "undecided: the act" in outcome.out
    missing, above, mistyped, torn = outcome.err.splitlines()
    assert "missing.phh" in missing and "above the first hand" in above and "hand 9" in torn
    assert "hand the typo" in mistyped
    assert f"line {text.splitlines().index('variant = NT') + 1}," in mistyped
    with pytest.warns(UserWarning, match="Left out"):
        assert [each.hand for each in arena.replay("night.phhs").refused] == [None, "the typo", "9"]
    Path("open.phhs").write_text(cut)
    assert cli("replay", "open.phhs").status == 0
    with pytest.raises(arena.ArenaError, match="p3 is to act"):
        replayed("p1 f")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(encoding):
    text = tomli_w.dumps(hand(*DEALT, "p3 f", "p1 f", players=["Zoë", "José", "Åsa"]))
    Path("hand.phh").write_text(text, encoding, newline="\r\n")
    assert arena.replay("hand.phh").hands[0].finishing_stacks == [19, 51, 100]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "no hand"),
        (b"Seat 1: 200 in chips", "not TOML"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (bytes(range(256)), "not TOML"),
        (None, "over the limit"),
    ],
    ids=range(5),
)
def test_a_file_that_is_not_phh_is_refused(contents, message):
    with Path("x.phh").open("wb") as file:
        file.truncate(2**29) if contents is None else file.write(contents)
    with pytest.raises(arena.ArenaError, match=rf"x\.phh.*{message}"):
        arena.replay("x.phh")


@pytest.mark.filterwarnings("ignore:A card being dealt", "ignore:The field")
@pytest.mark.parametrize(
    "game",
    [
        "nolimit-holdem",
        "limit-holdem(antes=[0,2])",
        "nolimit-holdem(stacks=[9,1])",
        "nolimit-holdem(players=6,stacks=[7,20,23,50,100,200],antes=1)",
        "limit-holdem(players=9,stacks=[3,5,8,13,21,34,55,89,144],antes=[0,2,0,0,0,0,0,0,0])",
    ],
)
def test_pokerkit_reads_a_tournament_back_to_the_same_result(cli, game):
    entrants = "rule", "random", "call"
    options = "--games", 30, "--seed", 3, "--json"
    outcome = cli("tournament", game, *entrants, *options, "--hands", "out.phhs")
    assert outcome.out == cli("tournament", game, *entrants, *options).out
    won = {name: [] for name in entrants}
    theirs = HandHistory.loads_all(Path("out.phhs").read_text())
    for history, ours in zip(theirs, arena.replay("out.phhs").hands, strict=True):
        *_, state = history
        assert not state.status
        assert state.stacks == history.finishing_stacks == ours.finishing_stacks
        for name, payoff in zip(history.players, state.payoffs, strict=True):
            won[name].append(payoff)
    for row in json.loads(outcome.out)["standings"]:
        assert row["mean"] == pytest.approx(sum(won[row["name"]]) / len(won[row["name"]]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("leduc", "rule", "--hands", "kept.phhs"), "no format for hand histories"),
        (("limit-holdem", "rule", "--hands", "call"), "ends in .phhs"),
        (("limit-holdem", "rule", "--hands", "kept.phhs", "--games", "1e6"), "200,000 at most"),
    ],
)
def test_hands_that_cannot_be_written_are_refused(cli, arguments, message):
    Path("kept.phhs").write_text("mine")
    outcome = cli("tournament", *arguments)
    assert outcome.status == 2 and message in outcome.err
    assert Path("kept.phhs").read_text() == "mine"
