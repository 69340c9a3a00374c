"""The wrapper through which a user's learner keeps the contract of `learner.py`.

A user's learner is a plain class, or a subclass of `Learner` or of a built-in learner. Each is
wrapped once, where it enters, and nothing else asks what members it has.
"""

import inspect
from typing import Any, ClassVar, Self

from arena.agents.learner import (
    EvolutionLearner,
    Learner,
    PlanningLearner,
    TrajectoryLearner,
    TraversalLearner,
    TreeLearner,
    exploration_metrics,
)
from arena.agents.state_encoding import decode_state, encode_state
from arena.core.code.bytecode import is_arenas
from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.core.system.generators import seeded_globals
from arena.envs.trajectories import Trajectories

_CLASS_MEMBERS = ("Config", "snapshot", "state", "restore")
"""What the class of any learner must have."""

# Any other attribute of a plain class is its own affair, even if the contract has the same name.
_READ_FROM_A_PLAIN_CLASS = (
    *("Config", "spec", "config", "snapshot", "explorer", "learn", "whole_games", "needs"),
    *("start_from", "response_defaults", "final_notice", "needs_opponents", "usual_games"),
    *(
        "usual_iterations",
        "usual_rollout",
        "min_games_per_table",
        "trials",
        "propose",
        "learn_payoffs",
    ),
)


class PluginLearner(Learner):
    """Stands in for a user's learner, and trains that object in place.

    `learner_class` derives a class from this one for each class of a user's.
    """

    is_plugin = True
    user_class: ClassVar[type[Any]]

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        with seeded_globals(seed):  # it may seed them, or draw its weights from them
            self._wrap(self.user_class(spec, config, seed, device), device)

    @classmethod
    def around(cls, learner: Any) -> Self:
        wrapper = cls.__new__(cls)
        wrapper._wrap(learner, "cpu")
        return wrapper

    def _wrap(self, learner: Any, device: str) -> None:
        self._learner, self._device = learner, device
        if self.runner != "rollout":
            return
        if not _has(learner, "spec", "config"):
            raise ArenaError(
                f"{self.name} must keep its spec and its config. In a subclass of arena.Learner, "
                "start __init__ with super().__init__(spec, config, seed, device)."
            )
        if not (_has(learner, "explorer", "learn") and _takes_progress(learner.learn)):
            raise ArenaError(
                f"{self.name} cannot train: a learner needs an explorer, which is the policy that "
                "plays, and learn(rows, progress)."
            )

    @property
    def unwrapped(self) -> Any:
        return self._learner

    def state(self) -> dict[str, Any]:
        return encode_state(self._learner.state(), f"{self.user_class.__name__}.state()")

    def restore(self, state: dict[str, Any]) -> None:
        self._learner.restore(decode_state(state, self._device))

    def exploration_metrics(self) -> dict[str, float]:
        explorer = self._learner.explorer  # any policy
        return exploration_metrics(
            getattr(explorer, "exploration", None), getattr(explorer, "temperature", None)
        )


class _Forwarded:
    """A member of the user's object or class. Where that has none, the contract's default."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, wrapper: PluginLearner | None, kind: type[PluginLearner]) -> Any:
        source = kind.user_class if wrapper is None else wrapper.unwrapped
        if not hasattr(source, self._name):
            source = super(PluginLearner, wrapper or kind)
        return getattr(source, self._name)


def learner_class(kind: type[Any]) -> type[Learner]:
    """One of arena's own classes as it is. For a user's, the class of its wrappers."""
    return kind if is_arenas(kind) else _wrapper_class(kind)


def as_learner(agent: Any) -> Learner:
    """One of arena's own learners as it is, and a user's in its wrapper."""
    if isinstance(agent, type) and _has(agent, *_CLASS_MEMBERS):
        raise ArenaError(
            f"A run finds its learner by name. Call arena.register('learner', NAME, "
            f"{agent.__name__}), and pass that name."
        )
    if isinstance(agent, type) or not _has(agent, *_CLASS_MEMBERS, "spec", "config"):
        raise ArenaError(f"{agent!r} is neither a learner nor a learner's name, such as 'nfsp'.")
    return agent if is_arenas(type(agent)) else _wrapper_class(type(agent)).around(agent)


def check_learner_class(kind: object) -> None:
    if not (isinstance(kind, type) and _has(kind, *_CLASS_MEMBERS)):
        raise ArenaError(f"A learner is a class with {', '.join(_CLASS_MEMBERS)}; {kind!r} is not.")


def _wrapper_class(user_class: type[Any]) -> type[PluginLearner]:
    kinds = TrajectoryLearner, EvolutionLearner, TreeLearner, TraversalLearner, PlanningLearner
    if base := next((kind for kind in kinds if issubclass(user_class, kind)), None):
        members = _declared_by(base) - set(vars(PluginLearner))
    else:
        base = EvolutionLearner if _has(user_class, "propose", "learn_payoffs") else kinds[0]
        members = set(_READ_FROM_A_PLAIN_CLASS)
    namespace = {"name": user_class.__name__, "user_class": user_class, "__module__": __name__}
    namespace |= {member: _Forwarded(member) for member in members}
    if base is TrajectoryLearner and not issubclass(user_class, base):
        namespace["learn"] = _learn_from_any_rows
    kind: Any = type(user_class.__name__, (PluginLearner, base), namespace)
    kind.__abstractmethods__ = frozenset()  # `_wrap` says better what is missing
    return kind


def _learn_from_any_rows(
    wrapper: PluginLearner, rows: Trajectories, progress: float | None = None
) -> dict[str, float]:
    """Spares a user's learner an empty batch, whose mean loss would be NaN."""
    return wrapper.unwrapped.learn(rows, progress) if len(rows) else {}


def _declared_by(base: type[Learner]) -> set[str]:
    annotated = {name for each in base.__mro__ for name in inspect.get_annotations(each)}
    return {name for name in annotated.union(dir(base)) if not name.startswith("_")}


def _takes_progress(learn: Any) -> bool:
    try:
        return bool(inspect.signature(learn).bind("rows", "progress"))
    except TypeError:
        return False


def _has(thing: object, *members: str) -> bool:
    return all(hasattr(thing, member) for member in members)
