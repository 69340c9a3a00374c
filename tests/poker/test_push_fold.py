import numpy as np
import pytest

import arena
from arena.games.catalog import find_game
from arena.poker.boards import canonical_boards
from arena.poker.push_fold import preflop_equities
from arena.poker.ranges import CLASS_NAMES, CLASS_OF

GAME = "nolimit-holdem(push_fold=true,stacks=20)"


def test_boards_without_their_suits_are_as_many_as_published():
    counts = [(len(boards), copies.sum()) for boards, copies in map(canonical_boards, (3, 4, 5))]
    assert counts == [(1755, 22_100), (16_432, 270_725), (134_459, 2_598_960)]


def test_the_option_is_in_a_games_name_only_where_it_is_set():
    assert "push_fold" not in find_game("nolimit-holdem(push_fold=false)").spec.name
    assert find_game(find_game(GAME).spec.name).spec.actions == ("fold", "call", "all-in")
    with pytest.raises(arena.ArenaError, match="takes no fractions"):
        find_game("nolimit-holdem(push_fold=true,fractions=[1])")


@pytest.mark.parametrize(
    "options",
    [
        "stacks=20",
        "stacks=[2,20]",
        pytest.param("players=3,antes=1,stacks=[20,3,9]", marks=pytest.mark.long),
    ],
)
def test_every_bot_plays_although_nobody_may_limp(options):
    assert arena.check_game(f"nolimit-holdem(push_fold=true,{options})") is None


def test_a_bot_that_cannot_limp_pushes_or_folds():
    def move(bot, hand):
        chances = arena.ask(GAME, bot, hand).probabilities
        return max(chances, key=chances.get)

    moves = move("rule", "AA"), move("rule", "72o"), move("call", "72o")
    assert moves == ("all-in", "fold", "all-in")


@pytest.mark.long
def test_equities_are_the_published_ones():
    pairs, shares = preflop_equities()
    aces, kings, worst = (CLASS_OF[CLASS_NAMES.index(name)] for name in ("AA", "KK", "32o"))
    against_any = (pairs * shares).sum(axis=1) / pairs.sum(axis=1)
    assert against_any[[aces, worst]] == pytest.approx([0.85204, 0.32303], abs=1e-5)
    assert shares[aces, kings] == pytest.approx(0.8195, abs=1e-4)


@pytest.mark.long
def test_cfr_finds_the_published_equilibrium_at_10_big_blinds(cli):
    run, tree = arena.train(GAME, "cfr", games=500, progress=False), find_game(GAME).tree()
    chances = run.policy.probabilities(tree.obs, tree.legal, tree.player)
    stays_in = (1 - chances[:, 0]).reshape(2, -1) @ np.bincount(CLASS_OF) / len(CLASS_OF)
    assert stays_in == pytest.approx([0.583, 0.374], abs=0.002)
    assert cli("show", run.path, "--chart", "chart.png").status == 0
    assert arena.ask(GAME, run.path, "A2o").probabilities["all-in"] > 0.99
    with pytest.raises(arena.ArenaError):
        arena.ask(GAME, run.path, "A2o", history="raise 6")


@pytest.mark.long
@pytest.mark.parametrize("options", ["stacks=[7,30],antes=[0,2]", "stacks=[2,9]", "stacks=1"])
def test_the_trees_values_are_those_of_played_games(options):
    game = f"nolimit-holdem(push_fold=true,{options})"
    played = arena.make(game, 4096).run([arena.load("random")] * 2, range(400_000))[1][:, 0]
    exact = arena.exploit(game, "random").values[0]
    assert exact == pytest.approx(played.mean(), abs=4 * played.std() / len(played) ** 0.5)
