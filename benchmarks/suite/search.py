"""Simulations a second, beside mctx and OpenSpiel."""

from itertools import pairwise

import numpy as np
from measuring import SEEDS, apart, beside, cases, cpu_rate

PGX = {"connect-four": "connect_four", "othello": "othello"}
BATCH, HIDDEN, ROLLOUTS, OPENING = 256, (256, 256, 256), 1000, 6


def openings(game, seed):
    import arena

    env = arena.make(game, BATCH, seed=seed)
    env.reset()
    for _ in range(OPENING):
        env.step(env.sample_actions())
    return env.model(), env.sample_states(np.arange(BATCH), 1, None)[:, 0]


def ours(game, seed, simulations):
    """Gumbel search; or without simulations, the network alone."""
    import torch

    from arena.agents.networks.architecture import Architecture, shape_of
    from arena.agents.networks.features import features
    from arena.agents.networks.network import NeuralNetwork
    from arena.agents.networks.value_head import ValueHead
    from arena.agents.search.evaluators import NetworkEvaluator
    from arena.agents.search.search import search

    torch.set_num_threads(1)
    model, states = openings(game, seed)
    head = ValueHead.of(model.spec, 1.0)
    network = NeuralNetwork(shape_of(model.spec, head), Architecture(hidden=HIDDEN), seed)
    evaluator, seeds = NetworkEvaluator(model.spec, network.predict, head), np.arange(BATCH)
    if not simulations:
        obs, _, player = model.show(states)
        inputs = features(model.spec, obs, player)
        return cpu_rate(lambda: len(network.predict(inputs)))
    return cpu_rate(
        lambda: search(model, states, seeds, evaluator, simulations, 16).simulations.sum()
    )


def with_mctx(game, seed, simulations):
    """The same hidden layers. Pgx's observation has fewer planes, so its first layer is smaller."""
    import jax
    import jax.numpy as jnp
    import mctx
    import pgx
    from pgx.experimental import act_randomly

    env, key = pgx.make(PGX[game]), jax.random.PRNGKey(seed)
    step, rng = jax.vmap(env.step), np.random.default_rng(seed)
    widths = [np.prod(env.observation_shape), *HIDDEN, env.num_actions + 1]
    layers = [
        (jnp.asarray(rng.normal(0, narrow**-0.5 / 2, (narrow, wide)), "float32"), jnp.zeros(wide))
        for narrow, wide in pairwise(widths)
    ]

    def network(layers, state):
        rows = state.observation.reshape(BATCH, -1).astype("float32")
        for weight, bias in layers[:-1]:
            rows = jax.nn.leaky_relu(rows @ weight + bias, 0.1)
        rows = rows @ layers[-1][0] + layers[-1][1]
        return jnp.where(state.legal_action_mask, rows[:, :-1], -1e9), jnp.tanh(rows[:, -1])

    def expand(layers, _, action, state):
        after = step(state, action)
        logits, value = network(layers, after)
        reward, going = after.rewards[jnp.arange(BATCH), state.current_player], ~after.terminated
        return mctx.RecurrentFnOutput(
            reward=reward, discount=-1.0 * going, prior_logits=logits, value=value * going
        ), after

    @jax.jit
    def searched(layers, state):
        logits, value = network(layers, state)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        illegal = ~state.legal_action_mask
        return mctx.gumbel_muzero_policy(layers, key, root, expand, simulations, illegal).action

    state = jax.vmap(env.init)(jax.random.split(key, BATCH))
    for move in jax.random.split(key, OPENING):
        state = step(state, act_randomly(move, state.legal_action_mask))
    return cpu_rate(lambda: len(jax.block_until_ready(searched(layers, state))) * simulations)


def our_rollouts(game, seed, tables=BATCH):
    from arena.agents.search.evaluators import RandomRollouts
    from arena.agents.search.search import search

    model, states = openings(game, seed)
    parts = iter(np.resize(np.arange(BATCH), (10_000, tables)))

    def work():
        rows = next(parts)
        return search(model, states[rows], rows, RandomRollouts(), ROLLOUTS).simulations.sum()

    return cpu_rate(work)


def openspiel_rollouts(game, seed):
    import pyspiel

    states = iter(np.resize(openings(f"openspiel:{PGX[game]}", seed)[1], 100_000))
    rollouts, theirs = pyspiel.RandomRolloutEvaluator(1, seed), pyspiel.load_game(PGX[game])
    bot = pyspiel.MCTSBot(theirs, rollouts, 2, ROLLOUTS, 1000, True, seed, False)
    return cpu_rate(lambda: bot.mcts_search(next(states)).explore_count)


def measured(game, *contenders):
    """Each is a function, and its further arguments. They take turns."""
    rounds = [[apart(how, game, seed, *more) for how, *more in contenders] for seed in SEEDS]
    return zip(*rounds, strict=True)


@cases(f"{game} {kind}" for game in PGX for kind in ("32", "600", "rollouts"))
def simulations(case):
    game, kind = case.split()

    def row(words, *comparison):
        return {"Game": f"`{game}`", "Search": words} | beside(*comparison)

    if kind == "rollouts":
        many, one, theirs = measured(game, [our_rollouts], [our_rollouts, 1], [openspiel_rollouts])
        yield row("1,000 rollouts", many, "OpenSpiel", theirs, 5)
        yield row("The same at one table", one, "OpenSpiel", theirs)
        return
    peers = [[with_mctx, int(kind)]] * (case != "othello 600")  # one such search takes it 5 minutes
    own, alone, *theirs = measured(game, [ours, int(kind)], [ours, 0], *peers)
    for each in theirs:
        yield row(f"{kind} simulations", own, "mctx", each, 3)
    yield row(f"{kind} simulations", own, "The network alone", alone, 0.5)
