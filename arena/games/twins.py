"""Another library's game with the rules of one of arena's own, whose agents then play it too."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from arena.core.policy import Policy
from arena.core.spec import GameSpec

if TYPE_CHECKING:
    from arena.games.engines.compiled.game import CompiledGame
    from arena.games.engines.compiled.model import CompiledModel


class Twin(NamedTuple):
    """The `adapt_policy` of such a game's spec."""

    layout: str
    """Of arena's own game."""
    adapter: str
    """The `module:Class` of a `LayoutAdapter`. It is imported late, since it brings that game."""

    def __call__(self, policy: Policy, spec: GameSpec) -> Policy:
        is_twins = policy.spec and policy.spec.layout == self.layout
        return resolve_name(self.adapter)(policy, spec) if is_twins else policy


def twin_of(spec: GameSpec) -> str:
    """The name of arena's own game, if there is one."""
    return spec.adapt_policy.layout if isinstance(spec.adapt_policy, Twin) else ""


class GameAndModel(NamedTuple):
    game: "CompiledGame"
    model: "CompiledModel"


@cache
def with_model(make_game: Callable[[], "CompiledGame"]) -> GameAndModel:
    """For an adapter, which is pickled and so holds neither."""
    game = make_game()
    return GameAndModel(game, game.model())
