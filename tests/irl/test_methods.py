import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from solo_toys import Aim, Counter, game
from stored import outcome

import arena
from arena.core.system.executor import InProcess
from arena.irl.apprenticeship import nearest_blend
from arena.irl.likelihoods import Discounted, FiniteHorizon
from arena.irl.tabular_demos import TabularDemos

LAKE, ICE = "gym:FrozenLake-v1", "gym:FrozenLake-v1(is_slippery=false)"
REWARD_METHODS = ["apprenticeship", "max-entropy", "max-causal-entropy"]
QUICK = {"train.evaluation_games": 2, "train.snapshots": 0}


@cache
def expert(name):
    model = arena.world_model(name)
    return arena.learner("value-iteration", model.spec).solve(model).snapshot()


@cache
def shown(name, games=100):
    return arena.record(name, expert(name), games)


def imitate(name, games, method, settings=(), **options):
    given = QUICK | dict(settings)
    return arena.imitate(name, games, method, settings=given, progress=False, **options)


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("arena.irl.imitation.Imitation.draw", lambda *_: None)


@pytest.mark.parametrize("form", ["linear", "tabular(sas)", "network(hidden=2)"])
@pytest.mark.parametrize(("kind", "term"), [(FiniteHorizon, 30), (Discounted, 0.9)])
def test_the_gradient_matches_finite_differences(kind, term, form):
    name = f"{LAKE}(max_episode_steps=25)"
    reward = arena.RewardFunction(name, form, parameters="random")
    likelihood = kind(TabularDemos(arena.world_model(name), shown(name, 10)), term)
    parameters, features = reward.parameters / 2, reward.listed
    slope = likelihood(reward.form.rewards(parameters, features))[1]
    directions = np.random.default_rng(0).standard_normal((6, len(parameters)))

    def along(steps):
        return likelihood(reward.form.rewards(parameters + steps @ directions, features))[0]

    measured = (
        approx_fprime(np.zeros(6), along, 1e-4) + approx_fprime(np.zeros(6), along, -1e-4)
    ) / 2
    assert directions @ reward.form.grad(parameters, features, slope) == pytest.approx(
        measured, rel=1e-4, abs=1e-5
    )


def test_with_certain_moves_a_games_chance_follows_its_reward():
    """Against all 4 ** 3 games of three moves, which a hole may end sooner."""
    reward = arena.RewardFunction(ICE, "tabular", parameters="random")
    model, theta = reward.world(), reward.parameters

    def weight(state, moves):
        if not moves or model.over[state]:
            return 1
        reached = model.transitions.indices[4 * state : 4 * state + 4]
        return sum(np.exp(theta[each]) * weight(each, moves - 1) for each in reached)

    demos = arena.load_demonstrations([{"states": [0, 4, 8, 9], "actions": [1, 1, 2]}], ICE)
    exact = theta[[4, 8, 9]].sum() - np.log(weight(0, 3))
    assert FiniteHorizon(TabularDemos(model, demos), 3)(model.paid)[0] == pytest.approx(exact)


def test_the_causal_gradient_is_the_gap_in_counts_that_are_discounted_alike():
    reward = arena.RewardFunction(ICE, "tabular", parameters="random")
    model, walk = reward.world(), [0, 4, 8, 9, 13, 14, 15]
    demos = arena.load_demonstrations([{"states": walk, "actions": [1, 1, 2, 1, 2, 2]}], ICE)
    settings = {"backup": "soft", "discount": 0.8, "tolerance": 1e-12}
    policy = arena.learner("value-iteration", model.spec, **settings).solve(model).policy
    onward, here = model.chain(model.flow(policy)).toarray(), model.start
    gap = np.bincount(walk[1:], 0.8 ** np.arange(6), 17)
    for time in range(200):
        here = here @ onward
        gap -= 0.8**time * here
    assert Discounted(TabularDemos(model, demos), 0.8)(model.paid)[
        1
    ] @ reward.listed == pytest.approx(gap[:16])


def test_the_nearest_blend():
    assert nearest_blend(np.array([[1.0, 3], [1, -1], [5, 0]])) == pytest.approx([0.25, 0.75, 0])


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize("name", [LAKE, pytest.param("maze(map=1)", marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("method", "iterations", "settings"),
    [
        ("apprenticeship", 20, {}),
        ("apprenticeship", None, {"irl.variant": "projection"}),
        ("max-entropy", 2, {}),
        ("max-causal-entropy", 2, {}),
    ],
)
def test_each_method_closes_the_gap_to_the_expert(name, method, iterations, settings):
    model = arena.world_model(name)
    best, worst = model.score(expert(name)), model.score(arena.load("random"))
    run = imitate(name, shown(name), method, settings, iterations=iterations)
    last = run.metrics[-1]
    assert last["true_return"] == pytest.approx(model.score(arena.load(run.path)))
    assert last["true_return"] > worst + 0.95 * (best - worst)
    assert last["true_return"] + last["value_lost"] == pytest.approx(best, rel=0.01)
    assert last["feature_distance_linf"] <= last["feature_distance_l2"] < 1.5
    assert [row["games"] for row in run.metrics] == list(range(1, len(run.metrics) + 1))
    assert (arena.load_reward(run.path).parameters == run.reward.parameters).all()


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *((method, {}) for method in REWARD_METHODS),
        ("apprenticeship", {"irl.solver_steps": 500}),
    ],
)
@pytest.mark.filterwarnings("ignore:value-iteration was trained on")
def test_the_true_reward_never_reaches_the_learner(method, settings):
    """With the reward for the goal turned into a fine, it learns the same."""
    options = {"iterations": 2, "agent": "q-table" if settings else None}
    runs = [
        imitate(name, arena.record(name, expert(LAKE), 10), method, settings, **options)
        for name in (f"{LAKE}(reward_schedule=[{goal},0,0])" for goal in (1, -1))
    ]
    assert runs[0].reward.parameters.any()
    assert (runs[0].reward.parameters == runs[1].reward.parameters).all()
    experts = [run.metrics[-1]["true_return"] + run.metrics[-1]["value_lost"] for run in runs]
    assert experts[0] == -experts[1] > 0.5


@pytest.mark.usefixtures("no_pictures")
def test_the_mazes_weights_have_the_right_signs_and_order():
    run = imitate("maze", shown("maze"), "max-entropy", iterations=1)
    cell, small, large, unseen = run.reward.parameters
    assert cell < 0 == unseen < small < large and run.metrics[-1]["value_lost"] < 0.3


@pytest.mark.usefixtures("no_pictures")
def test_an_apprentice_drives_well_from_starts_that_it_was_not_shown():
    run = imitate("gym:Taxi-v4", shown("gym:Taxi-v4"), "apprenticeship")
    assert run.metrics[-1]["true_return"] > 5  # the expert has 7.9, and random play -186


class Reach(Counter):
    """It shows its last action. The game's own reward is for action 1."""

    def obs(self):
        return np.float32([self.played[-1] if self.played else 0, 0])


class Always(arena.Policy):
    def probabilities(self, obs, legal, player=None):
        return np.eye(2)[[0] * len(obs)]


def test_without_a_model_apprenticeship_follows_the_expert_and_not_the_game():
    toy, settings = (
        game(Reach, True),
        {"irl.solver_steps": 2000, "irl.games": 20, "train.rollout": 6},
    )
    run = imitate(toy, arena.record(toy, Always(), 5), None, settings, iterations=2)
    config = json.loads((run.path / "config.json").read_text())
    assert (config["irl"], config["agent"]) == ("apprenticeship", "ppo")
    assert arena.evaluate(toy, [run.path], games=50).standings[0].mean < 2  # random play has 15


def test_cloning_copies_a_card_player_and_continuous_actions():
    run = imitate("kuhn", arena.record("kuhn", "pretrained", 20_000), None, iterations=2)
    assert run.reward is None and run.metrics[-1]["exploitability"] < 0.03

    class Marksman(arena.Policy):
        def actions(self, obs):
            return np.column_stack([3 + obs[:, 0], 0 * obs[:, 0]])

    toy = game(Aim, True)
    last = imitate(toy, arena.record(toy, Marksman()), "cloning", iterations=1).metrics[-1]
    assert 0 <= last["value_lost"] < 0.01


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(
    ("name", "method", "settings"),
    [
        (LAKE, "apprenticeship", {"irl.variant": "projection"}),
        (LAKE, "max-causal-entropy", {"irl.reward": "network", "irl.updates": 2}),
        (LAKE, "cloning", {"agent.updates": 3}),
        ("blackjack", "apprenticeship", {"irl.solver_steps": 2000}),
    ],
)
def test_resuming_is_exact(name, method, settings, crash_at):
    arena.record(name, "rule" if name == "blackjack" else expert(name), 30, "demos.safetensors")
    options = {"iterations": 4, "demos": 20}
    unbroken = imitate(name, "demos.safetensors", method, settings, **options)
    crash_at(0, 3)
    with pytest.raises(SystemExit):
        saving = settings | {"train.checkpoint_seconds": 0}
        imitate(name, "demos.safetensors", method, saving, out="broken", **options)
    Path("demos.safetensors").unlink()
    with pytest.raises(SystemExit):
        arena.resume("broken", progress=False)
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome(unbroken.path)
    assert len(arena.load_demonstrations("broken/demonstrations.safetensors")) == 20
    assert arena.resume("broken", games=2, progress=False).metrics[-1]["games"] == 6


def test_the_command_leaves_an_agent_a_reward_and_pictures(cli):
    shown(LAKE).save("demos.safetensors")
    done = cli("irl", LAKE, "demos.safetensors", "--method", "max-entropy", "--out", "run")
    assert done.status == 0 and " iterations in " in done.out and "true_return: 0.74" in done.out
    assert {"reward.png", "policy.png"} < {path.name for path in Path("run").iterdir()}
    assert "max-entropy" in cli("show", "run").out
    again = cli("train", f"{LAKE}(reward=learned('run'))", "--agent", "value-iteration")
    assert "true_return: 0.74" in again.out


@pytest.mark.parametrize(
    ("name", "of", "flags", "words"),
    [
        ("maze", "maze(map=1)", (), "are of maze(map=1), which is another game"),
        ("kuhn", "leduc", (), "another game"),
        ("leduc", "leduc", ("--method", "max-entropy"), "has 2 seats. Use cloning"),
        ("blackjack", "blackjack", ("--method", "max-entropy"), "needs a world model"),
        ("maze", "maze", ("--method", "maxent"), "Did you mean 'max-entropy'"),
        ("maze", "maze", ("--demos", 6), "only 5 games"),
        ("maze", "maze", ("--method", "cloning", "--agent", "dqn"), "no inner solver"),
        ("maze", "maze", ("--agent", "cfr"), "tree"),
        ("maze", "maze", ("--agent", "cloning"), "Use --method cloning"),
        ("maze", "maze", ("--set", "irl.variant=projection"), "Unknown setting"),
        ("maze", "maze", ("--method", "apprenticeship", "--set", "irl.reward=network"), "linear"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, name, of, flags, words):
    arena.record(of, "rule", 5, "demos.safetensors")
    done = cli("irl", name, "demos.safetensors", *flags)
    assert done.status == 2 and words in done.err and not Path("runs").exists()


@pytest.mark.usefixtures("no_pictures")
def test_batches_and_searches():
    shown(LAKE).save("demos.safetensors")
    Path("runs.csv").write_text(
        "game,demonstrations,irl,irl.iterations,irl.demos,test_games\n"
        + "".join(f"{LAKE},demos.safetensors,{each},2,50,30\n" for each in REWARD_METHODS[1:])
    )

    def statuses():
        batch = arena.run_batch("runs.csv", "out", executor=InProcess(), progress=False)
        return [run.status for run in batch.runs]

    assert statuses() == ["done"] * 2 and statuses() == ["skipped"] * 2
    arena.record(LAKE, "random", 50).save("demos.safetensors")
    assert statuses() == ["changed"] * 2
    with pytest.raises(arena.ArenaError, match="needs the key demonstrations"):
        arena.run_batch([{"game": LAKE, "irl": "cloning"}], "out")
    shown(LAKE).save("demos.safetensors")
    file = {"game": LAKE, "demonstrations": "demos.safetensors", "irl.iterations": 2, **QUICK}
    file |= {
        "method": "grid",
        "seeds": 1,
        "fresh_seeds": 1,
        "space": {"irl.discount": [0.01, 0.99]},
    }
    arena.search(file, "search", executor=InProcess(), progress=False)
    assert "irl.discount: 0.99" in Path("search/best.yaml").read_text()


@pytest.mark.usefixtures("no_pictures")
def test_the_first_iteration_spends_the_time_too():
    (row,) = imitate(LAKE, shown(LAKE, 10), "max-entropy", time=0.001).metrics
    assert row["seconds"] >= 0.001
