"""AlphaZero: it learns, mirrors boards rightly, and saves an agent that searches."""

import numpy as np
import onnxruntime
import pyspiel
import pytest
from search_toys import SYMMETRIES, coins, tic_tac_toe
from stored import outcome

import arena
from arena.agents.loading import load_quickly
from arena.agents.policies.agent_file import FILE_NAME

SMALL = {"agent.hidden": [64, 64], "agent.batch": 128, "train.evaluations": 2}


def trained(game, steps, out=None, **settings):
    options = {"steps": steps, "out": out, "progress": False, "settings": SMALL | settings}
    return arena.train(game, **options)


@pytest.fixture(scope="module")
def noughts(shared_run):
    settings = SMALL | {"agent.simulations": 50}
    return shared_run("noughts", tic_tac_toe(), steps=60_000, settings=settings)


def test_it_learns_never_to_lose_at_tic_tac_toe(noughts):
    game = tic_tac_toe()
    assert arena.exploit(game, noughts.path, method="exact").exploitability == 0
    bare = f"mcts(agent='{noughts.path}', simulations=0)"
    assert arena.exploit(game, bare).exploitability == 0 == noughts.metrics[-1]["exploitability"]
    untrained = arena.learner("alphazero", game.spec, simulations=50).snapshot()
    assert arena.exploit(game, untrained).exploitability > 0


def test_the_saved_agent_searches_with_its_stored_number_of_simulations(noughts, cli):
    game = tic_tac_toe()
    assert "searches with 50 simulations" in cli("show", noughts.path).out
    advice = arena.ask(game, noughts.path, history="0, 1")
    assert max(advice.moves, key=lambda move: move.probability).win_chance > 0.8
    assert arena.load(f"mcts(agent='{noughts.path}')", game).simulations == 50
    bare = arena.ask(game, f"mcts(agent='{noughts.path}', simulations=0)", history="0, 1")
    assert all(move.value is None for move in bare.moves)


def test_numpy_and_onnx_run_the_same_network(noughts, cli):
    env = arena.make(tic_tac_toe(), 64)
    env.reset()
    for _ in range(3):
        step = env.step(env.sample_actions())
    inputs, quick = step.obs.reshape(64, -1), load_quickly(noughts.path / FILE_NAME)
    assert quick.guide.outputs(inputs) == pytest.approx(
        noughts.policy.guide.outputs(inputs), abs=1e-4
    )
    assert "without its search" in cli("export", noughts.path, "--onnx", "a.onnx").err
    given = {"obs": step.obs.astype(np.float32), "legal": step.legal}
    (exported,) = onnxruntime.InferenceSession("a.onnx").run(None, given)
    assert (exported == noughts.policy.probabilities(step.obs, step.legal)).all()


def test_it_learns_every_seats_value_where_three_are_paid_on_the_way():
    run = trained(coins(), 30_000, **{"agent.opening": 1})
    model = arena.make(coins(), 1).model()
    start, evaluator = model.start(1), run.policy.evaluator
    learned = evaluator(model, start, model.show(start), None)[1][0]
    played = arena.make(coins(), 1).run([run.policy] * 3)[1][0]
    assert learned == pytest.approx(played, abs=1) and np.ptp(played) > 2


@pytest.mark.parametrize("name", ["connect-four", "othello"])
def test_a_mirrored_board_gets_its_policy_mirrored_too(name):
    env = arena.make(name, 200)
    env.reset()
    for _ in range(25):
        step = env.step(env.sample_actions())

    def playable(obs):
        if name == "othello":
            return obs[:, 2].reshape(200, 64) > 0
        return obs[:, 4].any(axis=1)

    def marked(obs):  # a weight for each move that follows from the board alone
        return obs[:, 1].reshape(200, 64) if name == "othello" else obs[:, 1].sum(axis=1)

    width = marked(step.obs).shape[1]
    policy = np.pad(marked(step.obs), ((0, 0), (0, step.legal.shape[1] - width)))
    batch = {"obs": step.obs, "legal": step.legal, "policy": policy.astype(np.float32)}
    images = arena.learner("alphazero", env.spec).mirrored(batch)
    assert (images["obs"] != step.obs).any(axis=(1, 2, 3)).mean() > 0.3
    assert (images["legal"][:, :width] == playable(images["obs"])).all()
    assert (images["policy"][:, :width] == marked(images["obs"])).all()


def test_wrong_symmetries_are_refused():
    arena.check_game(tic_tac_toe())
    with pytest.raises(arena.ArenaError, match="symmetry 0 does not fit"):
        arena.check_game(tic_tac_toe([(SYMMETRIES[0][0], SYMMETRIES[1][1])]))
    for wrong in [(np.arange(18), np.zeros(9, int))], [np.arange(18)], "mirror", 3:
        with pytest.raises(arena.ArenaError, match="pairs"):
            tic_tac_toe(wrong)


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("connect-four", {}),
        ("connect-four", {"agent.layers": ["residual(4,1)"]}),
        ("openspiel:pig(winscore=10)", {}),
    ],
)
def test_it_resumes_exactly(game, settings, crash_at):
    settings = settings | {"train.checkpoint_seconds": 0, "train.tables": 16, "agent.replay": 400}
    settings |= {"agent.training_simulations": 4, "train.evaluation_games": 8}
    assert trained(game, 900, "whole", **settings).metrics[-1]["policy_loss"] > 0
    crash_at(33)
    with pytest.raises(SystemExit):
        trained(game, 900, "parts", **settings)
    arena.resume("parts", progress=False)
    assert outcome("whole") == outcome("parts")


@pytest.mark.long
def test_the_residual_network_learns():
    run = trained(
        tic_tac_toe(), 40_000, **{"agent.layers": ["residual(16,1)"], "agent.simulations": 0}
    )
    assert arena.exploit(tic_tac_toe(), run.path).exploitability == 0


@pytest.mark.parametrize("scheme", ["league", pytest.param("psro", marks=pytest.mark.long)])
def test_a_schemes_members_are_bare_networks(scheme):
    settings = {"agent.hidden": [16], "agent.training_simulations": 4, "train.evaluations": 1}
    settings |= {"selfplay.iterations": 2} if scheme == "psro" else {}
    options = {
        "games": 12_000 if scheme == "psro" else 1500,
        "settings": settings,
        "progress": False,
    }
    run = arena.train(tic_tac_toe(), "alphazero", selfplay=scheme, **options)
    best = arena.evaluate(tic_tac_toe(), [run.path, "random"], games=1000).standings[0]
    assert best.name == str(run.path) and best.low > 0


def test_it_is_the_default_with_perfect_information_only():
    names = (
        "connect-four",
        "othello",
        "openspiel:hex(board_size=3)",
        "openspiel:yacht",
        tic_tac_toe(),
    )
    assert {arena.make(name, 1).spec.learner for name in names} == {"alphazero"}
    assert arena.make("openspiel:phantom_ttt", 1).spec.learner != "alphazero"
    with pytest.raises(arena.ArenaError, match="alphazero needs perfect information"):
        arena.train("leduc", "alphazero", games=10)


def test_a_budget_that_ends_no_game_gets_a_note():
    with pytest.warns(UserWarning, match="too small"):
        trained("othello", 40, **{"train.evaluation_games": 2})


def test_as_an_openspiel_bot_it_searches():
    game = "openspiel:tic_tac_toe"
    agent = arena.learner("alphazero", arena.make(game, 1).spec, hidden=[8]).snapshot()
    state = pyspiel.load_game("tic_tac_toe").new_initial_state()
    for action in 8, 0, 7:
        state.apply_action(action)
    assert arena.to_openspiel_bot(agent, 1, game).step(state) == 6
