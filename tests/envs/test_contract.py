import numpy as np
import pytest
from toys import mill, walk, walk_act

import arena
from arena.games.registry import GAMES
from arena.play.offers import options

# Random play makes a game of UNO last about a thousand moves.
SLOW = ("uno", "hearts", "spades", "gin-rummy")
EACH = [pytest.param(name, marks=[pytest.mark.long] * (name in SLOW)) for name in GAMES.names()]


@pytest.mark.parametrize(
    "game", [*EACH, "uno(max_moves=100)", "kuhn(players=5)", "leduc(players=3)"]
)
def test_every_registered_game_keeps_the_contract(game):
    assert arena.check_game(game) is None


def with_each_choice():
    """Every game with one switch or choice off its default."""
    for name in GAMES.names():
        for option in options(name):
            others = [choice for choice in option["choices"] if choice != option["default"]]
            yield from (f"{name}({option['name']}={choice})" for choice in others)


@pytest.mark.long
@pytest.mark.parametrize("game", list(with_each_choice()))
def test_a_game_and_its_bots_keep_it_under_every_choice(game):
    assert arena.check_game(game) is None


def test_a_truncated_game_keeps_the_contract():
    assert arena.check_game(mill()) is None


def no_moves(table, mask):
    mask[0] = table.moves < 2


def own_dice(table, action, chance, rewards):
    walk_act(table, action, chance, rewards)
    rewards[0] = np.random.random()  # noqa: NPY002
    rewards[1] = -rewards[0]


def gift(table, action, chance, rewards):
    walk_act(table, action, chance, rewards)
    rewards[0] += 1


def stranger(table, action, chance, rewards):
    table.player = 2


def over_at_once(table, chance):
    table.player = arena.OVER


def blind(table, seat, obs):
    pass


def peek(table, seat, obs):
    obs[0], obs[1] = seat, table.coin


def telling_moves(table, mask):
    mask[table.coin] = True


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"legal": no_moves}, "no legal action"),
        ({"act": own_dice}, "arena.draw"),
        ({"act": gift}, "does not sum to 0"),
        ({"act": stranger}, "none of its seats"),
        ({"deal": over_at_once}, "ended at the deal"),
        ({"observe": blind}, "obs_shows_seat=False"),
        ({"observe": peek, "view": lambda table, seat: {"seat": seat}}, "shows something hidden"),
        ({"legal": telling_moves}, "only on what the seat knows"),
        ({"spec": {"payoff_range": (-1, 1)}}, "outside the payoff_range"),
    ],
)
def test_each_breach_is_named(changes, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.check_game(walk(**changes), games=20)
