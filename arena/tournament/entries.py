"""Who takes part in a tournament: names that tell them apart, and hashes that identify them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arena.agents.loading import Entrant, built_in_names, load
from arena.agents.policies.agent_file import FILE_NAME, SNAPSHOTS, StoredPolicy, read_agent
from arena.agents.policies.mixture import Mixture
from arena.agents.policies.uniform import Uniform
from arena.core.code.bytecode import is_arenas
from arena.core.code.fingerprint import file_sha256
from arena.core.errors import ArenaError, GameFailed, described
from arena.core.policy import LayoutAdapter, Moves, Policy, Sampler, Turn, unwrap_policy
from arena.core.storage.archive import digest
from arena.core.storage.files import user_path
from arena.games.game import Game

MAX_ENTRANTS = 128


@dataclass(frozen=True)
class EntrantInfo:
    """What the result says about an entrant."""

    name: str
    hash: str | None
    """Of what decides its play. Python code has none."""
    file_sha256: str | None
    run: str | None
    """For a snapshot: its run, and the games that it had trained for."""
    trained_games: int | None


class EntrantFailed(ArenaError):
    pass


class Entry(Policy):
    """An entrant's policy in a tournament. Its errors name the entrant."""

    def __init__(self, policy: Policy, info: EntrantInfo) -> None:
        self.policy, self.info = policy, info
        self.name, self.spec, self.costly = info.name, policy.spec, policy.costly
        self.slowdown, self.has_memory = policy.slowdown, policy.has_memory
        self.reads_native = policy.reads_native
        self.identity = info.hash or f"code {info.name}"

    @property
    def has_plain_actor(self) -> bool:
        return self.policy.has_plain_actor

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        return self.call(self.policy.probabilities, obs, legal, player)

    def actor(self, tables: int, seats: int) -> "_EntryActor":
        return _EntryActor(self, self.call(self.policy.actor, tables, seats))

    def call(self, work: Any, *arguments: Any) -> Any:
        """Run the entrant's code."""
        try:
            return work(*arguments)
        except (GameFailed, EntrantFailed):
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, ArenaError) else f"{described(error)}."
            raise EntrantFailed(f"The entrant {self.name} failed: {reason}") from error


LineUp = tuple[Entry, ...]
"""The members of one match: an entrant for each side."""


class _EntryActor(Sampler):
    def __init__(self, entry: Entry, actor: Any) -> None:
        self._entry, self._actor = entry, actor

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        return self._entry.call(self._actor.act, turn, rng)


def enter(game: Game, entrants: Sequence[Entrant], snapshots: bool = False) -> list[Entry]:
    """With `snapshots`, each run folder stands for all of its snapshots."""
    if isinstance(entrants, str) or not isinstance(entrants, Sequence) or not entrants:
        raise ArenaError("A tournament needs a list of entrants, such as ['rule', 'random'].")
    listed = [each for entrant in entrants for each in _expanded(entrant, game, snapshots)]
    if snapshots and not any(run for _, run, _ in listed):
        raise ArenaError("No entrant has snapshots. Name a run folder that holds some.")
    if len(listed) > MAX_ENTRANTS:
        raise ArenaError(
            f"These are {len(listed):,} entrants, and the limit is {MAX_ENTRANTS}. Enter fewer."
        )
    policies = [load(entrant, game) for entrant, _, _ in listed]
    for policy, (_, run, games) in zip(policies, listed, strict=True):
        if run:
            policy.name = f"{run} @ {games:,}"
    named = zip(policies, distinct_names(policies), listed, strict=True)
    return [
        Entry(policy, EntrantInfo(name, _hash_in(game, policy), _file_hash(policy), run, games))
        for policy, name, (_, run, games) in named
    ]


def distinct_names(policies: Sequence[Policy]) -> list[str]:
    """The policies' names. The second `dqn` becomes `dqn #2`."""
    names: list[str] = []
    for policy in policies:
        name, number = policy.name, 1
        while name in names:
            number += 1
            name = f"{policy.name} #{number}"
        names.append(name)
    return names


def _expanded(
    entrant: Entrant, game: Game, snapshots: bool
) -> Iterator[tuple[Entrant, str | None, int | None]]:
    files: dict[int, Path] = {}
    if snapshots and isinstance(entrant, str | os.PathLike) and entrant not in built_in_names(game):
        files = _snapshot_files(user_path(entrant))
    yield from ((files[games], str(entrant), games) for games in sorted(files))
    if not files:
        yield entrant, None, None


def _snapshot_files(run: Path) -> dict[int, Path]:
    """Its snapshots, by the games played; and its agent, if it stopped between two of them."""
    from arena.agents.summary import summarise  # `arena play` need not wait for it

    listed = (run / SNAPSHOTS).glob("*.safetensors")
    files = {int(file.stem): file for file in sorted(listed) if file.stem.isdecimal()}
    agent = run / FILE_NAME
    if files and agent.is_file() and (facts := summarise(read_agent(agent)).run):
        files.setdefault(facts.games, agent)
    return files


def play_hash(policy: Policy) -> str | None:
    """A hash of what decides its play. None if it runs a user's code, which may read anything."""
    if _runs_users_code(policy):
        return None
    if isinstance(policy := unwrap_policy(policy), StoredPolicy):
        return digest([policy.kind, policy.contents()])
    if policy.searches and policy.guide:
        guide = play_hash(policy.guide)
        return guide and digest([policy.recipe, guide])
    return digest(policy.recipe) if policy.recipe else None


def may_keep_notes(policies: Sequence[Policy]) -> bool:
    """A user's own code may, and a copy in another process would take them away."""
    return any(
        each.info.hash is None if isinstance(each, Entry) else _runs_users_code(each)
        for each in policies
    )


def _runs_users_code(policy: Policy) -> bool:
    """As a subclass, a method set on the instance, a network's module, or a mixture's member."""
    replaced = any(callable(getattr(type(policy), name, None)) for name in vars(policy))
    if replaced or not is_arenas(type(policy)):
        return True
    if isinstance(policy, LayoutAdapter):
        return _runs_users_code(policy.policy)
    if policy.searches and policy.guide and _runs_users_code(policy.guide):
        return True
    if isinstance(policy, Mixture):  # its contents hold no other members than these
        kept = (isinstance(each, StoredPolicy | Uniform) for each in policy.members)
        return not all(kept) or any(map(_runs_users_code, policy.members))
    return isinstance(policy, StoredPolicy) and policy.runs_code


def _hash_in(game: Game, policy: Policy) -> str | None:
    """The `play_hash`. For a bot that was made for other game options, those are hashed too."""
    hashed = play_hash(policy)
    if hashed and policy.recipe and policy.spec and policy.spec.name != game.spec.name:
        own = game.bots().get(policy.name.partition("(")[0])
        if not (own and own.spec and own.spec.name == policy.spec.name):
            return digest([hashed, policy.spec.name])
    return hashed


def _file_hash(policy: Policy) -> str | None:
    policy = unwrap_policy(policy)
    if not (isinstance(policy, StoredPolicy) and policy.file and policy.file.is_file()):
        return None
    return file_sha256(policy.file)
