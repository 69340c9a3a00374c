import json
import re
import time
from decimal import Decimal
from pathlib import Path

import pytest
from fuzzing import EFFORT, fuzz, garbled

import arena
from arena.poker.histories.reading import read_hands
from arena.poker.histories.replay import RefusedHand, replay_file

SAMPLE = Path(__file__).parents[3] / "shared" / "samples" / "pokerstars.txt"

# One hand, as each room writes it. Dee sits out. Ann wins Bob's stack, and the rake is 3.
STARS = """\
PokerStars Hand #71:  Hold'em No Limit ($0.50/$1.00 USD) - 2024/03/02 19:05:11 ET
Table 'Vega' 6-max Seat #1 is the button
Seat 1: Ann ($2,150 in chips)
Seat 2: Bob ($47.25 in chips)
Seat 4: Cy ($100 in chips)
Seat 5: Dee ($60 in chips) is sitting out
Ann: posts the ante $0.10
Bob: posts the ante $0.10
Cy: posts the ante $0.10
Bob: posts small blind $0.50
Cy: posts big blind $1
*** HOLE CARDS ***
Dealt to Ann [As Ad]
Ann: calls $1
Bob said, "Ann: folds, as in PokerStars Hand #5: Total pot $9 | Rake $9"
Bob: raises $2 to $3
Cy: folds
Cy is sitting out
Ann: calls $2
*** FLOP *** [Th 7c 2d]
Bob: bets $4
Ann: raises $1,496 to $1,500
Bob: calls $40.15 and is all-in
Uncalled bet ($1,455.85) returned to Ann
*** TURN *** [Th 7c 2d] [3s]
*** RIVER *** [Th 7c 2d 3s] [9d]
*** SHOW DOWN ***
Bob: shows [Kh Kd] (a pair of Kings)
Ann: shows [As Ad] (a pair of Aces)
Ann collected $92.60 from pot
*** SUMMARY ***
Total pot $95.60 | Rake $3
Seat 1: Ann (button) showed [As Ad] and won ($92.60) with a pair of Aces
Seat 2: Bob (small blind) showed [Kh Kd] and lost with a pair of Kings
"""
FULL_TILT = """\
Full Tilt Poker Game #72: Table Vega (6 max) - $0.50/$1 Ante $0.10 - No Limit Hold'em - 19:05:11 ET
Seat 1: Ann ($2,150)
Seat 2: Bob ($47.25)
Seat 4: Cy ($100)
Seat 5: Dee ($60), is sitting out
Ann antes $0.10
Bob antes $0.10
Cy antes $0.10
Bob posts the small blind of $0.50
Cy posts the big blind of $1
The button is in seat #1
*** HOLE CARDS ***
Dealt to Ann [As Ad]
Ann calls $1
Bob: Ann folds
Railbird (Observer): he bets 5 every time
Bob raises to $3
Cy has 15 seconds left to act
Cy folds
Ann calls $2
*** FLOP *** [Th 7c 2d]
Bob bets $4
Ann raises to $1,500
Bob calls $40.15, and is all in
Ann shows [As Ad]
Bob shows [Kh Kd]
Uncalled bet of $1,455.85 returned to Ann
*** TURN *** [Th 7c 2d] [3s]
*** RIVER *** [Th 7c 2d 3s] [9d]
Ann wins the pot ($92.60) with a pair of Aces
*** SUMMARY ***
Total pot $95.60 | Rake $3
Seat 1: Ann (button) showed [As Ad] and won ($92.60) with a pair of Aces
Seat 2: Bob (small blind) showed [Kh Kd] and lost with a pair of Kings
"""
PARTY = """\
#Game No : 73
***** Hand History for Game 73 *****
$100 USD NL Texas Hold'em - Saturday, March 02, 19:05:11 EST 2024
Table Vega (Real Money)
Seat 1 is the button
Total number of players : 4/6
Seat 4: Cy ( $100 USD )
Seat 1: Ann ( $2,150 USD )
Seat 2: Bob ( $47.25 USD )
Seat 5: Dee ( $60 USD )
Ann posts ante [$0.10 USD]
Bob posts ante [$0.10 USD]
Cy posts ante [$0.10 USD]
Bob posts small blind [$0.50 USD].
Cy posts big blind [$1 USD].
** Dealing down cards **
Dealt to Ann [  As Ad ]
Ann calls [$1 USD]
Bob: Ann folds
Bob raises [$2.50 USD]
Cy folds
Ann calls [$2 USD]
** Dealing Flop ** [ Th, 7c, 2d ]
Bob bets [$4 USD]
Ann raises [$1,500 USD]
Bob is all-In  [$40.15 USD]
** Dealing Turn ** [ 3s ]
** Dealing River ** [ 9d ]
Bob shows [ Kh, Kd ]a pair of Kings.
Ann shows [ As, Ad ]a pair of Aces.
Ann wins $1,455.85 USD from the side pot 1 with a pair of Aces.
Ann wins $92.60 USD from the main pot with a pair of Aces.
"""
ONGAME = """\
***** History for hand R5-74-1 *****
Table: Vega [74] (NO_LIMIT TEXAS_HOLDEM $0.50/$1, ante: $0.10, Real money)
Button: seat 1
Seat 1: Ann ($2,150)
Seat 2: Bob ($47.25)
Seat 4: Cy ($100)
Ann posts ante $0.10
Bob posts ante $0.10
Cy posts ante $0.10
Bob posts small blind ($0.50)
Cy posts big blind ($1)
---
Dealing pocket cards
Dealing to Ann: [As, Ad]
Ann calls $1
Bob raises $2.50 to $3
Cy folds
Ann calls $2
--- Dealing flop [Th, 7c, 2d]
Bob bets $4
Ann raises $1,500 to $1,500
Bob calls $40.15 [all in]
--- Dealing flop [Th, 7c, 2d]
--- Dealing turn [3s]
--- Dealing river [9d]
---
Summary:
Main pot: $95.60 won by Ann ($92.60)
Rake taken: $3
Seat 1: Ann ($2,195.35), net: +$45.35, [As, Ad] (PAIR ACE)
Seat 2: Bob ($0), net: -$47.25, [Kh, Kd] (PAIR KING)
Seat 4: Cy ($98.90), net: -$1.10
***** End of hand R5-74-1 *****
"""
ABSOLUTE = """\
Stage #75: Holdem  No Limit $1, $0.10 ante - 2024-03-02 19:05:11 (ET)
Table: VEGA (Real Money) Seat #1 is the dealer
Seat 1 - Ann ($2,150 in chips)
Seat 2 - Bob ($47.25 in chips)
Seat 4 - Cy ($100 in chips)
Ann - Ante $0.10
Bob - Ante $0.10
Cy - Ante $0.10
Bob - Posts small blind $0.50
Cy - Posts big blind $1
*** POCKET CARDS ***
Dealt to Ann [As Ad]
Ann - Calls $1
Bob - Raises $2.50 to $3
Cy - Folds
Ann - Calls $2
*** FLOP *** [10h 7c 2d]
Bob - Bets $4
Ann - Raises $1,500 to $1,500
Bob - All-In $40.15
Ann - returned ($1,455.85) : not called
*** TURN *** [10h 7c 2d] [3s]
*** RIVER *** [10h 7c 2d 3s] [9d]
*** SHOW DOWN ***
Bob - Shows [Kh Kd] (One pair, kings)
Ann - Shows [As Ad] (One pair, aces)
Ann Collects $92.60 from main pot
*** SUMMARY ***
Total Pot($95.60) | Rake ($2.50) | Jackpot Rake ($0.50)
"""
IPOKER = """\
<?xml version="1.0" encoding="utf-8"?>
<session sessioncode="1"><general>
<gametype>Holdem NL $0.50/$1</gametype><nickname>Ann</nickname>
</general>
<game gamecode="76"><general><players>
<player seat="1" name="Ann" chips="$2,150" dealer="1" win="$1,548.45"/>
<player win="$0" chips="$47.25" name="Bob" seat="2" dealer="0"/>
<player seat="4" name="Cy" chips="$100" dealer="0" win="$0"/>
<player seat="5" name="Dee" chips="$60" dealer="0" win="$0"/>
</players></general>
<round no="0">
<action no="1" player="Ann" type="15" sum="$0.10"/>
<action no="2" player="Bob" type="15" sum="$0.10"/>
<action no="3" player="Cy" type="15" sum="$0.10"/><action no="6" player="Dee" type="8" sum="$0"/>
<action no="4" player="Bob" type="1" sum="$0.50"/><action no="5" player="Cy" type="2" sum="$1"/>
</round><round no="1">
<cards type="Pocket" player="Ann">SA DA</cards><cards type="Pocket" player="Bob">HK DK</cards>
<action no="7" player="Ann" type="3" sum="$1"/><action no="10" player="Ann" type="3" sum="$2"/>
<action no="8" player="Bob" type="23" sum="$3"/>
<cards type="Pocket" player="Cy">X X</cards><action no="9" player="Cy" type="0" sum="$0"/>
</round><round no="2"><cards type="Flop" player="">H10 C7 D2</cards>
<action no="11" player="Bob" type="5" sum="$4"/><action no="13" player="Bob" type="7" sum="$40.15"/>
<action no="12" player="Ann" type="23" sum="$1,500"/>
</round><round no="3"><cards type="Turn" player="">S3</cards>
</round><round no="4"><cards type="River" player="">D9</cards></round>
</game></session>
"""
ROOMS = {
    "71": STARS,
    "72": FULL_TILT,
    "73": PARTY,
    "R5-74-1": ONGAME,
    "75": ABSOLUTE,
    "76": IPOKER,
}
RESULT = {"Bob": 0, "Cy": 98.9, "Ann": 2195.35}
each_room = pytest.mark.parametrize("text", ROOMS.values(), ids=ROOMS)


def results(text):
    Path("hands.txt").write_text(text, "utf-8")
    return [e if isinstance(e, RefusedHand) else e[0] for e in replay_file("hands.txt")]


def stacks(text):
    (hand,) = results(text)
    assert not isinstance(hand, RefusedHand), hand.message
    assert not hand.differs and not hand.undecided
    return dict(zip(hand.players, hand.finishing_stacks, strict=True))


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def stars(lines, button=1, rake=0, **chips):
    """A tournament hand at 50/100, from lines that are parted by semicolons."""
    seats = (f"Seat {at}: {name} ({chips[name]} in chips)" for at, name in enumerate(chips, 1))
    return "\n".join(
        [
            "PokerStars Hand #9: Tournament #8, $5+$1 USD Hold'em No Limit - Level IV (50/100)",
            f"Table '8 1' 9-max Seat #{button} is the button",
            *seats,
            *map(str.strip, lines.split(";")),
            f"*** SUMMARY ***\nTotal pot 0 | Rake {rake}\n",
        ]
    )


BLINDS = "B: posts small blind 50; C: posts big blind 100"
FLOP = "*** FLOP *** [Th 7c 2d]"
BOARD = f"{FLOP}; *** TURN *** [Th 7c 2d] [3s]; *** RIVER *** [Th 7c 2d 3s] [9d]"


@pytest.mark.skipif(not SAMPLE.exists(), reason="the sample is not on this machine")
def test_the_sample_gives_the_stacks_after_the_rake():
    assert stacks(SAMPLE.read_text()) == {"Villain": 97.5, "Hero": 102.25}


@each_room
def test_each_room_gives_the_same_phh_fields(text):
    Path("hands.phh").write_text(text)
    ((_, fields),) = read_hands(Path("hands.phh"))
    assert fields == {
        "variant": "NT",
        "ante_trimming_status": False,
        "antes": [Decimal("0.1")] * 3,
        "blinds_or_straddles": [Decimal("0.5"), 1, 0],
        "min_bet": 1,
        "starting_stacks": [Decimal("47.25"), 100, 2150],
        "actions": [
            *("d dh p1 ????", "d dh p2 ????", "d dh p3 AsAd", "p3 cc", "p1 cbr 3", "p2 f", "p3 cc"),
            *("d db Th7c2d", "p1 cbr 4", "p3 cbr 1500", "p1 cc", "d db 3s", "d db 9d"),
            *("p1 sm KhKd", "p3 sm AsAd"),
        ],
        "players": ["Bob", "Cy", "Ann"],
        "finishing_stacks": [0, Decimal("98.9"), Decimal("2195.35")],
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_all_rooms_in_one_file_as_windows_saves_it(encoding):
    text = "".join(ROOMS.values()).replace("$", "€").replace("Cy", "Zoë")
    text = text.replace('<?xml version="1.0" encoding="utf-8"?>', "")
    Path("all.txt").write_text(text.rstrip(), encoding, newline="\r\n")
    hands = arena.replay("all.txt").hands
    assert [hand.hand for hand in hands] == list(ROOMS)
    for hand in hands:
        assert (hand.players, hand.rake) == (["Bob", "Zoë", "Ann"], 3)
        assert hand.finishing_stacks == list(RESULT.values())


@each_room
@pytest.mark.parametrize(
    "names",
    [
        ("Mr. 5.5 [x]", "a: b (100)", "1,000"),
        ("Al", "Al folds", "Al raises"),
        ("Al: calls 5", "Al", "Al - Bets 9"),
        ("Seat 1", "Total pot", "Rake $7"),
        ("x ($5 in chips)", "PB", "$ (1), won by"),
        ("p2", "Dealt to", "赤兔 said,"),
    ],
)
def test_a_name_changes_no_amount(text, names):
    new = dict(zip(RESULT, names, strict=True))
    renamed = re.sub("Ann|Bob|Cy", lambda old: new[old[0]], text)
    assert stacks(renamed) == dict(zip(names, RESULT.values(), strict=True))


@each_room
@pytest.mark.parametrize(
    ("thousands", "point", "form"),
    [
        (" ", ",", "{} €"),
        ("\xa0", ",", "{}€"),
        (".", ",", "€{}"),
        ("", ".", "{}"),
        (",", ".", "₹{}"),
    ],
)
def test_amounts_as_other_countries_write_them(text, thousands, point, form):
    def written(amount):
        return form.format(amount[1].translate({ord(","): thousands, ord("."): point}))

    assert stacks(re.sub(r"\$([\d,.]*\d)( USD)?", written, text)) == RESULT


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("PokerStars Hand #71", "PokerStars Zoom Hand #71"),
        ("PokerStars Hand #71:", "PokerStars Home Game Hand #71: {Friday's}"),
        ("PokerStars Hand #71:", 'PokerStars Home Game Hand #71: {"Aces"}'),
        (" ", "\xa0"),
        ("19:05:11 ET", "01:05:11 CET [2024/03/01 19:05:11 ET]"),
        (" in chips)", " in chips, $12.50 bounty)"),
        ("*** SUMMARY", "Ann wins the $5 bounty for eliminating Bob\n*** SUMMARY"),
        ("Bob: shows [Kh Kd] (a pair of Kings)", "Bob: mucks hand"),
        ("Bob: raises $2 to $3\nCy: folds", "Cy: folds [4s 5s]\nBob: raises $2 to $3"),
        ("Ann collected $92.60", "Ann collected $1,548.45"),  # a tracker's export
        ("\n", " \n\n "),
    ],
)
def test_other_forms_of_a_pokerstars_hand(old, new):
    assert stacks(changed(STARS, old, new)) == RESULT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            stars(
                f"{BLINDS}; D: posts small & big blinds 150; E: posts big blind 100; "
                "A: posts small blind 50; D: checks; E: raises 200 to 300; A: folds; B: folds; "
                "C: folds; D: folds; E collected 450 from pot",
                **dict.fromkeys("ABCDE", 1000),
            ),
            {"B": 950, "C": 900, "D": 850, "E": 1350, "A": 950},
            id="late and dead blinds",
        ),
        pytest.param(
            stars(
                f"{BLINDS}; D: posts straddle 200; A: calls 200; B: folds; C: folds; D: checks; "
                f"{FLOP}; D: bets 100; A: folds; D collected 550 from pot",
                **dict.fromkeys("ABCD", 1000),
            ),
            {"B": 950, "C": 900, "D": 1350, "A": 800},
            id="a straddle",
        ),
        pytest.param(
            stars(
                f"B: posts big blind 100; C: calls 100; A: folds; B: checks; {FLOP}; B: bets 100; "
                "C: folds; B collected 200 from pot",
                **dict.fromkeys("ABC", 1000),
            ),
            {"B": 1100, "C": 900, "A": 1000},
            id="no small blind",
        ),
        pytest.param(
            stars(
                f"{BLINDS}; B: calls 50; C: checks; {FLOP}; C: bets 100; B: folds; "
                "C collected 200 from pot",
                **dict.fromkeys("ABC", 1000),
            ),
            {"C": 1100, "B": 900},
            id="a dead button, heads-up",
        ),
        pytest.param(
            stars(
                "B: posts small blind 50; C: posts big blind 30 and is all-in; A: calls 100; "
                f"B: raises 900 to 1000; A: folds; {BOARD}; B: shows [Kh Kd]; C: shows [As Ad]; "
                "B collected 140 from side pot; C collected 90 from main pot",
                A=2000,
                B=2000,
                C=30,
            ),
            {"B": 2040, "C": 90, "A": 1900},
            id="a short big blind",
        ),
        pytest.param(
            stars(
                "A: posts the ante 10; B: posts the ante 10; C: posts the ante 4 and is all-in; "
                f"B: posts small blind 50; A: calls 100; B: folds; {BOARD}; A: shows [Kh Kd]; "
                "C: shows [As Ad]; A collected 112 from side pot; C collected 12 from main pot",
                A=1000,
                B=1000,
                C=4,
            ),
            {"B": 940, "C": 12, "A": 1052},
            id="a short ante",
        ),
        pytest.param(
            stars(
                f"C: posts the ante 100; {BLINDS}; A: raises 50 to 150 and is all-in; B: folds; "
                f"C: calls 50; {BOARD}; A: shows [As Ad]; C: mucks hand; A collected 450 from pot",
                A=150,
                B=1000,
                C=1000,
            ),
            {"B": 950, "C": 750, "A": 450},
            id="the big blind's ante",
        ),
        pytest.param(
            stars(
                "B: posts small blind 50; C: posts big blind 80 and is all-in; Dealt to C [As Ad]; "
                "A: raises 200 to 300; B: folds; C: folds; A collected 210 from pot",
                A=1000,
                B=1000,
                C=80,
            ),
            {"B": 950, "C": 0, "A": 1130},
            id="all-in, but folded for sitting out",
        ),
        pytest.param(
            stars(
                f"{BLINDS}; A: raises 400 to 500 and is all-in; B: folds; C: calls 400; {BOARD}; "
                "A: shows [Ah Kh]; C: shows [As Kd]; A collected 523.48 from pot; "
                "C collected 523.47 from pot",
                rake=3.05,
                A=500,
                B=500,
                C=500,
            ),
            {"B": 450, "C": 523.47, "A": 523.48},
            id="an odd cent",
        ),
        pytest.param(
            stars(
                f"{BLINDS}; Dealt to A [As Ad]; A: raises 400 to 500 and is all-in; B: folds; "
                f"C: calls 400; {BOARD}; C: shows [Ks Kd]; A: mucks hand; "
                "C collected 1050 from pot",
                **dict.fromkeys("ABC", 500),
            ),
            {"B": 450, "C": 1050, "A": 0},
            id="the best hand is mucked",
        ),
        pytest.param(
            stars(
                f"{BLINDS}; A: folds; B: folds; A: shows [As Ad]; C collected 100 from pot; "
                "C: shows [7h]",
                **dict.fromkeys("ABC", 500),
            ),
            {"B": 450, "C": 550, "A": 500},
            id="cards shown without a showdown",
        ),
    ],
)
def test_blinds_pots_and_showdowns(text, expected):
    assert list(stacks(text).items()) == list(expected.items())


def test_partypoker_tournaments_that_write_no_blinds():
    text = """\
***** Hand History for Game 7 *****
NL Texas Hold'em $5 USD Buy-in Trny: 8 Level: 1  Blinds(10/20) - Saturday, March 02
Seat 1 is the button
Seat 1: Ann ( 1,500 )
Seat 2: Bob ( 1,500 )
Seat 3: Cy ( 1,500 )
Blinds(20/40)
** Dealing down cards **
Ann raises [120]
Bob folds
Cy folds
Ann wins 180 chips
"""
    assert stacks(text) == {"Bob": 1480, "Cy": 1460, "Ann": 1560}
    assert "175 is paid out" in results(changed(text, "wins 180", "wins 175"))[0].message


def test_a_short_big_blind_is_sized_by_its_call_where_no_stakes_are_named():
    text = """\
***** Hand History for Game 7 *****
$10 USD NL Texas Hold'em - Saturday, March 02
Seat 1 is the button
Seat 1: Ann ( $10 USD )
Seat 2: Bob ( $10 USD )
Seat 3: Cy ( $0.03 USD )
Bob posts small blind [$0.05 USD].
Cy posts big blind [$0.03 USD].
** Dealing down cards **
Ann calls [$0.10 USD]
Bob folds
** Dealing Flop ** [ Th, 7c, 2d ]
** Dealing Turn ** [ 3s ]
** Dealing River ** [ 9d ]
Ann shows [ Kh, Kd ]a pair of Kings.
Cy shows [ As, Ad ]a pair of Aces.
Ann wins $0.09 USD from the side pot 1 with a pair of Kings.
Cy wins $0.09 USD from the main pot with a pair of Aces.
"""
    assert stacks(text) == {"Bob": 9.95, "Cy": 0.09, "Ann": 9.99}


@pytest.mark.parametrize(
    "setting",
    ["<client_version>22.1</client_version>", "<uncalled_bet_enabled>true</uncalled_bet_enabled>"],
)
def test_newer_ipoker_files_leave_the_uncalled_bet_out_of_a_win(setting):
    text = changed(changed(IPOKER, "$1,548.45", "$92.60"), "$1,500", "$45")
    assert stacks(text)["Ann"] == 2194.5
    assert stacks(changed(text, "<nickname>", f"{setting}<nickname>")) == RESULT


def test_ongame_names_the_winners_of_a_split_pot_on_one_line():
    text = changed(ONGAME, "Ann ($92.60)", "Ann ($46.30), Bob ($46.30)")
    assert stacks(changed(text, "Kh, Kd", "Ah, Ac")) == {"Bob": 46.3, "Cy": 98.9, "Ann": 2149.05}


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (STARS, "Hold'em No Limit", "Omaha Pot Limit", "it is Omaha"),
        (STARS, "Hold'em No Limit", "6+ Hold'em No Limit", "it is 6+ Hold'em"),
        (STARS, "No Limit", "Limit", "it is limit or pot-limit hold'em"),
        (IPOKER, "Holdem NL", "Omaha PL", "it is Omaha"),
        (STARS, "*** RIVER", "*** FIRST RIVER", "run twice"),
        (FULL_TILT, "*** RIVER", "*** RIVER 1", "run twice"),
        (STARS, "Ann collected $92.60 from pot", "Ann cashed out the hand for $80", "cashed out"),
        (STARS, "*** HOLE CARDS ***", "Hand cancelled", "cancelled"),
        (STARS, "$1,500", "$1,500 and has reached the $1,500 cap", "the table's cap"),
        (
            STARS,
            "Rake $3",
            "Rake $2",
            "95.60 went into the pot, but 92.60 is paid out and the rake",
        ),
        (PARTY, "wins $92.60", "wins $96", "95.60 went into the pot, but 1551.85 is paid out"),
        (PARTY, "wins $92.60", "wins $46", "95.60 went into the pot, but 1501.85 is paid out"),
        (STARS, "Ann collected", "Bob collected", "'Bob' with 92.60, but the cards give 0"),
        (STARS, "Ann collected", "Cy collected", "but the cards give"),
        (STARS, "Ann: calls $2", "Ann: calls $1", "'Ann' puts in 1, where a call is 2"),
        (STARS, "Ann: calls $1", "Ann: checks", "'Ann' checks, where a call is 1"),
        (STARS, "Cy: folds\n", "", "'Ann' puts in 2, but 'Cy' is to act"),
        (STARS, "calls $40.15", "calls $50", "its stack does not allow"),
        (STARS, "calls $2", "calls $2,5555", "'2,5555' is not an amount"),
        (STARS, "[3s]", "[As]", "a card is dealt twice"),
        (STARS, "[3s]", "[3s3]", "are not cards"),
        (STARS, "*** RIVER", "RIVER", "the river has yet to be dealt"),
        (STARS, "Seat 5: Dee", "Seat 5: Cy", "a player or a seat twice"),
        (STARS, "is the button", "", "where the button is"),
        (PARTY, "Seat 4: Cy ( $100 USD )", "", "'Cy' plays, but is not among its seats"),
        (PARTY, "Cy ( $100 USD )", "Cy ( $0 USD )", "'Cy' plays, but has no seat or no chips"),
        (PARTY, "Cy posts big blind [$1 USD].", "", "nobody posts a big blind"),
        (IPOKER, 'type="7"', 'type="99"', "unknown type '99'"),
        (IPOKER, 'chips="$60"', "", "lacks the attribute 'chips'"),
        (IPOKER, "</players>", "", "its XML is broken"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_hand_is_refused_with_its_cause_and_the_others_go_on(text, old, new, cause):
    before, refused, after = results(ABSOLUTE + changed(text, old, new) + ONGAME)
    assert before.finishing_stacks == after.finishing_stacks == list(RESULT.values())
    assert ROOMS[refused.hand] == text and cause in refused.message


def test_a_pot_smaller_than_any_odd_chips_cannot_go_to_the_loser():
    lines = "A: posts small blind 1; B: posts big blind 1; C: folds; D: folds; E: folds; "
    lines += f"{BOARD}; A: shows [As Ad]; B: shows [Ks Kd]; B collected 2 from pot"
    (refused,) = results(
        stars(lines, button=5, **dict.fromkeys("ABCDE", 1)).replace("50/100", "1/1")
    )
    assert "'A' with 0, but the cards give 2" in refused.message


@each_room
def test_a_hand_that_is_cut_anywhere_is_refused_or_right(text):
    refusals = 0
    for end in (cut.end() for cut in re.finditer(r"\n|\$9|(?<=\$9)2", text)):
        for hand in results(text[:end]):
            refusals += isinstance(hand, RefusedHand)
            assert isinstance(hand, RefusedHand) or hand.finishing_stacks == list(RESULT.values())
    assert refusals > 20


def test_files_that_were_cut_and_joined():
    headless, torn, whole = results(STARS[100:] + STARS[:400] + STARS)
    assert "begins in the middle of a hand" in headless.message and "cut off" in torn.message
    assert whole.rake == 3


def test_a_file_without_a_hand_is_an_error():
    Path("summary.txt").write_text("PokerStars Tournament #8, No Limit Hold'em\nBuy-In: $5/$1\n")
    with pytest.raises(arena.ArenaError, match=r"summary\.txt.*a room that arena knows"):
        arena.replay("summary.txt")


@EFFORT
def test_a_garbled_hand_is_refused_or_keeps_its_chips(effort):
    log = "# blind = 2 1\n# stack = 50 50\nSTATE:0:r6c/cr20f:9s9h|AdKc/Qs7d2c:-6|6:A|B"

    def use(text):
        Path("hands.txt").write_bytes(text.encode(errors="surrogatepass"))
        for each in replay_file("hands.txt"):
            if isinstance(each, RefusedHand):
                raise arena.ArenaError(each.message)
            result, hand = each
            chips = sum(result.finishing_stacks) + result.rake
            assert chips == pytest.approx(float(sum(hand.starting_stacks)))

    use(log)
    fuzz(250 * effort, lambda rng: garbled(rng, [*ROOMS.values(), log]), use)


def test_long_lines_take_little_time():
    results(STARS)
    start = time.process_time()
    for filler in ("Ann: bets ", "Seat 3: ", "Main pot: 1 won by "):
        for piece in ("1 ", " (1", " "):
            results(STARS.replace("Cy is sitting out", filler + piece * 30_000 + "x"))
    assert "over the limit" in results(STARS + "Ann: folds\n" * 100_000)[0].message
    assert time.process_time() - start < 2


def test_the_command_shows_names_as_text_and_the_rake(cli):
    text = STARS.replace("Cy", "\x1b[2JCy")
    Path("a.txt").write_text(text + changed(text, "\x1b[2JCy: folds\n", ""))
    outcome = cli("replay", "a.txt")
    assert outcome.status == 2 and "\x1b" not in outcome.out + outcome.err
    assert r"Bob 0, \x1b[2JCy 98.9, Ann 2195.35  rake 3" in outcome.out
    assert "a.txt, hand 71" in outcome.err
    (hand,) = json.loads(cli("replay", "a.txt", "--json").out)["hands"]
    assert (hand["players"], hand["rake"]) == (["Bob", "\x1b[2JCy", "Ann"], 3)


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("STATE:0:r250c/cr500f:9s8h|AdKc/Ks7d2c:-250|250:A|B", [19750, 20250]),
        ("STATE:0:cr300c/r20000c//:9s9h|AdKc/Qs7d2c/3h/4h:20000|-20000:A|B", [40000, 0]),
        ("STATE:0:rrc/rc/crc/cc:9s9h|AdKc/Qs7d2c/3h/4h:60|-60:A|B", [20060, 19940]),
        ("# name/game/hands/seed m holdem.limit.2p.game 1 0\nSTATE:0:f:|:5|-5:A|B", [20005, 19995]),
        ("# blind = 2 1\n# stack = 50 50\nSTATE:0:r50f:9s9h|AdKc:-2|2:A|B", [48, 52]),
        (
            "STATE:0:r225fc/cc/cc/cc:2s3s|AdKc|AhKs/Qs7d2c/3h/9h:-50|25|25:A|B|C\nSCORE:0|0|0:A|B|C",
            [19950, 20025, 20025],
        ),
        (
            "STATE:0:fffr10000fc///:2s3s|AdKc|||4c5c|AhKs/Qs7d2c/3h/9h:-50|25|0|0|0|25:A|B|C|D|E|F",
            [9950, 10025, 10000, 10000, 10000, 10025],
        ),
        (
            "# blind = 25 50\nSTATE:0:r100fc/cc/cc/cc:|AdKc|AhKs/Qs7d2c/3h/9h:-25|12.5|12.5:A|B|C",
            [19975, 20012.5, 20012.5],
        ),
    ],
)
def test_acpc_logs(log, expected):
    assert stacks(log) == dict(zip("ABCDEF", expected, strict=False))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("STATE:1:f:9s8h|AdKc:1|-1:A|B", "the cards give 20050. arena took blinds of 50/100"),
        ("STATE:1:r250c/c:9s8h|AdKc/Ks7d2c:-250|250:A|B", "the actions end before the hand does"),
        ("STATE:1:r30000f:9s8h|AdKc:-100|100:A|B", "200 up to 20000"),
        ("STATE:1:ff:9s8h|AdKc:50|-50:A|B", "cannot go on with 'f'"),
        ("STATE:1:f:9s8h|AdKc:50|-49:A|B", "add up to 1"),
        ("STATE:1:f:9s8h|AdKc:50|nan:A|B", "a result for each player"),
        ("STATE:1:f:9s8h|Ad", "its line is not"),
    ],
)
def test_an_acpc_hand_is_refused_with_its_cause(line, cause):
    good = "STATE:0:r200f:9s8h|AdKc:-100|100:A|B"
    before, refused, after = results(f"{good}\n{line}\n{good}")
    assert before == after and refused.hand == "1" and cause in refused.message
