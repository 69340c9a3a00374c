import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rlcard
from rlcard.agents import RandomAgent
from rlcard.utils import tournament

import arena
from arena.games.adapters.rlcard.table import generator_state, unpack_doudizhu
from arena.games.catalog import find_game
from arena.games.registry import library

NINE = list(library("rlcard").listing())
CORRECTED = {"uno": range(180, 240), "doudizhu": range(756, 864)}  # of the observed values


def test_all_of_rlcards_games_are_there():
    assert sorted(NINE) == sorted(rlcard.envs.registration.registry.env_specs)


@pytest.mark.parametrize("name", NINE)
def test_a_game_goes_as_in_a_fresh_rlcard_environment(name):
    """Ours plays on at one table, so nothing may be left there of an earlier game."""
    game = find_game(f"rlcard:{name}")
    table = game.make_table()
    rng = np.random.default_rng(0)
    for seed in range(4):
        theirs = rlcard.make(name)
        bits = np.random.PCG64()
        bits.state, theirs.game.np_random = generator_state(seed), np.random.RandomState(bits)
        (state, seat), earned = theirs.reset(), table.deal(seed)
        while not theirs.is_over():
            obs = table.observe(table.player).ravel()
            assert (table.player, earned, obs.size) == (seat, None, np.prod(game.spec.obs_shape))
            differing = np.flatnonzero(obs[: state["obs"].size] != state["obs"].ravel())
            assert set(differing) <= set(CORRECTED.get(name, ()))
            assert (obs.astype(game.spec.obs_dtype) == obs).all()
            assert not obs[state["obs"].size :].any()
            assert set(table.legal()) == set(state["legal_actions"])
            theirs_again = table.native().state
            assert (theirs_again["obs"] == state["obs"]).all()
            assert theirs_again["legal_actions"].keys() == state["legal_actions"].keys()
            action = int(rng.choice(sorted(state["legal_actions"])))
            (state, seat), earned = theirs.step(action), table.act(action)
        assert table.player == arena.OVER and (earned == theirs.get_payoffs()).all()
    assert (game.spec.seats, len(game.spec.actions)) == (theirs.num_players, theirs.num_actions)


def test_the_rule_bot_earns_what_it_does_in_rlcard():
    from rlcard import models

    env = rlcard.make("leduc-holdem", {"seed": 0})
    env.set_agents([models.load("leduc-holdem-rule-v1").agents[0], RandomAgent(4)])
    np.random.seed(0)  # noqa: NPY002
    ours = arena.evaluate("rlcard:leduc-holdem", ["rule", "random"], games=8000).standings[0]
    assert ours.name == "rule" and ours.mean == pytest.approx(tournament(env, 8000)[0], abs=0.12)


def test_the_limit_bot_checks_where_it_would_call_no_bet():
    """One folds, and the others raise to the cap and call. RLCard then asks the raiser again."""
    game = find_game("rlcard:limit-holdem(players=3)")
    table = game.make_table()
    table.deal(0)
    for action in ("fold", *["raise"] * 4, "call"):
        table.act(game.spec.actions.index(action))
    decision = table.native()
    decision.state["raw_obs"]["hand"] = ["SA", "HA"]
    assert list(decision.raw.values()) == ["fold", "check"]
    assert game.spec.actions[game.bots()["rule"].seated(table.player)(decision)] == "check"


def test_rule_bots_need_no_pip_and_leave_rlcards_own_models_working(python):
    script = """
import sys, arena
arena.evaluate("rlcard:uno", ["rule"], games=2)
print("rlcard.agents" in sys.modules)
from rlcard import models
print(len(models.load("uno-rule-v1").agents))
"""
    assert python("-c", script).split() == ["False", "2"]


def test_bots_leave_global_randomness_alone_and_follow_the_seed():
    results = []
    for outer in (1, 2):
        np.random.seed(outer)  # noqa: NPY002
        results.append(arena.evaluate("rlcard:uno", ["rule", "random"], games=20))
        assert np.random.random() == np.random.RandomState(outer).random()  # noqa: NPY002
    assert results[0] == results[1]


def test_options_are_honoured():
    env = arena.make(
        "rlcard:no-limit-holdem(game_num_players=3,chips_for_each=20,dealer_id=1)", 200
    )
    assert env.spec.name == "rlcard:no-limit-holdem(chips_for_each=20,dealer_id=1,players=3)"
    assert (env.reset().player == 1).all()
    _, payoffs = env.run([arena.load("random")] * 3)
    assert payoffs.min() == -20
    assert arena.make("rlcard:blackjack(players=3)", 1).reset().rewards.shape == (1, 3)


def test_the_button_is_drawn_for_each_deal():
    env = arena.make("rlcard:no-limit-holdem", tables=1)
    assert {int(env.reset().player[0]) for _ in range(20)} == {0, 1}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("unoo", "Did you mean 'uno'"),
        ("uno(players=4)", "players cannot be 4"),
        ("leduc-holdem(game_num_players=3)", "players cannot be 3"),
        ("mahjong(players=2)", "Unknown rlcard:mahjong option 'players'"),
        ("no-limit-holdem(dealer_id=2)", "dealer_id must be a seat"),
        ("no-limit-holdem(players=3,game_num_players=3)", "not both"),
        ("limit-holdem(seed=1)", "Unknown rlcard:limit-holdem option 'seed'"),
    ],
)
def test_an_option_that_rlcard_would_ignore_is_refused(typed, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.make(f"rlcard:{typed}")


def test_dou_dizhus_moves_are_unpacked_once_by_many_or_refused_clearly(tmp_path):
    with zipfile.ZipFile(tmp_path / "jsondata.zip", "w") as archive:
        for number in range(50):
            archive.writestr(f"jsondata/{number}", "moves")

    def count(_):
        unpack_doudizhu(tmp_path)
        return len(list((tmp_path / "jsondata").iterdir()))

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(count, range(8))) == {50}
    assert {path.name for path in tmp_path.iterdir()} == {"jsondata", "jsondata.zip"}
    with pytest.raises(arena.ArenaError, match="who may write there"):
        unpack_doudizhu(tmp_path / "jsondata.zip")
