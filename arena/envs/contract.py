"""What every game must keep to, checked by playing it."""

from collections import defaultdict
from typing import Any

import numpy as np

from arena.core.errors import ArenaError, whole_number
from arena.core.spec import GameSpec
from arena.core.step import IDLE, Step
from arena.core.streams import stream
from arena.envs.env import make, random_actions
from arena.envs.leaks import find_leak, leak_message, view_as_text
from arena.envs.model_checks import check_resampling, check_symmetries
from arena.games.catalog import find_game
from arena.games.game import Game, extras_of, model_of

_REPLAY_TABLES = 7
_RESTORED_STEPS = 20


def check_game(game: str | Game, games: int = 200, *, seed: int = 0) -> None:
    """Play at random, and raise `ArenaError` at the first breach of the contract, or leak.

    Args:
        game: A name or a game object.
        games: How many to play. More find rarer faults.
        seed: Of the deals and the moves.

    Example:
        >>> arena.check_game("kuhn", games=20)
    """
    found = find_game(game)
    deals = np.arange(whole_number("games", games, 1, 100_000))
    try:
        first = _play(found, deals, min(len(deals), found.spec.tables), seed)
        if found.spec.replayable:
            again = _play(found, deals[::-1], _REPLAY_TABLES, seed)
            for deal in range(len(deals)):
                _demand(
                    first[deal] == again[deal],
                    f"deal {deal} went differently when it was replayed with the same actions. "
                    "All chance must come from arena.draw, or in a Python game from the seed",
                )
            _check_restore(found, seed)
            if leaked := find_leak(found, len(deals), seed):
                raise _Breach(leaked)
        if extras_of(found).has_model:
            model = model_of(found)
            for check in check_resampling, check_symmetries:
                if fault := check(model, len(deals), seed):
                    raise _Breach(fault)
        for bot in found.bots().values():
            if not bot.costly:
                with make(found, min(len(deals), found.spec.tables), seed=seed) as env:
                    env.run([bot] * found.spec.seats, deals)
    except _Breach as breach:
        raise ArenaError(f"{found.spec.name} breaks the contract of a game: {breach}.") from None


class _Breach(Exception):
    pass


def _demand(condition: Any, otherwise: str) -> None:
    if not np.all(condition):
        raise _Breach(otherwise)


def _play(game: Game, deals: np.ndarray, tables: int, seed: int) -> dict[int, list[int]]:
    """A hash of each move of each deal. A deal's actions do not depend on where it is played."""
    spec = game.spec
    choosers = {deal: stream(seed, f"deal {deal}") for deal in deals}
    records: dict[int, list[int]] = defaultdict(list)
    payoffs = np.zeros((len(deals), spec.seats))
    shown: dict[int, int] = {}  # by view
    seats: dict[int, int] = {}  # by observation
    with make(game, tables, seed=seed) as env:
        env.reset(deals)
        step, has_view = env.packed, True
        while len(playing := np.flatnonzero(step.game != IDLE)):
            _check_step(spec, step, playing)
            actions = np.zeros((tables, *spec.action_shape), spec.action_dtype)
            for table in playing.tolist():
                seat, obs = int(step.player[table]), hash(step.obs[table].tobytes())
                legal = hash(step.legal[table].tobytes())
                if has_view:
                    view = env.view(table, seat)
                    _check_view(view, seat, obs, legal, shown)
                    # The default view only repeats the step, and an image is slow to turn to text.
                    has_view = set(view) != {"obs", "legal"}
                _demand(
                    seats.setdefault(obs, seat) == seat
                    or spec.seats_alike
                    or not spec.obs_shows_seat,
                    "two seats have the same observation. Show the seat in it, or give the spec "
                    "obs_shows_seat=False",
                )
                rng = choosers[step.game[table]]
                actions[table] = random_actions(spec, step.legal[table, None], rng)[0]
                records[step.game[table]].append(hash((seat, obs, legal)))
            env.step(actions)
            numbers, step = step.game[playing], env.packed
            payoffs[numbers] += step.rewards[playing]
        if spec.seats == 1:  # a learned reward and a recording look at how a game ended
            _demand(np.isfinite(env.observe_all(np.arange(1))), "a last observation is not finite")
    _check_payoffs(spec, payoffs)
    return {deal: [*record, hash(payoffs[deal].tobytes())] for deal, record in records.items()}


def _check_view(known: Any, seat: int, obs: int, legal: int, shown: dict[int, int]) -> None:
    view = view_as_text(known)
    for of_obs, seen in ((True, obs), (False, legal)):
        if shown.setdefault(hash((seat, view, of_obs)), seen) != seen:
            raise _Breach(leak_message(seat, view, of_obs))


def _check_step(spec: GameSpec, step: Step, playing: np.ndarray) -> None:
    tables = len(step.game)
    shapes = {
        "obs": (tables, *spec.obs_shape),
        "legal": (tables, spec.legal_width),
        "rewards": (tables, spec.seats),
    }
    for name, shape in shapes.items():
        _demand(getattr(step, name).shape == shape, f"its {name} should have the shape {shape}")
    _demand(step.obs.dtype == spec.obs_dtype, f"its observations should be {spec.obs_dtype}")
    _demand(np.isfinite(step.obs), "an observation is not finite")
    player = step.player[playing]
    _demand(player != IDLE, "a game ended at the deal. It must offer one action, if a forced one")
    _demand((player >= 0) & (player < spec.seats), "the player to act is none of its seats")
    _demand(step.legal[playing].any(axis=1), "a seat is to act, and has no legal action")
    if spec.listed:
        slots = step.legal
        _demand(slots <= len(spec.actions), "it lists an action that it does not have")
        _demand((slots[:, 1:] != slots[:, :-1]) | (slots[:, 1:] == 0), "it lists an action twice")


def _check_payoffs(spec: GameSpec, payoffs: np.ndarray) -> None:
    _demand(np.isfinite(payoffs), "a reward is not finite")
    low, high = spec.payoff_range
    slack = 1e-4 * max(1, np.abs(payoffs).max())  # rewards are float32
    for deal, paid in enumerate(payoffs):
        found = f"deal {deal} paid {paid.tolist()}"
        _demand(
            (paid >= low - slack) & (paid <= high + slack),
            f"{found}, outside the payoff_range {spec.payoff_range}",
        )
        _demand(
            abs(paid.sum()) <= slack or not spec.zero_sum,
            f"{found}, which does not sum to 0. If that is meant, give the spec zero_sum=False",
        )


def _check_restore(game: Game, seed: int) -> None:
    with (
        make(game, _REPLAY_TABLES, seed=seed) as env,
        make(game, _REPLAY_TABLES, seed=seed) as twin,
    ):
        env.reset()
        env.step(env.sample_actions())
        _demand(twin.restore(env.state()) is not None, "it cannot take up the games that it saved")
        for _ in range(_RESTORED_STEPS):
            for each in (env, twin):
                each.step(each.sample_actions())
            for name in ("obs", "legal", "player", "rewards", "terminated"):
                same = getattr(env.packed, name) == getattr(twin.packed, name)
                _demand(same, f"its {name} differ after a save and a restore")
