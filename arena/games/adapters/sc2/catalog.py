"""`sc2:MAP(options)`. Nothing here launches the game."""

import math
from functools import partial

from arena.core.errors import unknown, whole_number
from arena.core.literals import parse_name
from arena.games.adapters.sc2.client import map_file
from arena.games.adapters.sc2.environment import MapOptions, MeleeOptions, StarCraft
from arena.games.adapters.sc2.maps import LOOPS_A_SECOND, MAPS
from arena.games.engines.single_player.game import Engine, SinglePlayerGame, split_parts
from arena.games.presets import sc2 as presets

_MAX_LOOPS = 524_000  # the game fails at 2**19


def load(text: str) -> SinglePlayerGame:
    name, given = parse_name(text)
    if name not in MAPS:
        raise unknown("StarCraft II map", name, MAPS)
    chosen, (own, parts) = MAPS[name], split_parts(given)
    options = (MeleeOptions if chosen.melee else MapOptions).checked(own, f"{name} option")
    whole_game = math.ceil(chosen.seconds * LOOPS_A_SECOND / options.step_mul)
    limit = options.step_limit or whole_game
    whole_number("step_limit", limit, 1, _MAX_LOOPS // options.step_mul)
    options = options.model_copy(update={"step_limit": limit})
    map_file(name)
    engine = Engine(
        name=f"sc2:{name}",
        options=options.model_dump(),
        make=partial(StarCraft, name, options),
        profile=presets.profile(name, options.step_mul, min(limit, whole_game)),
        parts={"state": chosen.state},
        observation="the economy, and what the state builders add",
        replayable=False,
    )
    return SinglePlayerGame(engine, parts)


def listing() -> dict[str, str]:
    return {name: each.about for name, each in MAPS.items()}
