"""What an agent file holds, in words and figures."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from arena.agents.abstraction import ABSTRACTIONS
from arena.agents.policies.agent_file import AGENT, StoredPolicy
from arena.core.policy import Policy


@dataclass(frozen=True)
class RunBudget:
    unit: str
    amount: float


@dataclass(frozen=True)
class RunFacts:
    selfplay: str | None
    opponents: list[str]
    seed: int
    budget: RunBudget
    games: int
    steps: int
    versions: dict[str, str]
    irl: str | None = None


@dataclass(frozen=True)
class Summary:
    entrant: str
    game: str | None
    kind: str
    """Of agent file; or `built in`."""
    holds: str
    file: str | None = None
    bytes: int | None = None
    rules_version: int | None = None
    learner: str | None = None
    settings: dict[str, Any] | None = None
    """By their `--set` keys."""
    run: RunFacts | None = None
    """If a run saved it."""
    chart: str | None = None


def summarise(policy: Policy) -> Summary:
    if not isinstance(policy, StoredPolicy):
        return Summary(policy.name, policy.game, "built in", "code, with nothing learned")
    with AGENT.parsing(policy.file or Path(policy.name)):
        run, config = policy.origin.get("run", {}), policy.origin.get("config", {})
        facts = TypeAdapter(RunFacts).validate_python(run) if run else None
        settings = {f"agent.{key}": config[key] for key in config} | run.get("settings", {})
    return Summary(
        *(policy.name, policy.game, policy.kind, _holds(policy.kind, policy.contents())),
        file=str(policy.file) if policy.file else None,
        bytes=policy.file.stat().st_size if policy.file else None,
        rules_version=policy.spec.rules_version,
        learner=run.get("agent", policy.origin.get("learner")),
        settings=settings,
        run=facts,
    )


def _holds(kind: str, contents: dict[str, Any]) -> str:
    if kind == "mixture":
        kinds = Counter(each["kind"] if each else "random" for each in contents["members"])
        listed = ", ".join(f"{count} {name}" for name, count in kinds.most_common())
        return f"a mixture that draws one of its members for each game: {listed}"
    if kind == "search":
        guide = _holds(contents["guide"]["kind"], contents["guide"]["policy"]).partition(", which")[
            0
        ]
        return f"{guide}, which searches with {contents['simulations']:,} simulations a move"
    if kind == "table":
        return f"a table of {len(contents['legal']):,} situations"
    if kind == "blueprint":
        buckets = ABSTRACTIONS.get(contents["abstraction"]).buckets
        return f"a table of {len(contents['keys']) * buckets:,} situations"
    if kind == "learner":
        return f"the state of the learner {contents['learner']}"
    if kind == "values":
        return f"a table of action values for {len(contents['values']):,} situations"
    if kind == "module":
        return f"a torch module of the class {contents['module']['class']}"
    samples = kind == "recurrent" or contents["samples" if kind == "steering" else "temperature"]
    play = "samples its moves" if samples else "plays its best move"
    if kind == "linear":
        return f"a linear policy of {contents['weights'].size:,} weights, which {play}"
    weights = sum(map(np.size, contents["weights"].values()))
    hidden = contents["architecture"]["hidden"]
    memory = f" and {contents['memory'].upper()} memory" if kind == "recurrent" else ""
    return f"a network of {weights:,} weights with the hidden layers {hidden}{memory}, which {play}"
