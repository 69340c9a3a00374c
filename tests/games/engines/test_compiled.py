import os
import sys
from functools import partial
from types import ModuleType

import numba
import numpy as np
import pytest
from toys import walk

import arena

RULES = """
import numpy as np, arena, prizes
def deal(table, chance): pass
def legal(table, mask): mask[0] = True
def observe(table, seat, obs): pass
def act(table, action, chance, rewards):
    rewards[0] = prizes.prize()
    table.player = arena.OVER
spec = arena.GameSpec(name="prize", seats=1, actions=["take"], obs_shape=[1], payoff_range=(0, 99))
table = [("player", "i1")]
game = arena.CompiledGame(spec, table, deal=deal, act=act, observe=observe, legal=legal)
env = arena.make(game, tables=1)
env.reset()
print(env.step([0]).rewards[0, 0])
"""


@pytest.mark.parametrize(
    "helper",
    [
        "FACTOR = {}\ndef prize(): return 3 * FACTOR",
        "import enum\nclass Stake(enum.IntEnum): HIGH = {}\ndef prize(): return 3*Stake.HIGH.value",
    ],
)
def test_an_edit_to_a_helper_in_another_file_is_compiled(tmp_path, python, helper):
    (tmp_path / "rules.py").write_text(RULES)
    for factor in (2, 30):
        (tmp_path / "prizes.py").write_text(helper.format(factor))
        assert float(python("-B", "rules.py")) == 3 * factor


KERNEL = """
from arena.core.code.kernels import kernel
from prizes import prize
@kernel
def paid(): return prize()
print(paid(), sum(paid.stats.cache_hits.values()))
"""


def test_a_cached_kernel_follows_a_helper_in_another_file(tmp_path, python):
    (tmp_path / "paying.py").write_text(KERNEL)
    helper = "import numba\nFACTOR = {}\n@numba.njit\ndef prize(): return 3 * FACTOR"
    told = []
    for factor in (2, 30, 2):
        (tmp_path / "prizes.py").write_text(helper.format(factor))
        told.append(python("-B", "paying.py").split())
    assert told == [["6", "0"], ["90", "0"], ["6", "1"]]


NOTEBOOK = """
PRIZE, BONUS = 1, np.array([0])
def doubled(): return 0
@numba.njit
def jitted(): return PRIZE
def act(table, action, chance, rewards):
    rewards[0] = jitted() + BONUS[0] + doubled() + stakes.LEAST
    table.player = arena.OVER
"""


def test_edits_within_one_process_reach_the_next_games_of_the_same_object():
    stakes = ModuleType("stakes")
    stakes.LEAST = 0
    cells = {"np": np, "numba": numba, "arena": arena, "stakes": stakes}
    exec(NOTEBOOK, cells)
    game, paid = walk(act=cells["act"]), []
    edits = [
        "",
        "PRIZE = 5",
        "BONUS[0] = 10; stakes.LEAST = 100",
        "def doubled(): return 2 * PRIZE",
    ]
    for edit in edits:
        exec(edit, cells)
        env = arena.make(game, tables=1)
        env.reset()
        paid.append(env.step([0]).rewards[0, 0])
    assert paid == [1, 5, 115, 125]


@pytest.mark.parametrize(
    "helper",
    [
        "@numba.vectorize(['int64(int64)'])\ndef pay(action): return {}",
        "def pay(action): raise NotImplementedError\n"
        "numba.extending.overload(pay)(lambda action: lambda action: {})",
        "P = dict(win={})\ndef pay(action):\n"
        " with numba.objmode(p='int64'): p = P['win']\n return p",
    ],
)
def test_a_helper_that_numba_builds_in_its_own_way_is_never_stale(helper):
    act = "\ndef act(table, action, chance, rewards): rewards[0] = pay(action)"
    for prize in (1, 7):
        exec(helper.format(prize) + act, cells := {"numba": numba})
        env = arena.make(walk(act=cells["act"]), tables=1)
        env.reset()
        assert env.step([0]).rewards[0, 0] == prize


@pytest.mark.parametrize("same_game", [True, False])
def test_an_edit_reaches_a_bot_that_has_played(same_game):
    cells = {"CHOICE": 0}
    exec("def bot(blank, obs, legal, weights): weights[CHOICE] = 1", cells)
    game = walk(bots={"fixed": cells["bot"]})
    bot = game.bots()["fixed"]
    for choice in (0, 1):
        cells["CHOICE"] = choice
        rows, _ = arena.make(game if same_game else walk(), tables=2).run([bot, bot])
        assert (rows[0].action == choice).all()


def test_a_jitted_helper_may_call_itself_and_keeps_its_signature():
    def factorial(number):
        return 1 if number < 2 else number * factorial(number - 1)

    doubled = numba.njit("int64(int64)")(lambda number: 2 * number)
    factorial = numba.njit(factorial)

    def observe(table, seat, obs):
        obs[0], obs[1] = factorial(4), doubled(2.7)

    game = walk(observe=observe, spec={"obs_dtype": "float32"})
    assert arena.make(game, tables=1).reset().obs.tolist() == [[24, 4]]


def test_rules_that_index_past_an_array_get_the_line():
    def act(table, action, chance, rewards):
        table.moves += 1
        if table.moves == 2:
            rewards[table.moves] = 1

    env = arena.make(walk(act=act), tables=4)
    env.reset()
    env.step([0] * 4)
    with pytest.raises(arena.ArenaError, match="index past the end") as refusal:
        env.step([0] * 4)
    line = act.__code__.co_firstlineno + 3
    assert f"rule act, at line {line} of {__file__}:\n    rewards[table.moves]" in str(
        refusal.value
    )


@pytest.mark.parametrize("game", ["kuhn(players=10)", "leduc(players=10)"])
def test_the_largest_tables_stay_within_their_arrays_and_payoff_range(game):
    env = arena.make(game, tables=50_000)
    _, payoffs = env.run([arena.load("random")] * 9 + [arena.load("rule", game)])
    low, high = env.spec.payoff_range
    assert low == payoffs.min() and high / 2 < payoffs.max() <= high


def test_rules_that_divide_by_zero_or_draw_from_nothing_get_an_error():
    def deal(table, chance):
        arena.draw(chance, table.player)

    def observe(table, seat, obs):
        obs[0] = 1 // seat

    for rule, message in (({"deal": deal}, "no outcomes"), ({"observe": observe}, "by zero")):
        with pytest.raises(arena.ArenaError, match=message):
            arena.make(walk(**rule), tables=4).reset()


def test_a_number_that_is_not_finite_is_named_with_its_place():
    def observe(table, seat, obs):
        obs[1] = np.log(table.moves)

    def act(table, action, chance, rewards):
        rewards[1] = np.nan

    with pytest.raises(arena.ArenaError, match=r"An observation holds -inf at \[1\]"):
        arena.make(walk(observe=observe, spec={"obs_dtype": "float32"})).reset()
    with pytest.raises(arena.ArenaError, match=r"rewards holds nan at \[1\]"):
        arena.make(walk(act=act)).run([arena.load("random")] * 2)


def test_a_fraction_in_an_observation_of_bytes_gets_a_note():
    def observe(table, seat, obs):
        obs[0], obs[1] = seat, table.moves / 4

    with pytest.warns(Warning, match=r"given 0.25 at \[1\], which uint8 stores as 0.*float32"):
        arena.make(walk(observe=observe))


MISTAKE = """import numpy as np, arena
RANKS = [1, 2]
def helper(table, chance):
    table.coin = 0
    {}
def deal(table, chance):
    helper(table, chance)
"""


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("table.mvoes = 1", "the table has no field 'mvoes'"),
        ("table.moves = undefined", "name 'undefined' is not defined"),
        ("table.moves = RANKS[0]", "RANKS is not a number, a tuple, a NumPy array"),
        ("table.moves = arena.draw(2)", "missing a required argument: 'outcomes'"),
        ("table.moves = np.ones(2)[table.coin / 2]", "cannot be indexed with a float64"),
        ("import math", "cannot import"),
        ("table.moves = 'a'", "Cannot cast str to int16"),
    ],
)
def test_a_mistake_gets_its_rule_line_and_cause_in_three_lines(tmp_path, mistake, cause):
    (file := tmp_path / "mine.py").write_text(MISTAKE.format(mistake))
    exec(compile(file.read_text(), file, "exec"), rules := {})
    for _ in range(2):  # Numba remembers a failure
        with pytest.raises(arena.ArenaError) as refusal:
            arena.make(walk(deal=rules["deal"]), tables=4).reset()
        first, *rest = str(refusal.value).splitlines()
        assert cause in first
        assert rest == [
            f"In helper, called by the rule deal, at line 5 of {file}:",
            f"    {mistake}",
        ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [(lambda table: None, r"called as deal\(table, chance\)"), (partial(print), "plain function")],
)
def test_a_rule_of_the_wrong_shape_is_refused_at_once(rule, message):
    with pytest.raises(arena.ArenaError, match=message):
        walk(deal=rule)


PLAYED = """
import sys, zlib
import numpy as np
import arena
from toys import walk

POINTS = np.full(4, 100, np.int8)
def act(table, action, chance, rewards):
    table.coin += 100  # it wraps around
    rewards[0] = table.coin * 3 + POINTS[0] + POINTS[1] + (1 << table.length * 3)
    twice = np.repeat(np.int8(100), 2)
    rewards[1] = twice[0] + twice[1] + np.int8(100) * np.int8(2)
    table.player = arena.OVER if table.coin < 0 else 0

def played(game):
    env, checksum = arena.make(game, tables=4, seed=3), 0
    env.reset()
    for _ in range(40):
        env.step(env.sample_actions())
        for array in (env.packed.obs, env.packed.legal, env.packed.rewards):
            checksum = zlib.crc32(np.ascontiguousarray(array), checksum)
    return checksum

def checksums():
    return [*map(played, [walk(act=act), "leduc", "blackjack", "uno", "limit-holdem"])]

if __name__ == "__main__":
    print(checksums())
    print(round(sum(arena.exploit("kuhn", "rule").gains), 6))
    quick = {"train.evaluations": 1, "train.evaluation_games": 20}
    print(arena.train("kuhn", games=200, progress=False, settings=quick).path.is_dir())
"""


def test_without_the_compiler_games_go_the_same_way_and_train(python):
    tests = os.pathsep.join(sys.path)
    told = python("-c", PLAYED, env=os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": tests})
    exec(PLAYED, compiled := {"__name__": "compiled"})
    assert told.splitlines() == [str(compiled["checksums"]()), "0.333333", "True"]


def test_chance_in_the_middle_of_a_game_is_enumerated():
    def act(table, action, chance, rewards):
        rewards[0] = action * (arena.draw(chance, 4) + arena.draw(chance, 3))
        rewards[1] = -rewards[0]
        table.player = arena.OVER

    judged = arena.exploit(walk(act=act), "random")
    assert judged.values == pytest.approx((1.25, -1.25))
    assert judged.gains == pytest.approx((1.25, 0))


def test_a_table_needs_a_player():
    rules = dict.fromkeys(("deal", "act", "observe", "legal"), print)
    with pytest.raises(arena.ArenaError, match="'player'"):
        arena.CompiledGame(walk().spec, np.dtype([("turn", np.int8)]), **rules)


def test_move_features_may_be_given_as_lists():
    spec = arena.GameSpec(
        name="listed", seats=1, actions=3, obs_shape=1, payoff_range=(0, 1), most_legal=2,
        move_features=[[True, False], [False, True], [True, True]],
    )  # fmt: skip
    assert spec.move_features.dtype == bool and spec.move_features.shape == (3, 2)
