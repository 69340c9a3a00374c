"""The agent file: one policy, and the game that it plays."""

from pathlib import Path
from typing import Any

from arena.core.archive import Format, all_finite
from arena.core.errors import ArenaError, Diverged
from arena.core.policy import Policy
from arena.core.registry import Registry
from arena.core.spec import GameSpec

AGENT = Format("arena agent", 1)
FILE_NAME = "agent.safetensors"
"""What a run folder calls its agent."""

_KINDS: Registry[Any] = Registry(
    "kind of agent", {"network": "arena.agents.policies:NetworkPolicy"}
)


def write_agent(
    path: Path, spec: GameSpec, kind: str, origin: dict[str, Any], contents: dict[str, Any]
) -> None:
    if not all_finite(contents):
        raise Diverged("The agent's weights turned NaN or infinite, so it was not saved.")
    AGENT.write(path, {"game": spec.stored(), "kind": kind, "origin": origin, "policy": contents})


def read_agent(path: Path) -> Policy:
    """The file describes its game, so it opens whether or not that game is registered."""
    document = AGENT.read(path)
    with AGENT.parsing(path):
        if not all_finite(document):
            raise ArenaError("it holds numbers that are not finite")
        spec = GameSpec.from_stored(document["game"])
        policy = _KINDS.get(document["kind"]).from_contents(spec, document["policy"])
        policy.origin = dict(document["origin"])
    return policy
