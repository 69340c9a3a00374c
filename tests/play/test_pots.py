import random
from contextlib import closing
from io import BytesIO

import pytest
from pokerkit import ChipsPushing, HandHistory

from arena.play.session import PlaySession
from arena.play.setup import PlaySetup
from arena.play.ui.holdem import _best_five
from arena.play.ui.pots import ShownHand, payout, payout_lines

UNEVEN = "nolimit-holdem(players=6,stacks=[9,40,17,17,60,25]{})"


def finished_hands(game, hands):
    rng = random.Random(0)
    with closing(PlaySession(PlaySetup(game, ["random"]), 0)) as session:
        for _ in range(hands):
            list(session.others_moves())
            while not session.table.over:
                session.move(rng.choice(session.table.decision.moves).label)
                list(session.others_moves())
            yield session, session.record.frames[-1]
            session.deal()


def test_side_pots_a_split_and_uncalled_chips():
    best, worse = ShownHand(2, "a flush"), ShownHand(1, "a pair")
    scene = payout([10, 50, 50, 80, 20], {0: best, 1: worse, 2: worse, 3: ShownHand(0)}, dead=3)
    assert scene["pot"] == 183
    assert payout_lines(scene, "ABCDE") == [
        "Uncalled 30 returned to D",
        "Main pot of 53 to A, with a flush",
        "Side pot of 130 split by B and C, with a pair",
    ]


@pytest.mark.parametrize(
    "game",
    [UNEVEN.format(",antes=1"), UNEVEN.format(",antes=[0,3,0,0,0,0]"), "flop-holdem"],
)
def test_the_pots_add_up_to_what_each_seat_was_paid(game):
    for session, end in finished_hands(game, 60):
        paid = dict(end.scene["returned"])
        for pot in end.scene["pots"]:
            for seat in pot["seats"]:
                paid[seat] = paid.get(seat, 0) + pot["chips"] / len(pot["seats"])
        won = session.table.view(0)["won"]
        assert sum(paid.values()) == pytest.approx(sum(won))
        is_split = any(len(pot["seats"]) > 1 for pot in end.scene["pots"])
        shares = [paid.get(seat, 0) for seat in range(len(won))]
        assert shares == pytest.approx(won, abs=3 * is_split)  # odd chips


def test_the_winners_are_those_of_pokerkit():
    for session, end in finished_hands(UNEVEN.format(""), 40):
        number = session.record.number
        (text,) = session.writer.texts({number: session.played[number]}, listed=False)
        pushes = list(HandHistory.load(BytesIO(text.encode())))[-1].operations
        pushed = [each.amounts for each in pushes if isinstance(each, ChipsPushing)]
        winners = {seat for amounts in pushed for seat, chips in enumerate(amounts) if chips}
        assert {seat for pot in end.scene["pots"] for seat in pot["seats"]} == winners


@pytest.mark.parametrize("game", ["kuhn(players=3)", "leduc(players=3)"])
def test_in_the_small_games_the_winners_are_those_who_gain(game):
    for _, end in finished_hands(game, 60):
        (pot,) = end.scene["pots"]
        gainers = [seat for seat, payoff in enumerate(end.payoffs) if payoff > 0]
        assert pot["seats"] == gainers or not any(end.payoffs)


@pytest.mark.parametrize(
    "cards, kind, name, five",
    [
        ("Ah 2c 3d 4s 5h Kc Kd", "straight", "a straight", "5h 4s 3d 2c Ah"),
        ("3h 3c Ad 9s 9h 2c 2d", "two pair", "two pair", "9s 9h 3h 3c Ad"),
        ("Kh Kc 4d 4s 4h 2c 7d", "full house", "a full house", "4d 4s 4h Kh Kc"),
    ],
)
def test_a_winning_hand_is_its_best_five_cards_in_order(cards, kind, name, five):
    hand = _best_five({"cards": cards.split()[:2], "hand": kind}, cards.split()[2:])
    assert (hand.name, hand.cards) == (name, five.split())
