"""A user's learner, plain or a subclass, behind the contract's wrapper."""

import numpy as np
import pytest
from specimens import Copycat, Habit

import arena
from arena.agents.learner import TrajectoryLearner
from arena.agents.plugin_learner import as_learner
from arena.agents.registry import LEARNERS, kind_of, name_of

SPEC = arena.make("kuhn", tables=1).spec
QUICK = {"train.evaluations": 1, "train.snapshots": 0, "train.evaluation_games": 8}


def train(game, agent, games):
    return arena.train(game, agent, games=games, settings=QUICK, progress=False)


def test_a_users_object_is_its_own_and_is_trained_in_place():
    arena.register("learner", "copycat", Copycat)
    own = arena.learner("copycat", SPEC)
    assert type(own) is Copycat and name_of(own) == name_of(as_learner(own)) == "copycat"
    train("kuhn", own, 100)
    assert own.explorer.counts.sum() > 100


def test_a_plain_class_gets_defaults_and_keeps_its_other_attributes_to_itself():
    class Warm(Copycat):
        needs, runner, plays_games = (), "my own", False

        def start_from(self, parent, sigma, rng):
            self.whole_games = True

    arena.register("learner", "warm", Warm)
    kind = kind_of("warm")
    assert issubclass(kind, TrajectoryLearner) and kind.response_defaults(100) == {}
    assert (kind.needs, kind.runner, kind.plays_games) == ((), "rollout", True)
    warm = as_learner(arena.learner("warm", SPEC))
    assert warm.can_warm_start and not (warm.whole_games or warm.can_shard or warm.final_notice())
    warm.start_from(None, 0, None)
    assert warm.whole_games
    assert not as_learner(Copycat(SPEC, Copycat.Config(), 0, "cpu")).can_warm_start


@pytest.mark.parametrize(
    ("game", "parent"),
    [("kuhn", "q-table"), ("kuhn", "ars"), ("kuhn", "cfr"), ("maze", "value-iteration")],
)
def test_a_subclass_of_each_kind_trains_and_resumes_as_its_parent_does(game, parent):
    class Child(LEARNERS.get(parent)):
        pass

    arena.register("learner", "child", Child)
    spec, policies = arena.make(game, 1).spec, []
    settings = QUICK | {"train.tables": 16}
    settings |= {f"agent.{key}": value for key, value in arena.learner(parent, spec).config}
    for name in (parent, "child"):
        run = arena.train(game, name, games=3, settings=settings, progress=False)
        policies.append(arena.resume(run.path, games=3, progress=False).policy)
    np.testing.assert_equal(*(policy.contents() for policy in policies))


def test_a_subclass_may_explore_with_a_policy_of_its_own():
    class Child(LEARNERS.get("dqn")):
        pass

    child = Child(SPEC, Child.Config(), 0, "cpu")
    learner = as_learner(child)
    assert learner.exploration_metrics() == {"exploration": 0.5}
    child.explorer = Habit(np.ones(2))
    assert learner.exploration_metrics() == {}


def test_what_cannot_train_is_refused_before_any_work(tmp_path):
    idle = Copycat(SPEC, Copycat.Config(), 0, "cpu")
    del idle.explorer
    with pytest.raises(arena.ArenaError, match="Copycat cannot train: a learner needs an explorer"):
        train("kuhn", idle, 1)
    for agent, complaint in [(Copycat, "arena.register"), (3, "neither a learner nor")]:
        with pytest.raises(arena.ArenaError, match=complaint):
            train("kuhn", agent, 1)
    assert not list(tmp_path.iterdir())
