from dataclasses import replace

import numpy as np
import pytest
from stored import outcome

import arena
from arena.agents.algorithms.common.external_sampling import traverse
from arena.agents.algorithms.common.neural_cfr import regret_matching
from arena.agents.buffers.samples import Memory, MergingMemory, Samples
from arena.core.sampling import normalise_rows
from arena.games.builtin import kuhn
from arena.games.catalog import find_game
from arena.games.presets.defaults import with_defaults
from arena.games.profile import GameProfile

LEARNERS = ["deep-cfr", "deep-dcfr"]
QUIET = {"train.evaluations": 1, "train.snapshots": 0, "train.evaluation_games": 8}


def trained(game, learner, games, out=None, **settings):
    options = {"settings": QUIET | settings, "out": out, "progress": False}
    return arena.train(game, learner, games=games, **options)


@pytest.mark.parametrize(
    ("game", "learner", "games", "most"),
    [
        ("kuhn", "deep-cfr", 200_000, 0.04),
        ("kuhn", "deep-dcfr", 200_000, 0.02),
        ("leduc", "deep-dcfr", 50_000, 0.2),
        pytest.param("leduc", "deep-cfr", 2_000_000, 0.1, marks=pytest.mark.long),
        pytest.param("leduc", "deep-dcfr", 3_000_000, 0.03, marks=pytest.mark.long),
        pytest.param("liars-dice", "deep-dcfr", 1_000_000, 0.03, marks=pytest.mark.long),
    ],
)
def test_it_converges_by_exact_exploitability(game, learner, games, most):
    assert arena.exploit(game, trained(game, learner, games).path).exploitability < most


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("more", [{}, {"agent.normalise": True, "agent.reservoir": 40}])
def test_a_run_resumes_exactly(crash_at, learner, more):
    settings = {"agent.hidden": [16], "agent.batch": 32, "train.checkpoint_seconds": 0} | more
    trained("leduc", learner, 150, "whole", **settings)
    crash_at(8)
    with pytest.raises(SystemExit):
        trained("leduc", learner, 150, "broken", **settings)
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome("whole")


@pytest.mark.parametrize("branches", [1, 3])
def test_sampled_advantages_and_visits_have_the_exact_means(branches):
    game, rng, deals = find_game("leduc"), np.random.default_rng(0), 400_000
    tree = game.tree()
    number = {seen.tobytes(): state for state, seen in enumerate(tree.obs)}
    strategy = normalise_rows((rng.random(tree.legal.shape) + 0.3) * tree.legal, tree.legal)

    def states(inputs):
        return [number[seen.tobytes()] for seen in inputs]

    def play(inputs, legal):
        return strategy[states(inputs)].astype(np.float32)

    advantages, strategies, _ = traverse(game.true_model(), play, deals, branches, rng)
    exact, plan = np.zeros(strategy.shape), tree.plan(strategy)
    followed = np.ones(len(strategy))  # the chance that its own seat's walk comes this way
    for seat in range(2):
        earned = tree.earned(seat, tree.reach(plan, [1 - seat]))
        for state in tree.states_of[seat][::-1]:
            values = earned[3 * state : 3 * state + 3]
            exact[state] = (values - values @ strategy[state]) * tree.legal[state]
            earned[tree.parent[state]] += values @ strategy[state]
        for state in tree.states_of[seat]:
            if (before := tree.parent[state] // 3) >= 0:
                followed[state] = followed[before] * min(1, branches / tree.legal[before].sum())
    found, met = np.zeros(exact.shape), states(advantages.inputs)
    found[met] = advantages.target * advantages.weight[:, None] / deals
    assert np.linalg.norm(found / followed[:, None] - exact) < 0.1 * np.linalg.norm(exact)
    visits = dict(zip(states(strategies.inputs), strategies.weight, strict=True))
    # The first seat has checked, and faces a raise: one of two moves of the walking second seat.
    raised = np.flatnonzero((tree.obs[:, 8:] == [0] * 6 + [1, 0, 0, 1] + [0] * 12).all(axis=1))
    expected = deals / 6 * plan[tree.parent[raised]] * min(1, branches / 2)
    assert len(raised) == 6 and [visits[at] for at in raised] == pytest.approx(expected, rel=0.1)


def deal_nothing(table, chance):
    pass


def bet_or_pass(table, action, chance, rewards):
    """The second seat chooses its payoff, if the first lets it move."""
    if table.player == 1:
        rewards[1] = 1 - 2 * action
        rewards[0] = -rewards[1]
    table.player = 1 if table.player == 0 else arena.OVER


def show_seat(table, seat, obs):
    obs[0] = seat


def one_move_and_then_two(table, mask):
    mask[: 1 + table.player] = True


def no_move(table, mask):
    pass


def two_moves(legal=one_move_and_then_two, act=bet_or_pass, relative=False, **options):
    spec = arena.GameSpec(
        name="two", seats=2, actions=("up", "down"), obs_shape=(1,), payoff_range=(-1, 1)
    )
    spec = replace(spec, relative=relative, competitive=relative)
    rules = {"deal": deal_nothing, "act": act, "observe": show_seat, "legal": legal}
    return arena.CompiledGame(spec, np.dtype([("player", np.int8)]), **rules, **options)


def walked(game):
    def play(inputs, legal):
        return normalise_rows(legal * [0.25, 0.75], legal).astype(np.float32)

    return traverse(game.true_model(), play, 5, 2, np.random.default_rng(0))


def test_an_advantage_is_a_value_less_that_of_the_strategy():
    advantages, strategies, moves = walked(two_moves())
    assert advantages.target.tolist() == [[1.5, -0.5]] and advantages.weight.tolist() == [5]
    assert strategies.target.tolist() == [[0.25, 0.75]] and moves == 5 * (2 + 3)


def gain_less_than_the_rival(table, action, chance, rewards):
    if table.player == 1 and action == 0:
        rewards[0], rewards[1] = 1, 0.5
    table.player = 1 if table.player == 0 else arena.OVER


@pytest.mark.parametrize("learner", ["deep-dcfr", "mccfr", "cfr"])
def test_in_a_relative_game_it_seeks_the_lead(learner):
    game = two_moves(act=gain_less_than_the_rival, relative=True)
    policy = trained(game, learner, 20 if learner == "cfr" else 10_000).policy
    assert policy.probabilities(np.ones((1, 1)), np.ones((1, 2), bool), np.ones(1, int))[0, 1] > 0.9


def test_purification_raises_the_averages_probabilities_to_its_power():
    tree = find_game("kuhn").tree()
    runs = (trained("kuhn", "deep-dcfr", 3000, **{"agent.purification": each}) for each in (1, 3))
    plain, cubed = (run.policy.probabilities(tree.obs, tree.legal, tree.player) for run in runs)
    assert cubed == pytest.approx(normalise_rows(plain**3, tree.legal), abs=1e-4)


def test_a_wide_game_gets_a_budget_in_steps_and_a_memory_that_fits():
    spec = replace(two_moves().spec, obs_shape=(5000,), obs_dtype="float32")
    profile = GameProfile(moves=4, is_compiled=True)
    tuned = with_defaults(replace(spec, profile=profile)).tuned["deep-dcfr"]
    assert tuned["agent.reservoir"] * 20_000 <= 4e8 and tuned["steps"] < 2e7


def test_a_walk_ends_at_the_games_move_limit():
    advantages, _, moves = walked(two_moves(move_limit=1))
    assert not len(advantages.weight) and moves == 10


def test_a_seat_without_a_move_is_an_error():
    with pytest.raises(arena.ArenaError, match="no legal action"):
        walked(two_moves(no_move))


def test_regret_matching_plays_the_best_move_where_none_has_a_regret():
    regrets = np.array([[-3, -1, 5], [1, 3, -2], [0, 0, 0]], np.float32)
    legal = np.array([[True, True, False], [True, True, True], [True, False, True]])
    assert regret_matching(regrets, legal).tolist() == [[0, 1, 0], [0.25, 0.75, 0], [0.5, 0, 0.5]]


@pytest.mark.parametrize(("kind", "rows"), [(Memory, 3), (MergingMemory, 1)])
def test_a_memory_weighs_by_visits_and_by_iteration(kind, rows):
    memory, rng, seen = kind(10, power=2), np.random.default_rng(0), np.ones((1, 8), np.int8)
    for iteration, (target, visits) in enumerate([(8, 1), (2, 2), (0, 1)], 1):
        columns = np.full((1, 1), target, np.float32), np.full(1, visits, np.float32)
        memory.remember(Samples(seen, np.ones((1, 1), bool), *columns), iteration, rng)
    recalled = memory.recall(10, rng)
    assert len(memory) == rows and recalled.weight.tolist() == [1 + 8 + 9]
    assert recalled.target[0, 0] == pytest.approx((8 + 16) / 18)


def test_it_is_chosen_for_a_users_own_game_of_bluffing_and_needs_no_resample():
    def observe(table, seat, obs):
        kuhn.observe(table, seat, obs)

    spec = replace(arena.make("kuhn", 1).spec, name="own", learner="", tuned={})
    rules = {"deal": kuhn.deal, "act": kuhn.act, "observe": observe, "legal": kuhn.legal}
    run = trained(arena.CompiledGame(spec, kuhn.layout(2), **rules), None, 100_000)
    assert "regret_loss" in run.metrics[-1] and run.metrics[-1]["exploitability"] < 0.03
    assert (run.path / "best.safetensors").exists()


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("blackjack", {}, "needs a compiled game of several seats"),
        ("openspiel:kuhn_poker", {}, "needs a compiled game of several seats"),
        ("doudizhu", {}, "needs discrete actions in a mask"),
        ("kuhn", {"opponent": "rule"}, "plain self-play only"),
        ("connect-four", {"settings": {"agent.branches": 7}}, "Lower agent.branches"),
    ],
)
def test_what_it_cannot_learn_is_refused(game, options, message, monkeypatch):
    monkeypatch.setattr("arena.agents.algorithms.common.external_sampling._MOST_BYTES", 2**22)
    with pytest.raises(arena.ArenaError, match=message):
        arena.train(game, "deep-dcfr", games=100, progress=False, **options)


@pytest.mark.parametrize(
    ("game", "most"), [("kuhn", 0.001), ("leduc", 0.01), ("liars-dice", 0.015)]
)
def test_a_pretrained_agent_is_near_an_equilibrium_and_loses_to_no_bot(game, most):
    assert arena.exploit(game, "pretrained").exploitability < most
    for bot in "rule", "random":
        standings = arena.evaluate(game, ["pretrained", bot], exact=True).standings
        assert {row.name: row.mean for row in standings}["pretrained"] >= 0
