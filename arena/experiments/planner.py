"""Checking recipes, and turning each into its runs."""

import copy
import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from arena.agents.learner import Learner
from arena.agents.loading import built_in_names, load
from arena.agents.registry import LEARNERS
from arena.core.errors import ArenaError, whole_number
from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.streams import MAX_SEED
from arena.envs.profiling import measured_once
from arena.envs.workers.tables import checked_workers
from arena.experiments.batch_files.batch_file import MAX_RUNS, ErrorCollector, Recipe
from arena.experiments.batch_files.keys import BUDGETS
from arena.experiments.batch_files.values import MAX_SEEDS
from arena.experiments.results import SEED_PREFIX
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.games.registry import GAMES, LIBRARIES
from arena.irl.demonstrations import Demonstrations
from arena.irl.loading import load_demonstrations
from arena.irl.method import METHODS
from arena.irl.plan import plan_imitation
from arena.selfplay.budget import Budget
from arena.selfplay.config import RunConfig
from arena.selfplay.context import TrainContext
from arena.selfplay.plan import build_learner, learner_settings, plan_run
from arena.selfplay.runners.registry import prepare
from arena.selfplay.schemes.registry import SCHEMES, find_scheme

_LONGEST_NAME = 120  # bytes
_NOT_OF_TRAINING = ("name", "notes", "seeds", "workers", "device", "test_games", "solved")
_NETWORK = ("layers", "module", "normalise")
_HARMLESS_WIDTH = 1024  # hidden layers up to this are far from the limit on weights
_LEARNERS_KEPT = 100
_OBVIOUS = ("name", "game", "games", "agent", "notes")  # words that any message may hold


@dataclass(frozen=True)
class BatchRun:
    """One checked run of a batch. The process that trains it makes its `RunPlan` from `config`."""

    name: str
    """Its folder, within the batch's."""
    recipe: dict[str, Any]
    """What the file says of its training."""
    config: RunConfig
    game: Game
    opponents: Sequence[Policy]
    test_games: int | None
    solved: float | None
    demonstrations: Demonstrations | None


class BatchPlanner:
    """It opens no table. Games, opponents and networks that recur are made once."""

    def __init__(self) -> None:
        self._context = cache(lambda name: TrainContext(measured_once(find_game(name))))
        self._opponent = cache(lambda name, game: _opponent(name, self._context(game).game))
        self._demos = cache(lambda path, game: load_demonstrations(path, self._context(game).game))
        self._learners: dict[str, Learner] = {}

    def batch(self, recipes: Sequence[Recipe]) -> list[BatchRun]:
        runs: list[BatchRun] = []
        taken: dict[str, Recipe] = {}
        mistakes = ErrorCollector()
        for recipe in recipes:
            with mistakes:
                runs += self.runs(recipe)
                name = folded(runs[-1].name.partition("/")[0])
                if (first := taken.setdefault(name, recipe)) is not recipe:
                    raise recipe.mistake(
                        "name",
                        f"{name!r} is also the name of {first.place.rpartition(', ')[2]}. Give "
                        "each run its own name.",
                    )
            if len(runs) > MAX_RUNS:
                raise recipe.mistake("seeds", f"A batch has at most {MAX_RUNS:,} runs.")
        mistakes.refuse()
        return runs

    def runs(self, recipe: Recipe, folder: str | None = None) -> list[BatchRun]:
        """One for each seed. `folder` takes the place of its name."""
        given = dict(recipe.values)
        known = _game_names(), LEARNERS.names(), list(SCHEMES), METHODS.names()
        for key, names in zip(("game", "agent", "selfplay", "irl"), known, strict=True):
            if key in given:
                given[key] = _in_known_case(given[key], names)

        def checked(key: str, check: Callable[..., Any], *more: Any) -> Any:
            with _blaming(recipe, key):
                return check(given[key], *more) if key in given else None

        if "game" not in given:
            raise recipe.mistake("game", "Each run needs a game. `arena games` lists them.")
        context = checked("game", self._context)
        with _blaming(recipe, "opponent"):
            opponents = [self._opponent(name, given["game"]) for name in given.get("opponent", ())]
        with _blaming(recipe, "selfplay"):
            scheme = find_scheme(given.get("selfplay"), opponents)
        demos = checked("demonstrations", self._demos, given["game"])
        _check_kind(recipe, demos is not None)
        if demos is None:
            checked("agent", LEARNERS.get)
        with _blaming(recipe, next((key for key in ("time", "steps") if key in given), "games")):
            budget = Budget.given(*map(given.get, BUDGETS))
        seed = checked("seed", lambda seed: whole_number("seed", seed, 0, MAX_SEED))
        seeds, workers = checked("seeds", _seeds, seed), checked("workers", checked_workers)
        test_games = checked(
            "test_games", lambda games: whole_number("test_games", games, 1, 10**9)
        )
        solved, settings = checked("solved", _score), {k: given[k] for k in given if "." in k}
        with _blaming(recipe, None):
            game, agent = context.game, given.get("agent")
            arguments = budget, seed or 0, settings, given.get("device", "cpu"), workers
            if demos is None:
                plan = plan_run(
                    game, agent, given.get("selfplay"), opponents, *arguments, self._learner
                )
                scheme.check(context, plan.learner, plan.scheme_settings)
            else:
                plan = plan_imitation(game, demos, given.get("irl"), agent, *arguments)
        config = plan.config
        training = {key: given[key] for key in given if key not in _NOT_OF_TRAINING}
        name = folder or checked("name", _name) or _default_name(config, training)
        return [
            BatchRun(
                f"{name}/{SEED_PREFIX}{each}" if seeds else name,
                training | {"seed": each},
                config.model_copy(update={"seed": each}),
                *(game, opponents, test_games, game.spec.solved if solved is None else solved),
                demos,
            )
            for each in seeds or [config.seed]
        ]

    def has_tree(self, game: str) -> bool:
        return self._context(_in_known_case(game, _game_names())).tree is not None

    def _learner(
        self,
        agent: str,
        spec: GameSpec,
        settings: Mapping[str, Any],
        seed: int,
        device: str,
        *arguments: Any,
    ) -> Learner:
        """For checking only. Building a network is slow, so learners of one shape share one."""
        config = learner_settings(agent, spec, settings, *arguments)
        if not LEARNERS.is_built_in(agent):  # any of its settings may decide what it builds
            shape: list[Any] = [config.model_dump_json()]
        else:
            values = dict(config)
            shape = [values.get(name) for name in _NETWORK]
            shape += [width for width in values.get("hidden", ()) if width > _HARMLESS_WIDTH]
            shape += [value for value in values.values() if isinstance(value, str | bool)]
        key = repr([agent, spec.name, device, shape])
        if key not in self._learners:
            if len(self._learners) == _LEARNERS_KEPT:
                del self._learners[next(iter(self._learners))]
            self._learners[key] = build_learner(agent, spec, settings, seed, device, *arguments)
            if not self._learners[key].plays_games:
                prepare(self._context(spec.name), self._learners[key])
        learner = copy.copy(self._learners[key])
        learner.config = config
        return learner


def folded(name: str) -> str:
    """The same for names of one folder. Some file systems take no note of case."""
    return unicodedata.normalize("NFC", name).casefold()


def _check_kind(recipe: Recipe, imitates: bool) -> None:
    for key in recipe.values:
        if not imitates and key.partition(".")[0] == "irl":
            raise recipe.mistake(key, "It needs the key demonstrations, with their file.")
        if imitates and key in ("selfplay", "opponent", "games", "steps"):
            raise recipe.mistake(
                key,
                "A run on demonstrations takes no opponents, and its budget is irl.iterations or "
                "time. Leave it out.",
            )


@contextmanager
def _blaming(recipe: Recipe, key: str | None) -> Iterator[None]:
    """Put the place and key before an error. Without a key, take the first that it mentions."""
    try:
        yield
    except ArenaError as error:
        words = re.findall(r"[\w.]*\w", str(error).lower())
        named = {each.rpartition(".")[2]: each for each in recipe.values if each not in _OBVIOUS}
        named |= {each: each for each in named.values()}
        usual = next(
            (each for each in ("selfplay", "irl", "agent") if each in recipe.values), "game"
        )
        found = sorted((word for word in words if word in named), key=lambda word: "." not in word)
        raise recipe.mistake(key or (named[found[0]] if found else usual), error) from None


def _game_names() -> list[str]:
    return [*GAMES.names(), *LIBRARIES]


def _in_known_case(typed: str, names: Sequence[str]) -> str:
    """Undo the capital that a spreadsheet gives to the first word of a cell."""
    stem = re.split("[(:]", typed)[0]
    if stem not in names and stem.lower() in names:
        return stem.lower() + typed[len(stem) :]
    return typed


def _opponent(name: str, game: Game) -> Policy:
    return load(name if os.path.lexists(name) else _in_known_case(name, built_in_names(game)), game)


def _seeds(seeds: Any, first: int | None) -> list[int]:
    if not isinstance(seeds, list):
        start = first or 0
        seeds = range(start, start + whole_number("A count of seeds", seeds, 1, MAX_SEEDS))
    elif first is not None:
        raise ArenaError("Give a list of seeds, or a seed and a count of them; not both.")
    listed = [whole_number("A seed", seed, 0, MAX_SEED) for seed in seeds[: MAX_SEEDS + 1]]
    if not 0 < len(listed) <= MAX_SEEDS or len(set(listed)) < len(listed):
        raise ArenaError(f"List from 1 to {MAX_SEEDS:,} seeds, each once.")
    return listed


def _score(score: Any) -> float:
    if type(score) not in (int, float) or not abs(score) < 1e300:
        raise ArenaError(f"It is the score that solves the game, such as 475, not {score!r:.60}.")
    return float(score)


def _name(name: str) -> str:
    hidden = any(unicodedata.category(letter)[0] == "C" for letter in name)
    if hidden or re.search(r"^[.~]|[/\\]|^[A-Za-z]:", name) or len(name.encode()) > _LONGEST_NAME:
        raise ArenaError(
            f"{name!r:.80} cannot name a folder. Use at most {_LONGEST_NAME} bytes, without "
            "slashes, and start with no dot, tilde or drive."
        )
    return name


def _default_name(config: RunConfig, training: dict[str, Any]) -> str:
    """From the run's settings and not its row number, so that rows may move."""
    mark = hashlib.sha256(json.dumps(training, sort_keys=True).encode()).hexdigest()[:8]
    stem = re.sub(r"\W+", "-", f"{config.game.partition('(')[0][:60]}-{config.irl or config.agent}")
    return f"{stem}-{mark}"
