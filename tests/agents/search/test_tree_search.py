"""The tree search, against exact values; and the entrant `mcts`."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.minimax import alpha_beta_search, expectiminimax
from search_toys import COINS, coins, high_card, tic_tac_toe
from stored import outcome
from toys import Always

import arena
from arena.agents.policies.tree_search import SearchActor
from arena.agents.search.evaluators import LeafEvaluator, PolicyRollouts, RandomRollouts
from arena.agents.search.search import search
from arena.core.sampling import uniform_actions


def positions(game, count, moves, seed=0):
    """The model, and the states that are still in play after so many random moves."""
    model, rng = arena.make(game, 1).model(), np.random.default_rng(seed)
    states = model.start(count, seed)
    for move in range(moves):
        states = model.step(states, uniform_actions(model.show(states)[1], rng), seed + move)[0]
        states = states[model.show(states)[2] >= 0]
    return model, states


def searched(model, states, simulations, evaluator=None, **rules):
    seeds = np.arange(len(states))
    return search(model, states, seeds, evaluator or RandomRollouts(), simulations, **rules)


class Flat(LeafEvaluator):
    """The same prior everywhere, and no opinion of any position."""

    least_spread = 2.0

    def __init__(self, prior=1.0):
        self.prior = prior

    def __call__(self, model, states, shown, streams):
        priors = np.full(shown[1].shape, self.prior, np.float32)
        return priors, np.zeros((len(states), model.spec.seats), np.float32)


@pytest.mark.parametrize(
    "rules", [{}, {"evaluator": Flat()}, {"evaluator": Flat(), "considered": 16}]
)
@pytest.mark.parametrize(
    ("game", "moves"),
    [
        ("tic_tac_toe", 3),
        ("dots_and_boxes", 7),  # a seat that closes a box moves again
        ("connect_four(rows=4,columns=4)", 9),
    ],
)
def test_proven_values_and_moves_are_those_of_minimax(game, moves, rules):
    model, states = positions(f"openspiel:{game}", 12, moves)
    found = searched(model, states, 3000, **rules)
    rows = found.proven  # Gumbel search gives up on some moves, and so on some proofs
    assert rows.mean() >= (0.5 if "considered" in rules else 1) and np.ptp(found.values[rows, 0])
    for state, values, action in zip(
        states[rows], found.values[rows], found.column[rows], strict=True
    ):
        for each in state, state.child(action):
            exact = alpha_beta_search(each.get_game(), each, maximizing_player_id=0)[0]
            assert values.tolist() == [exact, -exact]


def test_three_seats_with_rewards_on_the_way_get_the_values_of_backward_induction():
    @cache
    def exact(taken, seat):
        if taken == len(COINS):
            return np.zeros(3)
        outcomes = []
        for end in range(taken + 1, min(taken + 2, len(COINS)) + 1):
            following = seat if COINS[end - 1] < 0 else (seat + 1) % 3
            outcomes.append(exact(end, following) + np.eye(3)[seat] * COINS[taken:end].sum())
        assert len({each[seat] for each in outcomes}) == len(set(map(tuple, outcomes)))  # no ties
        return max(outcomes, key=lambda each: each[seat])

    for moves in range(4):
        model, states = positions(coins(), 8, moves)
        found = searched(model, states, 5000)
        expected = [exact(int(state["taken"]), int(state["player"])) for state in states]
        assert found.proven.all() and (found.values == expected).all()


def test_with_chance_the_values_near_those_of_expectiminimax():
    model, states = positions("openspiel:pig(winscore=4,horizon=4,diceoutcomes=3)", 6, 1)
    found = searched(model, states, 6000)
    for state, q, action in zip(states, found.q, found.column, strict=True):
        seat = state.current_player()
        exact = [expectiminimax(state.child(a), 20, None, seat)[0] for a in state.legal_actions()]
        assert q[action] == pytest.approx(max(exact), abs=0.1)


def test_a_seats_later_moves_cannot_use_the_card_that_was_drawn():
    found = searched(*positions(high_card(), 20, 0), 3000, even=True)
    assert found.q[:, 0] == pytest.approx(0.5) and found.q[:, 1] == pytest.approx(1 / 3, abs=0.06)
    assert not found.proven.any()


@pytest.mark.parametrize(
    ("history", "move", "chance"),
    [
        ("112233", "4", 1),  # a win in one, although the rival threatens too
        ("11223", "4", None),  # the only defence
        ("3344", "25", 1),  # an open three
        ("33445", "1234567", 0),
    ],
)
def test_search_finds_forced_wins_and_defences(history, move, chance):
    for game in "connect-four", "openspiel:connect_four":
        moves = history if game == "connect-four" else [f"#{int(column) - 1}" for column in history]
        advice = arena.ask(game, "mcts(simulations=2000)", history=moves)
        best = max(advice.moves, key=lambda choice: choice.probability)
        assert str(best.action + 1) in move and best.probability == 1
        assert chance is None or best.win_chance == chance


@pytest.mark.parametrize("game", ["othello", "maze", "leduc", "doudizhu", "openspiel:pig"])
@pytest.mark.parametrize("guide", [None, "random"])
def test_a_result_does_not_depend_on_the_rest_of_its_batch(game, guide):
    model, states = positions(game, 9, 1)
    evaluator = PolicyRollouts(arena.load(guide)) if guide else RandomRollouts()
    seeds, simulations = np.arange(len(states)) * 31, 8 if guide else 60
    together = search(model, states, seeds, evaluator, simulations)
    for rows in [0], [len(states) - 1, 1]:
        apart = search(model, states[rows], seeds[rows], evaluator, simulations)
        for one, other in zip(together, apart, strict=True):
            np.testing.assert_array_equal(one[rows], other)
    reseeded = search(model, states, seeds + 1, evaluator, simulations)
    assert not np.array_equal(reseeded.q, together.q, equal_nan=True)


@pytest.mark.parametrize("game", ["leduc", "blackjack", "uno", "doudizhu", "nolimit-holdem"])
def test_cards_that_a_seat_cannot_see_change_nothing_in_its_search(game):
    env, tables = arena.make(game, 6), np.arange(6)
    env.reset()
    env.step(env.sample_actions())
    true, results = env._engine.records(tables), []
    for _ in range(2):
        states = env.sample_states(tables, 1, tables)[:, 0]
        results.append(searched(env.model(), states, 50).q)
        other = env.sample_states(tables, 1, tables + 9)[:, 0]
        env.arrange({field: other[field] for field in other.dtype.names})
    assert (other != true).any()
    np.testing.assert_array_equal(*results)


def test_the_order_of_a_matchs_games_does_not_matter():
    seated, moves = [arena.load("mcts(simulations=20)", "connect-four")] * 2, []
    for tables, deals in (8, range(8)), (3, range(7, -1, -1)):
        rows = arena.make("connect-four", tables).run(seated, list(deals))[0][0]
        moves.append([rows.action[rows.game == deal].tolist() for deal in range(8)])
    assert moves[0] == moves[1] and len({tuple(game) for game in moves[0]}) > 4


@pytest.mark.parametrize("considered", [0, 4])
def test_a_prior_on_illegal_moves_alone_gives_a_finite_and_legal_result(considered):
    class Stubborn(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return 1.0 * ~legal

    model, states = positions(tic_tac_toe(), 10, 2)
    legal = model.show(states)[1]
    for evaluator in Flat(0.0), PolicyRollouts(Stubborn()):
        found = searched(model, states, 10, evaluator, considered=considered)
        assert found.policy.sum(axis=1) == pytest.approx(1) and not found.policy[~legal].any()
        assert legal[np.arange(len(legal)), found.column].all() and np.isfinite(found.values).all()


def test_root_noise_is_drawn_once_and_samples_the_prior_over_the_legal_moves():
    """With equal values, Gumbel search plays the prior; and it gives its budget to few moves."""
    model, states = positions("othello", 1, 0)
    prior = np.ones(65)
    prior[[19, 26, 37, 44]] = 0.1, 0.2, 0.3, 0.4
    found = searched(model, states.repeat(4000), 8, Flat(prior), considered=2)
    assert ((~np.isnan(found.q)).sum(axis=1) == 2).all()
    shares = np.bincount(found.column, minlength=65)[[19, 26, 37, 44]] / 4000
    assert shares == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.025)
    assert found.policy[0, [19, 26, 37, 44]] == pytest.approx([0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize("game", ["connect-four", "leduc", "liars-dice", "doudizhu"])
def test_mcts_beats_random_play_and_follows_the_seed(game):
    games = 2000 if game == "leduc" else 100
    results = [
        arena.evaluate(game, ["mcts(simulations=100)", "random"], games=games, seed=seed).standings[
            0
        ]
        for seed in (0, 0)
    ]
    assert results[0] == results[1] and results[0].name.startswith("mcts") and results[0].low > 0


@pytest.mark.long
def test_mcts_is_as_strong_as_openspiels_with_the_same_simulations():
    game = "openspiel:connect_four"
    rollouts = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(pyspiel.load_game("connect_four"), rollouts, 2, 300, 1000, True, 0, False)
    theirs = arena.from_openspiel_bot(bot, game, name="theirs")
    standings = arena.evaluate(game, ["mcts(simulations=300)", theirs], games=600).standings
    assert all(row.mean < 0.12 for row in standings if row.name == "theirs")


def test_a_policy_without_values_guides_a_search_that_beats_it():
    guided = "mcts(agent='rule', simulations=30)"
    best = arena.evaluate("connect-four", [guided, "rule"], games=60).standings[0]
    assert best.name == guided and best.low > 0
    arena.register("policy", "first", Always(0))
    assert arena.load("mcts(agent='first', simulations=0)", "kuhn").has_plain_actor


@pytest.mark.parametrize("game", ["connect-four", "openspiel:chess"])
@pytest.mark.parametrize("simulations", ["1000000000", "1e12", "1" + "0" * 400])
def test_an_absurd_number_of_simulations_is_refused_with_its_memory(game, simulations):
    with pytest.raises(arena.ArenaError, match=r"about [\d,.]+ GB of memory"):
        arena.load(f"mcts(simulations={simulations})", game)


@pytest.mark.parametrize(
    ("entrant", "message"),
    [
        ("mcts(simulations=0)", "at least one simulation"),
        ("mcts(simulations=-1)", "greater than or equal to 0"),
        ("mcts(simulations=true)", "not true or false"),
        ("mcts(agent='runs/none')", "Unknown entrant 'runs/none'"),
        ("mcts(agent='mcts')", "cannot guide"),
        ("mcts(agent='mcts', simulations=0)", "cannot guide"),
        ("mcts(500)", "Cannot read the options"),
    ],
)
def test_mistakes_in_the_options_are_named(entrant, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.load(entrant, "connect-four")


def test_a_random_search_gets_no_exact_figure():
    with pytest.raises(arena.ArenaError, match="draws at random"):
        arena.exploit("kuhn", "mcts(simulations=5)", method="exact")


def test_a_checkpoint_that_holds_nothing_for_mcts_goes_on(monkeypatch):
    """As those of 0.1.0 do."""
    options = {"games": 40, "progress": False, "settings": {"train.evaluations": 1}}
    with monkeypatch.context() as patch:
        patch.setattr(SearchActor, "state", lambda _: {})
        run = arena.train("openspiel:nim", opponent="mcts(simulations=3)", **options)
    assert arena.resume(run.path, games=40, progress=False).metrics[-1]["games"] >= 80


def test_a_game_with_many_moves_gets_fewer_simulations():
    arena.load("mcts(simulations=500000)", "openspiel:hex(board_size=4)")
    with pytest.raises(arena.ArenaError, match="GB of memory"):
        arena.load("mcts(simulations=500000)", "openspiel:hex(board_size=14)")


def test_as_plain_python_it_finds_the_same(python):
    script = """
import arena
for game, history in ("connect-four", "44"), ("othello", "f5f4g3g4c3f6e3d6g7f7g6h8"):
    advice = arena.ask(game, "mcts(simulations=20)", history=history)
    print([round(move.value, 4) for move in advice.moves])
"""
    plain = python("-c", script, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert plain == python("-c", script)


@pytest.mark.parametrize("opponent", ["mcts(simulations=5)", "mcts(agent='guide', simulations=3)"])
def test_a_run_against_mcts_resumes_exactly_and_without_its_guide(opponent, crash_at, leduc_run):
    leduc_run.policy.save("guide")
    options = {"opponent": opponent, "games": 300, "progress": False}
    options["settings"] = {"train.checkpoint_seconds": 0, "train.evaluations": 2}
    arena.train("leduc", out="whole", **options)
    crash_at(9)
    with pytest.raises(SystemExit):
        arena.train("leduc", out="parts", **options)
    Path("guide").unlink()
    arena.resume("parts", progress=False)
    assert outcome("whole") == outcome("parts")
