"""`agent.memory`: it learns to recall, and every judge sees the same policy."""

import dataclasses
from pathlib import Path

import numpy as np
import pyspiel
import pytest
import torch
from open_spiel.python.algorithms.exploitability import nash_conv
from toys import recall, suits

import arena
from arena.agents.algorithms.common.sequence_states import SequenceStates
from arena.agents.networks.features import features
from arena.agents.policies.mixture import Mixture
from arena.agents.policies.recurrent import MEMORY
from arena.core.sampling import softmax
from arena.play.session import PlaySession
from arena.play.setup import PlaySetup

LONG = pytest.mark.long
QUICK = {"train.evaluations": 1, "train.snapshots": 0, "agent.hidden": [16]}


def sharp(game, cell="gru", seed=0):
    """An untrained agent whose memory has a large say."""
    policy = arena.learner("ppo", arena.make(game, 1).spec, memory=cell, hidden=[8]).snapshot()
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weight in policy.network.parameters():
            weight.copy_(0.7 * torch.randn(weight.shape, generator=generator))
    return policy


@pytest.mark.parametrize(
    ("learner", "cell"),
    [
        ("ppo", "gru"),
        pytest.param("mmd", "lstm", marks=LONG),
        pytest.param("pg", "lstm", marks=LONG),
    ],
)
def test_it_recalls_what_no_policy_without_memory_can(learner, cell):
    settings = QUICK | {"agent.memory": cell, "agent.learning_rate": 0.02, "train.tables": 64}
    run = arena.train(recall(), learner, games=8000, settings=settings, progress=False)
    assert run.metrics[-1]["payoff"] > 0.9
    judged = arena.exploit(recall(), run.path)
    assert judged.exact and judged.values[0] > 0.9
    assert arena.exploit(recall(), "random").values[0] == pytest.approx(1 / 3)
    without = arena.train(recall(), learner, games=500, settings=QUICK, progress=False)
    assert arena.exploit(recall(), without.path).values[0] == pytest.approx(1 / 3)


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_openspiel_finds_the_same_exploitability_and_games_the_same_payoff(cell):
    sharp("kuhn", cell).save("agent.safetensors")
    judged = arena.exploit("kuhn", "agent.safetensors")
    theirs = arena.to_openspiel_policy("agent.safetensors")
    assert nash_conv(pyspiel.load_game("kuhn_poker"), theirs) == pytest.approx(judged.nash_conv)
    payoffs = arena.make("kuhn", 512).run([arena.load("agent.safetensors")] * 2, range(40_000))[1]
    assert payoffs[:, 0].mean() == pytest.approx(judged.values[0], abs=0.025)


def test_a_game_goes_as_if_no_other_had_been_played_at_any_table_or_seat():
    """Each row's probability is that of a fresh table which was told the same moves."""
    policy, env = sharp("leduc"), arena.make("leduc", 2, seed=3)
    deals = 2**62 + np.array([5, 6, 7, 8, 0])
    rows = env.run([policy, policy], deals)[0]
    game, left = arena.table("leduc", seed=3), [np.flatnonzero(r.game == deals[-1]) for r in rows]
    turns = [iter(each) for each in left]
    while not game.over:
        own = rows[game.player]
        row = next(turns[game.player])
        name = env.spec.actions[own.action[row]]
        assert game.ask(policy).probabilities[name] == pytest.approx(own.probability[row], rel=1e-4)
        game.play(name)
    assert sum(map(len, left)) > 2


@pytest.mark.parametrize("game", ["leduc", suits()])
def test_the_learner_unrolls_to_the_probabilities_that_were_played(game):
    policy = sharp(game, "lstm")
    rows = arena.make(game, 32).run([policy] * policy.spec.seats)[0][0].by_column()
    states = SequenceStates.of(rows, features(policy.spec, rows.all_obs, rows.all_seat), MEMORY)
    chances = softmax(states.forward(policy.network)[1], states.legal, 1.0, 0.0)
    assert states.inputs.step.max() > 0
    assert chances[np.arange(len(rows)), rows.action] == pytest.approx(rows.probability, rel=1e-3)


def test_ask_follows_the_history_and_one_observation_is_refused():
    policy, game = sharp("leduc"), arena.table("leduc")
    card = game.view(0)["card"]
    for move in ("check", "bet"):
        game.play(move)
    asked = arena.ask("leduc", policy, card, history="check, bet").probabilities
    assert asked == pytest.approx(game.ask(policy).probabilities)
    step = arena.make("leduc", 1).reset()
    with pytest.raises(arena.ArenaError, match="has memory"):
        policy.probabilities(step.obs, step.legal)
    policy.save("agent.safetensors")
    with pytest.raises(arena.ArenaError, match="cannot guide a search"):
        arena.load("mcts(agent='agent.safetensors')", "leduc")


def test_a_table_draws_its_move_by_the_probabilities_after_the_history():
    policy, calls, expected = sharp("kuhn"), 0, 0
    for seed in range(200):
        game = arena.table("kuhn", seed)
        for move in ("check", "bet"):
            game.play(move)
        calls += game.choose(policy) == game.legal[1]
        expected += game.ask(policy).moves[1].probability
    assert calls == pytest.approx(expected, abs=22)


def test_the_members_of_a_mixture_keep_their_memories():
    members = [sharp("kuhn", "gru", 1), sharp("kuhn", "lstm", 2)]
    Mixture("both", members[0].spec, members, np.full((2, 2), 0.5)).save("both.safetensors")
    mixture = arena.load("both.safetensors")
    payoffs = arena.make("kuhn", 512).run([mixture] * 2, range(40_000))[1]
    exact = arena.exploit("kuhn", mixture).values[0]
    assert payoffs[:, 0].mean() == pytest.approx(exact, abs=0.025)


def test_an_agent_forgets_a_move_that_is_taken_back():
    policy = sharp("connect-four")

    def memory_after(*moves):
        session = PlaySession(PlaySetup("connect-four", [policy], seat=0), seed=0)
        for move in moves:
            session.take_back() if move == "back" else session.move(move)
            list(session.others_moves())
        return session._actors[1]._actor.state()["memories"][0]

    assert memory_after("1", "2", "back") == pytest.approx(memory_after("1"))
    assert memory_after("1", "2") != pytest.approx(memory_after("1"))


@pytest.mark.parametrize(
    ("game", "learner", "options"),
    [
        ("leduc", "ppo", {"agent.minibatches": 2, "agent.critic_minibatches": 2}),
        ("leduc", "mmd", {"agent.critic_sees_all": True, "agent.magnet_every": 2}),
        pytest.param("leduc", "pg", {"agent.critic": False, "train.shards": 2}, marks=LONG),
        pytest.param("leduc", "pg", {"selfplay.games": 200}, marks=LONG),
        pytest.param("gym:Pendulum-v1", "ppo", {"train.evaluation_games": 1}, marks=LONG),
    ],
)
def test_a_run_that_is_stopped_ends_as_an_unbroken_one(game, learner, options, crash_at):
    settings = QUICK | {"agent.memory": "gru", "train.tables": 8, "train.checkpoint_seconds": 0}
    scheme = "psro" if "selfplay.games" in options else None
    given = {"steps": 2000 if scheme else 600, "settings": settings | options, "selfplay": scheme}
    arena.train(game, learner, out="whole", jobs=1, progress=False, **given)
    crash_at(4)
    with pytest.raises(SystemExit):
        arena.train(game, learner, out="broken", jobs=1, progress=False, **given)
    arena.resume("broken", jobs=1, progress=False)
    whole, broken = (Path(each, "agent.safetensors").read_bytes() for each in ("whole", "broken"))
    assert whole == broken


def test_rows_of_another_policy_and_a_network_without_layers_are_refused():
    env = arena.make("kuhn", 8)
    learner = arena.learner("ppo", env.spec, memory="gru")
    rows = env.run([learner.explorer] * 2)[0][0]
    with pytest.raises(arena.ArenaError, match="explorer"):
        learner.learn(dataclasses.replace(rows, columns={}))
    with pytest.raises(arena.ArenaError, match="last hidden layer"):
        arena.learner("ppo", env.spec, memory="gru", hidden=[])
