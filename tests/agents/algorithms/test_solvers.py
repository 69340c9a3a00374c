import numpy as np
import pytest
from open_spiel.python.algorithms import cfr, discounted_cfr
from reference import spiel_game
from stored import outcome

import arena


def solve(game, iterations, agent="cfr", **options):
    settings = {"train.evaluations": 1, "train.snapshots": 0} | options.pop("settings", {})
    return arena.train(game, agent, games=iterations, settings=settings, progress=False, **options)


@pytest.mark.parametrize(("name", "players", "iterations"), [("kuhn", 2, 30), ("kuhn", 3, 6)])
@pytest.mark.parametrize(
    ("variant", "theirs"),
    [
        ("vanilla", cfr.CFRSolver),
        ("plus", cfr.CFRPlusSolver),
        ("discounted", discounted_cfr.DCFRSolver),
    ],
)
def test_cfrs_iterates_are_openspiels(name, players, iterations, variant, theirs):
    solver = theirs(spiel_game(name, players))
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    table = solver.average_policy()
    run = solve(f"{name}(players={players})", iterations, settings={"agent.variant": variant})
    obs = np.array([state.information_state_tensor() for state in table.states])
    ours = arena.load(run.path).probabilities(obs, table.legal_actions_mask > 0)
    assert ours == pytest.approx(table.action_probability_array, abs=1e-9)


def test_cfr_solves_leduc_and_resumes_exactly():
    """OpenSpiel's CFR+ has 0.0134 after 100 iterations."""
    stopped = solve("leduc", 100)
    assert stopped.metrics[-1]["exploitability"] == pytest.approx(0.0134, abs=0.001)
    run = arena.resume(stopped.path, games=700, progress=False)
    assert outcome(run.path)[1] == outcome(solve("leduc", 800).path)[1]
    found = arena.exploit("leduc", run.path)
    assert found.exploitability < 0.001 and found.values[0] == pytest.approx(-0.0856, abs=5e-4)


def test_a_best_response_earns_the_exploitability():
    victim = "rule"
    run = arena.train("leduc", "best-response", opponent=victim, progress=False)
    standings = arena.evaluate("leduc", [run.path, victim], games=40_000).standings
    expected = arena.exploit("leduc", victim).exploitability
    assert standings[0].mean == pytest.approx(expected, abs=standings[0].high - standings[0].low)


def test_an_observation_that_forgets_still_gives_one_policy():
    game = "openspiel:nim(pile_sizes=2;3)"
    assert solve(game, 200).metrics[-1]["exploitability"] < 0.01


def test_a_table_refuses_a_situation_that_it_lacks():
    with pytest.raises(arena.ArenaError, match="not among them"):
        solve("kuhn", 1).policy.probabilities(np.ones(11), [True, True])


@pytest.mark.parametrize(
    ("game", "agent", "options", "message"),
    [
        ("leduc(players=5)", "cfr", {}, "more than 5,000,000 histories.*nfsp, pg, ppo, mmd"),
        ("kuhn", "best-response", {}, "--opponent.*psro.*another learner"),
        ("kuhn", "cfr", {"device": "cuda"}, "CPU only"),
        ("kuhn", "cfr", {"settings": {"agent.alpha": 2}}, "needs variant=discounted"),
    ],
)
def test_what_cannot_work_is_refused(game, agent, options, message, tmp_path):
    with pytest.raises(arena.ArenaError, match=message):
        solve(game, 5, agent, **options)
    assert not list(tmp_path.iterdir())
