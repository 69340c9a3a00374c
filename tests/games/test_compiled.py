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


def test_rules_that_index_past_an_array_get_an_error():
    def observe(table, seat, obs):
        obs[2] = 1

    with pytest.raises(arena.ArenaError, match="index past the end"):
        arena.make(walk(observe=observe), tables=4).reset()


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


def test_rules_that_numba_cannot_compile_get_an_error():
    def deal(table, chance):
        table.no_such_field = 1

    with pytest.raises(arena.ArenaError, match=r"(?s)cannot compile.*no_such_field"):
        arena.make(walk(deal=deal), tables=4).reset()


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
