import numpy as np
import pytest
from pokerkit import Automation, FixedLimitTexasHoldem, Mode, NoLimitTexasHoldem

import arena
from arena.games.builtin.holdem.cards import NAMES
from arena.games.catalog import find_game

FOLD, CALL, HALF_POT, POT, ALL_IN = range(5)
AUTOMATIC = tuple(
    set(Automation) - {Automation.HOLE_DEALING, Automation.BOARD_DEALING, Automation.CARD_BURNING}
)


def one_table(game, *moves, cards=""):
    """A move is an action, or the text of an amount. `cards` are the board's, then the seats'."""
    env = arena.make(game, tables=1)
    step = env.reset()
    env._engine._tables["deck"][0, : len(cards.split())] = list(map(NAMES.index, cards.split()))
    for move in moves:
        step = env.step([0], [int(move)]) if isinstance(move, str) else env.step([move])
    return env, step


def random_game(rng, seats, limit):
    depth = rng.choice([12, 40, 200])
    antes = [0, 0, 1, [0, 2] + [0] * (seats - 2)][rng.integers(4)]
    options = f"players={seats},stacks={rng.integers(3, depth, seats).tolist()},antes={antes}"
    return find_game(f"{'limit' if limit else 'nolimit'}-holdem({options},blinds=[2,4])")


def pokerkit_state(game, deck):
    stakes = game.stakes
    kind, bets = (FixedLimitTexasHoldem, [4, 8]) if stakes["cap"] else (NoLimitTexasHoldem, [4])
    forced = not stakes["dead_antes"], stakes["antes"], stakes["blinds"]
    stacks = stakes["stacks"]
    state = kind.create_state(AUTOMATIC, *forced, *bets, stacks, len(stacks), mode=Mode.TOURNAMENT)
    for seat in range(len(stacks)):
        state.deal_hole("".join(deck[5 + 2 * seat : 7 + 2 * seat]), seat)
    return state


def deal_board(state, deck):
    while state.can_burn_card("??"):
        state.burn_card("??")
        dealt = len(state.board_cards)
        state.deal_board("".join(deck[dealt : max(3, dealt + 1)]))


def compare_a_hand(game, seed, rng):
    env = arena.make(game, tables=1, seed=seed)
    step = env.reset()
    deck = [NAMES[card] for card in env._engine._tables["deck"][0]]
    state = pokerkit_state(game, deck)
    deal_board(state, deck)
    if not state.status:
        step = env.step([CALL])
    while state.status:
        assert not step.terminated[0] and step.player[0] == state.actor_index
        view, (least, most) = env.view(0, state.actor_index), env.amounts()[0].tolist()
        assert (view["to_call"], view["stacks"]) == (state.checking_or_calling_amount, state.stacks)
        theirs = (
            state.min_completion_betting_or_raising_to_amount or 0,
            state.max_completion_betting_or_raising_to_amount or 0,
        )
        if (least, most) != theirs:
            # PokerKit lets a round's first bet reopen the betting, though it is a short all-in.
            assert not most and 0 < view["to_call"] < (8 if game.stakes["cap"] else 4)
            assert any(
                not stack and bet for stack, bet in zip(state.stacks, state.bets, strict=True)
            )
        choice = rng.random()
        if most and choice < 0.4:
            amount = int(rng.choice([least, least, most, rng.integers(least, most + 1)]))
            step = env.step([CALL], [amount])
            state.complete_bet_or_raise_to(amount)
        elif view["to_call"] and choice > 0.85:
            step = env.step([FOLD])
            state.fold()
        else:
            step = env.step([CALL])
            state.check_or_call()
        deal_board(state, deck)
    assert step.terminated[0]
    assert (step.rewards[0] + game.stakes["stacks"]).tolist() == state.stacks


@pytest.mark.filterwarnings("ignore:A card being dealt")
@pytest.mark.parametrize("limit", [False, True])
@pytest.mark.parametrize("seats", range(2, 10))
def test_random_hands_agree_with_pokerkit(seats, limit):
    rng = np.random.default_rng(seats)
    for seed in range(40):
        compare_a_hand(random_game(rng, seats, limit), seed, rng)


def test_each_side_pot_has_its_own_winner():
    game, cards = "nolimit-holdem(players=3,stacks=[20,50,100])", "2c 7d 9c 3d Jh As Ah Ks Kh Qs Qh"
    assert one_table(game, ALL_IN, CALL, CALL, cards=cards)[1].rewards.tolist() == [[40, 10, -50]]


def test_an_odd_chip_goes_to_the_first_winner_left_of_the_button():
    moves = CALL, FOLD, *[CALL] * 7
    step = one_table("nolimit-holdem(players=3)", *moves, cards="As Ks Qs Js Ts 2c 3c 2d 3d 2h 3h")[
        1
    ]
    assert step.rewards.tolist() == [[-1, 1, 0]]


def test_heads_up_the_button_posts_the_small_blind_and_acts_last_after_the_flop():
    env, step = one_table("nolimit-holdem")
    assert (step.player[0], env.view(0, 1)["button"], env.view(0, 1)["bets"]) == (1, 1, [2, 1])
    assert one_table("nolimit-holdem", CALL, CALL)[1].player[0] == 0


@pytest.mark.parametrize(("seats", "amount"), [(2, 6), (3, 7)])
def test_a_pot_sized_raise_counts_the_call(seats, amount):
    assert max(one_table(f"nolimit-holdem(players={seats})", POT)[0].view(0, 0)["bets"]) == amount


def test_a_short_all_in_does_not_reopen_the_betting():
    assert one_table("nolimit-holdem", "4")[0].amounts().tolist() == [[6, 200]]
    game = "nolimit-holdem(players=3,stacks=[5,200,200])"
    assert one_table(game, "4", ALL_IN)[0].amounts().tolist() == [[7, 200]]  # it has yet to act
    assert one_table(game, "4", ALL_IN, CALL)[1].legal.tolist() == [[True, True, *[False] * 3]]
    game = "nolimit-holdem(players=3,stacks=[200,3,200])"
    assert one_table(game, *[CALL] * 4, ALL_IN, CALL)[0].amounts().tolist() == [[0, 0]]


def test_short_all_ins_that_add_up_to_a_raise_reopen_it():
    game = "nolimit-holdem(players=4,stacks=[18,200,200,14])"
    assert one_table(game, "10", ALL_IN, ALL_IN, CALL)[0].amounts().tolist() == [[26, 200]]


@pytest.mark.parametrize("cap", [1, 4])
def test_limit_betting_is_capped(cap):
    env, step = one_table(f"limit-holdem(raise_cap={cap})", *[2] * cap)
    assert not step.legal[0, 2] and max(env.view(0, 0)["bets"]) == 2 + 2 * cap


@pytest.mark.parametrize(
    "game",
    [
        "nolimit-holdem(fractions=[0.1,0.2,1,5])",
        "nolimit-holdem(players=9,stacks=[1,2,3,5,8,13,21,34,55],antes=2)",
        "nolimit-holdem(stacks=1)",
        "limit-holdem(players=4,stacks=[3,30,300,9],antes=[0,4,0,0])",
    ],
)
def test_chips_are_conserved_and_no_two_raises_are_the_same(game):
    env = arena.make(game, tables=500)
    step, (low, high) = env.reset(), env.spec.payoff_range
    for _ in range(40):
        for table in range(20):
            view = env.view(table, step.player[table])
            assert list(view["raise_to"]) == (2 + np.flatnonzero(step.legal[table, 2:])).tolist()
            assert (np.diff(list(view["raise_to"].values())) > 0).all()
        step = env.step(env.sample_actions())
        assert not step.rewards.sum(axis=1).any()
        assert low <= step.rewards.min() and step.rewards.max() <= high


@pytest.mark.parametrize("game", ["nolimit-holdem", "limit-holdem(players=6)"])
def test_hidden_cards_and_the_names_of_suits_change_nothing(game):
    """Bots read the observation alone, so they are covered too."""
    env, rng = arena.make(game, tables=300), np.random.default_rng(0)
    step, found = env.reset(), find_game(game)
    for _ in range(12):
        tables = env._engine._tables.copy()
        for deck, round_, seat in zip(tables["deck"], tables["round"], step.player, strict=True):
            seen = [*range((0, 3, 4, 5)[round_]), 5 + 2 * seat, 6 + 2 * seat]
            hidden = np.delete(np.arange(52), seen)
            deck[hidden] = rng.permutation(deck[hidden])
            deck[:] = deck // 4 * 4 + rng.permutation(4)[deck % 4]
        obs, legal, _ = found.show(tables)
        assert (obs == step.obs).all() and (legal == step.legal).all()
        step = env.step(np.where(rng.random(300) < 0.8, CALL, env.sample_actions()))


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ("Kh 7h 2c 3d 4d Ah Ks", {81: 1, 89: 1, 91: 1, 94: 1, 95: 0.5, 96: 1, 98: 1, 104: 1}),
        ("9h 8h 2c 3d 4d Th 7h", {80: 1, 94: 9 / 13, 95: 0.5, 97: 1, 98: 0.2, 100: 1, 104: 1}),
        ("5c 5d 5h 3d 4d Qs Qc", {86: 1, 89: 1, 90: 1, 95: 0.5, 103: 1}),
    ],
)
def test_the_features_of_a_flop(cards, expected):
    features = one_table("nolimit-holdem", CALL, CALL, cards=cards)[1].obs[0]
    assert {at: features[at] for at in range(80, 109) if features[at]} == pytest.approx(expected)


def test_the_features_of_the_chips():
    features = one_table("nolimit-holdem", "8")[1].obs[0]
    chips = [(10 / 200) ** 0.5, (6 / 200) ** 0.5, 6 / 16, 10 / 202, 0.5, 0, 0]
    assert features[109:122].tolist() == pytest.approx([1, 0, 0, 0, *chips, 1, 0])


def test_different_betting_gives_different_observations():
    histories = [("4", CALL), (CALL, "4", CALL), ("5", CALL), ("4", "8", CALL), ("8", CALL)]
    seen = [one_table("nolimit-holdem", *moves)[1].obs[0] for moves in histories]
    assert len(np.unique(seen, axis=0)) == len(histories)
    below, between, above = (one_table("nolimit-holdem", to)[1].obs for to in ("6", "7", "8"))
    assert ((between - below) * (above - between) >= 0).all() and (between != below).any()


@pytest.mark.parametrize("workers", [0, 1])
def test_an_illegal_amount_is_refused_and_changes_no_table(workers):
    with arena.make("nolimit-holdem", tables=2, workers=workers) as env:
        env.reset()
        with pytest.raises(arena.IllegalAction, match=r"3 is illegal at table 1.*4 up to 200"):
            env.step([CALL, CALL], [9, 3])
        env.step([CALL, CALL], [9, 0])
        assert env.amounts().tolist() == [[16, 200], [4, 200]]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("nolimit-holdem(stacks=[20,50,100])", "lists 3 seats, and players is 2"),
        ("nolimit-holdem(stacks=[20,0])", "greater than or equal to 1"),
        ("nolimit-holdem(stacks=2.5)", "integer"),
        ("nolimit-holdem(blinds=[2,1])", "small blind first"),
        ("limit-holdem(players=10)", "less than or equal to 9"),
    ],
)
def test_impossible_options_are_refused(game, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.make(game)


@pytest.mark.parametrize("game", ["nolimit-holdem", "limit-holdem", "nolimit-holdem(players=6)"])
@pytest.mark.parametrize("rival", ["call", "raise", "random"])
def test_the_rule_bot_clearly_wins(game, rival):
    best = arena.evaluate(game, [rival, "rule"], games=4000).standings[0]
    assert best.name == "rule" and best.low > 0.5
    assert best.big_blinds_per_100 == pytest.approx((50 * best.mean, 50 * best.low, 50 * best.high))
