"""A game's model, and the states that an actor may draw from it."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from search_toys import high_card
from toys import walk

import arena
from arena.core.distinct import as_bytes
from arena.envs.leaks import view_as_text
from arena.games.adapters.openspiel.model import RESAMPLING
from arena.games.builtin import leduc
from arena.games.catalog import find_game

THREE_SEATS = "openspiel:universal_poker(numPlayers=3,stack=900 900 900,blind=100 100 100)"
HIDDEN = [
    *("kuhn", "leduc", "leduc(players=3)", "liars-dice", "blackjack", "uno", "doudizhu"),
    "nolimit-holdem",
    *(
        pytest.param(game, marks=pytest.mark.long)  # each is compiled anew
        for game in (
            "kuhn(players=4)",
            "liars-dice(dice=2)",
            "uno(players=4)",
            "limit-holdem(players=6)",
        )
    ),
]


def in_play(game, tables, moves, seed=0, **options):
    env = arena.make(game, tables, seed=seed, **options)
    env.reset()
    for _ in range(moves):
        env.step(env.sample_actions())
    return env, np.arange(tables)


@pytest.mark.parametrize("game", ["connect-four", "openspiel:connect_four", "openspiel:pig"])
def test_a_step_leaves_its_states_and_their_copies_alone(game):
    model = arena.make(game, 1).model()
    start = model.start(3)
    before, copies = model.show(start), model.copy(start)
    after, rewards = model.step(start, [0, 1, 0], seed=4)
    assert rewards.shape == (3, 2) and (model.show(after)[0] != before[0]).any()
    for states in start, copies:
        assert all(map(np.array_equal, model.show(states), before))


def test_a_model_refuses_illegal_actions_and_foreign_states():
    model = arena.make("othello", 1).model()
    for action in 0, -1, 65, 10**9:
        with pytest.raises(arena.IllegalAction, match="illegal in state 1"):
            model.step(model.start(2), [19, action])
    with pytest.raises(arena.ArenaError, match="an action for each state"):
        model.step(model.start(2), [19])
    for seeds in 0, [1], [0.5, 1.5]:
        with pytest.raises(arena.ArenaError, match="a seed for each state"):
            model.sample(model.start(2), 3, seeds)
    with pytest.raises(arena.ArenaError, match="states of othello"):
        model.show(arena.make("kuhn", 1).model().start(2))


@pytest.mark.parametrize("game", HIDDEN)
def test_a_drawn_state_looks_the_same_to_its_seat_and_owes_nothing_to_the_true_one(game):
    for moves in 0, 3, 9, 40:
        env, tables = in_play(game, 64, moves)
        model, seeds = env.model(), tables + 100
        drawn, other = env.sample_states(tables, 2, seeds).T
        assert (as_bytes(drawn) != as_bytes(other)).any()
        obs, legal, player = model.show(drawn)
        assert (obs == env.packed.obs).all() and (legal == env.packed.legal).all()
        again = [model.sample(states, 1, seeds)[:, 0] for states in (drawn, other)]
        assert (again[0] == again[1]).all() and (again[0] == drawn).all()
        views = [view_as_text(env.view(table, int(player[table]))) for table in tables]
        env.arrange({field: other[field] for field in other.dtype.names})
        assert views == [view_as_text(env.view(table, int(player[table]))) for table in tables]


@pytest.mark.parametrize("game", HIDDEN)
def test_play_goes_on_from_drawn_states_as_it_does_from_true_ones(game):
    """Under random play the moves tell nothing, so the two have the same distribution."""
    env, tables = in_play(game, 6000, 3)
    model = env.model()
    true, drawn = env._engine.records(tables), env.sample_states(tables, 1, None)[:, 0]
    payoffs = [model.roll_out(each, tables.astype(np.uint64) * 7919) for each in (true, drawn)]
    assert (payoffs[0] != payoffs[1]).any()
    own = [np.sign(each[tables, env.packed.player]) for each in payoffs]
    counts = [[Counter(each)[sign] + 1 for sign in (-1, 0, 1)] for each in own]
    assert chi2_contingency(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("game", "cards"),
    [
        ("leduc", lambda states: states["card"][:, 1:]),
        (
            "nolimit-holdem",
            lambda states: np.delete(
                states["deck"][:, :9], 5 + 2 * states["player"][0] + np.arange(2), axis=1
            ),
        ),
    ],
)
def test_every_unseen_card_is_as_likely_in_each_hidden_place(game, cards):
    env, tables = in_play(game, 1, 0)
    drawn = cards(env.sample_states(tables, 20_000, None)[0])
    unseen = {"leduc": 5, "nolimit-holdem": 50}[game]
    assert (np.diff(np.sort(drawn), axis=1) > 0).all() and len(np.unique(drawn)) == unseen
    for place in drawn.T:
        counts = np.unique(place, return_counts=True)[1]
        assert abs(counts / counts.mean() - 1).max() < 0.2


def test_drawn_hands_keep_their_sizes_and_the_whole_deck():
    env, tables = in_play("uno", 50, 60)
    states = env.sample_states(tables, 1, None)[:, 0]
    assert (states["hand"].sum(axis=2) == states["size"]).all()
    assert (
        states["size"].sum(axis=1) + states["discards"].sum(axis=1) + states["stock"] == 108
    ).all()
    env, tables = in_play("doudizhu", 50, 12)
    states = env.sample_states(tables, 1, None)[:, 0]
    assert ((states["hand"] + states["played"]).sum(axis=1) == 0x114_4444_4444_4444).all()
    held = sum(states["hand"] >> 4 * rank & 15 for rank in range(15))
    assert (held == states["left"]).all()


@pytest.mark.parametrize("game", ["leduc", "openspiel:leduc_poker"])
def test_workers_give_the_same_states(game):
    shown = []
    for workers in 0, 2:
        env, tables = in_play(game, 8, 2, workers=workers)
        with env:
            states = env.sample_states(tables, 3, tables).ravel()
            shown.append(
                env.model().roll_out(states, np.arange(24, dtype=np.uint64) << np.uint64(40))
            )
    assert (shown[0] == shown[1]).all() and shown[0].any()


@pytest.mark.parametrize(
    "name", [*RESAMPLING, "kuhn_poker(players=4)", "leduc_poker(players=3)", "oh_hell(players=5)"]
)
def test_openspiels_drawn_states_owe_nothing_to_the_true_one(name):
    for moves in 0, 3, 11:
        env, tables = in_play(f"openspiel:{name}", 16, moves)
        model, drawn = env.model(), env.sample_states(tables, 2, tables).T
        again = [list(map(str, model.sample(states, 1, tables)[:, 0])) for states in drawn]
        assert again[0] == again[1] and list(map(str, drawn[0])) != list(map(str, drawn[1]))
        assert (model.show(drawn[1])[0] == env.packed.obs).all()


def test_an_actor_gets_drawn_states_only():
    class Peeker(arena.Policy):
        def actor(self, tables, seats):
            return self

        def act(self, turn, rng):
            rivals.append(turn.sample_states(200)[0]["card"][:, 1 - turn.player[0]])
            return arena.load("random").actor(1, 2).act(turn, rng)

    rivals = []
    arena.make("leduc", 1).run([Peeker()] * 2)
    assert len(np.unique(rivals[0])) == 5


def test_check_game_finds_a_leak_by_resampling_without_any_view():
    arena.check_game(high_card())
    with pytest.raises(arena.ArenaError, match=r"seat \d's observation, in obs\[1\]"):
        arena.check_game(high_card(leaks=True))


def test_check_game_finds_a_resample_that_redraws_what_a_seat_knows():
    def forgetful(table, seat, chance):
        leduc.deal_cards(chance, 6, table.card, 1 << seat)

    rules = {name: getattr(leduc, name) for name in ("deal", "act", "observe", "legal")}
    game = arena.CompiledGame(find_game("leduc").spec, leduc.layout(2), resample=forgetful, **rules)
    with pytest.raises(arena.ArenaError, match="redraws something that the seat knows"):
        arena.check_game(game)


@pytest.mark.parametrize(
    ("game", "lacks"),
    [
        (walk, "resample.*perfect_information=True"),
        (lambda: high_card(resamples=False, perfect_information=True), "its deal draws"),
        (lambda: "rlcard:uno", "lacks a model"),
        (lambda: "openspiel:matrix_rps", "at the same time"),
        (lambda: "openspiel:dark_hex(board_size=2)", "resample_from_infostate"),
        (lambda: "openspiel:python_hangman", "hides cards"),  # though its type says otherwise
        (lambda: THREE_SEATS, "resample_from_infostate"),  # which would crash
        (lambda: "openspiel:negotiation", "knows the future"),
    ],
)
def test_a_game_that_cannot_be_searched_says_what_it_lacks(game, lacks):
    with pytest.raises(arena.ArenaError, match=f"cannot be searched.*{lacks}"):
        arena.load("mcts", game())
