import numpy as np
import pyspiel
import pytest
import rlcard
from open_spiel.python.algorithms import evaluate_bots, expected_game_score, exploitability, mcts
from open_spiel.python.bots.uniform_random import UniformRandomBot
from rlcard.agents import DQNAgent, RandomAgent
from rlcard.utils import tournament

import arena


def untrained(game, learner="nfsp"):
    return arena.learner(learner, arena.make(game, tables=1).spec).snapshot()


def test_a_saved_agent_wins_in_rlcards_own_tournament(rlcard_run):
    env = rlcard.make("leduc-holdem", {"seed": 0})
    np.random.seed(0)  # noqa: NPY002
    env.set_agents([RandomAgent(env.num_actions), arena.to_rlcard_agent(rlcard_run.path)])
    assert tournament(env, 6000)[1] > 1


@pytest.mark.parametrize("name", ["doudizhu", "bridge", "uno"])
def test_one_agent_holds_every_seat_in_rlcard(name):
    env = rlcard.make(name, {"seed": 0})
    agent = arena.to_rlcard_agent(untrained(f"rlcard:{name}"))
    env.set_agents([agent] * env.num_players)
    assert len(env.run(is_training=True)[1]) == env.num_players
    state, _ = env.reset()
    chances = agent.eval_step(state)[1]["probs"]
    assert chances.keys() == state["legal_actions"].keys()
    assert sum(chances.values()) == pytest.approx(1)


def test_an_agent_for_our_dou_dizhu_wins_in_rlcards_own_loop():
    env = rlcard.make("doudizhu", {"seed": 0})
    ours = arena.to_rlcard_agent(arena.load("rule", game="doudizhu"))
    env.set_agents([arena.to_rlcard_agent("random"), ours, ours])
    assert tournament(env, 20)[1] >= 0.9


def test_a_layout_adapter_checks_its_seats_and_can_be_unwrapped():
    rule = arena.load("rule", game="doudizhu")
    adapted, step = arena.load(rule, "rlcard:doudizhu"), arena.make("rlcard:doudizhu", 2).reset()
    chances = adapted.probabilities(step.obs, step.legal, step.player)
    assert (adapted.probabilities(step.obs, step.legal, 0) == chances).all()
    assert adapted.probabilities(step.obs, step.legal, [-1, 0]).sum(axis=1).tolist() == [0, 1]
    for player in ([0], [0, 3], [0, 0.5]):
        with pytest.raises(arena.ArenaError, match="player is the seat to act"):
            adapted.probabilities(step.obs, step.legal, player)
    assert arena.load(adapted, "doudizhu") is rule


def test_an_agent_for_standard_leduc_is_refused_in_rlcards_leduc(leduc_run):
    state, _ = rlcard.make("leduc-holdem").reset()
    with pytest.raises(arena.ArenaError, match="another game"):
        arena.to_rlcard_agent(leduc_run.path).step(state)


class Folder:
    use_raw = True

    def __init__(self, word="fold"):
        self.word = word

    def eval_step(self, state):
        return self.word, {}


def test_rlcards_agents_are_entrants():
    game = "rlcard:leduc-holdem"
    dqn = DQNAgent(num_actions=4, state_shape=[36], mlp_layers=[8])
    entrants = [arena.from_rlcard_agent(agent, game) for agent in (dqn, RandomAgent(4))]
    names = {row.name for row in arena.evaluate(game, entrants, games=20).standings}
    assert names == {"DQNAgent", "RandomAgent"}
    _, payoffs = arena.make(game, 20).run([arena.from_rlcard_agent(Folder(), game)] * 2)
    assert (np.abs(payoffs) == 0.5).all()  # the small blind folds at once


@pytest.mark.parametrize(
    ("agent", "game", "message"),
    [
        (Folder("resign"), "rlcard:leduc-holdem", "Folder chose 'resign'"),
        (Folder(), "leduc", "RLCard's games"),
        ([Folder()], "rlcard:uno", "list of 2"),
        (object(), "rlcard:uno", "no RLCard agent"),
        (DQNAgent(state_shape=[3], mlp_layers=[2]), "rlcard:uno", "DQNAgent failed"),
    ],
)
def test_a_bad_rlcard_agent_is_refused(agent, game, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.evaluate(game, [arena.from_rlcard_agent(agent, game)], games=2)


def test_openspiels_own_exploitability_accepts_a_saved_agent(leduc_run):
    policy = arena.to_openspiel_policy(leduc_run.path)
    theirs = exploitability.exploitability(pyspiel.load_game("leduc_poker"), policy)
    assert theirs == pytest.approx(arena.exploit("leduc", leduc_run.path).exploitability)


@pytest.mark.parametrize("game", ["openspiel:goofspiel(num_cards=3)", "openspiel:tiny_hanabi"])
def test_a_policy_earns_the_same_in_openspiel(game):
    agent = untrained(game)
    policy = arena.to_openspiel_policy(agent)
    simultaneous = policy.game.get_type().dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS
    seated = policy if simultaneous else [policy] * 2
    theirs = expected_game_score.policy_value(policy.game.new_initial_state(), seated)
    assert theirs == pytest.approx(arena.exploit(game, agent).values, abs=1e-6)


def test_a_saved_agent_wins_as_an_openspiel_bot(leduc_run):
    game, rng = pyspiel.load_game("leduc_poker"), np.random.RandomState(0)
    bots = [UniformRandomBot(0, rng), arena.to_openspiel_bot(leduc_run.path, 1)]
    paid = [
        evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)[1] for _ in range(1500)
    ]
    assert np.mean(paid) > 0.3
    assert sum(pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)) == 0


def test_an_agent_for_another_game_is_refused_in_openspiel(leduc_run):
    state = pyspiel.load_game("tic_tac_toe").new_initial_state()
    with pytest.raises(arena.ArenaError, match="state is of tic_tac_toe"):
        arena.to_openspiel_policy(leduc_run.path).action_probabilities(state)
    with pytest.raises(arena.ArenaError, match="stand for one of OpenSpiel"):
        arena.to_openspiel_policy(untrained("rlcard:uno"))
    with pytest.raises(arena.ArenaError, match="game="):
        arena.to_openspiel_policy("random")


def test_openspiels_bots_are_entrants():
    game, rng = "openspiel:tic_tac_toe", np.random.RandomState(0)
    rollouts = mcts.RandomRolloutEvaluator(1, rng)
    search = mcts.MCTSBot(pyspiel.load_game("tic_tac_toe"), 2, 60, rollouts, random_state=rng)
    uniform = [pyspiel.make_uniform_random_bot(seat, 0) for seat in range(2)]
    entrants = [arena.from_openspiel_bot(bot, game) for bot in (uniform, search)]
    best = arena.evaluate(game, entrants, games=30).standings[0]
    assert best.name == "MCTSBot" and best.low > 0.3


def test_a_bot_for_one_seat_is_refused_the_others():
    with pytest.raises(arena.ArenaError, match="plays seat 0 only"):
        arena.from_openspiel_bot(UniformRandomBot(0, np.random), "openspiel:matrix_rps")


def test_a_bot_that_keeps_its_own_state_hears_every_move():
    """OpenSpiel's stateful random bot raises an error if its state differs from the game's."""
    game = "openspiel:leduc_poker"
    rules = pyspiel.load_game("leduc_poker")
    bot = arena.from_openspiel_bot(
        lambda seat: pyspiel.make_stateful_random_bot(rules, seat, 0), game
    )
    assert arena.evaluate(game, [bot, "random"], games=100).deals == 50
    with pytest.raises(arena.ArenaError, match="arena's own game"), pytest.warns(UserWarning):
        arena.evaluate("leduc", [bot], games=2)


def test_a_bot_hears_what_openspiels_own_loop_tells_it():
    class Listener(pyspiel.Bot):
        def __init__(self, seat):
            super().__init__()
            self.heard = heard.setdefault(seat, [])

        def restart(self):
            self.heard.append("restart")

        def inform_action(self, state, player, action):
            self.heard.append((state.history(), player, action))

        def step(self, state):
            self.heard.append(state.history())
            return state.legal_actions()[0]

    heard, game = {}, "openspiel:tic_tac_toe"
    arena.make(game, tables=1).run([arena.from_openspiel_bot(Listener, game)] * 2)
    ours, heard = heard, {}
    start = pyspiel.load_game("tic_tac_toe").new_initial_state()
    pyspiel.evaluate_bots(start, [Listener(0), Listener(1)], 0)
    assert ours == {0: heard[0], 1: heard[1][:-1]}  # but for the move that ends the game
