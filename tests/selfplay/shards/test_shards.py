"""Shards give the same tensors in any number of jobs, and learn as one learner."""

import pickle
import warnings
from functools import partial

import numpy as np
import pytest
import torch
from python_toys import Guess, guess
from solo_toys import Aim, Counter, Lamp, game
from stored import outcome

import arena
from arena.agents.networks.architecture import Architecture, NetworkShape
from arena.agents.networks.moments import Moments
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.registry import LEARNERS
from arena.core.errors import ArenaError, Notice
from arena.core.shards import CURRENT
from arena.core.system.executor import InProcess, JobState, added, exchanged, shared_out
from arena.envs.workers.packing import packed
from arena.selfplay.output.folder import CHECKPOINT, RunFolder
from arena.selfplay.shards.lockstep import lockstep

SMALL = {"train.shards": 3, "train.tables": 32, "train.evaluations": 2, "train.snapshots": 1}
SMALL["train.evaluation_games"] = 8
TINY = {"agent.hidden": [8]}
SEARCH = TINY | {"agent.training_simulations": 4, "agent.batch": 32}
RUNS = {
    "nfsp": ("kuhn", "nfsp", {}, {"agent.normalise": True}),
    "classic nfsp": ("kuhn", "nfsp", {}, {"agent.classic": True}),
    "mmd": ("leduc", "mmd", {}, {}),
    "pg": ("kuhn", "pg", {"opponent": ["rule", "random"]}, {"agent.critic": False}),
    "league": ("kuhn", "ppo", {"selfplay": "league"}, {"agent.minibatches": 9, "agent.epochs": 1}),
    "psro": ("kuhn", "dqn", {"selfplay": "psro"}, {"selfplay.games": 200, "agent.priority": 0.5}),
    "ars": ("kuhn", "ars", {"opponent": "rule"}, {"agent.normalise": True, "agent.games": 2}),
    "dmc": ("doudizhu", "dmc", {"games": 40}, TINY | {"train.tables": 6, "train.rollout": 4}),
    "alphazero": ("connect-four", "alphazero", {"games": 24}, SEARCH | {"train.tables": 6}),
    "curiosity": (
        game(Counter),
        "sarsa",
        {"games": 200},
        {"train.curiosity": 0.1, "train.rollout": 2},
    ),
    "ddpg": (game(Aim), "ddpg", {"games": 100}, {"agent.warm_up": 20, "train.tables": 4}),
    "images": (game(Lamp, True), "ppo", {"games": 100}, {"train.rollout": 2}),
}


class TwoJobs(InProcess):
    """Two jobs that exchange only copies, without the seconds that processes take to start."""

    jobs = 2

    def group(self, shards, timeout, gpu):
        self.shards, self._states = shared_out(shards, 2), [JobState(), JobState()]
        return self

    def call(self, kind, work, arguments):
        pairs = zip(self._states, arguments, strict=True)
        running, total = [work(state, *pickle.loads(packed(own))) for state, own in pairs], None
        while True:
            vectors, results = [], []
            for each in reversed(running):
                try:
                    vectors[:0] = each.send(total)
                except StopIteration as end:
                    results[:0] = [pickle.loads(packed(end.value))]
            if results:
                return results
            total = added(vectors)

    def close(self):
        for state in self._states:
            state.close()


def train(name, agent, options=(), settings=(), **more):
    options, settings = {"games": 1000, **dict(options), **more}, SMALL | dict(settings)
    return arena.train(name, agent, settings=settings, progress=False, **options)


def in_shards(work, count):
    calls = [partial(work, shard) for shard in range(count)]
    return exchanged(lockstep(calls, range(count), count, None), added)


def shards_of(run):
    return RunFolder(run.path).read_checkpoint()["scheme"]["practice"]["shards"]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_that_stops_in_two_jobs_and_goes_on_in_one_ends_the_same(name, crash_at):
    *chosen, settings = RUNS[name]
    if not isinstance(chosen[0], str):
        arena.register("game", chosen[0].spec.name, chosen[0])
    whole = train(*chosen, settings)
    crash_at(2)
    with pytest.raises(SystemExit):
        train(*chosen, settings | {"train.checkpoint_seconds": 0}, executor=TwoJobs(), out="part")
    arena.resume("part", progress=False)
    assert outcome("part") == outcome(whole.path)
    assert {"value_loss", "entropy", "trial_payoff"} & whole.metrics[-1].keys()


@pytest.mark.parametrize("name", ["nfsp", "league", "ars", "dmc", "alphazero"])
def test_all_shards_end_with_the_same_weights(name):
    def weights(node):
        if not isinstance(node, dict):
            return []
        own = [node[key] for key in ("weights", "policy", "average") if key in node]
        return own + [found for key in node if key != "columns" for found in weights(node[key])]

    first, *others = (weights(shard["learners"][0]) for shard in shards_of(train(*RUNS[name])))
    assert first
    np.testing.assert_equal(others, [first, first])


def test_each_shard_has_its_own_games_and_its_part_of_the_memory():
    shards = shards_of(train("kuhn", "dqn", {}, {"agent.replay": 300}))
    upcoming = [shard["play"]["env"]["fresh"] % 32 for shard in shards]
    assert np.concatenate(upcoming).tolist() == list(range(32))
    memories = [shard["learners"][0]["replay"]["columns"]["action"] for shard in shards]
    assert list(map(len, memories)) == [100] * 3 and not np.array_equal(*memories[:2])
    assert len({str(shard["play"]["rng"]) for shard in shards}) == 3


@pytest.mark.parametrize("compiled", [True, False])
def test_a_step_of_three_shards_is_torchs_step_on_all_their_rows(compiled):
    inputs = np.random.default_rng(0).random((3, 8, 5), np.float32)

    def network():
        made = NeuralNetwork(NetworkShape(5, 2), Architecture(hidden=[16]), 0)
        made._is_plain = compiled
        return made

    def learn(shard):
        optimiser = Optimiser(own := network(), 0.9)
        for _ in range(3):
            optimiser.step((own(inputs[shard]) - 1).square().mean(), 0.01)
        return own.predict(inputs[0])

    whole = network()
    whole._is_plain = False
    adam = torch.optim.Adam(whole.parameters(), 0.01, (0.9, 0.99))
    for _ in range(3):
        adam.zero_grad()
        (whole(inputs.reshape(24, 5)) - 1).square().mean().backward()
        adam.step()
    for outputs in in_shards(learn, 3):
        assert outputs == pytest.approx(whole.predict(inputs[0]), abs=1e-5)


def test_a_normaliser_counts_the_rows_of_all_shards():
    rows = np.random.default_rng(0).normal(3, 2, (20, 4))
    own = [Moments.empty(4), Moments.of(rows[:3]), Moments.of(rows[3:])]
    for moments in in_shards(lambda shard: own[shard].of_all_shards(), 3):
        assert moments.count == 20 and moments.mean == pytest.approx(rows.mean(axis=0))
        assert moments.variance == pytest.approx(rows.var(axis=0))


def test_self_play_in_shards_nears_an_equilibrium():
    run = train("kuhn", "mmd", {"games": 200_000}, {"train.tables": 1024, "train.shards": 2})
    assert run.metrics[-1]["exploitability"] < 0.08  # random play has 0.46


def test_what_a_users_game_draws_from_the_global_generators_follows_no_job():
    class Noisy(Guess):
        def observe(self, seat):
            return [seat, self.coin, np.random.randint(9)]  # noqa: NPY002

    runs = [train(guess(Noisy), "dqn", {"games": 200}, executor=each) for each in (None, TwoJobs())]
    assert outcome(runs[0].path) == outcome(runs[1].path)


def test_a_subclass_whose_shards_make_different_updates_is_stopped():
    class Uneven(LEARNERS.get("dqn")):
        def learn(self, rows, progress=None):
            return super().learn(rows, progress) if CURRENT.get().number else {}

    arena.register("learner", "uneven", Uneven)
    with pytest.raises(ArenaError, match=r"out of step.*train\.shards=1"):
        train("kuhn", "uneven")


def test_the_callers_mode_of_autograd_is_left_alone():
    with torch.no_grad():
        train("kuhn", "ppo", {"games": 200})
        assert not torch.is_grad_enabled()


def test_a_run_of_0_1_0_that_overlapped_learns_from_the_rows_that_waited():
    run = train("kuhn", "dqn", {"games": 200}, {"train.shards": 1})
    folder, policies = RunFolder(run.path), [arena.load("random")] * 2
    waiting = arena.make("kuhn", 500).run(policies)[0][0]
    state = folder.read_checkpoint()
    del state["config"]["train.shards"]
    state["config"]["train.overlap"] = True
    state["scheme"]["practice"]["play"]["waiting"] = [vars(waiting)]
    CHECKPOINT.write(folder.checkpoint, state)
    stored = folder.config.read_text().replace('"train.shards": 1', '"train.overlap": true')
    folder.config.write_text(stored)
    arena.resume(run.path, progress=False)  # which has nothing to do, and saves again
    with warnings.catch_warnings():
        warnings.simplefilter("error", Notice)
        arena.resume(run.path, games=1, progress=False)
    before, after = (
        each["scheme"]["practice"]["learners"][0]["clock"]["decisions"]
        for each in (state, folder.read_checkpoint())
    )
    assert len(waiting) <= after - before < len(waiting) + 200
