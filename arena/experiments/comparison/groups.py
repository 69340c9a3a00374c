"""Finding the runs under some folders, and which of them differ by their seed alone."""

import json
import os
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from arena.core.errors import ArenaError, notify
from arena.experiments.inputs import Inputs
from arena.experiments.results import SEED_PREFIX, Result, read_recipe, read_result
from arena.experiments.search.findings import FRESH
from arena.selfplay.config import FINGERPRINTS, RunConfig
from arena.selfplay.fingerprints import has_users_code
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.output.metrics import PAYOFF, Row, read_table


@dataclass(frozen=True)
class FinishedRun:
    name: str
    config: RunConfig
    algorithm: str
    """The learner and scheme, and those choices of a batch's file that are no numbers."""
    metrics: list[Row]
    result: Result
    task: str
    """The same for runs whose scores can be ranked together."""
    kind: str
    """The same for runs that differ by their seed alone."""


def grouped(folders: Sequence[Path]) -> dict[str, list[FinishedRun]]:
    """By name. Runs that repeat a seed stay apart, so that no sample counts twice."""
    kinds: dict[str, list[list[FinishedRun]]] = defaultdict(list)
    by_name: dict[tuple[str, str], list[FinishedRun]] = defaultdict(list)
    for run in _finished(folders):
        by_name[run.name, run.kind].append(run)
    for (_, kind), runs in by_name.items():
        seeds = {run.config.seed for run in runs}
        free = (each for each in kinds[kind] if seeds.isdisjoint(run.config.seed for run in each))
        if (group := next(free, None)) is None:
            kinds[kind].append(group := [])
        group += runs
    groups: dict[str, list[FinishedRun]] = {}
    for group in (group for listed in kinds.values() for group in listed):
        first, *more = dict.fromkeys(run.name for run in group)
        name = f"{first} + {more[0] if len(more) == 1 else f'{len(more)} more'}" if more else first
        groups[f"{name} (seed {group[0].config.seed})" if name in groups else name] = group
    return groups


def _task(inputs: Inputs, measure: str) -> str:
    """Self-play in a large game has no opponents, and is scored against the bots that it names."""
    named = measure.partition(f"{PAYOFF} against ")[2]
    rivals = sorted(inputs.opponents or named.split(", ")) if named else measure
    return json.dumps(asdict(inputs) | {"opponents": rivals, "demonstrations": None})


def _kind(folder: RunFolder, config: RunConfig, result: Result, inputs: Inputs) -> str:
    fixed = config.defining() | asdict(inputs) | {"seed": None, "budget": str(config.budget)}
    # A search picked its winner by the seeds of its trials, so the fresh ones count alone.
    is_fresh = folder.path.resolve().parent.parent.name == FRESH
    iterations = config.settings.get("selfplay.iterations", config.settings.get("irl.iterations"))
    more = iterations, result.threshold, config.agent_fingerprint, is_fresh
    return json.dumps([fixed, more, _task(inputs, result.measure)], sort_keys=True)


def _finished(folders: Sequence[Path]) -> Iterator[FinishedRun]:
    seen, unfinished = set(), []
    found = [list(_run_folders(root)) for root in folders]
    assumed = _assumed_fingerprints([path for paths in found for path in paths])
    for root, paths in zip(folders, found, strict=True):
        if not paths:
            raise ArenaError(f"{root} holds no run. Name run folders, or folders that hold them.")
        for path in paths:
            if (real := path.resolve()) in seen:
                continue
            seen.add(real)
            is_seed = re.fullmatch(rf"{SEED_PREFIX}\d+", path.name)
            named = path.parent if is_seed and path.parent.name else path
            inside = len(folders) == 1 and root in named.parents
            name = str(named.relative_to(root) if inside else named)
            try:
                if run := _read(RunFolder(path), name, assumed.get(path, {})):
                    yield run
                else:
                    unfinished.append(str(path))
            except ArenaError as error:
                notify(f"{error} That run is left out.")
    if unfinished:
        notify(f"Left out, because unfinished ({len(unfinished):,}): {', '.join(unfinished[:10])}.")


def _run_folders(root: Path) -> Iterator[Path]:
    """Links are followed last, so that a run is known by its own name where it has one here."""
    waiting, visited = deque([root] if root.is_dir() else []), set()
    while waiting:
        for folder, within, files in os.walk(waiting.popleft(), onerror=_unreadable):
            if (real := Path(folder).resolve()) in visited:
                within.clear()
                continue
            visited.add(real)
            if "config.json" in files and "metrics.csv" in files:
                yield Path(folder)
            within[:] = sorted(name for name in within if not name.startswith("."))
            for link in filter(Path.is_symlink, (Path(folder, name) for name in within)):
                # One that leads back up would bring in all that lies beside the root.
                if link.resolve() not in (*real.parents, *root.resolve().parents):
                    waiting.append(link)
            for name in files:
                if (path := Path(folder, name)).is_symlink() and not path.exists():
                    notify(f"Left out, because the link leads nowhere: {path}.")


def _unreadable(error: OSError) -> None:
    notify(f"Left out, because it cannot be read: {error.filename} ({error.strerror}).")


def _assumed_fingerprints(paths: Sequence[Path]) -> dict[Path, dict[str, str]]:
    """For runs of 0.1.0, which have none: those of the other runs, where these all agree."""
    configs = {}
    for path in paths:
        with suppress(ArenaError):  # it gets its note when it is read
            configs[path] = RunFolder(path).read_config()
    versions: dict[tuple[str, object], set[str]] = defaultdict(set)
    for config in configs.values():
        for key, subject in _subjects(config).items():
            versions[key, subject].update(filter(None, [getattr(config, key)]))
    assumed = {
        path: {
            key: min(versions[key, subject])
            for key, subject in _subjects(config).items()
            if len(versions[key, subject]) == 1
        }
        for path, config in configs.items()
        if not has_users_code(config)
    }
    if count := sum(map(bool, assumed.values())):
        notify(
            f"Runs that hold no fingerprint of your code ({count:,}) are taken to be of the same "
            "code as the others. If you have edited it since, train them again."
        )
    return assumed


def _subjects(config: RunConfig) -> dict[str, object]:
    """What names the game, the learner and the opponents, by the key of their fingerprint."""
    learner = config.agent, json.dumps(config.settings, sort_keys=True)
    names = config.game, learner, (config.game, config.opponents)
    return dict(zip(FINGERPRINTS, names, strict=True))


def _read(folder: RunFolder, name: str, assumed: dict[str, str]) -> FinishedRun | None:
    """None for an unfinished run."""
    config, metrics = folder.read_config().model_copy(update=assumed), read_table(folder.metrics)
    if not metrics or metrics[-1]["progress"] < 1:
        return None
    given = read_recipe(folder)
    choices = (
        f"{key.partition('.')[2]}={json.dumps(value).strip(chr(34))}"
        for key, value in sorted(given.items())
        if key.startswith(("agent.", "selfplay.", "irl.")) and isinstance(value, str | bool)
    )
    scheme = [
        each for each in (config.selfplay, config.irl) if each not in (None, "mirror", config.agent)
    ]
    result = read_result(folder, metrics) or Result.of(config, metrics, metrics[-1], 0, None)
    inputs = Inputs.of_folder(folder, config)
    algorithm = " ".join([config.agent, *scheme, *choices])
    task, kind = _task(inputs, result.measure), _kind(folder, config, result, inputs)
    return FinishedRun(name, config, algorithm, metrics, result, task, kind)
