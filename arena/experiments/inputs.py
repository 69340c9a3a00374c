"""What a run was trained on and scored against, by content. A name may come to mean another."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from arena.agents.policies.agent_file import AGENT, StoredPolicy, read_agent
from arena.core.code.fingerprint import file_sha256
from arena.core.errors import ArenaError, Unregistered
from arena.core.literals import format_name, parse_name
from arena.core.policy import Policy, unwrap_policy
from arena.core.storage.archive import digest
from arena.core.storage.files import cannot_read
from arena.experiments.planner import BatchRun
from arena.selfplay.config import Opponent, RunConfig
from arena.selfplay.output.folder import RunFolder

_REWARD_PATH = re.compile(r"""(learned\(digest='\w+'),path=('(?:[^'\\]|\\.)*'|"[^"]*")""")
_WEIGHTS_BY_FILE: dict[str, str] = {}  # by the file's hash; many runs have a copy of one opponent


@dataclass(frozen=True)
class Inputs:
    """A fingerprint is empty where a run has none of the user's code, and in a run of 0.1.0."""

    game: str
    rules_version: int | None
    """None for a folder without its agent."""
    game_fingerprint: str
    opponents: list[str]
    """A hash of the weights of a trained agent, and the name of a bot."""
    opponent_fingerprint: str
    demonstrations: str | None

    @classmethod
    def of_run(cls, run: BatchRun) -> Self:
        weights = [weights_digest(policy) for policy in run.opponents]
        return cls._of(run.config, run.game.spec.rules_version, weights)

    @classmethod
    def of_folder(cls, folder: RunFolder, config: RunConfig) -> Self:
        copies = map(folder.opponent, range(len(config.opponents)))
        weights = [stored_weights_digest(file) if file.exists() else "" for file in copies]
        return cls._of(config, stored_rules_version(folder), weights)

    @classmethod
    def _of(cls, config: RunConfig, rules: int | None, weights: Sequence[str]) -> Self:
        listed = zip(config.opponents, weights, strict=True)
        # A game's own bots are in the game's fingerprint.
        brought = any(opponent.source != "built in" for opponent in config.opponents)
        return cls(
            game=game_by_content(config.game),
            rules_version=rules,
            game_fingerprint=config.game_fingerprint,
            opponents=[hashed or _spelled(opponent, config) for opponent, hashed in listed],
            opponent_fingerprint=config.opponent_fingerprint if brought else "",
            demonstrations=config.demonstrations,
        )


def game_by_content(name: str) -> str:
    """Without the path of a learned reward, whose digest says all."""
    return _REWARD_PATH.sub(r"\1", name)


def stored_rules_version(folder: RunFolder) -> int | None:
    """None where the run's agent is missing or damaged."""
    with suppress(ArenaError, KeyError, TypeError):
        return AGENT.read(folder.agent)["game"]["rules_version"]
    return None


def _spelled(opponent: Opponent, config: RunConfig) -> str:
    if opponent.source == "registered" and config.opponent_fingerprint:
        return "code"
    is_bot = opponent.source == "built in"
    return format_name(*parse_name(opponent.name)) if is_bot else opponent.name


def weights_digest(policy: Policy) -> str:
    """Empty for a policy that no file can hold."""
    policy = unwrap_policy(policy)
    return digest([policy.kind, policy.contents()]) if isinstance(policy, StoredPolicy) else ""


def stored_weights_digest(file: Path) -> str:
    """Of the weights alone: the file's record of its training has no bearing on its play."""
    try:
        key = file_sha256(file)
    except OSError as error:
        raise cannot_read(file, error) from error
    if key not in _WEIGHTS_BY_FILE:
        try:
            _WEIGHTS_BY_FILE[key] = weights_digest(read_agent(file))
        except Unregistered:  # a comparison needs no plugin
            document = AGENT.read(file)
            _WEIGHTS_BY_FILE[key] = digest([document["kind"], document["policy"]])
    return _WEIGHTS_BY_FILE[key]
