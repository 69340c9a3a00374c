"""Settings for RLCard's games."""

from dataclasses import replace

from arena.core.spec import GameSpec
from arena.games.presets import multiplayer
from arena.games.presets.multiplayer import Traits

_TABLES = 256  # more would overflow the processor's cache
_PROFILES = {  # each with the seconds that a move takes
    "blackjack": (Traits(moves=1.5, payoff=1), 60e-6),
    "leduc-holdem": (Traits(moves=4, payoff=2), 20e-6),
    "limit-holdem": (Traits(moves=6, payoff=4), 40e-6),
    "no-limit-holdem": (Traits(moves=4, payoff=32), 70e-6),
    "uno": (Traits(moves=46, payoff=1), 35e-6),
    "mahjong": (Traits(moves=90, payoff=1), 400e-6),
    "gin-rummy": (Traits(moves=110, payoff=0.5), 80e-6),
    "bridge": (Traits(moves=60, payoff=8), 50e-6),
    "doudizhu": (Traits(moves=60, payoff=1), 200e-6),
}
_DQN = {
    # Luck decides most games, so the next hand says more about a move than the payoff does.
    "uno": {
        "agent.n_step": 1,
        "agent.discount": 0.99,
        "agent.learning_rate": 0.003,
        "agent.target_every": 10,
        "agent.hidden": [64, 64],
    }
}


def with_settings(spec: GameSpec, name: str) -> GameSpec:
    spec = multiplayer.with_settings(spec, *_PROFILES[name], name.endswith("holdem"), _TABLES)
    return replace(spec, tuned={**spec.tuned, "dqn": {**spec.tuned["dqn"], **_DQN.get(name, {})}})
