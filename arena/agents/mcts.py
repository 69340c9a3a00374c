"""The entrant `mcts`, and its options."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.mixture import Mixture
from arena.agents.policies.tree_search import SearchAgent, TreeSearch
from arena.agents.search.search import check_memory
from arena.core.errors import ArenaError
from arena.core.literals import parse_name
from arena.core.policy import Policy, check_seatable
from arena.core.settings import Settings
from arena.games.catalog import find_game
from arena.games.game import Game, extras_of, model_of
from arena.games.twins import twin_of

_ROLLOUTS, _POLICY_ROLLOUTS = 1000, 100


class MCTSOptions(Settings):
    simulations: Annotated[int, Field(ge=0)] | None = None
    """For each move. With an agent, 0 is that agent without any search."""
    agent: str | None = None
    """The entrant that guides the search."""


def mcts(name: str, game: Game, load: Callable[[str], Policy]) -> Policy:
    """From a name such as `mcts(agent='runs/x', simulations=100)`. `load` finds the agent."""
    options = MCTSOptions.checked(parse_name(name)[1], "mcts option")
    agent, simulations = None if options.agent is None else load(options.agent), options.simulations
    guide = agent and agent.without_search()
    if guide and (guide.costly or guide.reads_native or (guide.has_memory and simulations != 0)):
        raise ArenaError(f"{guide.name} has no probabilities, and so cannot guide a search.")
    if simulations == 0:
        if guide is None:
            raise ArenaError("Without an agent, mcts needs at least one simulation.")
        return guide
    if simulations is None:
        usual = _POLICY_ROLLOUTS if agent and game.spec.perfect_information else _ROLLOUTS
        simulations = agent.simulations if isinstance(agent, TreeSearch) else usual
    twin = "" if extras_of(game).has_model else twin_of(game.spec)
    if twin and (guide is None or _is_for(guide, twin)):
        game = find_game(twin)
    model = model_of(game)
    check_memory(game.spec, simulations, model, model.start(1))
    if isinstance(guide, Mixture):
        guide = _as_table(guide)
    if isinstance(guide, StoredPolicy):
        return SearchAgent(guide, simulations)
    return TreeSearch(name, game.spec, simulations, guide and check_seatable(guide, game.spec))


def _is_for(policy: Policy, layout: str) -> bool:
    return policy.spec is None or policy.spec.layout == layout


def _as_table(mixture: Mixture) -> StoredPolicy:
    try:
        return mixture.equivalent
    except ArenaError:
        raise ArenaError(
            f"{mixture.name} is a mixture, which in this game has no probabilities in a situation. "
            "So it cannot guide a search."
        ) from None
