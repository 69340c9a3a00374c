import pickle

import numpy as np
import pytest

import arena
from arena.games.builtin.holdem.cards import BITS, NAMES, strength
from arena.games.catalog import find_game
from arena.games.model import StateTables
from arena.play.review import review
from arena.play.session import PlaySession
from arena.play.setup import PlaySetup
from arena.poker.ranges import COMBO_BITS, COMBO_NAMES, COMBO_OF, COMBOS
from arena.poker.resolve import gadget
from arena.poker.resolve.entrant import Resolver
from arena.poker.tracking import first_table, strategies

GAME = "nolimit-holdem(stacks=12)"
BOARD = tuple(NAMES.index(card) for card in ("Kd", "9s", "4c", "2h", "7d"))
TO_THE_RIVER = [1] * 6
CHECKS = "call, check" + ", check" * 4


class Honest(arena.Policy):
    """Before the river it raises any pair, so its checks are weak. There it plays at random."""

    def probabilities(self, obs, legal, player=None):
        early, paired = obs[:, 112] == 0, (obs[:, 27] + obs[:, 89] > 0) & legal[:, -1]
        chances = legal / legal.sum(axis=1, keepdims=True)
        chances[early] = np.eye(legal.shape[1])[np.where(paired, -1, 1)][early]
        return chances


class Trusting(Honest):
    """The same in seat 1. In seat 0 it checks any hand to the river, and calls with a pair."""

    def probabilities(self, obs, legal, player=None):
        chances = super().probabilities(obs, legal, player)
        calls = (obs[:, 89] > 0) | ~legal[:, 0]
        chances[player == 0] = np.eye(legal.shape[1])[calls.astype(int)][player == 0]
        return chances


def table_after(game, actions, holes=("As", "Ah", "Qc", "Jc")):
    table = first_table(game)
    table["deck"][0, :9] = [*BOARD, *map(NAMES.index, holes)]
    for action in actions:
        table = game.after(table, np.array([action]))
    return table


def best_payoffs(game, table, strategy):
    """What each hand of seat 1 wins at best from seat 0, which holds any hand. By brute force."""
    board = int(BITS[list(BOARD)].sum())
    hands = np.flatnonzero(COMBO_BITS & board == 0)
    ranks = np.array([strength(int(bits) | board) for bits in COMBO_BITS[hands]])
    meets = COMBO_BITS[hands, None] & COMBO_BITS[hands] == 0
    meets = meets / meets.sum(axis=1, keepdims=True)
    wins = np.sign(ranks[:, None] - ranks) * meets

    def walk(table, reach):
        player, stake = table["player"][0], table["stake"][0]
        if player < 0:
            folded = {0b01: -stake[1], 0b10: stake[0]}.get(table["live"][0])
            return wins @ reach * stake.min() if folded is None else meets @ reach * folded
        actions = np.flatnonzero(game.show(table)[1][0])
        after = [game.after(table, np.array([action])) for action in actions]
        if player == 1:
            return np.max([walk(each, reach) for each in after], axis=0)
        chances = strategy(table, actions)[:, hands]
        return sum(walk(each, reach * own) for each, own in zip(after, chances, strict=True))

    return walk(table, np.ones(len(hands)))


def gains_in_a_small_game():
    """Seat 1 may leave with what it could win from the agent, or play the river against resolve.

    So the exact exploitability of that game rises by the mean of its hands' gains that are above 0.
    """
    game, agent = find_game(GAME), Trusting()
    table, resolver = table_after(game, TO_THE_RIVER), Resolver("resolve", game, agent, "river")
    before = best_payoffs(
        game, table, lambda at, actions: next(strategies(game, agent, at, [BOARD]))[0, actions]
    )
    return best_payoffs(game, table, lambda at, _: resolver.position(at[0]).strategy) - before


def test_re_solving_does_not_raise_exact_exploitability_where_the_likely_range_is_wrong(
    monkeypatch,
):
    safe = gains_in_a_small_game()
    assert safe.clip(0).mean() < 0.01 and safe.mean() < -0.05
    monkeypatch.setattr(gadget, "GADGET_WEIGHT", 0)
    assert gains_in_a_small_game().clip(0).mean() > 0.1


def test_the_rivals_cards_change_nothing():
    game = find_game(GAME)
    tables = [
        table_after(game, TO_THE_RIVER, ("As", "Ah", *own)) for own in (("Qc", "Jc"), ("Kh", "Ks"))
    ]

    def chances(table, seed):
        resolver, turn = (
            Resolver("", game, Honest(), "river"),
            StateTables(game.model(), table).turn(),
        )
        return resolver.weigh(turn, np.array([seed]))

    first, second = map(chances, tables, (1, 2))
    assert np.array_equal(first, second, equal_nan=True) and np.isfinite(first[1]).sum() == 4


def test_the_card_to_come_changes_nothing():
    game = find_game("nolimit-holdem(stacks=14)")
    first, second = table_after(game, [3, 1, 1, 1]).repeat(2)
    second["deck"][4:9] = [NAMES.index(card) for card in ("Ks", "As", "Ah", "3c", "3d")]
    one, other = (arena.load("resolve", game).position(each).strategy for each in (first, second))
    assert (one == other).all() and np.ptp(one) > 0.9


@pytest.mark.parametrize("history", ["bet 3", "bet 10", "check, bet 2, raise 7"])
def test_it_answers_the_size_that_was_really_bet(history):
    def advice(hand):
        board, name = "QsJsTs2d3c", "resolve(agent=random)"
        moves = arena.ask(GAME, name, hand, board, f"{CHECKS}, {history}").moves
        return {move.name: move for move in moves}

    nuts, nothing = advice("AsKs"), advice("5h4h")
    price, paid = 2 + int(history.split()[-1]), 4 if "raise" in history else 2
    assert nuts["fold"].probability < 1e-3 and nothing["call"].probability < 1e-3
    assert nuts["call"].value == pytest.approx(price, abs=1e-3)
    assert nuts["fold"].value == pytest.approx(-paid, abs=1e-3)


def test_a_new_size_after_its_own_move_gains_the_rival_little():
    """It has solved the river before it checks, and must solve again for a bet of 3."""
    game = find_game(GAME)
    resolver, checked = Resolver("", game, arena.load("random"), "river"), [*TO_THE_RIVER, 1]
    odd = table_after(game, [*checked, len(game.spec.actions) + 3])

    def strategy(table, _):
        return resolver.position(table[0]).strategy

    check = strategy(table_after(game, TO_THE_RIVER), None)[0]

    def after_the_check(table, actions):
        return strategy(table, actions) * (check if table["moves"][0] == 8 else 1)

    on_menu = best_payoffs(game, table_after(game, checked), after_the_check)
    gains = best_payoffs(game, odd, after_the_check) - on_menu
    assert gains.clip(0).mean() < 0.02 and len(resolver._solved) == 2


def test_before_the_river_it_plays_as_its_agent():
    own, agents = (
        arena.ask(GAME, name, "AsKs", "QsJsTs", "call, check").probabilities
        for name in ("resolve(agent='raise')", "raise")
    )
    assert own == agents


def test_its_moves_carry_their_probabilities_for_an_estimator():
    name = "resolve(agent=call)"
    game = find_game(GAME)
    turn = StateTables(game.model(), table_after(game, TO_THE_RIVER)).turn()
    moves = arena.load(name, game).actor(1, 2).act(turn, np.random.default_rng(0))
    assert moves.probabilities[0, moves.action[0]] == moves.probability[0] > 0


@pytest.mark.long
@pytest.mark.parametrize("estimator", ["duplicate", "aivat"])
def test_it_beats_the_agent_that_it_starts_from(estimator):
    name = "resolve(agent=call)"
    best = arena.evaluate(GAME, [name, "call"], games=2000, estimator=estimator).standings[0]
    assert best.name == name and best.low > 0


def test_it_plays_gives_hints_and_is_reviewed_but_has_no_levels():
    setup = PlaySetup(GAME, ["resolve(agent=call)"], seat=0)
    session = PlaySession(setup, seed=1)
    while list(session.others_moves()) or not session.table.over:
        if session.asks_person:
            hint = session.hint()
            session.move("call" if session.table.decision.view["to_call"] else "check")
    steps = review(setup, session.record)
    assert not setup.has_levels and all(choice.value is not None for choice in hint)
    assert hint in [step.choices for step in steps]


def test_a_worker_gets_the_same_player_without_its_solutions():
    game = find_game(GAME)
    resolver, state = arena.load("resolve(agent=random)", game), table_after(game, TO_THE_RIVER)[0]
    strategy, twin = resolver.position(state).strategy, pickle.loads(pickle.dumps(resolver))
    assert not twin._solved and (twin.position(state).strategy == strategy).all()


@pytest.mark.parametrize(
    ("game", "name", "message"),
    [
        ("leduc", "resolve", "plays heads-up hold'em .* and not leduc"),
        ("nolimit-holdem(players=6)", "resolve", "plays heads-up hold'em"),
        (GAME, "resolve(agent=mcts)", "gives resolve no ranges"),
        (GAME, "resolve(start=flop)", "start"),
        (None, "resolve", "Each game has its own resolve"),
    ],
)
def test_what_it_cannot_play_is_refused(game, name, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.load(name, game)


def test_a_blueprint_gives_all_hands_at_once_what_it_gives_each():
    game = find_game("nolimit-holdem")
    agent, table = arena.load("pretrained", game), table_after(game, [3, 1, 1, 9, 1, 1])
    hands = np.flatnonzero(COMBO_BITS & BITS[list(BOARD[:4])].sum() == 0)
    copies = table.repeat(len(hands))
    copies["deck"][:, 7:9] = COMBOS[hands]
    at_once = next(strategies(game, agent, table, [BOARD[:4]]))[0]
    assert pytest.approx(agent.probabilities(*game.show(copies)), abs=1e-6) == at_once[:, hands].T
    assert np.ptp(at_once[:, hands], axis=1).max() > 0.5


@pytest.mark.parametrize("game", ["nolimit-holdem(stacks=[30,16])", "limit-holdem(raise_cap=2)"])
@pytest.mark.filterwarnings("ignore:.*was trained on")
def test_it_solves_a_small_turn_and_follows_that_on_the_river(game):
    game = find_game(game)
    resolver, turn = (
        arena.load("resolve", game),
        [len(game.spec.actions) - 1 - (not game.stakes["cap"]), 1, 1, 1],
    )
    first = resolver.position(table_after(game, turn)[0])
    river = resolver.position(table_after(game, [*turn, 1, 1, len(game.spec.actions) - 1])[0])
    assert len(first.game.cfr.streets) == 2 and river.cards == BOARD
    assert river.strategy[0, COMBO_NAMES.index("KsKh")] < 1e-3
    assert river.strategy[0, COMBO_OF[NAMES.index("5c"), NAMES.index("3d")]] > 0.9
