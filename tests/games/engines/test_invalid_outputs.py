"""An observation, a mask or a reward that does not fit is named, and never garbled."""

import itertools
import re
import warnings

import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces, wrappers
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, OneOf, Text, Tuple
from pettingzoo.utils.conversions import parallel_to_aec
from python_toys import Guess, guess
from solo_toys import Toy
from toys import Always

import arena

FLOATS, BYTES = Box(-1, 1, (2,)), Box(0, 255, (2,), np.uint8)
NESTED = Dict(a=Discrete(2), b=Tuple([BYTES, FLOATS]))


@pytest.fixture(autouse=True)
def _short_probes(monkeypatch):
    monkeypatch.setattr("arena.games.adapters.gym.environments._PROBE_STEPS", 6)


def single(space, value, at=0, **attributes):
    """It shows `value` after `at` steps. The third step is its last."""
    space.seed(0)
    usual = space.sample()
    kind = type("Shows", (Toy,), {"obs": lambda self: value if self.time == at else usual})
    return arena.from_gymnasium(lambda: kind(observation_space=space, **attributes), "toy")


class Pair(pettingzoo.ParallelEnv):
    """As `single`, for the second of two agents."""

    render_mode = None

    def __init__(self, space, value, at=0, info=None):
        self.metadata, self.possible_agents = {}, ["left", "right"]
        self.space, self.value, self.at, self.info = space, value, at, info or {}
        space.seed(0)
        self.usual = space.sample()

    def observation_space(self, agent):
        return self.space

    def action_space(self, agent):
        return Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents, self.time = ["left", "right"], 0
        return self.shown()

    def step(self, actions):
        self.time += 1
        self.agents = self.agents if self.time < 3 else []
        obs, infos = self.shown()
        flags = (dict.fromkeys(obs, each) for each in (0.0, False, self.time == 3))
        return obs, *flags, infos

    def shown(self):
        obs = {"left": self.usual, "right": self.value if self.time == self.at else self.usual}
        return obs, {"left": {}, "right": self.info}


def pair(*given, **named):
    return arena.from_pettingzoo(lambda: Pair(*given, **named), "toy")


def turns(*given, **named):
    return arena.from_pettingzoo(lambda: parallel_to_aec(Pair(*given, **named)), "toy")


def rows_of(game):
    """Of the last seat."""
    with arena.make(game, tables=2) as env:
        return env.run([arena.load("random")] * env.spec.seats)[0][-1]


MISFITS = [
    (Discrete(3), -1, " is -1, which is outside Discrete(3)"),
    (Discrete(3, start=5), 2, " is 2, which is outside Discrete(3, start=5)"),
    (Discrete(3), 1.5, " is 1.5, which is outside"),
    (Discrete(3), np.nan, " is nan, which is outside"),
    (
        Discrete(3),
        np.array([0, 1, 1]),
        " is [0, 1, 1], of the shape (3,), and Discrete(3) takes one",
    ),
    (Discrete(3), "1", " is '1', and Discrete(3) takes one number"),
    (MultiDiscrete([3, 3]), [3, 1], " holds 3 at [0], which is outside MultiDiscrete([3 3])"),
    (MultiDiscrete([3, 3], start=[0, 1]), np.uint8([0, 0]), " holds 0 at [1], which is outside"),
    (MultiDiscrete([2] * 40), [0] * 39 + [2], " holds 2 at [39]"),
    (MultiDiscrete([3, 3]), [0.5, 1], " holds 0.5 at [0]"),
    (MultiDiscrete([3, 3]), 1, " is 1, of the shape ()"),
    (MultiBinary(2), [0, 2], " holds 2 at [1], which is outside MultiBinary(2)"),
    (MultiBinary(2), [0.5, 1], " holds 0.5 at [0]"),
    (
        BYTES,
        np.array([1, 300]),
        " holds 300 at [1], which does not fit into uint8. Its space is Box",
    ),
    (BYTES, [0.5, 1], " holds 0.5 at [0], which does not fit"),
    (FLOATS, np.float32([0, np.nan]), " holds nan at [1], which is no finite number. Its space is"),
    (FLOATS, [-np.inf, 0], " holds -inf at [0]"),
    (Box(-np.inf, np.inf, (1,), float), np.array([1e300]), " holds 1e+300 at [0], which does not"),
    (FLOATS, np.float32([1]), " is [1.0], of the shape (1,), and Box(-1.0, 1.0, (2,), float32)"),
    (FLOATS, [[0], [0, 1]], " is [[0], [0, 1]], and Box"),
    (Box(0, 1, (2, 3)), np.zeros((3, 2)), "of the shape (3, 2)"),
    (Tuple([Discrete(2), Discrete(2)]), (0, 2), "[1] is 2, which is outside Discrete(2)"),
    (Tuple([Discrete(2), FLOATS]), (0, [0, 0], 0), "takes a tuple of 2"),
    (NESTED, {"a": 0}, " has only the keys ['a']"),
    (NESTED, 7, " is 7, and Dict("),
    (NESTED, {"a": 0, "b": ([-1, 0], [0, 0])}, "['b'][0] holds -1 at [0], which does not fit"),
    (NESTED, {"a": 0, "b": ([0, 0], np.float32([0, np.inf]))}, "['b'][1] holds inf at [1]"),
    (OneOf([Discrete(2), Discrete(3)]), (0, 2), "[1] is 2, which is outside Discrete(2)"),
    (OneOf([Discrete(2), Discrete(3)]), (-1, 0), "takes the number of one of its spaces"),
    (Text(3, charset="ab"), "abc", " is 'abc', which is outside Text"),
]


@pytest.mark.parametrize(("space", "value", "words"), MISFITS)
@pytest.mark.filterwarnings("ignore:In toy")
def test_an_observation_that_does_not_fit_is_named_with_its_game(space, value, words):
    for make, at in [
        (single, 0),
        (single, 1),
        (single, 3),
        (pair, 0),
        (pair, 3),
        (turns, 1),
        (turns, 3),
    ]:
        whose = "the" if make is single else "right's"
        with pytest.raises(arena.ArenaError, match=f"toy.*{whose} observation.*{re.escape(words)}"):
            rows_of(make(space, value, at))


@pytest.mark.parametrize("make", [single, pair, turns])
def test_none_is_no_observation(make):
    with pytest.raises(arena.ArenaError, match="observation is None"):
        rows_of(make(FLOATS, None, 1))


@pytest.mark.parametrize(
    "space",
    [
        Discrete(4, start=-2),
        MultiDiscrete([[2, 3], [4, 5]], start=[[0, -1], [7, 0]]),
        MultiDiscrete([200, 200], np.uint8),
        MultiBinary([2, 3]),
        Tuple([Discrete(2), Tuple([MultiBinary(2), MultiDiscrete([3] * 40)])]),
        OneOf([Discrete(2), FLOATS]),
        Text(4),
    ],
)
def test_members_read_as_gymnasium_flattens_them(space):
    space.seed(1)
    value = space.sample()
    for make in (single, pair):
        assert (rows_of(make(space, value)).obs[0] == spaces.flatten(space, value)).all()


@pytest.mark.parametrize("make", [single, pair])
@pytest.mark.parametrize(
    ("space", "value", "shown"),
    [
        (FLOATS, np.array([1.25, -1.5]), [1.25, -1.5]),
        (FLOATS, [[0, 1]], [0, 1]),
        (BYTES, np.array([255.0, 0]), [255, 0]),
        (Box(0, 1, (1,)), 0.5, [0.5]),
        (Discrete(2), np.array([1.0]), [0, 1]),
        (MultiBinary(2), (True, False), [1, 0]),
    ],
)
def test_an_unambiguous_observation_is_accepted_without_a_warning(make, space, value, shown):
    with warnings.catch_warnings(action="error"):
        assert rows_of(make(space, value)).obs[0].tolist() == shown


@pytest.mark.parametrize("make", [single, pair])
@pytest.mark.parametrize(
    ("space", "value", "words"),
    [
        (FLOATS, np.float32([0, 50]), r"holds 50.0 at \[1\], which is outside Box"),
        (Dict(a=Box(0, 1, (1,), np.uint8)), {"a": np.uint8([2])}, r"\['a'\] holds 2"),
        (Dict(a=Discrete(2)), {"a": 0, "b": 1}, r"the keys \['b'\], which its space lacks"),
    ],
)
def test_a_likely_mistake_that_garbles_nothing_gets_one_note(make, space, value, words):
    with pytest.warns(UserWarning, match=words) as notes:
        rows_of(make(space, value))
    assert len(notes) == 1


@pytest.mark.parametrize("state", [[], "stack"])
def test_the_observation_after_a_true_ending_is_not_read(state):
    assert rows_of(
        arena.with_parts(single(Discrete(3), 3, 3, ends=True), state=state)
    ).terminated.any()


@pytest.mark.parametrize(
    ("state", "space", "value", "words"),
    [
        ("bins", FLOATS, np.float32([0, np.nan]), "holds nan"),
        ("bins", FLOATS, np.float32([0]), "of the shape (1,)"),
        ("normalise", FLOATS, np.float32([0]), "of the shape (1,)"),
        (
            "normalise",
            FLOATS,
            np.float32([0, np.nan]),
            "after the state builder Normalise holds nan",
        ),
        ("stack", Box(-128, 127, (1,), np.int8), np.array([300]), "does not fit into int8"),
        ("stack", Dict(a=Discrete(3)), {"a": -1}, "['a'] is -1"),
        ("grey", Box(0, 255, (8, 8, 3), np.uint8), np.full((8, 8, 3), 0.5), "0.5 at [0, 0, 0]"),
    ],
)
@pytest.mark.filterwarnings("ignore:In toy")
def test_no_state_builder_hides_a_fault(state, space, value, words):
    for at in (0, 3):
        with pytest.raises(arena.ArenaError, match=re.escape(words)):
            rows_of(arena.with_parts(single(space, value, at), state=state))


def test_a_users_part_may_mend_a_value_and_is_named_if_it_spoils_one():
    class Replaced(arena.StateBuilder):
        by: str

        def wrap(self, env):
            def replace(obs):
                return np.where(np.isnan(obs), float(self.by), obs)

            return wrappers.TransformObservation(env, replace, env.observation_space)

    class Spoiled(arena.RewardBuilder):
        def wrap(self, env):
            return wrappers.TransformReward(env, lambda reward: None)

    arena.register("part", "replaced", Replaced)
    arena.register("part", "spoiled", Spoiled)
    toy = single(FLOATS, np.float32([np.nan, 1]))
    mended = arena.with_parts(toy, state=["stack(2)", Replaced(by="7")])
    assert rows_of(mended).obs[0].tolist() == [7, 1, 7, 1]
    with pytest.raises(arena.ArenaError, match="after the state builder Replaced holds inf"):
        rows_of(arena.with_parts(toy, state=Replaced(by="inf")))
    with pytest.raises(arena.ArenaError, match="reward None after the reward builder Spoiled"):
        rows_of(arena.with_parts(single(FLOATS, [0, 0]), reward="spoiled"))


def test_a_dict_for_a_policy_is_not_rounded():
    spec = single(Dict(a=BYTES), {"a": [0, 0]}).spec
    with pytest.raises(arena.ArenaError, match=r"\['a'\] holds 0.5 at \[1\].*uint8"):
        spec.pack({"a": [1, 0.5]})


@pytest.mark.parametrize(
    ("dtype", "value", "words"),
    [
        ("uint8", [0, 300, 0], r"seat 0 holds 300 at \[1\], which does not fit into uint8. Give"),
        ("uint8", np.array([0, 0.5, 0]), "holds 0.5"),
        ("uint8", np.uint8(1), r"takes numbers of the shape \(3,\)"),
        ("float32", np.float32([0, 0, np.nan]), r"seat 0 holds nan at \[2\]"),
        ("float32", [0, None, 0], "is .0, None, 0."),
    ],
)
@pytest.mark.parametrize("moves", [0, 1], ids=["first", "final"])
def test_every_table_of_a_python_game_is_checked(dtype, value, words, moves):
    numbers = itertools.count()

    class OneIsFaulty(Guess):
        def __init__(self):
            super().__init__()
            self.faulty = next(numbers) == 1

        def observe(self, seat):
            return value if self.faulty and self.moves == moves else super().observe(seat)

    env = arena.make(guess(OneIsFaulty, move_limit=1, spec={"obs_dtype": dtype}), tables=3)
    with pytest.raises(arena.ArenaError, match=f"In guess, the observation.*{words}"):
        env.run([Always(0)] * 2)


def test_a_python_game_may_use_one_list_for_all_observations():
    class Reusing(Guess):
        shown = []  # noqa: RUF012

        def observe(self, seat):
            self.shown[:] = super().observe(seat)
            return self.shown

    assert (arena.make(guess(Reusing), 9).reset().obs == arena.make(guess(), 9).reset().obs).all()


@pytest.mark.parametrize("legal", [[True, False, True], np.ones(3, bool), [1, 0, 1], [0.5]])
def test_a_python_game_must_list_its_actions(legal):
    masked = type("Masked", (Guess,), {"legal": lambda self: legal})
    with pytest.raises(arena.ArenaError, match="must list the numbers of the legal actions"):
        arena.make(guess(masked, spec={"actions": 3})).reset()


def test_a_list_of_actions_may_look_like_a_mask_by_chance():
    hands = type("Hands", (Guess,), {"legal": lambda self: [0, 1, 1 + self.coin]})
    env = arena.make(guess(hands, spec={"actions": 3}), tables=1)
    assert len(env.run([Always(0)] * 2, deals=range(100))[1]) == 100


@pytest.mark.parametrize("reward", [np.nan, -np.inf, 1e39, None, "much"])
def test_a_python_games_reward_must_be_a_number(reward):
    paying = type("Paying", (Guess,), {"act": lambda self, action: [0, reward]})
    with pytest.raises(arena.ArenaError, match=r"In guess, the reward .* of seat 1 is no finite"):
        rows_of(guess(paying))


def masked(space, mask, source, **attributes):
    given = {
        "info": {"info": lambda: {"action_mask": mask}},
        "method": {"action_masks": lambda: mask},
        "observation": {
            "observation_space": Dict(seen=Discrete(1), action_mask=MultiBinary(3)),
            "obs": lambda: {"seen": 0, "action_mask": mask},
        },
        "undeclared": {
            "observation_space": Dict(seen=Discrete(1)),
            "obs": lambda: {"seen": 0, "action_mask": mask},
        },
    }[source]
    return arena.from_gymnasium(lambda: Toy(action_space=space, **given, **attributes), "toy")


def legal_of(game):
    return np.flatnonzero(arena.make(game, tables=1).reset().legal).tolist()


SOURCES = "info", "method", "observation", "undeclared"
ROWS = [np.array([1, 0, 1], kind) for kind in (bool, np.int8, np.int64, np.float32)]
ROWS += [[1, 0, 1], (True, False, True), np.int8([[1, 0, 1]])]
NO_ROWS = [[0, 2], [0, 1, 2], np.int8([1, 0, -1]), np.int8([1, 0]), [1, 0, 1, 0], {0, 2}, "101", 1]
NO_ROWS += [[0, -np.inf, 0], [1, np.nan, 0], [0.5, 0, 0.5]]


@pytest.mark.parametrize(
    ("space", "mask", "legal"),
    [
        *((Discrete(3, start=4), row, [0, 2]) for row in ROWS),
        (MultiDiscrete([2, 3]), [[0, 1], (True, False, True)], [3, 5]),
        (MultiDiscrete([2, 3], start=[1, 1]), np.float32([0, 1, 1, 0, 1]), [3, 5]),
        (MultiDiscrete([2, 2]), np.array([[0, 1], [1, 1]]), [2, 3]),
        (MultiBinary(3), np.array([True, False, True]), [0, 1, 4, 5]),
        (MultiBinary(3), [False, True, False], [0, 2]),
        (MultiBinary(3), np.int8([1, 0, 2]), [4, 5]),
        (MultiBinary(3), [1, 0, 2], [4, 5]),
        (MultiBinary(3), [[0, 1], [1, 0], [1, 1]], [4, 5]),
        (Tuple([Discrete(2), MultiBinary(1)]), (None, [False]), [0, 2]),
        (Dict(a=Discrete(2), b=Box(0, 1, (1,))), {"a": [0, 1]}, [5, 6, 7, 8, 9]),
    ],
)
def test_a_mask_with_one_meaning_is_obeyed_wherever_it_is(space, mask, legal):
    for source in SOURCES:
        assert legal_of(masked(space, mask, source)) == legal


@pytest.mark.parametrize(
    ("space", "mask"),
    [
        *((Discrete(3), row) for row in NO_ROWS),
        (MultiDiscrete([2, 3]), np.ones(6, bool)),
        (MultiDiscrete([2, 3]), np.ones((2, 3), bool)),
        (MultiDiscrete([2, 3]), [1, 1]),
        (MultiDiscrete([2, 3]), ([1, 1], [1, 1])),
        (MultiBinary(3), [1, 0, 1]),
        (MultiBinary(3), np.float32([1, 0, 1])),
        (MultiBinary(3), np.int8([3, 0, 1])),
        (MultiBinary(3), np.ones((2, 3), bool)),
        (MultiBinary(3), [0, 0, 1, 1, 1, 1]),
        (Tuple([Discrete(2), Discrete(2)]), [1, 0, 1, 1]),
        (Dict(a=Discrete(2)), {"b": [1, 1]}),
        (Box(0, 1, (2,)), [1, 0]),
    ],
)
def test_any_other_mask_is_refused(space, mask):
    for source in SOURCES:
        with pytest.raises(arena.ArenaError, match=r"toy: the action mask.* is "):
            masked(space, mask, source)


@pytest.mark.parametrize("actions", [[], "subset([0,1])"])
def test_a_mask_is_checked_at_every_step_but_after_a_true_ending(actions):
    def toy(ends):
        class Late(Toy):
            def info(self):  # never in the short spell of play with which a game is made
                late = self.np_random_seed > 100 and self.time == 3
                return {"action_mask": [0] if late else [1, 1]}

        return arena.with_parts(arena.from_gymnasium(lambda: Late(ends), "toy"), actions=actions)

    assert rows_of(toy(ends=True)).terminated.any()
    with pytest.raises(arena.ArenaError, match=r"In toy.*the action mask is \[0\]"):
        rows_of(toy(ends=False))


def test_several_masks_are_all_obeyed():
    assert legal_of(masked(Discrete(3), [1, 1, 0], "info", action_masks=lambda: [0, 1, 1])) == [1]
    both = masked(MultiBinary(2), [True, False], "info", action_masks=lambda: [2, 2])
    assert legal_of(both) == [0, 2]
    with pytest.raises(arena.ArenaError, match="force a switch to different values"):
        masked(MultiBinary(2), [True, False], "info", action_masks=lambda: [2, 1])


def test_a_method_that_gives_no_mask_is_refused():
    with pytest.raises(arena.ArenaError, match=r"action_masks\(\) gives None"):
        masked(MultiBinary(2), None, "method")


def test_a_mask_that_always_forces_every_switch_gets_a_note():
    with pytest.warns(UserWarning, match="left no choice"):
        assert legal_of(masked(MultiBinary(3), np.int8([1, 0, 1]), "info")) == [5]


@pytest.mark.parametrize("make", [pair, turns])
def test_pettingzoos_masks_are_read_alike(make):
    space = Dict(observation=Discrete(2), action_mask=Box(1, 1, (3,), np.int8))

    def in_obs(mask, **named):
        return make(space, {"observation": 0, "action_mask": mask}, **named)

    def in_info(mask):
        return make(Discrete(2), 0, info={"action_mask": mask})

    for place, row in zip(itertools.cycle([in_obs, in_info]), ROWS):
        assert rows_of(place(row)).legal[0].tolist() == [True, False, True]
    for place, row in itertools.product([in_obs, in_info], NO_ROWS):
        with pytest.raises(arena.ArenaError, match=r"action_mask in right's .* takes a row of 3"):
            place(row)
    both = in_obs([1, 1, 0], info={"action_mask": [0, 1, 1]})
    assert rows_of(both).legal[0].tolist() == [False, True, False]
    with pytest.raises(arena.ArenaError, match="lacks the key 'action_mask'"):
        make(space, {"observation": 0})
