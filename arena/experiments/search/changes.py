"""A search goes on only with what it began with, so that all its trials can be ranked together."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import optuna

from arena.core.errors import ArenaError, notify
from arena.experiments.inputs import Inputs
from arena.experiments.search.config import SearchConfig
from arena.selfplay.output.folder import RunFolder

_RECORDED = "arena inputs"  # the study's attribute
_NAMES = ("game", "opponent", "demonstrations")
_CHANGED = {
    "game": "the game's options, or its reward file",
    "rules_version": "the version of the game's rules",
    "game_fingerprint": "the game's code or files",
    "opponents": "an opponent, as when it is trained further",
    "opponent_fingerprint": "an opponent's code",
    "demonstrations": "the demonstrations",
    "learners": "the learner's code",
}


def check_unchanged(
    folder: Path, study: optuna.Study, began: dict[str, Any], config: SearchConfig
) -> None:
    """A study without recorded inputs, as one of 0.1.0, goes by its runs and then records them."""
    now, defining = asdict(config.inputs) | {"learners": config.learners}, config.defining()
    recorded = study.user_attrs.get(_RECORDED)
    earlier = [recorded] if recorded else list(_inputs_of_runs(folder, config.inputs))
    changed = next((key for each in earlier for key in each if each[key] != now.get(key)), None)
    for key in began | defining:
        renamed = key in _NAMES and recorded and not changed
        if began.get(key) != defining.get(key) and not renamed:
            raise ArenaError(
                f"The search in {folder} began with {key} {began.get(key)!r:.200}, not "
                f"{defining.get(key)!r:.200}. Change it back, or search in another folder."
            )
    if changed:
        kept = " Its runs have a copy, in opponents/." * (changed == "opponents")
        raise ArenaError(
            f"Since the search in {folder} began, there was a change in {_CHANGED.get(changed)}. "
            "New trials could not be ranked with the earlier ones. Search in another folder, or "
            f"put back what it began with.{kept}"
        )
    if not recorded:
        code = [key for key in now if key.endswith("fingerprint") and now[key]]
        if any(key not in each for each in earlier for key in code):
            notify(
                f"The search in {folder} is too old to have recorded your code. If you have "
                "edited that since it began, search in another folder."
            )
        study.set_user_attr(_RECORDED, now)


def _inputs_of_runs(folder: Path, present: Inputs) -> Iterator[dict[str, Any]]:
    """The inputs that each run has recorded. The batch finds an edited learner by itself."""
    for file in sorted(folder.glob("*/*/*/config.json")):
        run = RunFolder(file.parent)
        try:
            config = run.read_config()
            inputs = asdict(Inputs.of_folder(run, config))
        except ArenaError:  # a damaged run is reported when it is needed
            continue
        if not config.opponent_fingerprint:  # 0.1.0 knew a user's policy by its name alone
            inputs["opponents"] = [
                now if listed.source == "registered" else then
                for listed, then, now in zip(
                    config.opponents, inputs["opponents"], present.opponents, strict=False
                )
            ]
        yield {key: value for key, value in inputs.items() if value}
