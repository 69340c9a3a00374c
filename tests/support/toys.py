"""Small games and policies whose right answers are known."""

import zlib

import numpy as np

import arena

WALK = np.dtype([("player", np.int8), ("moves", np.int16), ("length", np.int16), ("coin", np.int8)])


def walk_deal(table, chance):
    table.coin = arena.draw(chance, 2)


def walk_legal(table, mask):
    mask[:] = True


def walk_act(table, action, chance, rewards):
    table.moves += 1
    rewards[0] = table.moves
    rewards[1] = -table.moves
    table.player = arena.OVER if table.moves == table.length else 1 - table.player


def walk_observe(table, seat, obs):
    obs[0], obs[1] = seat, table.moves


def walk(length=5, move_limit=10_000, spec=None, **rules):
    """The seats move in turn. Whatever is played, move `n` pays seat 0 `n` from seat 1."""
    described = {"seats": 2, "actions": ("a", "b"), "obs_shape": (2,), "payoff_range": (-999, 999)}
    usual = {"deal": walk_deal, "act": walk_act, "observe": walk_observe, "legal": walk_legal}
    return arena.CompiledGame(
        arena.GameSpec(name="walk", **described | (spec or {})),
        WALK,
        **usual | rules,
        start={"length": length},
        move_limit=move_limit,
    )


def _mill_act(table, action, chance, rewards):
    rewards[0] = action


def _mill_observe(table, seat, obs):
    obs[0] = 1


def mill():
    """One seat and one state. Action 1 earns 1, and play is cut off after three moves."""
    spec = {"seats": 1, "obs_shape": (1,), "zero_sum": False, "payoff_range": (0, 3)}
    return walk(move_limit=3, spec=spec, act=_mill_act, observe=_mill_observe)


class Scrambled(arena.Policy):
    """Arbitrary but fixed probabilities in each situation, some of them near 0."""

    def __init__(self, seed):
        self.seed = seed

    def probabilities(self, obs, legal, player=None):
        keys = (zlib.crc32(row.tobytes()) for row in obs)
        weights = [np.random.default_rng([self.seed, key]).random(legal.shape[1]) for key in keys]
        weights = np.array(weights) ** 3 * legal
        return weights / weights.sum(axis=1, keepdims=True)


class Always(arena.Policy):
    """The last legal one of these actions."""

    def __init__(self, *actions):
        self.actions, self.name = actions, f"always-{actions[-1]}"

    def probabilities(self, obs, legal, player=None):
        chosen = np.zeros(len(legal), int)
        for action in self.actions:
            chosen[legal[:, action]] = action
        return np.eye(legal.shape[1])[chosen]


def situations(game, tables=256, steps=3):
    """Observations and masks from random play."""
    env = arena.make(game, tables=tables, seed=9)
    step = env.reset()
    for _ in range(steps):
        step = env.step(env.sample_actions())
    return step.obs, step.legal


MOVES, OFFERED = 300, 6
FEATURES = np.arange(MOVES)[:, None] % 4 == np.arange(4)


def suit_deal(table, chance):
    table.suit, table.first = arena.draw(chance, 4), arena.draw(chance, MOVES - OFFERED)
    table.count = 4 + arena.draw(chance, OFFERED - 3)


def suit_view(table, seat):
    return {name: getattr(table, name) for name in ("suit", "first", "count", "turns")}


def suit_legal(table, ids):
    for at in range(table.count):
        ids[at] = table.first + table.count - 1 - at
    return table.count


def suit_act(table, action, chance, rewards):
    rewards[0] = action % 4 == table.suit
    table.turns += 1
    table.player = arena.OVER if table.turns == 2 else 0
    suit_deal(table, chance)


def suit_observe(table, seat, obs):
    obs[table.suit], obs[4] = 1, table.turns


def suits():
    """Twice, pick a move of the suit that is shown. Random play earns 0.5, and the best 2."""
    spec = arena.GameSpec(
        name="suits", seats=1, actions=MOVES, obs_shape=5, payoff_range=(0, 2), zero_sum=False,
        most_legal=OFFERED, move_features=FEATURES,
    )  # fmt: skip
    fields = [(name, np.int16) for name in ("player", "suit", "first", "count", "turns")]
    rules = {"deal": suit_deal, "act": suit_act, "observe": suit_observe, "legal": suit_legal}
    return arena.CompiledGame(spec, np.dtype(fields), **rules, view=suit_view)


def _recall_deal(table, chance):
    table.cue = arena.draw(chance, 3)


def _recall_act(table, action, chance, rewards):
    table.moves += 1
    if table.moves == 4:
        rewards[0], table.player = action == table.cue, arena.OVER


def _recall_observe(table, seat, obs):
    obs[table.cue if table.moves == 0 else 2 + table.moves] = 1


def _recall_legal(table, mask):
    mask[: 3 if table.moves == 3 else 1] = True


def recall():
    """Name a cue that was shown three moves ago. Without memory, every policy earns a third."""
    spec = arena.GameSpec(
        name="recall", seats=1, actions=3, obs_shape=6, payoff_range=(0, 1), zero_sum=False
    )
    table = np.dtype([(name, np.int8) for name in ("player", "cue", "moves")])
    rules = {"deal": _recall_deal, "act": _recall_act, "observe": _recall_observe}
    return arena.CompiledGame(spec, table, **rules, legal=_recall_legal)


def wild_network(game, seed=0, spread=1.0, **settings):
    """An untrained one with large weights, which plays each situation in its own way."""
    policy = arena.learner("mmd", game.spec, hidden=[8], **settings).snapshot()
    rng, weights = np.random.default_rng(seed), policy.network.state()
    policy.network.restore(
        {key: rng.normal(0, spread, each.shape) for key, each in weights.items()}
    )
    return policy
