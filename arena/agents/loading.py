"""From what a user names as a player to its policy."""

import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias

from arena.agents.policies.agent_file import FILE_NAME, read_agent
from arena.agents.policies.uniform import RANDOM, Uniform
from arena.agents.pretrained import PRETRAINED, has_pretrained, pretrained_file
from arena.core.code.bytecode import is_arenas
from arena.core.errors import ArenaError, NeedsGame, unknown
from arena.core.policy import Policy, check_seatable
from arena.core.registry import Registry
from arena.core.storage.files import PathLike, user_path
from arena.games.catalog import find_game
from arena.games.game import Game, extras_of, hooks_of
from arena.games.twins import twin_of

Entrant: TypeAlias = PathLike | Policy
MCTS, RESOLVE, ISMCTS = "mcts", "resolve", "ismcts"
POLICIES: Registry[Policy] = Registry("policy", {"random": "arena.agents.policies.uniform:RANDOM"})


def load(entrant: Entrant, game: str | Game | None = None) -> Policy:
    """The policy of a run folder, an agent file or a name.

    Args:
        entrant: A run folder, an agent file, `"random"` or a registered policy. With `game`, also
            `"pretrained"`, `"mcts"`, `"resolve"` or a bot such as `"rule"`. A name wins over a
            folder of the same name; `"./rule"` is the folder.
        game: If given, an agent for another game is refused.

    Example:
        >>> arena.load("pretrained", "leduc").game
        'leduc(players=2)'
    """
    return _load(entrant, game, numpy_only=False)


def load_each(entrants: Entrant | Sequence[Entrant], game: Game) -> list[Policy]:
    """Of one entrant, or a list of them."""
    alone = isinstance(entrants, str | os.PathLike | Policy)
    listed: Any = [entrants] if alone else entrants or ()
    return [load(entrant, game) for entrant in listed]


def load_quickly(entrant: Entrant, game: str | Game | None = None) -> Policy:
    """As `load`, but a network runs on NumPy, so that a person need not wait for torch."""
    return _load(entrant, game, numpy_only=True)


def as_trained(game: str | Game, entrants: Sequence[Entrant]) -> Game:
    """A one-player game that is named without parts takes those that its entrants agree on."""
    found: Any = find_game(game)
    if not extras_of(found).takes_parts or found.given or not isinstance(entrants, list | tuple):
        return found
    policies = (_find(entrant, found, True) for entrant in entrants)
    specs = (policy.spec for policy in policies if isinstance(policy, Policy))
    ours = [spec for spec in specs if spec and f"{spec.name}(".startswith(f"{found.engine.name}(")]
    if len({spec.layout for spec in ours}) != 1:
        return found
    remade = found.with_parts_of([spec.name for spec in ours])
    return remade if remade.spec.fits(ours[0]) else found


def built_in_names(game: Game) -> list[str]:
    """Those that can play this game, with any registered policies."""
    hooks = hooks_of(game)
    own: dict[str, Any] = {MCTS: extras_of(game).has_model or twin_of(game.spec)}
    own |= {ISMCTS: hooks.ismcts, PRETRAINED: has_pretrained(game.spec)}
    own[RESOLVE] = own[PRETRAINED] and hooks.resolver
    return list(dict.fromkeys([*POLICIES.names(), *game.bots(), *filter(own.get, own)]))


def is_built_in(policy: Policy, game: Game) -> bool:
    """Whether its name finds it again, with no file and nothing registered."""
    named = {RANDOM.name: RANDOM, **game.bots()}.get(policy.name.partition("(")[0])
    if named is None and (search := _search_in(policy.name)):
        return search not in POLICIES.names() and is_arenas(type(policy))
    return type(named) is type(policy)


def _load(entrant: Entrant, game: str | Game | None, numpy_only: bool) -> Policy:
    found = None if game is None else find_game(game)
    return check_seatable(_find(entrant, found, numpy_only), found.spec if found else None)


def _find(entrant: Entrant, game: Game | None, numpy_only: bool) -> Policy:
    if not isinstance(entrant, str | os.PathLike):
        return entrant
    bots = game.bots() if game else {}
    if entrant in POLICIES.names():
        policy = copy.copy(POLICIES.get(str(entrant)))
        if game and isinstance(policy, Uniform):
            policy.loaded_for = game.spec
    elif isinstance(entrant, str) and entrant in bots:
        policy = copy.copy(bots[entrant])
    elif isinstance(entrant, str) and entrant.endswith(")") and entrant.partition("(")[0] in bots:
        raise ArenaError(f"The entrant {entrant.partition('(')[0]} takes no options.")
    elif game and isinstance(entrant, str) and _search_in(entrant):
        make = _maker_of(entrant, game)
        policy = copy.copy(make(entrant, game, lambda agent: _find(agent, game, numpy_only)))
    elif game and entrant == PRETRAINED:
        policy = read_agent(pretrained_file(game.spec), numpy_only)
    else:
        policy = read_agent(_agent_path(entrant, game), numpy_only)
    policy.name = os.fspath(entrant)
    return policy


def _search_in(entrant: str) -> str | None:
    """The entrant's name without its options, if it is a search."""
    name = entrant.partition("(")[0].strip() if entrant.endswith(")") else entrant
    return name if name in (MCTS, RESOLVE, ISMCTS) else None


def _maker_of(search: str, game: Game) -> Callable[..., Policy]:
    """It is imported late, since no other entrant need wait for it."""
    if _search_in(search) == MCTS:
        return resolve_name("arena.agents.mcts:mcts")
    if _search_in(search) == ISMCTS:
        if not hooks_of(game).ismcts:
            raise ArenaError(
                f"The entrant {ISMCTS} is OpenSpiel's. It plays only those of its games whose "
                f"hidden cards it can draw afresh, and not {game.spec.name}."
            )
        return resolve_name(hooks_of(game).ismcts)
    if not hooks_of(game).resolver:
        raise ArenaError(
            f"The entrant {RESOLVE} plays heads-up hold'em to the river, without push_fold, and "
            f"not {game.spec.name}. Write ./{RESOLVE} for a folder of that name."
        )
    return resolve_name(hooks_of(game).resolver)


def _agent_path(entrant: PathLike, game: Game | None) -> Path:
    path = user_path(entrant)
    if os.path.isfile(path):  # noqa: PTH113 (a name too long for a path is no error here)
        return path
    if entrant != "" and os.path.isdir(path):  # noqa: PTH112
        if (path / FILE_NAME).is_file():
            return path / FILE_NAME
        raise ArenaError(
            f"The folder {path} holds no {FILE_NAME}. Name a run folder or an agent file; a run "
            "that stopped before it saved an agent goes on with `arena resume`."
        )
    if game is None and (entrant in ("rule", PRETRAINED) or _search_in(str(entrant))):
        raise NeedsGame(f"Each game has its own {entrant}. Name one: load({entrant!r}, game=...).")
    in_folder = os.path.isdir(path.parent)  # noqa: PTH112
    nearby = [str(other) for other in path.parent.glob(f"*/{FILE_NAME}")] if in_folder else []
    choices = built_in_names(game) if game else POLICIES.names()
    choices += [other.removesuffix(os.sep + FILE_NAME) for other in sorted(nearby)[:20]]
    hint = "An entrant is a run folder, an agent file or a built-in name."
    raise unknown("entrant", os.fspath(entrant), choices, hint)
