"""Playing hearts, spades and gin rummy in batches, and setting up their tables."""

import numpy as np

import arena
from arena.core.sampling import uniform_actions
from arena.games.model import new_streams

GAMES = ("hearts", "spades", "gin-rummy")


def mostly_sensible(name, shown, rng, share=0.15):
    """The bot's moves, with this share of random ones. Random play alone hardly ever knocks."""
    obs, legal, _ = shown
    sensible = arena.load("rule", name).probabilities(obs, legal).argmax(axis=1)
    return np.where(rng.random(len(obs)) < share, uniform_actions(legal, rng), sensible)


def positions(name, games, seed=0, share=0.15):
    """The states of the games that are still in play, before each move."""
    model, rng = arena.make(name, 1).model(), np.random.default_rng(seed)
    states = model.start(games, seed)
    while len(states):
        yield states.copy()
        actions = mostly_sensible(name, model.show(states), rng, share)
        model.act(states, actions, new_streams(len(states), 0))
        states = states[states["player"] != arena.OVER]


def replayed(model, starts, history):
    """Each move must be legal."""
    states = starts.copy()
    for moves in history.T:
        rows = np.flatnonzero(moves >= 0)
        states[rows] = model.step(states[rows], moves[rows])[0]
    return states


def table_with(name, **fields):
    """An `arena.table` whose deal is overwritten."""
    table = arena.table(name)
    table._table.arrange(fields)
    return table


def play(table, moves):
    for move in moves.split(","):
        table.play(move.strip())
    return table
