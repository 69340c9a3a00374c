import numpy as np
import pyspiel
import pytest
from reference import nash_conv

import arena


@pytest.mark.parametrize(("dice", "sides"), [(1, 6), (3, 4)])
def test_playthroughs_agree_with_open_spiel(dice, sides):
    game = pyspiel.load_game("liars_dice", {"numdice": dice, "dice_sides": sides})
    env = arena.make(f"liars-dice(dice={dice},sides={sides})", tables=300)
    step = env.reset(np.arange(env.tables))
    states = [game.new_initial_state() for _ in range(env.tables)]
    for state, faces in zip(states, env._engine._tables["face"], strict=True):
        for face in faces.flat:
            state.apply_action(face)
    while (playing := np.flatnonzero(step.player >= 0)).size:
        actions = env.sample_actions()
        for table in playing:
            state = states[table]
            assert step.player[table] == state.current_player()
            assert step.obs[table].tolist() == state.information_state_tensor()
            assert step.legal[table].tolist() == state.legal_actions_mask()
            assert (
                env.spec.actions[actions[table]] == state.action_to_string(actions[table]).lower()
            )
            state.apply_action(actions[table])
        step = env.step(actions)
        for table in playing:
            assert step.terminated[table] == states[table].is_terminal()
            assert step.rewards[table].tolist() == states[table].returns()


def test_uniform_play_has_the_known_exploitability():
    assert arena.exploit("liars-dice", "random").exploitability == pytest.approx(0.780744, abs=1e-6)


def test_an_agent_fits_open_spiels_game_and_is_evaluated_the_same_there():
    ours, theirs = "liars-dice(sides=3)", "openspiel:liars_dice(dice_sides=3)"
    policy = arena.train(ours, "cfr", games=20, progress=False).policy
    exact = arena.exploit(ours, policy).nash_conv
    assert exact == pytest.approx(nash_conv(arena.to_openspiel_policy(policy).game, policy))
    with pytest.warns(UserWarning, match="now plays"):
        assert exact == pytest.approx(arena.exploit(theirs, policy).nash_conv)
    with pytest.raises(arena.ArenaError, match="cannot play"):
        arena.load(policy, "openspiel:liars_dice(dice_sides=3,bidding_rule=reset-quantity)")


def test_the_rule_bot_beats_random_play():
    best = arena.evaluate("liars-dice", ["random", "rule"], games=2000).standings[0]
    assert best.name == "rule" and best.low > 0.5
