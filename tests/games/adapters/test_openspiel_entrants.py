"""OpenSpiel's bots by name, and the faults of theirs that must reach nobody."""

import pytest

import arena


def lead(game, entrants, games):
    (pair,) = arena.evaluate(game, entrants, games, jobs=1, workers=0).pairs
    return pair.mean if pair.name == entrants[0] else -pair.mean


def test_ismcts_plays_hearts_through_the_pass():
    assert lead("openspiel:hearts", ["ismcts(simulations=20)", "random"], 56) > 2
    assert lead("openspiel:leduc_poker", ["ismcts(simulations=50)", "random"], 400) > 0.3


def test_hearts_without_passing_has_none():
    for seed in range(8):
        assert arena.table("openspiel:hearts(pass_cards=false)", seed).legal == ["2C"]


def test_the_simple_bot_plays_many_tables_of_gin_rummy():
    assert lead("openspiel:gin_rummy", ["simple", "random"], 40) > 30


@pytest.mark.parametrize(
    ("game", "entrant", "cause"),
    [
        ("openspiel:gin_rummy", "ismcts", "can draw afresh"),  # it would see the defender's hand
        ("openspiel:spades", "ismcts", "can draw afresh"),
        ("hearts", "ismcts", "is OpenSpiel's"),
        ("openspiel:hearts", "ismcts(simulations=0)", "simulations"),
    ],
)
def test_what_ismcts_cannot_play_is_refused(game, entrant, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        arena.load(entrant, game)
