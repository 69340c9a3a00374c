import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import exploitability
from open_spiel.python.games import kuhn_poker
from open_spiel.python.policy import TabularPolicy
from toys import Scrambled

import arena
from arena.games.catalog import find_game


def spec_of(name):
    return find_game(f"openspiel:{name}").spec


def their_tensor(state, seat):
    if state.get_game().get_type().provides_information_state_tensor:
        return state.information_state_tensor(seat)
    return state.observation_tensor(seat)


@pytest.mark.parametrize(
    "name",
    [
        "leduc_poker(players=3)",
        "gin_rummy",
        "hearts",
        "backgammon",
        "goofspiel",
        "python_kuhn_poker",
        "python_liars_poker",
        "misere(game=python_liars_poker)",
        "turn_based_simultaneous_game(game=oshi_zumo)",
    ],
)
def test_tables_show_what_openspiel_shows(name):
    env = arena.make(f"openspiel:{name}", tables=3)
    step = env.reset()
    for _ in range(60):
        for table, state in enumerate(env.native(np.arange(3))):
            seat = int(step.player[table])
            assert step.obs[table] == pytest.approx(their_tensor(state, seat))
            assert np.flatnonzero(step.legal[table]).tolist() == state.legal_actions(seat)
        step = env.step(env.sample_actions())


@pytest.mark.parametrize("name", ["cliff_walking", "matrix_pd", "oshi_zumo(coins=6)", "nim"])
def test_rewards_come_when_openspiel_pays_them(name):
    """These games have no chance, so a state of OpenSpiel's own can follow along."""
    env, game = arena.make(f"openspiel:{name}", tables=1), pyspiel.load_game(name)
    env.reset()
    state, joint, endings = game.new_initial_state(), [], 0
    while endings < 5:
        (action,) = env.sample_actions()
        step, before = env.step([action]), np.array(state.returns())
        if not state.is_simultaneous_node():
            state.apply_action(action)
        elif len(joint := [*joint, action]) == game.num_players():
            state.apply_actions(joint)
            joint = []
        assert step.rewards[0] == pytest.approx(state.returns() - before)
        assert step.terminated[0] == state.is_terminal()
        if state.is_terminal():
            state, endings = game.new_initial_state(), endings + 1


def test_chance_follows_its_probabilities():
    """A tenth of the first tiles of 2048 are fours."""
    env = arena.make("openspiel:2048", tables=4000)
    tiles = env.reset().obs
    assert (tiles == 4).sum() / (tiles > 0).sum() == pytest.approx(0.1, abs=0.012)
    deals = arena.make("openspiel:kuhn_poker", tables=6000)
    deals.reset()
    _, counts = np.unique(
        [s.history() for s in deals.native(np.arange(6000))], axis=0, return_counts=True
    )
    assert counts / 6000 == pytest.approx([1 / 6] * 6, abs=0.02)


def test_a_simultaneous_move_is_hidden_from_the_next_seat():
    env = arena.make("openspiel:matrix_rps", tables=3)
    env.reset()
    step = env.step([0, 1, 2])
    assert (step.player == 1).all() and (step.obs == step.obs[0]).all()
    assert env.view(0, 1) == env.view(2, 1)
    assert env.step([0, 0, 0]).rewards.tolist() == [[0, 0], [1, -1], [-1, 1]]


def test_a_game_decided_at_the_deal_offers_one_action():
    class Decided(pyspiel.State):
        def current_player(self):
            return pyspiel.PlayerId.TERMINAL

        def is_terminal(self):
            return True

        def returns(self):
            return [1.0, -1.0]

    game = find_game("openspiel:python_tic_tac_toe")
    game.rules.game.new_initial_state = lambda: Decided(game.rules.game)
    Decided.board = np.full((3, 3), ".")
    env = arena.make(game, tables=1)
    assert np.flatnonzero(env.reset().legal).tolist() == [0]
    step = env.step([0])
    assert step.terminated[0] and step.rewards.tolist() == [[1, -1]]


@pytest.mark.parametrize(
    ("name", "teams"),
    [
        ("bridge(use_double_dummy_result=false)", (0, 1, 0, 1)),
        ("hanabi", (0, 0)),
        ("zerosum(game=spades)", (0, 1, 0, 1)),
        ("hearts", (0, 1, 2, 3)),
    ],
)
def test_partners_form_teams(name, teams):
    assert spec_of(name).teams == teams


@pytest.mark.parametrize(
    "name", ["kuhn_poker(players=3)", "leduc_poker", "tiny_hanabi", "sheriff(num_rounds=1)"]
)
def test_exploitability_agrees_with_openspiel(name):
    game, policy = pyspiel.load_game(name), Scrambled(3)
    table = TabularPolicy(game)
    obs = np.array([state.information_state_tensor() for state in table.states], np.float32)
    table.action_probability_array = policy.probabilities(obs, table.legal_actions_mask > 0)
    expected = exploitability.nash_conv(game, table)
    assert arena.exploit(f"openspiel:{name}", policy).nash_conv == pytest.approx(expected)


@pytest.mark.parametrize("name", ["goofspiel(num_cards=3,imp_info=True)", "matrix_brps"])
def test_exploitability_with_simultaneous_moves(name):
    game = pyspiel.load_game_as_turn_based(name)
    expected = pyspiel.nash_conv(game, pyspiel.UniformRandomPolicy(game))
    assert arena.exploit(f"openspiel:{name}", "random").nash_conv == pytest.approx(expected)


@pytest.mark.parametrize("name", ["chess", "connect_four", "gin_rummy", "leduc_poker(players=4)"])
def test_a_large_tree_is_refused_without_listing_it(name, monkeypatch):
    game = find_game(f"openspiel:{name}")
    monkeypatch.setattr(game.rules, "observer", None)  # the listing would need it
    with pytest.raises(arena.ArenaError, match="more than 2,000,000 histories"):
        arena.exploit(game, "random", method="exact")


@pytest.mark.parametrize(
    ("typed", "part"),
    [
        ("kuhn_poker( players = 3 )", "openspiel:kuhn_poker(players=3)"),
        ("kuhn_poker()", "openspiel:kuhn_poker(players=2)"),
        ("goofspiel(imp_info=true, points_order='descending')", "imp_info=True,num_cards=13"),
        ("go(board_size=5,komi=6)", "komi=6.0"),
        ("universal_poker(blind=100 50,stack='400 400')", "blind=100 50"),
        ("nim(pile_sizes=4)", "pile_sizes=4"),
        ("lewis_signaling", "payoffs='1, 0, 0, 0, 1, 0, 0, 0, 1'"),
        ("repeated_game(stage_game=matrix_pd(),num_repetitions=3)", "stage_game=matrix_pd"),
        ("misere(game=hex)", "board_size=11"),
        ("laser_tag(horizon=9)", "horizon=9"),
    ],
)
def test_names_are_canonical_and_rebuild_their_game(typed, part):
    spec = spec_of(typed)
    assert part in spec.name
    assert find_game(spec.name).spec == spec


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("leduc_pokr", "Did you mean 'leduc_poker'"),
        ("kuhn_poker(player=3)", "Did you mean 'players'"),
        ("kuhn_poker(players=two)", "players must be a whole number"),
        ("kuhn_poker(players=99999999999)", "players must be a whole number"),
        ("kuhn_poker(players=1)", "Cannot play openspiel:kuhn_poker.*num_players"),
        ("kuhn_poker(players=2,players=3)", "each option once"),
        ("kuhn_poker(players=2", "Cannot read"),
        ("kuhn_poker(2)", "Cannot read"),
        ("", "Cannot read"),
        ("goofspiel(imp_info=1)", "true or false"),
        ("cribbage", "no tensor"),
        ("crossword", "no tensor"),
        ("python_dynamic_routing", "no tensor"),
        ("python_liars_poker(players=3)", "ignores the option players"),
        ("chat_game", "more actions than the 2 that it declares"),
        ("efg_game", "needs the option filename"),
        ("nfg_game(filename=gone.nfg)", "no file gone.nfg"),
        ("mfg_crowd_modelling", "mean-field"),
        ("misere", "game"),
        ("negotiation(rng_seed=4)", "arena's own seed"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(typed, message, capfd):
    with pytest.raises(arena.ArenaError, match=message):
        spec_of(typed)
    assert capfd.readouterr().err == ""


def test_a_warning_of_openspiels_is_passed_on(capfd):
    spec_of("quoridor(board_size=3)")
    assert "known issues" in capfd.readouterr().err


@pytest.mark.parametrize("name", ["negotiation", "zerosum(game=negotiation)"])
def test_a_game_that_samples_its_own_chance_follows_the_seed(name):
    first, again, other = (
        arena.make(f"openspiel:{name}", tables=8, seed=seed).reset().obs for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any() and (first != first[0]).any()


def test_no_bot_is_told_the_moves_of_a_game_whose_deal_cannot_be_replayed():
    with pytest.raises(arena.ArenaError, match="samples its own chance"):
        arena.from_openspiel_bot(
            lambda seat: pyspiel.make_uniform_random_bot(seat, 0), "openspiel:negotiation"
        )


@pytest.mark.filterwarnings("ignore:.*was trained on")
def test_leduc_and_its_twin_use_each_others_agents(leduc_run):
    ours = arena.exploit("leduc", leduc_run.path).nash_conv
    assert arena.exploit("openspiel:leduc_poker", leduc_run.path).nash_conv == pytest.approx(ours)
    theirs = arena.learner("dqn", spec_of("leduc_poker")).snapshot()
    assert arena.evaluate("leduc", [theirs, "rule"], games=100).deals == 50
    with pytest.raises(arena.ArenaError, match="cannot play"):
        arena.load(leduc_run.path, "openspiel:leduc_poker(suit_isomorphism=True)")


@pytest.mark.parametrize("name", ["python_tic_tac_toe", "misere(game=python_tic_tac_toe)"])
def test_mcts_searches_a_game_written_in_python(name):
    result = arena.evaluate(f"openspiel:{name}", ["mcts(simulations=20)", "random"], games=12)
    assert result.standings[0].name.startswith("mcts") and result.standings[0].mean > 0


def test_a_wrapper_takes_its_game_along_to_a_worker(python):
    script = """
import arena, pyspiel
from open_spiel.python.games import kuhn_poker as kuhn

class State(kuhn.KuhnPokerState):
    def returns(self): return [1.5, -1.5]

class Game(pyspiel.Game):
    def __init__(self, params=None): super().__init__(KIND, kuhn._GAME_INFO, params or {})
    def new_initial_state(self): return State(self)
    make_py_observer = kuhn.KuhnPokerGame.make_py_observer

names = "dynamics chance_mode information utility reward_model max_num_players min_num_players"
names = names.split() + [name for name in dir(kuhn._GAME_TYPE) if name.startswith("provides_")]
KIND = pyspiel.GameType("mine", "Mine", **{name: getattr(kuhn._GAME_TYPE, name) for name in names})
pyspiel.register_game(KIND, Game)
with arena.make("openspiel:misere(game=mine)", tables=2, workers=1) as env:
    print(env.run([arena.load("random")] * 2)[1].tolist())
"""
    assert python("-c", script).strip() == str([[-1.5, 1.5]] * 2)


def test_a_game_that_solves_its_deals_loads_without_playing_one(monkeypatch):
    monkeypatch.setattr("arena.games.adapters.openspiel.catalog.profile_game", None)
    assert spec_of("bridge").games_a_second < 10


def test_mcts_beats_random_play_and_follows_the_seed():
    results = [
        arena.evaluate("openspiel:tic_tac_toe", ["mcts(simulations=200)", "random"], games=60)
        for _ in range(2)
    ]
    assert results[0] == results[1]
    best = results[0].standings[0]
    assert best.name == "mcts(simulations=200)" and best.mean > 0.7
    assert arena.evaluate("openspiel:tic_tac_toe", ["mcts"], games=10).standings[0].high == 0


@pytest.mark.parametrize(
    ("game", "entrant", "message"),
    [
        ("matrix_rps", "mcts", "cannot be searched"),
        ("tic_tac_toe", "mcts(sims=3)", "Did you mean 'simulations'"),
        ("nim(pile_sizes=2;2)", "mcts", "draws at random"),
    ],
)
def test_mcts_is_refused_where_it_cannot_serve(game, entrant, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.exploit(f"openspiel:{game}", entrant, method="exact")


class Rebinding(kuhn_poker.KuhnPokerObserver):
    """Puts arrays of its own into `dict`."""

    def set_from(self, state, player):
        self.dict["private_card"] = [card == state.cards[player] for card in range(3)]


class Detached(kuhn_poker.KuhnPokerObserver):
    """Fills only a `tensor`, of which its `dict` knows nothing."""

    def set_from(self, state, player):
        self.tensor = np.eye(11)[state.cards[player]]


class Blind(kuhn_poker.KuhnPokerObserver):
    def set_from(self, state, player):
        self.dict["player"][:] = np.eye(2)[player]


class Telling(kuhn_poker.KuhnPokerState):
    def information_state_tensor(self, player):
        return np.eye(3)[self.cards[player]].tolist()


@pytest.mark.parametrize("observer", [Rebinding, Detached])
def test_a_python_game_shows_the_card_however_its_observer_holds_it(observer, monkeypatch):
    monkeypatch.setattr(kuhn_poker, "KuhnPokerObserver", observer)
    env = arena.make("openspiel:python_kuhn_poker", tables=16)
    first = 2 if observer is Rebinding else 0
    cards = env.reset().obs[:, first : first + 3].argmax(axis=1)
    assert cards.tolist() == [state.cards[0] for state in env.native(np.arange(16))]


def test_a_python_state_may_give_its_own_tensor(monkeypatch):
    monkeypatch.setattr(kuhn_poker, "KuhnPokerState", Telling)
    env = arena.make("openspiel:python_kuhn_poker", tables=16)
    obs = env.reset().obs
    assert obs.tolist() == [their_tensor(state, 0) for state in env.native(np.arange(16))]


def test_a_python_game_whose_tensor_shows_only_the_seat_is_refused(monkeypatch):
    monkeypatch.setattr(kuhn_poker, "KuhnPokerObserver", Blind)
    with pytest.raises(arena.ArenaError, match="would play blind"):
        spec_of("python_kuhn_poker")


def test_hangman_shows_the_letters_that_are_revealed():
    env = arena.make("openspiel:python_hangman", tables=1)
    hidden = env.reset().obs[0]
    word = env.native(np.arange(1))[0].word
    assert hidden.tolist() == [-1] * len(word) + [0] * (len(hidden) - len(word))
    letter = ord(word[0]) - ord("a")
    shown = env.step([letter]).obs[0, : len(word)]
    assert shown == pytest.approx([(letter + 1) / 26 if each == word[0] else -1 for each in word])


def test_an_agent_sees_its_hand_of_liars_poker_in_openspiel_too():
    class Watcher(arena.Policy):
        name = "watcher"

        def probabilities(self, obs, legal, player=None):
            seen.append(obs[0].tolist())
            return legal / legal.sum(axis=1, keepdims=True)

    env, seen = arena.make("openspiel:python_liars_poker", tables=1), []
    env.reset()
    (state,) = env.native(np.arange(1))
    arena.to_openspiel_policy(Watcher(), "openspiel:python_liars_poker").action_probabilities(state)
    assert seen == [their_tensor(state, 0)]
