"""Names for a user's own games, learners, policies, parts and network modules."""

import importlib.util
import keyword
import sys
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from arena.core.errors import ArenaError, unknown


def register(kind: str, name: str, thing: Any) -> None:
    """Make a name work wherever a built-in name of its kind does, stored runs included.

    Args:
        kind: `"game"`, `"learner"`, `"policy"`, `"part"` or `"module"`.
        name: It starts with a letter, and is no built-in name.
        thing: For a game: the game, or a function that returns it, whose parameters are its
            options. For a learner: its class. For a policy: an instance of `Policy`. For a part: a
            subclass of one of the kinds of part. For a module: what makes a network's first layers
            from a spec.

    Example:
        >>> class Careful(arena.learners.PPO):
        ...     def loss(self, policy, batch, progress):
        ...         return super().loss(policy, batch, progress) - 0.1 * policy.entropy()
        >>> arena.register("learner", "careful", Careful)
    """
    kinds = {"game": _register_game, "learner": _register_learner, "policy": _register_policy}
    kinds |= {"part": _register_part, "module": _register_module}
    if kind not in kinds:
        raise unknown("kind of thing to register", kind, kinds)
    kinds[kind](name, thing)


def load_plugin(path: Path) -> None:
    """Run a Python file for what it registers. It may import the files beside it."""
    import cloudpickle

    if not path.is_file():
        raise ArenaError(f"There is no plugin file {path}. Check the path.")
    file = path.resolve()
    name = f"arena_plugin_{file.stem.replace('.', '_')}"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    cloudpickle.register_pickle_by_value(module)  # a worker could not import it
    sys.path.append(str(file.parent))
    try:
        # Not through Python's cache, which knows a file by its size and the second of its edit.
        exec(loader.source_to_code(file.read_bytes(), str(file)), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise ArenaError(
            f"The plugin {path} failed{''.join(lines[-1:])}. {type(error).__name__}: {error}"
        ) from error


def _register_game(name: str, game: Any) -> None:
    from arena.games.game import Game
    from arena.games.registry import GAMES

    if not (isinstance(game, Game) or callable(game)):
        raise ArenaError(f"{game!r} is neither a game nor a function that returns one.")
    GAMES.add(name, game if callable(game) else lambda: game)


def _register_learner(name: str, learner: Any) -> None:
    from arena.agents.plugin_learner import check_learner_class
    from arena.agents.registry import LEARNERS

    check_learner_class(learner)
    LEARNERS.add(name, learner)


def _register_policy(name: str, policy: Any) -> None:
    from arena.agents.loading import POLICIES
    from arena.core.policy import Policy

    if not isinstance(policy, Policy):
        raise ArenaError(f"{policy!r} is not an instance of arena.Policy.")
    POLICIES.add(name, policy)


def _register_part(name: str, part: Any) -> None:
    from arena.agents.algorithms.common.exploration import EXPLORATIONS, Exploration, Noise
    from arena.games.engines.single_player.parts import KINDS, SLOTS
    from arena.games.learned_rewards.features import FEATURES, Features

    registries: dict[type, Any] = {KINDS[slot]: SLOTS[slot] for slot in SLOTS}
    registries |= dict.fromkeys((Exploration, Noise), EXPLORATIONS) | {Features: FEATURES}
    if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
        raise ArenaError(f"{name!r} cannot name a part: use letters, digits and '_'.")
    for kind, registry in registries.items():
        if isinstance(part, type) and issubclass(part, kind):
            return registry.add(name, part)
    kinds = ", ".join(f"arena.{kind.__name__}" for kind in registries)
    raise ArenaError(f"A part is a subclass of one of {kinds}; {part!r} is not.")


def _register_module(name: str, make: Any) -> None:
    from torch import nn

    from arena.agents.networks.architecture import MODULES

    if isinstance(make, nn.Module) or not callable(make):
        raise ArenaError(
            "A network module is a class or a function that takes a game's spec and gives a new "
            f"torch module; {make!r:.60} is not."
        )
    MODULES.add(name, make)
