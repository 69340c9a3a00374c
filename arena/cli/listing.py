"""`arena games`, `arena agents` and `arena parts`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli.options import Plugins, stdout_to_stderr
from arena.cli.output import print_table
from arena.core.errors import ArenaError
from arena.core.literals import assignments
from arena.core.registry import summary_of

if TYPE_CHECKING:
    from arena.core.settings import Settings
    from arena.games.game import Game


def games(
    game: Annotated[
        str | None, typer.Argument(help="One game to describe, or one library to list.")
    ] = None,
    plugin: Plugins = None,
) -> None:
    """List the games, with their options and defaults."""
    from arena.games.catalog import find_game
    from arena.games.registry import GAMES, LIBRARIES, options_of

    if game and game.rstrip(":") in LIBRARIES:
        return _print_library(game.rstrip(":"))
    if game:
        with stdout_to_stderr():
            found = find_game(game)
        print(found.spec.name)
        return _print_game(found)
    for name in GAMES.names():
        options = options_of(name)
        _print_entry(name, GAMES.get(name), options, "")
        if not any(field.is_required() for field in options.model_fields.values()):
            _print_game(find_game(name))
        print()
    for name in LIBRARIES:
        try:
            _print_library(name)
        except ArenaError as error:
            print(f"{name}: {error}")
        print()
    print("An observation tensor may forget history; an information-state tensor does not.")
    print("`arena games GAME` describes one game, with its options.")


def agents(plugin: Plugins = None) -> None:
    """List the learners, schemes and methods, with their settings and defaults."""
    from arena.agents.registry import LEARNERS
    from arena.irl.cloning import CloningLearner
    from arena.irl.method import METHODS
    from arena.selfplay.config import TrainSettings
    from arena.selfplay.schemes.registry import SCHEMES

    entries = [
        *((name, LEARNERS.get(name), "agent.") for name in LEARNERS.names()),
        *((f"--selfplay {name}", scheme, "selfplay.") for name, scheme in SCHEMES.items()),
        *((f"irl --method {name}", METHODS.get(name), "irl.") for name in METHODS.names()),
        ("Under cloning", CloningLearner, "agent."),
    ]
    for title, thing, prefix in entries:
        _print_entry(title, thing, thing.Config, prefix)
        print()
    _print_entry("Every run", None, TrainSettings, "train.")
    print("\nChange one with --set key=value. `arena games` shows each game's own defaults.")


def parts(plugin: Plugins = None) -> None:
    """List the parts of one-player games, networks, exploration and rewards."""
    from arena.agents.algorithms.common.exploration import EXPLORATIONS
    from arena.agents.networks.architecture import LAYERS
    from arena.games.engines.single_player.parts import SLOTS
    from arena.games.learned_rewards.features import FEATURES
    from arena.games.learned_rewards.forms import FORMS

    places = {
        **dict(reversed(SLOTS.items())),
        "agent.explore": EXPLORATIONS,
        "agent.layers": LAYERS,
        "irl.features": FEATURES,
        "irl.reward": FORMS,
    }
    for place, registry in places.items():
        for name in registry.names():
            _print_entry(f"{place}={name}", registry.get(name), registry.get(name), "")
        print()
    print("Name them in a game: 'GAME(state=[normalise,stack(4)])'; or with --set.")


def _print_library(name: str) -> None:
    from arena.games.registry import library

    print_table(
        ((f"{name}:{game}", words) for game, words in library(name).listing().items()), "<<"
    )


def _print_game(game: "Game") -> None:
    from arena.agents.loading import built_in_names
    from arena.envs.profiling import profiled_spec
    from arena.games.presets.defaults import default_learner, with_defaults

    spec = with_defaults(profiled_spec(game))
    teams = f", on the sides {list(spec.teams)}" if spec.sides < spec.seats else ""
    shape = " x ".join(map(str, spec.obs_shape))
    print(f"  Seats: {spec.seats}{teams}.")
    if spec.obs_fields:
        shape = " and ".join(f"{name} {' x '.join(map(str, s))}" for name, s, _ in spec.obs_fields)
    print(f"  Observation: {shape} values; {spec.observation}".removesuffix("; ") + ".")
    actions = ", ".join(spec.actions) if spec.names_actions else len(spec.actions)
    if spec.listed:
        actions = f"{len(spec.actions):,}, of which the legal ones are listed"
    bounds = ", ".join(f"{low:g} to {high:g}" for low, high in spec.action_bounds)
    print(f"  Actions: {f'continuous, from {bounds}' if bounds else actions}.")
    print(f"  Entrants: {', '.join(built_in_names(game))}.")
    print(f"  Default learner: {default_learner(spec)}.")
    for learner, tuned in spec.tuned.items():
        print(f"  Defaults for {learner}: {assignments(tuned)}")


def _print_entry(name: str, thing: Any, settings: "type[Settings]", prefix: str) -> None:
    summary = summary_of(thing) if thing else ""
    print(f"{name}: {summary}".rstrip())
    rows = []
    for key, field in settings.model_fields.items():
        typed = prefix + key if field.is_required() else assignments({prefix + key: field.default})
        rows.append((typed, " ".join((field.description or "").split())))
    print_table(rows, "<<", indent="  ")
