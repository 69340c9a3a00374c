"""Settings for RLCard's games."""

from dataclasses import replace

from arena.core.spec import GameSpec
from arena.games.presets import defaults
from arena.games.profile import GameProfile

_TABLES = 256  # more would overflow the processor's cache
_PROFILES = {  # each with the seconds that a move takes
    "blackjack": (GameProfile(moves=1.5, unit=1), 60e-6),
    "leduc-holdem": (GameProfile(moves=4, unit=2), 20e-6),
    "limit-holdem": (GameProfile(moves=6, unit=4), 40e-6),
    "no-limit-holdem": (GameProfile(moves=4, unit=32), 70e-6),
    "uno": (GameProfile(moves=46, unit=1), 35e-6),
    "mahjong": (GameProfile(moves=90, unit=1), 400e-6),
    "gin-rummy": (GameProfile(moves=110, unit=0.5), 80e-6),
    "bridge": (GameProfile(moves=60, unit=8), 50e-6),
    "doudizhu": (GameProfile(moves=60, unit=1), 200e-6),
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


def with_presets(spec: GameSpec, name: str) -> GameSpec:
    spec = defaults.with_profile(spec, *_PROFILES[name])
    return replace(spec, tables=min(spec.tables, _TABLES), tuned={"dqn": _DQN.get(name, {})})
