"""`arena.learner`: a learner by its name, for a user's own loop."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, overload

from arena.agents.learner import Learner
from arena.agents.registry import LEARNERS, configure, preset_name
from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.core.system.generators import holding_globals
from arena.envs.profiling import profiled_spec
from arena.games.catalog import find_game
from arena.games.registry import GAMES

if TYPE_CHECKING:
    from arena.agents.algorithms.value_iteration import ValueIteration


@overload
def learner(
    name: Literal["value-iteration"],
    spec: GameSpec,
    *,
    seed: int = 0,
    device: str = "cpu",
    **settings: Any,
) -> "ValueIteration": ...


@overload
def learner(
    name: str, spec: GameSpec, *, seed: int = 0, device: str = "cpu", **settings: Any
) -> Learner: ...


def learner(
    name: str, spec: GameSpec, *, seed: int = 0, device: str = "cpu", **settings: Any
) -> Learner:
    """A new learner, for a loop of your own.

    Args:
        name: One from `arena agents`, such as `"dqn"`, or a registered one.
        spec: Of the game, such as `env.spec`.
        seed: Of its first weights and its random choices.
        device: `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
        settings: The `agent.*` settings, without that prefix. They default to those for the
            game; your own game gets measured ones only once it is registered.

    Example:
        >>> env = arena.make("leduc", tables=64)
        >>> learner = arena.learner("dqn", env.spec, hidden=[32])
        >>> rows, payoffs = env.run([learner.explorer, arena.load("random")])
        >>> losses = learner.learn(rows[0])
        >>> learner.snapshot().save("dqn.safetensors")
    """
    if not isinstance(spec, GameSpec):
        raise ArenaError(f"A learner needs a game's spec, such as env.spec, not {spec!r}.")
    with holding_globals():
        config = configure(name, _with_profile_by_name(spec, preset_name(name)), settings)
        return LEARNERS.get(name)(spec, config, seed, device)


def _with_profile_by_name(spec: GameSpec, learner: str) -> GameSpec:
    """A spec holds no rules, so only a game that its name finds can be measured."""
    if spec.name.partition("(")[0] in GAMES.names():
        with suppress(ArenaError):
            if (game := find_game(spec.name)).spec == spec:
                return replace(spec, profile=profiled_spec(game, learner).profile)
    return spec
