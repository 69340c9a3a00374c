import numpy as np
import pytest
from toys import situations, walk

import arena
from arena.agents.buffers.buffer import Buffer, ReservoirBuffer

SPEC = arena.make("leduc", tables=1).spec


@pytest.mark.parametrize(
    ("game", "games", "settings", "bound"),
    [
        ("kuhn", 1_500_000, {}, 0.02),
        pytest.param("leduc", 2_000_000, {}, 0.25, marks=pytest.mark.long),
        pytest.param("kuhn", 200_000, {"agent.classic": True}, 0.1, marks=pytest.mark.long),
    ],
)
def test_nfsp_approaches_an_equilibrium(game, games, settings, bound):
    run = arena.train(game, "nfsp", games=games, settings=settings, progress=False)
    assert arena.exploit(game, run.path).exploitability < bound


def test_a_saved_dqn_is_greedy_and_a_saved_nfsp_is_its_average():
    obs, legal = situations("leduc")
    greedy = arena.learner("dqn", SPEC).snapshot().probabilities(obs, legal)
    assert set(greedy.ravel()) == {0, 1}
    nfsp = arena.learner("nfsp", SPEC)
    average, response = nfsp.explorer.average, nfsp.explorer.response
    saved = nfsp.snapshot().probabilities(obs, legal)
    assert (saved == average.probabilities(obs, legal)).all()
    assert (saved != response.probabilities(obs, legal)).any()


def test_nfsp_keeps_to_one_policy_for_a_whole_game():
    env = arena.make("leduc", tables=20_000)
    learner = arena.learner("nfsp", SPEC, response_share=0.3)
    rows = env.run([learner.explorer] * 2)[0][0]
    responding, going = rows.columns["responding"], ~rows.terminated
    assert (responding[going] == responding[rows.next[going]]).all()
    assert responding[rows.terminated].mean() == pytest.approx(0.3, abs=0.02)


def test_n_step_returns_sum_the_seats_own_rewards():
    env = arena.make(walk(length=7), tables=1)
    learner = arena.learner("dqn", env.spec, n_step=2, discount=0.5)
    learner.learn(env.run([learner.explorer] * 2)[0][0])
    transitions = learner._replay.take(np.arange(4))
    assert transitions["earned"].tolist() == [3 + 7 / 2, 7 + 11 / 2, 11 + 7 / 2, 7]
    assert transitions["weight"].tolist() == [0.25, 0.25, 0, 0]
    assert transitions["next_inputs"][:2].tolist() == [[0, 4], [0, 6]]


def test_double_q_values_the_learning_networks_legal_choice_by_the_target():
    learner = arena.learner("dqn", SPEC, hidden=[])
    for network, bias in ((learner._network, [9, 2, 1]), (learner._target, [5, 3, 7])):
        network.restore({"head.weight": np.zeros((3, 30), "f4"), "head.bias": np.float32(bias)})
    legal = np.array([[False, True, True], [True, True, True]])
    batch = {"next_inputs": np.zeros((2, 30), np.uint8), "next_legal": legal}
    assert learner._td_target(batch | {"earned": np.zeros(2), "weight": np.ones(2)}).tolist() == [
        3,
        5,
    ]


def test_where_the_observation_hides_the_seat_a_network_is_told_it():
    game = walk(spec={"obs_shows_seat": False})
    policy, (obs, legal) = arena.learner("nfsp", game.spec).snapshot(), situations(game, tables=1)
    assert (policy.probabilities(obs, legal, [0]) != policy.probabilities(obs, legal, [1])).any()
    with pytest.raises(arena.ArenaError, match="player="):
        policy.probabilities(obs, legal)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("nfps", {}, "Did you mean 'nfsp'"),
        ("dqn", {"hiden": [8]}, "Did you mean 'hidden'"),
        ("dqn", {"hidden": [0]}, "greater than or equal to 1"),
        ("dqn", {"hidden": [10**6, 10**6]}, "which is the limit"),
        ("dqn", {"learning_rate": float("nan")}, "finite"),
        ("dqn", {"exploration": 2}, "less than or equal to 1"),
        ("dqn", {"device": "tpu"}, "no device 'tpu'"),
        ("nfsp", {"n_step": 3}, "n_step needs classic=true"),
        ("nfsp", {"classic": True, "temperature": 9}, "temperature needs classic=false"),
    ],
)
def test_bad_settings_are_refused(name, settings, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.learner(name, SPEC, **settings)


def test_replay_keeps_the_latest_rows():
    buffer, rng = Buffer(5), np.random.default_rng(0)
    for rows in (np.arange(3), np.arange(3, 15), np.arange(15, 17)):
        buffer.add(rng, serial=rows)
    assert set(buffer.sample(200, rng)["serial"]) == {12, 13, 14, 15, 16}


@pytest.mark.parametrize("width", [2, 4])
def test_a_buffer_neither_cuts_nor_pads_rows(width):
    buffer, rng = Buffer(5), np.random.default_rng(0)
    buffer.add(rng, inputs=np.ones((1, 3)))
    with pytest.raises(ValueError, match="do not fit"):
        buffer.add(rng, inputs=np.ones((1, width)))


@pytest.mark.parametrize(("recency", "mean"), [(0, 1 / 2), (1, 2 / 3), (3, 4 / 5)])
def test_a_reservoir_weights_the_past_as_it_says(recency, mean):
    reservoir, rng = ReservoirBuffer(5000, recency), np.random.default_rng(0)
    for rows in np.linspace(0, 1, 400_000).reshape(-1, 1000):
        reservoir.add(rng, age=rows)
    assert reservoir.sample(50_000, rng)["age"].mean() == pytest.approx(mean, abs=0.015)


@pytest.mark.parametrize(
    ("name", "member"), [("ars", "learn"), ("cfr", "learn"), ("cfr", "explorer")]
)
def test_a_learner_that_takes_no_trajectories_says_so(name, member):
    learner = arena.learner(name, arena.make("kuhn", tables=1).spec)
    with pytest.raises(arena.ArenaError, match=f"{name} has no {member}.*arena.train"):
        getattr(learner, member)
    assert not hasattr(learner, member)


def test_the_classic_form_leaves_out_what_a_game_tunes_for_the_other():
    spec = arena.make("leduc", 1).spec
    for classic in (True, False):
        tuned = arena.learner("nfsp", spec, classic=classic).config
        assert (dict(tuned) == dict(type(tuned)(classic=classic))) == classic
