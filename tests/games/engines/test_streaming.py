"""Best responses that store no histories, against those of the stored tree and of OpenSpiel."""

from itertools import combinations

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as their_policy
from open_spiel.python.algorithms.exploitability import nash_conv
from toys import wild_network

import arena
from arena.agents.policies.mixture import Mixture, behaviour
from arena.games.builtin import phantom
from arena.games.catalog import find_game
from arena.games.engines.compiled import enumeration
from arena.games.engines.compiled.streaming import tree as streaming
from arena.games.tree import NoTree
from arena.tournament.exploitability import exploit_tree

HEX = "dark-hex(size=2)"


@pytest.fixture
def no_stored_tree(monkeypatch):
    monkeypatch.setattr(enumeration, "MAX_HISTORIES", 2)


def judged(tree, policy):
    found = exploit_tree(tree, behaviour(tree, policy))
    return [*found.values, *found.gains]


def toy(act, fields, deal=lambda table, chance: None, **options):
    """Two seats with two moves each, who see the field `shown`."""

    def observe(table, seat, obs):
        obs[0] = table.shown

    def legal(table, mask):
        mask[:] = True

    spec = arena.GameSpec(
        name="toy", seats=2, actions=2, obs_shape=(1,), payoff_range=(-99, 99), zero_sum=False
    )
    table = np.dtype([("player", np.int8), ("shown", np.uint8), *fields])
    return arena.CompiledGame(
        spec, table, deal=deal, act=act, observe=observe, legal=legal, **options
    )


def dice_race(**options):
    """It draws and pays in play, forgets the past, and may end before a seat has moved."""

    def act(table, action, chance, rewards):
        table.shown = arena.draw(chance, 2 + action)
        rewards[table.player] = table.shown - 0.7 * action + table.hidden * action
        rewards[1 - table.player] = -0.3 * table.shown * table.hidden
        table.hidden, table.moves = action, table.moves + 1
        table.player = arena.OVER if table.shown == 2 else table.shown

    return toy(act, [("hidden", np.int8), ("moves", np.int8)], **options)


@pytest.mark.parametrize(
    "name",
    [
        *(pytest.param(name, marks=pytest.mark.long) for name in ("kuhn", "liars-dice")),
        *("leduc", HEX, "dark-hex(size=2,abrupt=true)"),
        pytest.param(dice_race(move_limit=7), id="dice race"),
    ],
)
def test_it_agrees_with_the_stored_tree_on_any_number_of_threads(name):
    game = find_game(name)
    stored, (one, three) = game.tree(), (game.streamed_tree(count, False) for count in (1, 3))
    assert len(one.legal) == len(three.legal) == len(stored.legal)
    mixture = Mixture(
        "mixed", game.spec, [wild_network(game), wild_network(game, 1)], np.eye(2) * 0.4 + 0.3
    )
    for policy in wild_network(game), mixture, wild_network(game, memory="gru"):
        assert judged(one, policy) == pytest.approx(judged(stored, policy), abs=1e-6)
    assert judged(one, mixture) == judged(three, mixture)


def test_it_agrees_with_openspiel_on_a_small_dark_hex(no_stored_tree):
    game, rng = pyspiel.load_game("dark_hex(board_size=2)"), np.random.default_rng(0)
    weights = rng.normal(size=(52, 4))

    def softmax(obs, legal):
        shares = np.exp(obs @ weights) * legal
        return shares / shares.sum(axis=-1, keepdims=True)

    class Ours(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return softmax(obs, legal)

    class Theirs(their_policy.Policy):
        def action_probabilities(self, state, player_id=None):
            chances = softmax(
                np.array(state.information_state_tensor()), state.legal_actions_mask()
            )
            return {action: chances[action] for action in state.legal_actions()}

    found = arena.exploit(HEX, Ours())
    assert found.exact and found.nash_conv == pytest.approx(nash_conv(game, Theirs(game, [0, 1])))


@pytest.mark.parametrize("streams", [False, True])
def test_a_best_response_of_the_absent_minded_driver_remembers_its_first_exit(streams, request):
    """Leaving pays 0 and then 4, and driving on pays 1. The two exits look alike."""

    def act(table, action, chance, rewards):
        rewards[0] = (4 if action else 1) * table.passed
        table.player, table.passed = arena.OVER if action or table.passed else 0, 1

    if streams:
        request.getfixturevalue("no_stored_tree")
    found = arena.exploit(toy(act, [("passed", np.int8)]), "random")
    assert found.exact and (found.values, found.gains) == ((1.25, 0), (2.75, 0))


@pytest.mark.long
def test_a_table_of_states_that_was_guessed_too_small_grows(monkeypatch):
    monkeypatch.setattr(streaming, "count_states", lambda *_: 0)
    assert len(find_game("liars-dice").streamed_tree(2, False).legal) == 24_576


def test_tournaments_and_runs_give_the_figure_where_no_tree_is_stored(no_stored_tree):
    figure = arena.exploit(HEX, "random").exploitability
    assert figure == pytest.approx(0.625)
    rows = arena.evaluate(HEX, ["random", wild_network(find_game(HEX))], 10, exploitability=True)
    assert {row.name: row.exploitability for row in rows.standings}["random"] == figure
    settings = {"train.exploitability": True, "train.evaluations": 2, "agent.hidden": [8]}
    run = arena.train(HEX, "mmd", games=200, settings=settings, progress=False)
    assert run.metrics[-1]["exploitability"] == arena.exploit(HEX, run.path).exploitability
    with pytest.raises(
        arena.ArenaError, match=r"Leave out train\.exploitability: hearts.* has more"
    ):
        arena.train("hearts", games=20, settings=settings, progress=False)


def test_what_would_not_fit_is_refused_with_an_estimate(no_stored_tree):
    with pytest.raises(NoTree, match=r"about \d\.\de8 information states.* need \d+ GB"):
        arena.exploit("liars-dice(dice=2)", "random", method="exact")
    with pytest.raises(NoTree, match=r"about \d\.\de\d\d steps or more, which is .* hours"):
        arena.exploit(dice_race(move_limit=60), "random", method="exact")


@pytest.mark.long
def test_a_deal_with_too_many_outcomes_is_refused(no_stored_tree):
    def deal(table, chance):
        table.shown = arena.draw(chance, 10**6) + arena.draw(chance, 10**6) > 0

    def act(table, action, chance, rewards):
        table.player = arena.OVER

    with pytest.raises(NoTree, match=r"branches 1\.0e12 ways"):
        arena.exploit(toy(act, [], deal), "random", method="exact")


@pytest.mark.long
def test_a_game_whose_few_long_lines_the_sample_misses_is_refused_as_it_is_walked(monkeypatch):
    def act(table, action, chance, rewards):
        table.rolls = 16 * table.rolls + arena.draw(chance, 16)
        table.player = arena.OVER if table.player else int(table.rolls % 16 > 1)

    monkeypatch.setattr(streaming, "_TRUSTED_STEPS", 1)
    monkeypatch.setattr(streaming, "count_states", lambda *_: 10**6)
    monkeypatch.setattr(streaming, "MAX_STEPS", 10**8)
    with pytest.raises(NoTree, match="steps or more"):
        toy(act, [("rolls", np.int64)], move_limit=14).streamed_tree(2, False)


def test_an_unlikely_outcome_is_no_wide_move_and_a_payoff_must_be_finite():
    def act(table, action, chance, rewards):
        while table.shown < 30 and arena.draw(chance, 2):
            table.shown += 1
        rewards[0], table.player = action * table.shown * table.stake, arena.OVER

    def tree(stake):
        return toy(act, [("stake", np.float32)], start={"stake": stake}).streamed_tree(1, False)

    assert judged(tree(1), arena.load("random")) == pytest.approx([0.5, 0, 0.5, 0], abs=1e-6)
    with pytest.raises(arena.ArenaError, match="not finite"):
        tree(np.nan)


def test_a_history_that_the_rival_reads_is_refused(no_stored_tree):
    def act(table, action, chance, rewards):
        table.made[table.player] = action
        rewards[1] = table.player * (table.made[0] == action)
        table.player = arena.OVER if table.player else 1

    with pytest.raises(arena.ArenaError, match="'made' is no own_history"):
        arena.exploit(toy(act, [("made", np.int8, 2)], own_history="made"), "random")
    with pytest.raises(arena.ArenaError, match="needs a row for each seat"):
        toy(act, [("made", np.int8, 3)], own_history="made")


@pytest.mark.long
def test_dark_hex_has_the_published_information_states_and_values():
    tree = find_game("dark-hex").streamed_tree(2, False)
    assert (len(tree.legal), len(tree.states_of[0])) == (6_072_917, 3_720_850)
    found = exploit_tree(tree, behaviour(tree, arena.load("random")))
    # Random play fills the board evenly, and the winner stays the winner.
    filled = [sum(2**cell for cell in cells) for cells in combinations(range(9), 5)]
    assert found.values[0] == pytest.approx(2 * phantom.WINS[3, 0, filled].mean() - 1, abs=1e-9)
    assert found.nash_conv == pytest.approx(1.8328, abs=5e-5)
